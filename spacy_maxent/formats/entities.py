"""Entities by character offsets, as annotation tools export them."""

from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import Any

type Entity = tuple[int, int, str]


def as_span(item: Any) -> Entity | None:
    match item:
        case (
            [int(start), int(end), str(kind)]  # doccano
            | {"start_offset": int(start), "end_offset": int(end), "label": str(kind)}
            | {"start": int(start), "end": int(end), "label": str(kind)}  # Prodigy and spaCy
            | {"start": int(start), "end": int(end), "labels": [str(kind)]}  # Label Studio
        ) if kind:
            return start, end, kind
    return None


def entities_in(text: str, items: list[Any]) -> list[Entity]:
    """The entities in order, without the whitespace at their edges."""
    spans = [span for span in map(as_span, items) if span]
    if len(spans) < len(items):
        raise ValueError("each entity needs a start, an end and one label.")
    # doccano counts as JavaScript does, where an emoji is two characters. Others count it as one.
    readings = [spans]
    if spans and max(text, default="") > "\uffff":
        units = [0, *accumulate(1 + (character > "\uffff") for character in text)]
        readings.append([(bisect_left(units, s), bisect_left(units, e), k) for s, e, k in spans])
    fitting = {
        tuple(r) for r in readings if all(map(_fits, [text] * len(r), r, items, strict=True))
    }
    if not fitting:
        raise ValueError("an entity's offsets do not match the text. Was it edited afterwards?")
    if len(fitting) > 1:
        fitting = {r for r in fitting if all(_is_whole_words(text, s, e) for s, e, _ in r)}
        if len(fitting) != 1:
            raise ValueError('emoji make the offsets ambiguous. Give each entity its "text".')
    entities = sorted(
        {(e - len(text[s:e].lstrip()), s + len(text[s:e].rstrip()), k) for s, e, k in fitting.pop()}
    )
    for (start, end, _), (later, _, _) in pairwise(entities):
        if later < end:
            raise ValueError(f"the entity {text[start:end]!r:.60} overlaps another. Keep one.")
    return entities


def _fits(text: str, span: Entity, item: Any) -> bool:
    start, end, _ = span
    found = text[start:end].split()
    quote = item.get("text") if isinstance(item, dict) else None
    # Label Studio writes a line break in its quotation as a backslash and n.
    agrees = not isinstance(quote, str) or found in (
        quote.split(),
        quote.replace("\\n", " ").split(),
    )
    return 0 <= start < end <= len(text) and bool(found) and agrees


def _is_whole_words(text: str, start: int, end: int) -> bool:
    cuts_a_word = any(0 < i < len(text) and text[i - 1 : i + 1].isalnum() for i in (start, end))
    return text[start:end] == text[start:end].strip() and not cuts_a_word
