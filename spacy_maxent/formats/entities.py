"""Entities by character offsets, as annotation tools export them."""

from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import Any

type Entity = tuple[int, int, str]


def is_span(item: Any) -> bool:
    """Whether this is meant as an entity, though its values may be wrong."""
    start, _, _ = _parts(item)
    return start is not ... and (isinstance(item, dict) or str(start)[:1].isdigit())


def _parts(item: Any) -> tuple[Any, Any, Any]:
    match item:
        case (
            [start, end, kind]  # doccano
            | {"start_offset": start, "end_offset": end, "label": kind}
            | {"start": start, "end": end, "label": kind}  # Prodigy and spaCy
            | {"start": start, "end": end, "labels": [kind] | kind}  # Label Studio
        ):
            return start, end, kind
    return ..., ..., ...


def entities_in(text: str, items: list[Any]) -> list[Entity]:
    """The entities in order, without the whitespace at their edges."""
    spans = list(map(_entity, items))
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


def _entity(item: Any) -> Entity:
    *offsets, kind = _parts(item)
    start, end = (str(offset).removesuffix(".0") for offset in offsets)  # as pandas writes them
    if not (start.isdecimal() and end.isdecimal() and kind and isinstance(kind, str)):
        raise ValueError(f"an entity needs a start, an end and one label, unlike {item!r:.80}.")
    return int(start), int(end), kind


def _fits(text: str, span: Entity, item: Any) -> bool:
    start, end, _ = span
    found = text[start:end].split()
    quote = item.get("text") if isinstance(item, dict) else None
    # Label Studio writes a line break in its quotation as a backslash and n.
    agrees = not isinstance(quote, str) or found in (
        quote.split(),
        quote.replace("\\n", " ").split(),
    )
    return start < end <= len(text) and bool(found) and agrees


def _is_whole_words(text: str, start: int, end: int) -> bool:
    cuts_a_word = any(0 < i < len(text) and text[i - 1 : i + 1].isalnum() for i in (start, end))
    return text[start:end] == text[start:end].strip() and not cuts_a_word
