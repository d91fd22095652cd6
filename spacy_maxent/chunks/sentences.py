"""Pricing gaps by the sentencizer's probability of a boundary.

Reading a text with the sentencizer takes far longer than all else here. So it is asked only where
the clear boundaries leave too few places to cut.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from ..compiled import kernel
from ..splitting import cached_sentencizer
from ..tokens.reader import in_groups, reader_of
from .costs import (
    DOUBT,
    IN_CODE_LINE,
    IN_SENTENCE,
    LINE,
    LOOSE_MARK,
    SENTENCE,
    STOP,
    UNFINISHED,
    WORD,
    WRAPPED_LINE,
)
from .cuts import SLIVER_SHARE
from .gaps import LAST_CODE, all_characters
from .sizes import Sizes
from .terms import ABBREVIATION, FUNCTION_WORD, term_flags

_LOWER, _UPPER, _CASELESS, _MARK = range(4)
_FULL_STOP, _WIDE_FULL_STOP = map(ord, ".。")
_WIDEST_WRAP = 160  # characters


def price_sentences(texts: Sequence[Sizes], overlap: int, lang: str) -> None:
    """Price the gaps between sentences."""
    blocks = [(each.gaps, i, j) for each in texts for i, j in _unclear(each, overlap, lang)]
    sentencizer, done = cached_sentencizer(lang), 0
    for group in in_groups([gaps.text[gaps.starts[i] : gaps.ends[j]] for gaps, i, j in blocks]):
        batch = reader_of(sentencizer.nlp).read(group)
        probabilities = sentencizer.apply(batch).probabilities
        for start, end in pairwise(batch.bounds.tolist()):
            gaps, first, last = blocks[done]
            tokens = batch.offsets[start:end], probabilities[start:end]
            _price(*tokens, first, last, gaps.starts, gaps.breaks, gaps.terms, gaps.costs)
            done += 1


def _unclear(sizes: Sizes, overlap: int, lang: str) -> list[list[int]]:
    """Price the clear boundaries, and give the gaps around each stretch that needs the model."""
    gaps = sizes.gaps
    # A shorter stretch is never cut, not even to lengthen a sliver beside it.
    limit, doubtful = sizes.limit, 0.0 if overlap else sizes.limit * (1 - SLIVER_SHARE)
    edges = np.empty((len(gaps.costs) // 2 + 1, 2), np.int64)
    words = gaps.codes, gaps.starts, gaps.ends, gaps.breaks, _letter_cases(), gaps.costs
    _price_clear_stops(*words, gaps.terms, term_flags(lang))
    _price_clear_lines(*words)
    count = _find_stretches(gaps.costs, sizes.starts, sizes.ends, limit, doubtful, edges)
    return edges[:count].tolist()


@cache
def _letter_cases() -> np.ndarray:
    characters = all_characters()
    tests = np.strings.islower, np.strings.isupper, np.strings.isalnum
    cases = np.select([test(characters) for test in tests], [_LOWER, _UPPER, _CASELESS], _MARK)
    return cases.astype(np.uint8)


@kernel
def _price_clear_stops(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    breaks: np.ndarray,
    cases: np.ndarray,
    gap_costs: np.ndarray,
    terms: np.ndarray,
    flags: np.ndarray,
) -> None:
    """Price each full stop that comes before a capital, and cannot be an abbreviation's."""
    for gap in range(1, len(gap_costs) - 1):
        if gap_costs[gap] != STOP:
            continue
        stop = ends[gap] - 1
        is_clear = codes[stop] == _WIDE_FULL_STOP
        is_capital = cases[min(codes[starts[gap]], LAST_CODE)] == _UPPER
        if codes[stop] == _FULL_STOP and is_capital and ends[gap + 1] - starts[gap] > 1:
            # In tokenized text, the stop is a word of its own.
            word = gap - 2 if starts[gap - 1] == stop and gap > 1 else gap - 1
            is_lower, has_dot, case, size = True, False, _LOWER, 0
            for at in range(starts[word], min(ends[word + 1], stop)):
                case = cases[min(codes[at], LAST_CODE)]
                is_lower &= case == _LOWER
                has_dot = codes[at] == _FULL_STOP or (has_dot and case != _MARK)
                size += 1
            if case == _MARK:  # such as a closing bracket
                is_clear = not has_dot
            elif not (has_dot or flags[terms[word]] & ABBREVIATION):
                if flags[terms[gap]] & FUNCTION_WORD:
                    is_clear = size >= (2 if is_lower else 4)
                else:
                    is_clear = is_lower and size >= 5
        if is_clear:
            gap_costs[gap] = LINE if breaks[gap] else SENTENCE


@kernel
def _price_clear_lines(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    breaks: np.ndarray,
    cases: np.ndarray,
    gap_costs: np.ndarray,
) -> None:
    """Price the end of each line that is too long to be wrapped, or far shorter than the next."""
    gap = width = 0
    for following in range(1, len(gap_costs)):
        if breaks[following] or following == len(gap_costs) - 1:
            next_width, cost = ends[following] - starts[gap], gap_costs[gap]
            needed = width + ends[gap + 1] - starts[gap]  # for one more word in the line
            is_unwrapped = width > _WIDEST_WRAP or 2 * needed < next_width
            if is_unwrapped and cost == STOP:
                gap_costs[gap] = LINE
            elif is_unwrapped and cost == WRAPPED_LINE:
                is_upper = cases[min(codes[starts[gap]], LAST_CODE)] == _UPPER
                gap_costs[gap] = LINE + 2 * UNFINISHED if is_upper else cost
            gap, width = following, next_width


@kernel
def _find_stretches(
    gap_costs: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    long: float,
    doubtful: float,
    edges: np.ndarray,
) -> int:
    """Prose with no known boundary that is `long`, or `doubtful` and has a stop or a line break.

    Headings and code have dearer gaps than prose, and so are left out.
    """
    count = first = 0
    least = long
    for gap in range(1, len(gap_costs)):
        if not IN_SENTENCE <= gap_costs[gap] < IN_CODE_LINE:
            if gap - first > 1 and ends[gap] - starts[first] > least:
                edges[count, 0], edges[count, 1] = first, gap
                count += 1
            first, least = gap, long
        elif gap_costs[gap] <= WRAPPED_LINE:
            least = doubtful
    return count


@kernel
def _price(
    offsets: np.ndarray,
    probabilities: np.ndarray,
    first: int,
    last: int,
    starts: np.ndarray,
    breaks: np.ndarray,
    terms: np.ndarray,
    gap_costs: np.ndarray,
) -> None:
    """`offsets` and `probabilities` (tokens) are those of the block between two gaps."""
    token = 0
    for gap in range(first + 1, last):
        offset = starts[gap] - starts[first]
        while token < len(offsets) - 1 and offsets[token] < offset:
            token += 1
        if offsets[token] != offset:
            continue
        probability, cost = probabilities[token], gap_costs[gap]
        if probability < 0.5:
            # A stop that ends no sentence, as in "Dr. Lowe", is no better than a space.
            cost = WORD if cost == STOP and not breaks[gap] else cost
            cost -= (cost - IN_SENTENCE) * 2 * probability
        elif breaks[gap]:
            cost = LINE + UNFINISHED * (cost != STOP) + DOUBT * (1 - probability)
        else:
            is_by_mark = terms[gap] == 0 or terms[gap - 1] == terms[max(gap - 2, 0)] == 0
            cost = SENTENCE + LOOSE_MARK * is_by_mark + DOUBT * (1 - probability)
        gap_costs[gap] = cost
