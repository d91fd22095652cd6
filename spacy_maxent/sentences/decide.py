"""From probabilities to sentence starts."""

import numpy as np

from ..compiled import kernel
from .rules import Rule
from .word_classes import BREAKS_SHIFT, KIND_BITS

START, NOT_START = 1, -1
# A probability's last bits are given over to its token's length, by which a Doc that keeps the
# probabilities can tell that it has been retokenized.
CHECK_BITS = 31


@kernel
def decide(
    ids: np.ndarray,
    traits: np.ndarray,
    lengths: np.ndarray,
    bounds: np.ndarray,
    threshold: float,
    splitting_breaks: int,
    overwrite: bool,
    probabilities: np.ndarray,
    rules: np.ndarray,
    starts: np.ndarray,
    records: np.ndarray,
) -> bool:
    """Complete `probabilities`, `rules` and `starts`, and fill `records`. All are (tokens).

    `starts` holds the marks that were set before. `splitting_breaks` line breaks in one gap make
    a boundary certain. `records` are the int32 bits of the probabilities, with CHECK_BITS.
    Returns whether a mark was set before, on a token that is not a text's first.
    """
    was_preset = False
    for doc in range(len(bounds) - 1):
        breaks = 0
        is_blank = True  # whether the current sentence has no word yet
        first = np.uint64(bounds[doc])
        for token in range(first, np.uint64(bounds[doc + 1])):
            word = np.uint32(ids[token])
            is_space = traits[word] & KIND_BITS == 0
            if is_space or is_blank:
                probabilities[token], rules[token] = 0, Rule.WHITESPACE.value
            elif breaks >= splitting_breaks and (splitting_breaks == 1 or not rules[token]):
                probabilities[token], rules[token] = 1, Rule.LINE_BREAK.value
            probability = probabilities[token]
            start = probability >= threshold and (probability > 0 or not rules[token])
            was_preset |= starts[token] != 0 and token != first
            if starts[token] and not overwrite:
                start = starts[token] == START
            if token == first:
                probabilities[token], rules[token], start = 1, Rule.FIRST_TOKEN.value, True
            starts[token] = START if start else NOT_START
            bits = np.float32(probabilities[token]).view(np.int32)
            records[token] = bits & ~CHECK_BITS | lengths[word] & CHECK_BITS
            is_blank = is_space and (is_blank or start)
            breaks = breaks + (traits[word] >> BREAKS_SHIFT & 3) if is_space else 0
    return was_preset
