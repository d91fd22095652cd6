"""Pricing gaps by the sentencizer's probability of a boundary."""

from collections.abc import Sequence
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
)
from .sizes import Sizes


def price_sentences(texts: Sequence[Sizes], share: float, lang: str) -> None:
    """Find the sentences of each block of prose that is above this share of the size limit."""
    blocks = [(sizes.gaps, *edges) for sizes in texts for edges in _long_blocks(sizes, share)]
    sentencizer, done = cached_sentencizer(lang), 0
    for group in in_groups([gaps.text[gaps.starts[i] : gaps.ends[j]] for gaps, i, j in blocks]):
        batch = reader_of(sentencizer.nlp).read(group)
        probabilities = sentencizer.apply(batch).probabilities
        for start, end in pairwise(batch.bounds.tolist()):
            gaps, first, last = blocks[done]
            tokens = batch.offsets[start:end], probabilities[start:end]
            _price(*tokens, first, last, gaps.starts, gaps.breaks, gaps.terms, gaps.costs)
            done += 1


def _long_blocks(sizes: Sizes, share: float) -> list[list[int]]:
    """The gaps around them. Headings and code have dearer gaps than prose, and so are left out."""
    gap_costs = sizes.gaps.costs
    edges = np.empty((len(gap_costs) // 2 + 1, 2), np.int64)
    count = _find_blocks(gap_costs, sizes.starts, sizes.ends, share * sizes.limit, edges)
    return edges[:count].tolist()


@kernel
def _find_blocks(
    gap_costs: np.ndarray, starts: np.ndarray, ends: np.ndarray, least: float, edges: np.ndarray
) -> int:
    count = first = 0
    for gap in range(1, len(gap_costs)):
        if not IN_SENTENCE <= gap_costs[gap] < IN_CODE_LINE:
            if gap - first > 1 and ends[gap] - starts[first] > least:
                edges[count, 0], edges[count, 1] = first, gap
                count += 1
            first = gap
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
