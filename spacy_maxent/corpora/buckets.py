"""Head, middle and tail: the thirds of a corpus by perplexity, as in CCNet (Wenzek et al. 2020).

A first pass counts perplexities in narrow bins, so memory does not grow with the corpus.
"""

import math
from bisect import bisect_left
from itertools import accumulate
from typing import NamedTuple

BUCKETS = ("head", "middle", "tail")
_BINS_PER_NAT = 10_000  # each bin spans 0.01%


def bin_of(perplexity: float) -> int:
    return math.floor(math.log(perplexity) * _BINS_PER_NAT)


class Cutoffs(NamedTuple):
    """The last bins of the head and of the middle."""

    head: int
    middle: int

    @classmethod
    def from_counts(cls, counts: dict[int, int]) -> Cutoffs:
        bins = sorted(counts) or [0]
        totals = list(accumulate(counts.get(number, 0) for number in bins))
        return cls(*(bins[bisect_left(totals, totals[-1] * third / 3)] for third in (1, 2)))

    def bucket(self, number: int | None) -> str | None:
        return None if number is None else BUCKETS[bisect_left(self, number)]

    def limits(self) -> list[float | None]:
        """The perplexity below which each bucket lies."""
        return [*(math.exp(min((last + 1) / _BINS_PER_NAT, 709)) for last in self), None]
