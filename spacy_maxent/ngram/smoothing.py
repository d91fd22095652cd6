"""The methods that lean on lower orders. Each only says how much of its count an n-gram keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..settings import check_float, check_int
from .backoff import BackoffModel
from .corpus import BEGIN, TrainingText, depths
from .counting import CountedOrder, count_ngrams
from .estimate import MAX_COUNT_OF_COUNTS, Counts, Shares, backoff_table
from .model import Model
from .table import histories
from .workspace import TOKENS_PER_BYTE

# For counts of 0, 1, 2 and more, where the counts of counts are too few or odd to estimate from.
SAFE_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
_MAX_HELD_OUT = 200_000


class Smoothing:
    """A way to estimate a model. Count-based methods need only provide `shares`."""

    name: ClassVar[str]
    # Whether the lower orders count the distinct words before an n-gram, and not its occurrences.
    counts_contexts: ClassVar[bool] = False

    def estimate(self, text: TrainingText, order: int, prune: Sequence[int] = ()) -> Model:
        """`prune` holds, from unigrams up, the counts at or below which n-grams are dropped."""
        orders = count_ngrams(text, order, prune)
        table = backoff_table(text.workspace, orders, self.shares, self.counts_contexts)
        return BackoffModel(text.words, table, self.name, text.word_counts)

    def shares(self, n: int, level: Counts) -> Shares:
        """How some n-grams of order `n` divide their counts."""
        raise NotImplementedError

    def max_tokens(self, memory: int, order: int) -> int:
        """The longest text that can be estimated from in this many bytes."""
        return memory * TOKENS_PER_BYTE


def discounted(counts: np.ndarray, discounts: np.ndarray) -> np.ndarray:
    """Each count less `discounts[count]`; the last discount serves all higher counts."""
    kept = discounts[np.minimum(counts, len(discounts) - 1).astype(np.uint8)]
    return np.subtract(counts, kept, out=kept)


@dataclass
class KneserNey(Smoothing):
    """Interpolated, modified Kneser-Ney (Chen and Goodman 1998), as KenLM estimates it."""

    name = "kneser_ney"
    counts_contexts = True
    discounts: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if self.discounts is not None:
            if not isinstance(self.discounts, list | tuple) or len(self.discounts) != 3:
                raise ValueError("Set `discounts` to three numbers, for counts of 1, 2 and more.")
            for count, discount in enumerate(self.discounts, 1):
                check_float(f"discounts[{count - 1}]", discount, 1e-6, count)

    def shares(self, n: int, level: Counts) -> Shares:
        kept = discounted(level.counts, self._discounts(level.counts_of_counts[:4]))
        return Shares(level.counts, kept, interpolates=True)

    def _discounts(self, having: np.ndarray) -> np.ndarray:
        if self.discounts is not None:
            return np.array([0.0, *self.discounts])
        if not having.all():
            return SAFE_DISCOUNTS
        count = np.arange(1, 4)
        scale = having[0] / (having[0] + 2 * having[1])
        discounts = count - (count + 1) * scale * having[1:] / having[:-1]
        return np.r_[0, discounts] if (discounts > 0).all() else SAFE_DISCOUNTS


@dataclass
class WittenBell(Smoothing):
    """Each distinct word after a history counts once more, in favour of the order below."""

    name = "witten_bell"

    def shares(self, n: int, level: Counts) -> Shares:
        counts = level.counts
        return Shares(counts + (counts > 0), counts.astype(float), interpolates=True)


@dataclass
class Backoff(Smoothing):
    """An n-gram counted more than `cutoff` times keeps a constant `share` of its count."""

    name = "backoff"
    share: float = 0.5
    cutoff: int = 0

    def __post_init__(self) -> None:
        check_float("share", self.share, 1e-6, 0.999999)
        check_int("cutoff", self.cutoff, 0)

    def shares(self, n: int, level: Counts) -> Shares:
        if n == 1:  # backing off here would give the whole rest to the unknown word
            return WittenBell().shares(n, level)
        kept = self.share * level.counts.astype(float) * (level.counts > self.cutoff)
        return Shares(level.counts, kept, interpolates=False)


@dataclass
class Katz(Smoothing):
    """Back-off, with Good-Turing discounts for counts up to `max_count` (Katz 1987)."""

    name = "katz"
    max_count: int = 7

    def __post_init__(self) -> None:
        check_int("max_count", self.max_count, 2, MAX_COUNT_OF_COUNTS - 1)

    def shares(self, n: int, level: Counts) -> Shares:
        kept = discounted(level.counts, self._discounts(level.counts_of_counts))
        return Shares(level.counts, kept, interpolates=n == 1)

    def _discounts(self, having: np.ndarray) -> np.ndarray:
        """From the longest range of counts whose discounts all lie between 0 and the count."""
        for largest in range(self.max_count, 1, -1):
            count = np.arange(1, largest + 1)
            with np.errstate(all="ignore"):
                good_turing = (count + 1) * having[count] / having[count - 1]
                undiscounted = (largest + 1) * having[largest] / having[0]
                discounts = (count - good_turing) / (1 - undiscounted)
            if ((discounts > 0) & (discounts < count)).all():
                return np.r_[0, discounts, 0]
        return SAFE_DISCOUNTS


@dataclass
class Interpolation(Smoothing):
    """A weighted sum of the uniform distribution and each order's relative frequencies.

    `weights` lists those in that order. Without it they are fitted by EM on the last `held_out`
    share of the text. Orders whose history was never seen are left out of the sum.
    """

    name = "interpolation"
    weights: Sequence[float] | None = None
    held_out: float = 0.1

    def __post_init__(self) -> None:
        check_float("held_out", self.held_out, 0.001, 0.5)
        if not isinstance(self.weights, list | tuple | None):
            raise ValueError(f"Set `weights` to a list of numbers, not {self.weights!r}.")
        for n, weight in enumerate(self.weights or ()):
            check_float(f"weights[{n}]", weight, 0 if n else 1e-9, 1)

    def estimate(self, text: TrainingText, order: int, prune: Sequence[int] = ()) -> Model:
        if self.weights is not None and len(self.weights) != order + 1:
            raise ValueError(
                f"Give {order + 1} `weights`: the uniform distribution's, then one for each order."
            )
        held_out = self._last_sentences(text)
        orders = count_ngrams(text, order, prune, len(held_out))
        if self.weights is None:
            own = _fit_own_shares(_held_out_frequencies(orders, held_out), len(text.words))
        else:
            own = (self.weights / np.cumsum(self.weights))[1:]

        def shares(n: int, level: Counts) -> Shares:
            return Shares(level.counts, own[n - 1] * level.counts, interpolates=True)

        table = backoff_table(text.workspace, orders, shares)
        return BackoffModel(text.words, table, self.name, text.word_counts)

    def _last_sentences(self, text: TrainingText) -> np.ndarray:
        size = len(text.column)
        wanted = min(int(self.held_out * size), _MAX_HELD_OUT)
        tail = text.column.read(max(size - 2 * _MAX_HELD_OUT, 0), size)
        starts = np.flatnonzero(np.r_[tail, BEGIN][: len(tail) - wanted + 1] == BEGIN)
        return tail[starts.max(initial=0) :]


def _held_out_frequencies(orders: list[CountedOrder], held_out: np.ndarray) -> np.ndarray:
    """(orders, words held out): relative frequencies in the other text; NaN with no history."""
    before = depths(held_out)
    frequencies = np.full((len(orders), len(held_out)), np.nan)
    for n, order in enumerate(orders, 1):
        for partition, counts in enumerate(order.counts.chunks()):
            bounds, ngrams = (
                order.bounds.chunk(partition),
                order.watched - order.counts.cuts[partition],
            )
            fits = (before >= max(n - 1, 1)) & (ngrams >= 0) & (ngrams < len(counts))
            ngrams = ngrams[fits]
            counts = counts - np.bincount(ngrams, minlength=len(counts))
            totals = np.diff(np.r_[0, np.cumsum(counts)][bounds])
            with np.errstate(invalid="ignore"):
                frequencies[n - 1, fits] = counts[ngrams] / totals[histories(bounds)[ngrams]]
    return frequencies[:, before > 0]


def _fit_own_shares(frequencies: np.ndarray, word_count: int) -> np.ndarray:
    """By EM, each order's weight as a share of its own and all lower orders' together."""
    seen = ~np.isnan(frequencies)
    frequencies = np.nan_to_num(frequencies)
    own = np.full(len(frequencies), 0.5)
    for _ in range(200):
        taken = seen * own[:, None]
        passed_on = np.cumprod((1 - taken)[::-1], axis=0)[::-1]
        parts = np.vstack([passed_on[:1] / (word_count - 1), taken * frequencies])
        parts[1:-1] *= passed_on[1:]
        parts /= parts.sum(axis=0)
        reached = (np.cumsum(parts, axis=0)[1:] * seen).sum(axis=1)
        # One made-up word on either side keeps the shares inside (0, 1) on tiny texts.
        previous, own = own, (parts[1:].sum(axis=1) + 1) / (reached + 2)
        if np.abs(own - previous).max() < 1e-5:
            break
    return own
