"""The methods that use no lower order: all unseen outcomes share alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..settings import check_float
from .backoff import FlatModel
from .corpus import TrainingText
from .counting import CountedOrder, count_ngrams, thresholds
from .estimate import Estimate, log10, write_table
from .model import Model
from .smoothing import Smoothing
from .table import histories


class FlatSmoothing(Smoothing):
    """A seen outcome gets `kept(count) / (total + added * outcomes)`."""

    added = 0.0

    def kept(self, counts: np.ndarray) -> np.ndarray:
        return counts + self.added

    def estimate(self, text: TrainingText, order: int, prune: Sequence[int] = ()) -> Model:
        orders = list(zip(count_ngrams(text, order, prune), thresholds(prune, order), strict=True))
        table = write_table(text.workspace, (self._conditional(text, *pair) for pair in orders))
        joints, unseen = zip(
            *(self._joint(text, n, *pair) for n, pair in enumerate(orders, 1)), strict=True
        )
        joint = write_table(text.workspace, joints)
        return FlatModel(text.words, table, joint, np.array(unseen), self.name, text.word_counts)

    def _conditional(self, text: TrainingText, order: CountedOrder, threshold: int) -> Estimate:
        values, unseen = text.workspace.column(np.float32), text.workspace.column(np.float32)
        for bounds, counts in zip(order.bounds.chunks(), order.counts.chunks(), strict=True):
            seen, rest = self._divide(
                counts, 1, threshold, histories(bounds), len(bounds) - 1, len(text.words) - 1.0
            )
            values.append(log10(seen))
            unseen.append(log10(rest))
        return order, values, unseen

    def _joint(
        self, text: TrainingText, n: int, order: CountedOrder, threshold: int
    ) -> tuple[Estimate, float]:
        """With one history, so equal counts get equal values. Also gives the unseen n-gram's."""
        having = Counter({0: 0})
        for partition, counts in enumerate(order.counts.chunks()):
            # An n-gram that holds <s> is not an outcome, and its value is never asked for.
            found = np.unique_counts(counts[order.openers_in(partition) :])
            having.update(dict(zip(found.values.tolist(), found.counts.tolist(), strict=True)))
        distinct, repeats = np.array(sorted(having.items())).T
        outcomes = (len(text.words) - 1.0) ** n
        seen, rest = self._divide(distinct, repeats, threshold, 0 * distinct, 1, outcomes)
        with np.errstate(divide="ignore"):  # in float64, because these can be tiny
            seen, rest = np.log10(seen), np.log10(rest)
        values, unused = text.workspace.column(np.float32), text.workspace.column(np.float32)
        for counts in order.counts.chunks():
            values.append(seen.take(np.searchsorted(distinct, counts), mode="clip"))
        for size in np.diff(order.history_cuts):
            unused.append(np.zeros(size))
        return (order, values, unused), rest[0]

    def _divide(
        self,
        counts: np.ndarray,
        repeats: np.ndarray | int,
        threshold: int,
        groups: np.ndarray,
        size: int,
        outcomes: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each n-gram's probability, and that of any unseen outcome of each of `size` histories.

        Each of `counts` stands for `repeats` n-grams, which follow the history in `groups`.
        """
        stays = counts > threshold
        kept = self.kept(counts.astype(float)) * stays
        totals = np.bincount(groups, counts * repeats, size) + self.added * outcomes
        given_up = np.bincount(groups, (counts - kept + self.added * stays) * repeats, size)
        unseen = outcomes - np.bincount(groups, stays * repeats, size)
        with np.errstate(all="ignore"):
            # What has no unseen outcome to go to is shared among all.
            each = (given_up / np.where(unseen, unseen, outcomes) + self.added) / totals
            each[totals == 0] = 1 / outcomes
            own = kept / totals[groups]
        returned = np.where(unseen, 0, given_up / outcomes / np.maximum(totals, 1))
        return np.where(stays, own + returned[groups], each[groups]), each


@dataclass
class MLE(FlatSmoothing):
    """Relative frequencies, which give an unseen word no probability."""

    name = "mle"


@dataclass
class Lidstone(FlatSmoothing):
    name = "lidstone"
    added: float = 0.01

    def __post_init__(self) -> None:
        check_float("added", self.added, 1e-9, 1e6)


@dataclass
class Laplace(FlatSmoothing):
    name = "laplace"
    added = 1.0


@dataclass
class AbsoluteDiscount(FlatSmoothing):
    name = "absolute"
    discount: float = 0.75

    def __post_init__(self) -> None:
        check_float("discount", self.discount, 1e-6, 0.999999)

    def kept(self, counts: np.ndarray) -> np.ndarray:
        return counts - self.discount


@dataclass
class LinearDiscount(FlatSmoothing):
    name = "linear_discount"
    discount: float = 0.3

    def __post_init__(self) -> None:
        check_float("discount", self.discount, 1e-6, 0.999999)

    def kept(self, counts: np.ndarray) -> np.ndarray:
        return counts * (1 - self.discount)
