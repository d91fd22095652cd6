"""One pass over the tokens: the layout of the text, and the gaps that need the full model."""

from enum import IntEnum

import numpy as np

from ..compiled import inline_kernel, kernel
from ..features.lexicon import FIRST_VALUE, OUTSIDE
from .kinds import Kind
from .word_classes import CONTINUES, FLAGS, IS_SPACE, KIND, LENGTH, LINE_BREAKS, LISTED, OPENS


class Gap(IntEnum):
    """The whitespace before a token."""

    NONE = FIRST_VALUE
    SPACE = 3
    WIDE = 4
    NEWLINE = 5
    BLANK_LINE = 6


class Stop(IntEnum):
    """The mark since the last word that could end a sentence."""

    NONE = FIRST_VALUE
    DOT = 3  # straight after an ordinary word
    ABBREVIATION = 4
    INITIAL = 5
    NUMBER_DOT = 6
    LATER_DOT = 7
    FULL_STOP = 8
    EXCLAMATION = 9
    QUESTION = 10
    ELLIPSIS = 11


# Sets of gaps, as bits.
PLAIN_GAPS = 1 << OUTSIDE | 1 << Gap.NONE | 1 << Gap.SPACE
ALL_GAPS = PLAIN_GAPS | sum(1 << gap for gap in Gap)

# The rows of the `layout` array, which has a column for each word.
TOKEN, WORD_KIND, GAP, COLUMN, LINE, CELL = range(6)
# The columns of the `events` array: what was true of the text just before that gap.
WORD, EVENT_TOKEN, STOP, LAST_WORD, FIRST, INSIDE = range(6)

# The screen has a cell for each (kind before, gap, kind after). A side's kind is doubled, and
# one is added for a word that hardly ever ends a sentence, or for one that often starts one.
SIDES = 2 * (len(Kind) + FIRST_VALUE)
SCREEN_GAPS = ("none", "space", "none_after_stop", "open")
OPEN_GAP = 3
SCREEN_SHAPE = (SIDES, len(SCREEN_GAPS), SIDES)
# Brackets and quotes that stay open for longer than this many tokens are taken as unmatched.
_MAX_ENCLOSED = 60
_MAX_CITATION = 12


@kernel
def lay_out(
    rows: np.ndarray,
    types: np.ndarray,
    columns: np.ndarray,
    bounds: np.ndarray,
    known_gaps: int,
    layout: np.ndarray,
    lines: np.ndarray,
    word_bounds: np.ndarray,
) -> None:
    """Fill `layout` (6, tokens), each line's first word `lines` (tokens + 1) and `word_bounds`.

    A gap whose bit is not in `known_gaps` counts as a space. CELL gets each word's FLAGS.
    """
    word = 0
    line = -1
    for doc in range(len(bounds) - 1):
        word_bounds[doc] = word
        column, width, breaks = 0, 0, 0
        for token in range(bounds[doc], bounds[doc + 1]):
            row = np.uint32(rows[token])
            space = int(columns[token, 1] != 0)
            if types[row, IS_SPACE]:
                breaks += types[row, LINE_BREAKS]
                width += types[row, LENGTH] + space
                continue
            gap = Gap.NONE.value + min(width, 2)
            if word == word_bounds[doc]:
                gap = OUTSIDE
            elif breaks:
                gap = Gap.NEWLINE.value if breaks == 1 else Gap.BLANK_LINE.value
            if not known_gaps >> gap & 1:
                gap = Gap.SPACE.value
            column += width
            if gap == OUTSIDE or gap >= Gap.NEWLINE.value:
                line += 1
                lines[line] = word
                column = 0
            column += types[row, LENGTH]
            layout[TOKEN, word] = token
            layout[WORD_KIND, word] = types[row, KIND]
            layout[GAP, word] = gap
            layout[COLUMN, word] = column
            layout[LINE, word] = line
            layout[CELL, word] = types[row, FLAGS]
            word += 1
            width, breaks = space, 0
    word_bounds[len(bounds) - 1] = word
    lines[line + 1] = word


@inline_kernel
def _resolve_quote(kind: int, spaced_before: bool, spaced_after: bool, is_open: bool) -> int:
    """Languages disagree on which way quotes face, so spacing decides wherever it can."""
    if spaced_before != spaced_after:
        opens = spaced_before
    else:
        opens = kind == Kind.OPEN_QUOTE.value or (kind == Kind.QUOTE.value and not is_open)
    return Kind.OPEN_QUOTE.value if opens else Kind.CLOSE_QUOTE.value


@inline_kernel
def _dot_after(kind: int, flags: int) -> int:
    """The sort of stop that a word's dot is, whether or not the tokenizer split it off."""
    if kind == Kind.CAPITAL.value or kind == Kind.INITIAL.value:
        return Stop.INITIAL.value
    if kind == Kind.SMALL_NUMBER.value or kind == Kind.NUMBER_DOT.value:
        return Stop.NUMBER_DOT.value
    if kind >= Kind.WORD_STOP.value:
        return Stop.LATER_DOT.value
    return (
        Stop.ABBREVIATION.value if flags & LISTED or kind == Kind.DOTTED.value else Stop.DOT.value
    )


@kernel
def _mark_citation(layout: np.ndarray, start: int, end: int) -> None:
    """If numbers and a closing square bracket follow `start`, give them all one kind."""
    for word in range(start + 1, min(end, start + _MAX_CITATION)):
        kind = layout[WORD_KIND, word]
        if kind == Kind.CLOSE_SQUARE.value:
            for inner in range(start + (layout[WORD_KIND, start] == Kind.CITED.value), word + 1):
                layout[WORD_KIND, inner] = Kind.CITATION.value
            return
        is_number = Kind.SMALL_NUMBER.value <= kind <= Kind.NUMERIC.value
        is_joiner = kind == Kind.COMMA.value or Kind.HYPHEN.value <= kind <= Kind.DASH.value
        if not (is_number or is_joiner):
            return


@kernel
def find_events(
    layout: np.ndarray,
    word_bounds: np.ndarray,
    screen: np.ndarray,
    events: np.ndarray,
    probabilities: np.ndarray,
) -> int:
    """Settle the easy gaps from `screen` (cells), and list the rest in `events` (tokens, 6).

    A cell holds the probability of a boundary, or a negative number where the model must decide.
    `probabilities` (tokens) gets each settled gap's, at the token after it. Returns the count.
    """
    count = 0
    for doc in range(len(word_bounds) - 1):
        start, end = word_bounds[doc], word_bounds[doc + 1]
        stop, last_word, first = Stop.NONE.value, -1, start
        bracket_ends, quote_ends, side_before, word_flags = 0, 0, 0, 0
        for word in range(start, end):
            kind, gap, flags = layout[WORD_KIND, word], layout[GAP, word], layout[CELL, word]
            if kind >= Kind.CITED.value:
                if kind == Kind.OPEN_SQUARE.value or kind == Kind.CITED.value:
                    _mark_citation(layout, word, end)
                elif Kind.OPEN_QUOTE.value <= kind <= Kind.QUOTE.value:
                    after = word + 1
                    spaced_after = (
                        after == end
                        or layout[GAP, after] != Gap.NONE.value
                        or Kind.DOT.value <= layout[WORD_KIND, after] <= Kind.COLON.value
                    )
                    layout[WORD_KIND, word] = _resolve_quote(
                        kind, gap != Gap.NONE.value, spaced_after, word < quote_ends
                    )
                kind = layout[WORD_KIND, word]

            after_stop = stop != Stop.NONE.value
            screen_gap = 2 * after_stop + (gap != Gap.NONE.value)
            if gap > Gap.SPACE.value:
                screen_gap = OPEN_GAP
            cell = (side_before * 4 + screen_gap) * SIDES + 2 * kind + (flags & OPENS != 0)
            layout[CELL, word] = cell
            side_before = 2 * kind + (flags & CONTINUES != 0)
            probability = screen[np.uint32(cell)]
            probabilities[np.uint32(layout[TOKEN, word])] = probability
            if probability < 0 and word > start:
                events[count, WORD] = word
                events[count, EVENT_TOKEN] = layout[TOKEN, word]
                events[count, STOP] = stop
                events[count, LAST_WORD] = last_word
                events[count, FIRST] = first
                events[count, INSIDE] = (
                    FIRST_VALUE + (word < bracket_ends) + 2 * (word < quote_ends)
                )
                count += 1

            if gap == Gap.BLANK_LINE.value:
                stop, first, bracket_ends, quote_ends = Stop.NONE.value, word, 0, 0
            if kind <= Kind.CITED.value:
                if after_stop:
                    first = word
                last_word, word_flags = word, flags
                stop = Stop.NONE.value
                if kind >= Kind.LOWER_DOT.value:
                    stop = _dot_after(kind, flags)
            elif kind == Kind.DOT.value:
                stop = Stop.LATER_DOT.value
                if start <= last_word == word - 1 and gap == Gap.NONE.value and not after_stop:
                    stop = _dot_after(layout[WORD_KIND, last_word], word_flags)
            elif kind <= Kind.ELLIPSIS.value:
                stop = Stop.FULL_STOP.value + kind - Kind.FULL_STOP.value
            elif kind <= Kind.COLON.value:
                stop = Stop.NONE.value
            elif kind <= Kind.CLOSE_SQUARE.value:
                bracket_ends = word + _MAX_ENCLOSED if kind <= Kind.OPEN_SQUARE.value else 0
            elif kind <= Kind.CLOSE_QUOTE.value:
                quote_ends = word + _MAX_ENCLOSED if kind == Kind.OPEN_QUOTE.value else 0
    return count
