"""From discounted counts to a table: the part that all count-based methods share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel
from .corpus import BEGIN
from .counting import Counts
from .table import Level, Table

# Below this, the order below has nothing left for unseen words but rounding error.
_NOTHING_LEFT = 1e-13


@dataclass
class Shares:
    """How one order divides each history's probability.

    An n-gram keeps `kept / total`, where the total is its history's sum of `counts`, plus `extra`.
    The rest goes to the order below: for all words if `interpolates`, or else for those that
    keep nothing.
    """

    counts: np.ndarray  # int32 (n-grams)
    kept: np.ndarray  # float64 (n-grams)
    interpolates: bool
    extra: float = 0.0


def backoff_table(
    orders: list[Counts], shares: Callable[[int], Shares], prune: Sequence[int]
) -> Table:
    """`shares(n)` is called once for each order, lowest first. Empties `orders` to free memory."""
    masks = pruning_masks(orders, prune)
    return Table.build(pruned(list(_levels(orders, shares, masks)), masks))


def _levels(
    orders: list[Counts], shares: Callable[[int], Shares], masks: list[np.ndarray | None]
) -> Iterator[Level]:
    probabilities = np.array([1 / (len(orders[0].words) - 1)])  # <s> is never predicted
    for n, mask in enumerate(masks, 1):
        divided = shares(n)
        if mask is not None:
            divided.kept *= mask
        level = orders.pop(0)
        probabilities, weights = spread(level.bounds, level.suffixes, probabilities, divided)
        if n == 1:
            probabilities[BEGIN] = 0
        yield Level(level.bounds, level.words, log10(probabilities), log10(weights))


def spread(
    bounds: np.ndarray, suffixes: np.ndarray, lower: np.ndarray, shares: Shares
) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's probability, in place of `shares.kept`, and each history's back-off weight."""
    weights = np.empty(len(bounds) - 1, np.float32)
    _spread(
        bounds, suffixes, lower, shares.counts, shares.kept, shares.interpolates, shares.extra,
        weights,
    )  # fmt: skip
    return shares.kept, weights


@kernel
def _spread(
    bounds: np.ndarray,
    suffixes: np.ndarray,
    lower: np.ndarray,
    counts: np.ndarray,
    kept: np.ndarray,
    interpolates: bool,
    extra: float,
    weights: np.ndarray,
) -> None:
    for history in range(len(weights)):
        total, given_up, unseen_below = extra, extra, 1.0
        for ngram in range(bounds[history], bounds[history + 1]):
            total += counts[ngram]
            given_up += counts[ngram] - kept[ngram]
            if not interpolates and kept[ngram] > 0:
                unseen_below -= lower[suffixes[ngram]]
        if given_up <= 0:  # as in Katz's method after frequent words only: leave room for one more
            total, given_up = total + 1, 1.0
        for_all = interpolates or unseen_below < _NOTHING_LEFT
        weight = given_up / total / (1.0 if for_all else unseen_below)
        weights[history] = weight
        for ngram in range(bounds[history], bounds[history + 1]):
            from_below = weight * lower[suffixes[ngram]] if for_all or kept[ngram] == 0 else 0.0
            kept[ngram] = kept[ngram] / total + from_below


def log10(values: np.ndarray) -> np.ndarray:
    """As float32, with minus infinity for zero."""
    with np.errstate(divide="ignore"):
        return np.log10(values, dtype=np.float32)


def thresholds(prune: Sequence[int], order: int) -> list[int]:
    """One for each order. `prune` starts at 0 and never falls; its last serves higher orders."""
    return [*prune, *list(prune[-1:] or [0]) * order][:order]


def pruning_masks(orders: list[Counts], prune: Sequence[int]) -> list[np.ndarray | None]:
    """For each order, which n-grams stay; None for all."""
    return [
        level.counts > threshold if threshold else None
        for level, threshold in zip(orders, thresholds(prune, len(orders)), strict=True)
    ]


def pruned(levels: list[Level], masks: list[np.ndarray | None]) -> list[Level]:
    """Drop the masked n-grams. Thresholds never fall, so the history of one that stays does too."""
    for n, mask in enumerate(masks):
        if mask is not None:
            level, histories = levels[n], masks[n - 1]
            bounds, backoffs = np.r_[0, np.cumsum(mask)][level.bounds], level.backoffs
            if histories is not None:
                bounds, backoffs = bounds[np.r_[histories, True]], backoffs[histories]
            levels[n] = Level(
                bounds.astype(np.int32), level.words[mask], level.values[mask], backoffs
            )
    return levels
