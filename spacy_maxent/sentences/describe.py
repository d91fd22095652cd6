"""The template parts and places that depend on a gap's surroundings, not on one word type."""

import numpy as np

from ..compiled import inline_kernel, kernel
from ..features.index import UNKNOWN
from ..features.lexicon import FIRST_VALUE, OUTSIDE
from ..features.space import NOWHERE, Context, FeatureSpace
from ..features.templates import Part
from .kinds import KIND_NAMES, Kind
from .scan import (
    CASING,
    COLUMN,
    FIRST,
    GAP,
    INSIDE,
    LAST_WORD,
    LINE,
    STOP,
    TRAITS,
    WORD,
    WORD_KIND,
    Gap,
    Stop,
)
from .word_classes import CONTINUES, WordClasses

PLACES = ("last_word", "next_word", "first", "line_start")
_LENGTHS = ("1", "2", "3", "4-5", "6-9", "10-17", "18+")
_REACH = 18
_ENDINGS = ("far", "dot", "exclamation", "question", "line", "text")
_TITLE_CASES = ("none", "title", "long_title", "nearly_title", "mixed", "lower")
# The order is that of the slots that `describe` fills.
SUPPLIED = {
    **{Part("kind", offset): KIND_NAMES for offset in range(-3, 3)},
    **{Part("gap", offset): [gap.name.lower() for gap in Gap] for offset in range(-3, 3)},
    **{Part("kind", place): KIND_NAMES for place in PLACES},
    Part("stop"): [stop.name.lower() for stop in Stop],
    Part("inside"): ("nothing", "brackets", "quotes", "both"),
    Part("since"): _LENGTHS,
    Part("until"): _LENGTHS,
    Part("next_stop"): _ENDINGS,
    Part("line_tokens"): _LENGTHS,
    Part("line_width"): ("<15", "<30", "<45", "<60", "<90", "<135", "long"),
    Part("line_fit"): ("full", "longest", "nearly_full", "short", "very_short"),
    Part("line_case"): ("title", "mixed", "lower"),
    Part("line_after"): ("blank_line", "stop", "colon", "word"),
    Part("casing"): ("lower", "mostly_lower", "unknown", "mostly_capitals", "capitals"),
    Part("case_before"): _TITLE_CASES,
    Part("case_after"): _TITLE_CASES,
}
_PLACE_KINDS = 12
_STOP, _INSIDE, _SINCE, _UNTIL, _NEXT_STOP, _LINE_TOKENS = range(16, 22)
_LINE_WIDTH, _LINE_FIT, _LINE_CASE, _LINE_AFTER = range(22, 26)
_CASING, _CASE_BEFORE, _CASE_AFTER = range(26, 29)
_LENGTH_IDS = (FIRST_VALUE + np.digitize(np.arange(_REACH + 1), [2, 3, 4, 6, 10, 18])).astype("i4")
_WIDTH_IDS = (FIRST_VALUE + np.digitize(np.arange(136), [15, 30, 45, 60, 90, 135])).astype("i4")


def sentence_context(classes: WordClasses) -> Context:
    return Context(classes.attributes(), SUPPLIED, PLACES)


def template_columns(templates: list[str]) -> tuple[str, ...]:
    """The columns that these templates read beside the tokens, such as TAG."""
    return FeatureSpace(templates, sentence_context(WordClasses({}, {}))).reads


@inline_kernel
def _title_case(layout: np.ndarray, start: int, end: int) -> int:
    """How far these words are written as a title is, in which only function words are small."""
    upper, lower = 0, 0
    for word in range(np.uint64(start), np.uint64(end)):
        kind = layout[WORD_KIND, word]
        upper += kind == Kind.CAPITALISED.value or kind == Kind.CAPITALS.value
        lower += kind == Kind.LOWER.value and not layout[TRAITS, word] & CONTINUES
    if lower == 0:
        return FIRST_VALUE + (upper > 0) + (upper > 3)
    return FIRST_VALUE + 3 + (2 * lower >= upper) + (lower > 2 * upper)


@kernel
def describe(
    layout: np.ndarray,
    lines: np.ndarray,
    word_bounds: np.ndarray,
    events: np.ndarray,
    places: np.ndarray,
    slots: np.ndarray,
) -> bool:
    """Fill `places` (events, 4) and the supplied columns of `slots` (events, slots).

    Returns whether `describe_lines` is needed. No look goes further than _REACH tokens, so the
    time is linear on any text.
    """
    doc, has_lines = 0, False
    for event in range(len(events)):
        word = events[event, WORD]
        while word >= word_bounds[doc + 1]:
            doc += 1
        start, end = word_bounds[doc], word_bounds[doc + 1]
        for step in range(6):
            other = word + step - 3
            is_inside = start <= other < end
            slots[event, step] = layout[WORD_KIND, other] if is_inside else OUTSIDE
            slots[event, 6 + step] = layout[GAP, other] if is_inside else OUTSIDE

        next_word, ending, ahead = NOWHERE, 0, word
        while ahead < word + _REACH:
            if ahead == end or (ahead > word and layout[GAP, ahead] >= Gap.NEWLINE.value):
                ending = 5 if ahead == end else 4
                break
            kind = layout[WORD_KIND, ahead]
            if kind <= Kind.CITED.value:
                if next_word == NOWHERE:
                    next_word = ahead
            elif kind <= Kind.QUESTION.value and next_word != NOWHERE:
                ending = max(1, kind - Kind.DOT.value)
                break
            ahead += 1

        line_start = lines[layout[LINE, word - 1]]
        places[event, 0] = events[event, LAST_WORD]
        places[event, 1] = next_word
        places[event, 2] = events[event, FIRST]
        places[event, 3] = line_start
        for place in range(4):
            other = places[event, place]
            slots[event, _PLACE_KINDS + place] = layout[WORD_KIND, other] if other >= 0 else OUTSIDE
        slots[event, _STOP] = events[event, STOP]
        slots[event, _INSIDE] = events[event, INSIDE]
        slots[event, _CASING] = events[event, CASING]
        slots[event, _CASE_BEFORE] = _title_case(
            layout, max(events[event, FIRST], word - _REACH), word
        )
        slots[event, _CASE_AFTER] = _title_case(layout, word + 1, min(ahead, word + 7))
        slots[event, _SINCE] = _LENGTH_IDS[min(word - events[event, FIRST], _REACH)]
        slots[event, _UNTIL] = _LENGTH_IDS[ahead - word]
        slots[event, _NEXT_STOP] = FIRST_VALUE + ending
        slots[event, _LINE_TOKENS] = _LENGTH_IDS[min(word - line_start, _REACH)]
        for slot in range(_LINE_WIDTH, _LINE_AFTER + 1):
            slots[event, slot] = UNKNOWN
        has_lines |= layout[GAP, word] == Gap.NEWLINE.value
    return has_lines


@kernel
def describe_lines(
    layout: np.ndarray,
    lines: np.ndarray,
    word_bounds: np.ndarray,
    events: np.ndarray,
    slots: np.ndarray,
) -> None:
    """At each single line break, fill what tells a wrapped line from a heading or list item."""
    doc = 0
    for event in range(len(events)):
        word = events[event, WORD]
        if layout[GAP, word] != Gap.NEWLINE.value:
            continue
        while word >= word_bounds[doc + 1]:
            doc += 1
        start, end = word_bounds[doc], word_bounds[doc + 1]
        line = layout[LINE, word - 1]
        width = layout[COLUMN, word - 1]
        slots[event, _LINE_WIDTH] = _WIDTH_IDS[min(width, len(_WIDTH_IDS) - 1)]

        # A wrapped line is one on which the next word would not have fitted.
        margin = 0
        for other in range(
            max(line - 4, layout[LINE, start]), min(line + 4, layout[LINE, end - 1]) + 1
        ):
            if other != line:
                margin = max(margin, layout[COLUMN, lines[other + 1] - 1])
        last = word
        while last + 1 < min(end, word + _REACH) and layout[GAP, last + 1] == Gap.NONE.value:
            last += 1
        needed = width + 1 + layout[COLUMN, last]
        if needed > margin:
            slots[event, _LINE_FIT] = FIRST_VALUE + (4 * width > 5 * margin)
        else:
            slots[event, _LINE_FIT] = (
                FIRST_VALUE + 2 + (needed < 0.8 * margin) + (needed < 0.5 * margin)
            )

        upper, lower = 0, 0
        for other in range(max(lines[line], word - _REACH), word):
            upper += Kind.CAPITALISED.value <= layout[WORD_KIND, other] <= Kind.CAPITALS.value
            lower += layout[WORD_KIND, other] == Kind.LOWER.value
        slots[event, _LINE_CASE] = (
            FIRST_VALUE + (2 * lower > upper) + (upper == 0 or lower > 3 * upper)
        )

        after = 0
        if layout[GAP, lines[line]] == Gap.NEWLINE.value:
            kind = layout[WORD_KIND, lines[line] - 1]
            after = 2 if kind == Kind.COLON.value else 3
            if Kind.DOT.value <= kind <= Kind.ELLIPSIS.value:
                after = 1
        slots[event, _LINE_AFTER] = FIRST_VALUE + after
