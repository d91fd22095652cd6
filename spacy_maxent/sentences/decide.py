"""From probabilities to sentence starts."""

import numpy as np

from ..compiled import kernel
from .word_classes import IS_SPACE, LINE_BREAKS

START, NOT_START = 1, -1
# The column of `Tokens.columns` that holds the starts which a Doc came with.
PRESET = 2
# As many bits as a float32 holds exactly.
ORTH_BITS = 2**24 - 1


@kernel
def decide(
    rows: np.ndarray,
    types: np.ndarray,
    columns: np.ndarray,
    bounds: np.ndarray,
    threshold: float,
    splitting_breaks: int,
    overwrite: bool,
    probabilities: np.ndarray,
    starts: np.ndarray,
    records: np.ndarray,
) -> None:
    """Fill `starts` (tokens), and `records` (tokens, 2) with the probability and ORTH_BITS.

    `splitting_breaks` line breaks in one gap make a boundary certain.
    """
    for doc in range(len(bounds) - 1):
        breaks = 0
        is_blank = True  # whether the current sentence has no word yet
        for token in range(bounds[doc], bounds[doc + 1]):
            row = np.uint32(rows[token])
            is_space = types[row, IS_SPACE]
            if is_space or is_blank:
                probabilities[token] = 0
            elif breaks >= splitting_breaks:
                probabilities[token] = 1
            start = probabilities[token] >= threshold and not (is_space or is_blank)
            if columns[token, PRESET] and not overwrite:
                start = columns[token, PRESET] == START
            if token == bounds[doc]:
                probabilities[token], start = 1, True
            starts[token] = START if start else NOT_START
            records[token, 0] = probabilities[token]
            records[token, 1] = np.int64(columns[token, 0]) & ORTH_BITS
            is_blank = is_space and (is_blank or start)
            breaks = breaks + types[row, LINE_BREAKS] if is_space else 0


def cut_long_sentences(ranks: np.ndarray, max_tokens: int, starts: np.ndarray) -> None:
    """Cut each sentence that is too long at its best gap, and the pieces likewise.

    That recursion cuts a gap exactly when the nearest better gaps on its two sides are too far
    apart, and a stack finds those in linear time. A gap of negative rank is never cut.
    """
    _cut(ranks, max_tokens, starts, np.empty(len(starts) + 1, np.int64))


@kernel
def _cut(ranks: np.ndarray, max_tokens: int, starts: np.ndarray, waiting: np.ndarray) -> None:
    waiting[0], top = 0, 0  # a sentence's start, then ever worse gaps
    for token in range(1, len(starts) + 1):
        is_boundary = token == len(starts) or starts[token] == START
        if is_boundary or ranks[token] >= 0:
            while top and (is_boundary or ranks[token] > ranks[waiting[top]]):
                if token - waiting[top - 1] > max_tokens:
                    starts[waiting[top]] = START
                top -= 1
            top += not is_boundary
            waiting[top] = token


def gap_ranks(probabilities: np.ndarray, bounds: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The gaps' order for cutting: by probability, and equal ones so that pieces come out even."""
    positions = np.arange(len(probabilities)) - np.repeat(bounds[:-1], np.diff(bounds))
    # Non-negative floats order as their bits do.
    ranks = probabilities.view(np.int32).astype(np.int64) << 32 | positions & -positions
    return np.where(allowed, ranks, -1)
