"""The cheapest set of cuts, by dynamic programming in linear time."""

import numpy as np

from ..compiled import kernel
from .costs import CHUNK, IN_SENTENCE, LAST_SLIVER, NO_ROOM_FOR_OVERLAP, SLIVER

# A chunk below this share of the limit is a sliver.
SLIVER_SHARE = 0.25


def cheapest_cuts(
    gap_costs: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    limit: float,
    overlap_starts: np.ndarray | None = None,
) -> np.ndarray:
    """The gaps to cut at, the first and the last included.

    The chunk between gaps i and j has the size `ends[j] - starts[i]`, and with its overlap
    `ends[j] - overlap_starts[i]`. All three are float64 (gaps) and never fall. A gap of infinite
    cost is never cut, and only a chunk that has no other gaps inside can pass the limit.
    """
    penalty = SLIVER if overlap_starts is None else NO_ROOM_FOR_OVERLAP
    overlap_starts = starts if overlap_starts is None else overlap_starts
    kept = np.empty(len(starts), np.int64)
    kept = kept[: _find_candidates(gap_costs, starts, ends, float(limit), kept)]
    totals, work = np.empty(len(kept)), np.empty((3, len(kept)), np.int64)
    sizes = starts[kept], ends[kept], overlap_starts[kept], float(limit)
    first = _search(gap_costs[kept], *sizes, penalty, totals, work)
    return kept[work[1, first:]]


@kernel
def _find_candidates(
    gap_costs: np.ndarray, starts: np.ndarray, ends: np.ndarray, limit: float, kept: np.ndarray
) -> int:
    """List the gaps that are worth a search, which leaves out those in a sentence that fits."""
    kept[0], count, first = 0, 1, 0
    for last in range(1, len(gap_costs)):
        if gap_costs[last] < IN_SENTENCE:
            for gap in range(first + 1 if ends[last] - starts[first] > limit else last, last + 1):
                kept[count] = gap
                count += gap_costs[gap] < np.inf
            first = last
    return count


@kernel
def _search(
    gap_costs: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    overlap_starts: np.ndarray,
    limit: float,
    penalty: float,
    totals: np.ndarray,
    work: np.ndarray,
) -> int:
    """`totals[j]` is the least cost of the text up to a cut at gap j, from the cut `sources[j]`.

    The cuts that may come before j form a sliding window, whose cheapest member is at the head of
    a queue of rising totals. One queue holds all that `fit`, for a penalty. The other holds the
    `good` ones, which make no sliver and leave room for the overlap.
    """
    sources, fit, good = work[0], work[1], work[2]
    last, least = len(starts) - 1, limit * SLIVER_SHARE
    totals[0] = fit[0] = 0
    fit_head, fit_tail = 0, 1
    good_head = good_tail = waiting = 0
    for gap in range(1, last + 1):
        end = ends[gap]
        while waiting < gap and end - starts[waiting] >= least:
            while good_head < good_tail and totals[good[good_tail - 1]] >= totals[waiting]:
                good_tail -= 1
            good[good_tail] = waiting
            good_tail += 1
            waiting += 1
        while good_head < good_tail and end - overlap_starts[good[good_head]] > limit:
            good_head += 1
        while fit_head < fit_tail - 1 and end - starts[fit[fit_head]] > limit:
            fit_head += 1
        source = fit[fit_head]
        total = totals[source] + (LAST_SLIVER if gap == last else penalty)
        if good_head < good_tail and totals[good[good_head]] <= total:
            source = good[good_head]
            total = totals[source]
        sources[gap], totals[gap] = source, total + CHUNK + gap_costs[gap]
        while fit_head < fit_tail and totals[fit[fit_tail - 1]] >= totals[gap]:
            fit_tail -= 1
        fit[fit_tail] = gap
        fit_tail += 1
    # The cuts go to the end of `fit`, which is free now.
    first = last
    fit[first] = last
    while fit[first]:
        fit[first - 1] = sources[fit[first]]
        first -= 1
    return first
