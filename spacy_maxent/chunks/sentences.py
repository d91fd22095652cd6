"""Pricing gaps by the sentencizer's probability of a boundary."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import spacy

from ..compiled import kernel
from .costs import (
    DOUBT,
    IN_CODE_LINE,
    IN_SENTENCE,
    LINE,
    NEAR_BOUNDARY,
    SENTENCE,
    STOP,
    UNFINISHED,
)
from .sizes import Sizes


def price_sentences(texts: Sequence[Sizes], share: float, lang: str) -> None:
    """Find the sentences of each block of prose that is above this share of the size limit."""
    blocks = [(sizes.gaps, *edges) for sizes in texts for edges in _long_blocks(sizes, share)]
    if not blocks:
        return
    strings = [gaps.text[gaps.starts[first] : gaps.ends[last]] for gaps, first, last in blocks]
    for (gaps, first, last), (offsets, probabilities) in zip(
        blocks, _boundaries(strings, lang), strict=True
    ):
        _price(offsets, probabilities, first, last, gaps.starts, gaps.breaks, gaps.costs)


@cache
def _pipeline(lang: str) -> spacy.Language:
    nlp = spacy.blank(lang)
    nlp.add_pipe("maxent_sentencizer")
    nlp.max_length = 2**30
    return nlp


def _boundaries(strings: list[str], lang: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for doc in _pipeline(lang).pipe(strings):
        probabilities = [token._.sent_start_prob for token in doc]
        yield doc.to_array("IDX").astype(np.int32), np.array(probabilities, np.float32)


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
        probability = probabilities[token]
        if probability < 0.5:
            gap_costs[gap] -= NEAR_BOUNDARY * probability
        elif breaks[gap]:
            unfinished = UNFINISHED * (gap_costs[gap] != STOP)
            gap_costs[gap] = LINE + unfinished + DOUBT * (1 - probability)
        else:
            gap_costs[gap] = SENTENCE + DOUBT * (1 - probability)
