"""The sizes of stretches of a text, in the units of the user's `length`."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from numbers import Real
from operator import itemgetter

import numpy as np

from . import costs
from .cuts import cheapest_cuts
from .gaps import CutPlaces, all_characters

type Length = Callable[[str], float]

# The first estimate comes from this many evenly spaced samples, of this many characters.
_MOST_SAMPLES, _SAMPLE = 24, 120
# Searches in which any cut can move. Later ones only divide the chunks that are too long.
_FREE_ROUNDS = 4
# Taken off the cuts of the last search, since moving one means measuring two more chunks.
_INERTIA = 0.45 * costs.CHUNK
_FORCED = 1e9


def checked_length(length: Length, text: str) -> float:
    size = length(text)
    if not (isinstance(size, Real) and 0 <= size < math.inf):
        raise ValueError(
            f"`length` must give a number of at least 0, not {size!r:.60}. For a tokenizer, "
            "pass `length=lambda text: len(tokenizer.encode(text))`."
        )
    return size


class Sizes:
    """Sizes in characters. `starts` and `ends` (gaps) are those of `gaps`, in the same units."""

    def __init__(self, gaps: CutPlaces, max_size: int) -> None:
        self.gaps, self.max_size = gaps, max_size
        self.limit: float = max_size  # for `ends[j] - starts[i]`
        self._place()

    def _place(self) -> None:
        self.starts, self.ends = self.gaps.starts.astype(float), self.gaps.ends.astype(float)

    def measure(self, first: int, last: int) -> float:
        """The size of the text between two gaps, which is exact if it fits."""
        return self.ends[last] - self.starts[first]

    def fit(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        return self.ends[lasts] - self.starts[firsts] <= self.limit

    def cuts(self, overlap: int) -> list[int]:
        """The cheapest cuts whose chunks all fit."""
        words = np.flatnonzero(self.ends[1:] - self.starts[:-1] > self.limit)
        if len(words):
            self.gaps.split_words(words)
            self._place()
        return self._search(self.gaps.costs, overlap).tolist()

    def overlap_gaps(self, overlap: float) -> np.ndarray:
        """For each gap, the first of the whole sentences before it that fit in `overlap`."""
        gap_costs = self.gaps.costs
        sentences = np.flatnonzero(gap_costs < costs.IN_SENTENCE)
        reach = self.starts[sentences].searchsorted(self.ends - overlap)
        firsts = np.minimum(sentences.take(reach, mode="clip"), np.arange(len(gap_costs)))
        # A new section repeats nothing of the one before.
        sections = self.gaps.starts.searchsorted(self.gaps.section_starts)
        firsts[sections] = sections
        return np.maximum.accumulate(firsts)

    def _search(self, gap_costs: np.ndarray, overlap: int) -> np.ndarray:
        overlap_starts = None
        if overlap:
            # With more room than half, chunks would advance by a sentence at a time.
            overlap_starts = self.starts[self.overlap_gaps(min(overlap, self.limit / 2))]
        return cheapest_cuts(gap_costs, self.starts, self.ends, self.limit, overlap_starts)


class EstimatedSizes(Sizes):
    """Sizes by any function, which may be slow, and whose results need not add up.

    Measuring every sentence and then checking every chunk would read the text twice. Instead, the
    search runs on an estimate, only its chunks are measured, and each measurement corrects the
    estimate for the next search, until one finds nothing new to measure.
    """

    def __init__(self, gaps: CutPlaces, max_size: int, length: Length) -> None:
        self._call = partial(checked_length, length)
        self._measured: dict[tuple[int, int], float] = {}
        self._overhead = self._call("")  # such as a tokenizer's special tokens
        # (gaps - 1): the size per character of each word and the whitespace after it
        self._rates = self._first_rates(gaps)
        super().__init__(gaps, max_size)
        self.limit = max_size - self._overhead + 1e-6  # past rounding errors
        self._check_character(gaps.text[gaps.starts[0]])

    def _first_rates(self, gaps: CutPlaces) -> np.ndarray:
        """From samples, whose sizes follow their characters, or else a guess at their tokens."""
        start, end = gaps.starts[0], gaps.ends[-1]
        count = min(_MOST_SAMPLES, 2 + (end - start) // (16 * _SAMPLE))
        starts = start + (end - start) * np.arange(count) // count
        ends = np.minimum(starts + _SAMPLE, [*starts[1:], end])
        pieces = [gaps.text[first:last] for first, last in zip(starts, ends, strict=True)]
        sizes = np.array([max(self._call(piece) - self._overhead, 0) for piece in pieces])
        tokens = np.append(0, _token_weights().take(gaps.codes, mode="clip").cumsum())
        options = []
        for totals in (tokens, np.arange(len(tokens))):
            guesses = totals[ends] - totals[starts]
            scale = max(sizes.sum(), 1) / guesses.sum()
            options.append((np.abs(sizes - scale * guesses).sum(), scale * totals[gaps.starts]))
        _, totals = min(options, key=itemgetter(0))
        return np.diff(totals) / np.diff(gaps.starts)

    def _check_character(self, character: str) -> None:
        if (size := self._call(character)) > self.max_size:
            raise ValueError(
                f"The character {character!r} alone has a `length` of {size}, so no chunk can "
                f"hold it. Raise `max_size`, which is {self.max_size}."
            )

    def _place(self) -> None:
        gaps = self.gaps
        self.starts = np.concatenate([[0], np.cumsum(np.diff(gaps.starts) * self._rates)])
        self.ends = self.starts.copy()
        self.ends[1:] -= (gaps.starts - gaps.ends)[1:] * self._rates

    def measure(self, first: int, last: int) -> float:
        start, end = span = int(self.gaps.starts[first]), int(self.gaps.ends[last])
        if span not in self._measured:
            # A long stretch is judged by its beginning, if that is already far too long.
            read = 16 * self.max_size + _SAMPLE
            while True:
                read = read if 2 * read < end - start else end - start
                size = self._call(self.gaps.text[start : start + read])
                if read == end - start or size > 2 * self.max_size:
                    break
                read *= 4
            self._measured[span] = size * ((end - start) / read)
        return self._measured[span]

    def fit(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        fits = np.ones(len(firsts), bool)
        # The others fit, or `cuts` will find out.
        for number in np.flatnonzero(self.ends[lasts] - self.starts[firsts] > self.limit / 2):
            fits[number] = self._correct(firsts[number], lasts[number]) <= self.max_size
        self._place()
        return fits

    def cuts(self, overlap: int) -> list[int]:
        gaps, rounds = self.gaps, 0
        kept = np.empty(0, np.int64)  # the offsets of the last search's cuts
        while True:
            gap_costs = gaps.costs.copy()
            discount = _INERTIA if rounds < _FREE_ROUNDS else _FORCED
            gap_costs[gaps.starts.searchsorted(kept)] -= discount
            cuts = self._search(gap_costs, overlap)
            if self._join_what_fits(cuts):
                continue
            known = len(self._measured)
            # Ever larger corrections bound the number of rounds, whatever `length` does.
            excess = 1.3 ** max(0, rounds - _FREE_ROUNDS)
            sizes = np.array([self._correct(*pair, excess) for pair in pairwise(cuts.tolist())])
            too_long = sizes > self.max_size
            is_settled = len(self._measured) == known or rounds >= _FREE_ROUNDS
            if is_settled and not too_long.any():
                return cuts.tolist()
            kept = gaps.starts[cuts]
            self._split(cuts[:-1][too_long & (np.diff(cuts) == 1)])
            self._place()
            rounds += 1

    def _correct(self, first: int, last: int, excess: float = 1.0) -> float:
        """Measure the text between two gaps, and scale its estimate to match."""
        size = self.measure(first, last)
        wanted = max(size - self._overhead, 1e-7) * (excess if size > self.max_size else 1)
        if (estimate := self.ends[last] - self.starts[first]) > 0:
            self._rates[first:last] *= wanted / estimate
        else:  # lost to rounding, after measurements of 0
            self._rates[first:last] = wanted / (self.gaps.ends[last] - self.gaps.starts[first])
        return size

    def _join_what_fits(self, cuts: np.ndarray) -> bool:
        """Forbid the cuts in any sentence or block that fits, though its estimate did not."""
        gap_costs, changed = self.gaps.costs, False
        for tier in (costs.IN_WHOLE_BLOCK, costs.IN_SENTENCE):
            inner = cuts[(gap_costs[cuts] >= tier) & (gap_costs[cuts] < np.inf)]
            if len(inner):
                edges = np.flatnonzero(gap_costs < tier)
                for edge in np.unique(edges.searchsorted(inner)).tolist():
                    first, last = edges[edge - 1], edges[edge]
                    if self.measure(first, last) <= self.max_size:
                        gap_costs[first + 1 : last], changed = np.inf, True
        return changed

    def _split(self, words: np.ndarray) -> None:
        if len(words):
            gaps = self.gaps
            for word in words[gaps.ends[words + 1] - gaps.starts[words] == 1]:
                self._check_character(gaps.text[gaps.starts[word]])
            places = gaps.split_words(words)
            self._rates = np.insert(self._rates, places, self._rates[places - 1])


@cache
def _token_weights() -> np.ndarray:
    """Roughly what each character adds to a number of subword tokens."""
    characters = all_characters()
    tests = np.strings.isspace, np.strings.isalpha, np.strings.isdigit
    weights = np.select([test(characters) for test in tests], [0.1, 0.22, 0.5], 1.0)
    weights[ord("⺀") :] = 1  # Chinese, Japanese and Korean
    return weights
