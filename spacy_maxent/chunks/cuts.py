"""The cheapest set of cuts, by dynamic programming in linear time."""

import numpy as np

from ..compiled import kernel
from . import costs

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
    penalties = costs.SLIVER, costs.LAST_SLIVER
    if overlap_starts is None:
        overlap_starts = starts
    else:
        penalties = costs.NO_ROOM_FOR_OVERLAP, costs.LAST_SLIVER
    totals, work = np.empty(len(starts)), np.empty((3, len(starts)), np.int64)
    sizes = starts, ends, overlap_starts, float(limit), limit * SLIVER_SHARE
    first = _search(gap_costs, *sizes, costs.CHUNK, *penalties, totals, work)
    return work[1, first:].copy()


@kernel
def _search(
    gap_costs: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    overlap_starts: np.ndarray,
    limit: float,
    least: float,
    chunk_cost: float,
    penalty: float,
    last_penalty: float,
    totals: np.ndarray,
    work: np.ndarray,
) -> int:
    """`totals[j]` is the least cost of the text up to a cut at gap j, from the cut `sources[j]`.

    The cuts that may come before j form a sliding window, whose cheapest member is at the head of
    a queue of rising totals. One queue holds all that `fit`, for a penalty. The other holds the
    `good` ones, which make no sliver and leave room for the overlap.
    """
    sources, fit, good = work[0], work[1], work[2]
    last = len(starts) - 1
    totals[0] = fit[0] = 0
    fit_head, fit_tail = 0, 1
    good_head = good_tail = waiting = 0
    for gap in range(1, last + 1):
        if gap_costs[gap] == np.inf:
            totals[gap] = np.inf
            continue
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
        total = totals[source] + (last_penalty if gap == last else penalty)
        if good_head < good_tail and totals[good[good_head]] <= total:
            source = good[good_head]
            total = totals[source]
        sources[gap], totals[gap] = source, total + chunk_cost + gap_costs[gap]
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
