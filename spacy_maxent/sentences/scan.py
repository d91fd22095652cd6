"""One pass over the tokens: the layout of the text, and the gaps that need the full model."""

from enum import IntEnum

import numpy as np

from ..compiled import inline_kernel, kernel
from ..features.lexicon import FIRST_VALUE, OUTSIDE
from .kinds import Kind
from .rules import Rule
from .word_classes import (
    BEFORE_NAME,
    BEFORE_NUMBER,
    BREAKS_SHIFT,
    CAMEL_CASE,
    CONTINUES,
    FIRST_LABEL,
    INNER_STOP,
    KIND_BITS,
    LENGTH_SHIFT,
    LISTED,
    LONG_WORD,
    MARKUP,
    MAY_BE_UNIT,
    NOT_A_WORD,
    OPENS,
    SCRIPT_SHIFT,
    STARTER,
    Script,
)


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
TOKEN, WORD_KIND, GAP, COLUMN, LINE, TRAITS, CELL = range(7)
# The columns of the `events` array: what was true of the text just before that gap.
WORD, EVENT_TOKEN, STOP, LAST_WORD, FIRST, INSIDE, CASING = range(7)

# The screen has a cell for each (kind before, gap, kind after). A side's kind is doubled, and
# one is added for a word that hardly ever ends a sentence, or for one that often starts one.
SIDES = 2 * (len(Kind) + FIRST_VALUE)
SCREEN_GAPS = ("none", "space", "none_after_stop", "space_after_stop")
OPEN_GAP = 3
# Since revision 2, each cell comes in four contexts. They depend on whether a stop precedes.
CONTEXTS = ("", "in prose", "after capitalised sentences", "in prose, after capitalised sentences")
STOP_CONTEXTS = ("", "after a plain word", "at a blank line", "at a blank line, after a plain word")
SCREEN_SHAPE = (len(CONTEXTS), SIDES, len(SCREEN_GAPS), SIDES)
# Brackets and quotes that stay open for longer than this many tokens are taken as unmatched.
_MAX_ENCLOSED = 60
_MAX_CITATION = 12
# A mark is a stop of its script if a word in that script stands at most this far before it.
_SCRIPT_REACH = 8
_MAX_FIELD_NAME = 12


@kernel
def lay_out(
    ids: np.ndarray,
    traits: np.ndarray,
    spaces: np.ndarray,
    bounds: np.ndarray,
    known_gaps: int,
    layout: np.ndarray,
    lines: np.ndarray,
    word_bounds: np.ndarray,
    hints: np.ndarray,
) -> int:
    """Fill `layout` (7, tokens), each line's first word `lines` (tokens + 1) and `word_bounds`.

    A gap whose bit is not in `known_gaps` counts as a space. `hints` (texts) gets MARKUP where a
    text may have structure, FIRST_LABEL where it may have a list inside a line, and INNER_STOP
    where a token may hold a boundary. Returns their union.
    """
    word, line, any_hint = 0, -1, 0
    for doc in range(len(bounds) - 1):
        word_bounds[doc] = word
        column, width, breaks, hint, before = 0, 0, 0, 0, 0
        line_before, line_start, line_gap, field_line, label = word, word, 0, -1, 0
        for token in range(np.uint64(bounds[doc]), np.uint64(bounds[doc + 1])):
            own = traits[np.uint32(ids[token])]
            kind = own & KIND_BITS
            if not kind:
                breaks += own >> BREAKS_SHIFT & 3
                width += (own >> LENGTH_SHIFT) + spaces[token]
                continue
            gap = Gap.NONE.value + min(width, 2)
            if word == word_bounds[doc]:
                gap = OUTSIDE
            elif breaks:
                gap = Gap.NEWLINE.value if breaks == 1 else Gap.BLANK_LINE.value
            if gap == OUTSIDE or breaks:
                line_before, line_start, line_gap = line_start, word, gap
                hint |= MARKUP * (own & NOT_A_WORD != 0)
            if not known_gaps >> gap & 1:
                gap = Gap.SPACE.value
            column += width
            if gap == OUTSIDE or gap >= Gap.NEWLINE.value:
                line += 1
                lines[line] = word
                column = 0
            column += own >> LENGTH_SHIFT
            hint |= own & (MARKUP | INNER_STOP)
            if word - line_start < _MAX_FIELD_NAME:
                hint |= MARKUP * _hints_at_structure(before, own, width, word - line_start)
                if kind == Kind.COLON.value and word > line_start:
                    hint |= MARKUP * (field_line == line_before and line_gap == Gap.NEWLINE.value)
                    field_line = line_start
            # The first marker of a list comes after a stop or a colon, or opens its line.
            if label & FIRST_LABEL and width == 0:
                is_marker = kind == Kind.DOT.value or kind == Kind.CLOSE_BRACKET.value
                hint |= (MARKUP | FIRST_LABEL) * is_marker
            label = 0
            if own & FIRST_LABEL and (word == line_start or before & KIND_BITS > Kind.CLITIC.value):
                label = own
                hint |= (MARKUP | FIRST_LABEL) * (own >> LENGTH_SHIFT > 1)
            at = np.uint64(word)
            layout[TOKEN, at], layout[WORD_KIND, at], layout[GAP, at] = token, kind, gap
            layout[COLUMN, at], layout[LINE, at], layout[TRAITS, at] = column, line, own
            word += 1
            width, breaks, before = spaces[token], 0, own
        hints[doc] = hint
        any_hint |= hints[doc]
    word_bounds[len(bounds) - 1] = word
    lines[line + 1] = word
    return any_hint


@inline_kernel
def _hints_at_structure(before: int, own: int, width: int, place: int) -> bool:
    """Whether this word, at this `place` in its line, may end a marker, a number or a time."""
    kind, earlier = own & KIND_BITS, before & KIND_BITS
    if kind == Kind.BAR.value:
        return True
    if width == 0 and (kind == Kind.DOT.value or kind == Kind.CLOSE_BRACKET.value):
        if place == 1:
            return before >> LENGTH_SHIFT <= 4
        return place == 2 and Kind.CAPITAL.value <= earlier <= Kind.NUMERIC.value
    if place == 1:
        return kind == Kind.INITIAL.value or kind == Kind.NUMBER_DOT.value
    return place == 2 and earlier == Kind.SMALL_NUMBER.value and kind == Kind.NUMERIC.value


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


@inline_kernel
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


@inline_kernel
def _holding_rule(layout: np.ndarray, word: int, last_word: int, start: int, end: int) -> int:
    """The rule, or 0, that keeps `word` with the stop before it."""
    kind, traits = layout[WORD_KIND, word], layout[TRAITS, word]
    before, stem = layout[WORD_KIND, word - 1], layout[TRAITS, last_word]
    if Kind.CLOSE_BRACKET.value <= before <= Kind.CLOSE_QUOTE.value:
        is_closed = before != Kind.OPEN_QUOTE.value and layout[GAP, word] <= Gap.NEWLINE.value
        is_marker = word + 1 < end and layout[WORD_KIND, word + 1] == Kind.CLOSE_BRACKET.value
        if is_closed and kind <= Kind.LOWER_LETTER.value and not is_marker:
            return Rule.ENCLOSED_STOP.value
    has_dot = before == Kind.DOT.value and last_word == word - 2
    if has_dot and layout[GAP, word - 1] != Gap.NONE.value:
        return 0
    if (has_dot or last_word == word - 1) and layout[GAP, word] <= Gap.SPACE.value:
        is_number = Kind.SMALL_NUMBER.value <= kind <= Kind.NUMERIC.value
        is_name = (
            kind < Kind.SMALL_NUMBER.value or Kind.LOWER_DOT.value <= kind <= Kind.DOTTED.value
        )
        leads = stem & BEFORE_NUMBER if is_number else stem & BEFORE_NAME and is_name
        is_unit = (
            stem & MAY_BE_UNIT
            and last_word > start
            and Kind.SMALL_NUMBER.value <= layout[WORD_KIND, last_word - 1] <= Kind.NUMERIC.value
        )
        if leads and not is_unit and (is_number or not traits & STARTER):
            return Rule.ABBREVIATION.value
    if has_dot and layout[GAP, word] == Gap.NONE.value and kind <= Kind.CAPITALS.value:
        # As in pandas.DataFrame, config.Load() and System.Text.Json.
        following = layout[WORD_KIND, word + 1] if word + 2 < end else 0
        goes_on = (
            (following == Kind.OPEN_BRACKET.value or following == Kind.DOT.value)
            and layout[GAP, word + 1] == layout[GAP, word + 2] == Gap.NONE.value
            and not traits & (STARTER | LISTED)
        )
        is_chained = (
            last_word > start + 1
            and layout[WORD_KIND, last_word - 1] == Kind.DOT.value
            and layout[GAP, last_word] == Gap.NONE.value
            and not traits & STARTER
        )
        if traits & CAMEL_CASE or goes_on or is_chained:
            return Rule.DOTTED_NAME.value
    return 0


@inline_kernel
def _stop_of_script(layout: np.ndarray, word: int, start: int) -> None:
    """Where a script's stop is typed as `;`, `:` or `|`, give the mark the kind of that stop."""
    script, kind = layout[TRAITS, word] >> SCRIPT_SHIFT, layout[WORD_KIND, word]
    for other in range(word - 1, max(start, word - _SCRIPT_REACH) - 1, -1):
        found = layout[TRAITS, other] >> SCRIPT_SHIFT
        if found and layout[WORD_KIND, other] <= Kind.CITED.value:
            if found == Script.ETHIOPIC.value and kind == Kind.COLON.value:
                # Its stop is typed as two colons, or as two of its word separators.
                if layout[WORD_KIND, word - 1] == kind:
                    layout[WORD_KIND, word - 1] = layout[WORD_KIND, word] = Kind.FULL_STOP.value
            elif found == script:
                is_question = script == Script.GREEK.value
                layout[WORD_KIND, word] = (
                    Kind.QUESTION.value if is_question else Kind.FULL_STOP.value
                )
            return


@kernel
def find_events(
    layout: np.ndarray,
    word_bounds: np.ndarray,
    screen: np.ndarray,
    has_rules: bool,
    events: np.ndarray,
    probabilities: np.ndarray,
    rules: np.ndarray,
) -> int:
    """Settle the easy gaps from `screen` (cells), and list the rest in `events` (tokens, 7).

    A cell holds the probability of a boundary, or a negative number where the model must decide.
    `probabilities` (tokens) gets each settled gap's, at the token after it, and `rules` (tokens)
    the rule that settled it, if any. Returns the number of events.
    """
    count = 0
    for doc in range(len(word_bounds) - 1):
        start, end = word_bounds[doc], word_bounds[doc + 1]
        stop, last_word, first = Stop.NONE.value, -1, start
        bracket_ends, quote_ends, side_before, word_flags, casing, prose = 0, 0, 0, 0, 0, 0
        for word in range(start, end):
            kind, gap, flags = layout[WORD_KIND, word], layout[GAP, word], layout[TRAITS, word]
            if kind >= Kind.CITED.value:
                if flags >> SCRIPT_SHIFT and kind > Kind.CITED.value:
                    _stop_of_script(layout, word, start)
                elif kind == Kind.OPEN_SQUARE.value or kind == Kind.CITED.value:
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
            # Thai has no stop: any space may end a sentence.
            is_thai = gap == Gap.SPACE.value and flags >> SCRIPT_SHIFT == Script.THAI.value
            if gap > Gap.SPACE.value or is_thai:
                screen_gap = OPEN_GAP
            context = 0
            if has_rules and not after_stop:
                context = 0 if screen_gap == OPEN_GAP else prose + 2 * (casing == 2)
            elif has_rules and stop == Stop.DOT.value and screen_gap == OPEN_GAP:
                is_plain = (
                    layout[WORD_KIND, last_word] == Kind.LOWER.value and word_flags & LONG_WORD != 0
                )
                context = is_plain + 2 * (gap == Gap.BLANK_LINE.value)
            cell = (
                ((context * SIDES + side_before) * 4 + screen_gap) * SIDES
                + 2 * kind
                + (flags & OPENS != 0)
            )
            layout[CELL, word] = cell
            side_before = 2 * kind + (flags & CONTINUES != 0)
            probability = screen[np.uint32(cell)]
            if word == start:
                probability, rules[layout[TOKEN, word]] = np.float32(0), Rule.MARKUP.value
            elif after_stop and has_rules and last_word >= 0 and not 0 < probability < 0.5:
                rule = _holding_rule(layout, word, last_word, start, end)
                is_enclosed = word < max(bracket_ends, quote_ends) and gap == Gap.SPACE.value
                if is_enclosed and casing > 0 and kind == Kind.LOWER.value:
                    rule = Rule.ENCLOSED_STOP.value
                if stop == Stop.FULL_STOP.value and kind == Kind.CAPITALISED.value:
                    before = layout[WORD_KIND, word - 1]
                    is_closed = before == Kind.FULL_STOP.value or before == Kind.CLOSE_QUOTE.value
                    rule = Rule.FULL_STOP.value if is_closed and gap == Gap.NONE.value else rule
                if rule:
                    probability = np.float32(rule == Rule.FULL_STOP.value)
                    rules[layout[TOKEN, word]] = rule
            probabilities[np.uint32(layout[TOKEN, word])] = probability
            if probability < 0:
                events[count, WORD] = word
                events[count, EVENT_TOKEN] = layout[TOKEN, word]
                events[count, STOP] = stop
                events[count, LAST_WORD] = last_word
                events[count, FIRST] = first
                events[count, INSIDE] = (
                    FIRST_VALUE + (word < bracket_ends) + 2 * (word < quote_ends)
                )
                events[count, CASING] = FIRST_VALUE + 2 + casing
                count += 1

            if gap == Gap.BLANK_LINE.value:
                stop, first, bracket_ends, quote_ends, prose = Stop.NONE.value, word, 0, 0, 0
            if kind <= Kind.CITED.value:
                if after_stop:
                    first, prose = word, 0
                # Prose has small words that a title would write with a capital.
                prose |= kind == Kind.LOWER.value and casing > 0 and not flags & CONTINUES
                # Whether this text starts its sentences with capitals, as of its last few.
                if last_word < 0 or (
                    gap != Gap.NONE.value
                    and (
                        stop == Stop.DOT.value or Stop.FULL_STOP.value <= stop < Stop.ELLIPSIS.value
                    )
                ):
                    if kind <= Kind.LOWER_LETTER.value:
                        casing = max(casing - 1, -2)
                    elif kind == Kind.CAPITALISED.value:
                        casing = min(casing + 1, 2)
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
