"""From discounted counts to a table: the part that all count-based methods share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from ..compiled import kernel
from .corpus import BEGIN
from .counting import CountedOrder
from .shuffle import Shuffle
from .table import Table, fill_slots
from .workspace import Column, Workspace

# One order's float32 log10 values: of its n-grams, and of their histories.
type Estimate = tuple[CountedOrder, Column, Column]

MAX_COUNT_OF_COUNTS = 101
# Below this, the order below has nothing left for unseen words but rounding error.
_NOTHING_LEFT = 1e-13


@dataclass
class Counts:
    """The n-grams of one order that follow some histories: all of them, in a small text."""

    bounds: np.ndarray  # int32 (histories + 1) each history's range of n-grams
    counts: np.ndarray  # integers (n-grams)
    counts_of_counts: np.ndarray  # how many n-grams of the whole order have each count from 1 up


@dataclass
class Shares:
    """How one order divides each history's probability.

    An n-gram keeps `kept / total`, where the total is its history's sum of `counts`, plus `extra`.
    The rest goes to the order below: for all words if `interpolates`, or else for those that
    keep nothing.
    """

    counts: np.ndarray  # integers (n-grams)
    kept: np.ndarray  # float64 (n-grams)
    interpolates: bool
    extra: float = 0.0


def backoff_table(
    workspace: Workspace,
    orders: list[CountedOrder],
    shares: Callable[[int, Counts], Shares],
    counts_contexts: bool = False,
) -> Table:
    """`shares(n, counts)` is called for each partition. Empties `orders` to free their room.

    With `counts_contexts`, the lower orders count the distinct words that come before an n-gram.
    """
    return write_table(workspace, _estimates(workspace, orders, shares, counts_contexts))


def _estimates(
    workspace: Workspace,
    orders: list[CountedOrder],
    shares: Callable[[int, Counts], Shares],
    counts_contexts: bool,
) -> Iterator[Estimate]:
    below: Shuffle | None = None  # it holds the probability of each n-gram's suffix
    for n in range(1, len(orders) + 1):
        order, above = orders.pop(0), None
        counts, cuts = order.counts, order.counts.cuts
        if orders:
            above = Shuffle(workspace, cuts, orders[0].suffixes.chunks(), 1, np.float64)
            orders[0].suffixes.close()
            if counts_contexts:
                counts = _context_counts(workspace, order, above)
        counts_of_counts = sum(map(_counts_of_counts, counts.chunks()), np.zeros(1, int))
        values, weights = workspace.column(np.float32), workspace.column(np.float32)
        for partition in order.partitions:
            bounds = order.bounds.chunk(partition)
            divided = shares(n, Counts(bounds, counts.chunk(partition), counts_of_counts))
            divided.kept *= order.places.chunk(partition) >= 0
            if below is None:  # <s> is never predicted
                probabilities, rest = spread(bounds, np.full(cuts[1], 1 / (cuts[1] - 1)), divided)
                probabilities[BEGIN] = 0
            else:
                probabilities, rest = spread(bounds, below.answers(partition), divided)
            values.append(log10(probabilities))
            weights.append(log10(rest))
            if above is not None:
                for suffixes in above.pieces(partition):
                    above.answer(probabilities.take(suffixes[:, 0] - cuts[partition]))
        below = above
        for column in (order.bounds, order.counts, counts):
            column.close()
        yield order, values, weights


def _context_counts(workspace: Workspace, order: CountedOrder, above: Shuffle) -> Column:
    """Of the distinct words before each n-gram. None can come before <s>, so those keep theirs."""
    column = workspace.column(order.counts.dtype)
    for partition, counts in enumerate(order.counts.chunks()):
        counts[order.openers_in(partition) :] = 0
        for suffixes in above.pieces(partition):
            np.add.at(counts, suffixes[:, 0] - len(column), counts.dtype.type(1))
        column.append(counts)
    return column


def _counts_of_counts(counts: np.ndarray) -> np.ndarray:
    limit = MAX_COUNT_OF_COUNTS + 1
    found = np.bincount(np.minimum(counts[counts > 1], limit), minlength=limit + 1)
    found[1] = np.count_nonzero(counts == 1)
    return found[1:limit]


def write_table(workspace: Workspace, estimates: Iterable[Estimate]) -> Table:
    """From unigrams up. An order's slots also hold what the next knows about its histories."""
    cells, sizes = workspace.column(np.int32), []
    for lower, upper in pairwise(chain(estimates, [None])):
        assert lower is not None
        order, values, _ = lower
        slot_counts = np.diff(order.slot_cuts)
        slot_counts[-1] += 1  # the slot that ends the last range
        for partition, (start, stop) in enumerate(pairwise(order.words.cuts)):
            contents = [column.chunk(partition) for column in (order.places, order.words, values)]
            if upper is not None:
                contents += upper[2].read(start, stop), upper[0].first_slots.read(start, stop + 1)
            cells.append(fill_slots(slot_counts[partition], *contents))
        sizes.append(order.slot_cuts[-1])
    return Table(cells.view(), np.array(sizes, np.int64))


def spread(bounds: np.ndarray, lower: np.ndarray, shares: Shares) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's probability, in place of `shares.kept`, and each history's back-off weight.

    `lower` (n-grams) holds what the order below gives the same words.
    """
    weights = np.empty(len(bounds) - 1, np.float32)
    _spread(bounds, lower, shares.counts, shares.kept, shares.interpolates, shares.extra, weights)
    return shares.kept, weights


@kernel
def _spread(
    bounds: np.ndarray,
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
                unseen_below -= lower[ngram]
        if given_up <= 0:  # as in Katz's method after frequent words only: leave room for one more
            total, given_up = total + 1, 1.0
        for_all = interpolates or unseen_below < _NOTHING_LEFT
        weight = given_up / total / (1.0 if for_all else unseen_below)
        weights[history] = weight
        for ngram in range(bounds[history], bounds[history + 1]):
            from_below = weight * lower[ngram] if for_all or kept[ngram] == 0 else 0.0
            kept[ngram] = kept[ngram] / total + from_below


def log10(values: np.ndarray) -> np.ndarray:
    """As float32, with minus infinity for zero."""
    with np.errstate(divide="ignore"):
        return np.log10(values, dtype=np.float32)
