"""Words with a background whose strength shows a number."""

from collections.abc import Sequence
from typing import Any, NamedTuple

ORANGE, BLUE = "234,108,30", "37,118,214"
# A word with this many bits of surprisal, one in a million, gets the darkest shade.
_FULL_SURPRISAL = 20


class Shaded(NamedTuple):
    word: str
    space: str
    colour: str  # empty for none
    note: str


def colour(hue: str, strength: float) -> str:
    """Translucent, so that the text stays legible on light and dark backgrounds."""
    return f"rgba({hue},{0.6 * min(strength, 1):.2f})" if strength >= 0.04 else ""


def by_weight(words: Sequence[Sequence[Any]], positive: str, negative: str) -> list[Shaded]:
    largest = max((abs(weight) for _, weight in words), default=0) or 1
    return [
        _shaded(text, colour(positive if w > 0 else negative, abs(w) / largest), f"{w:+.2f}")
        for text, w in words
    ]


def by_surprisal(words: Sequence[Sequence[Any]]) -> list[Shaded]:
    return [
        _shaded(text, colour(ORANGE, ((bits or 0) / _FULL_SURPRISAL) ** 2), f"{bits or 0:.1f} bits")
        for text, bits in words
    ]


def _shaded(text: str, background: str, note: str) -> Shaded:
    word = text.rstrip()
    return Shaded(word, text[len(word) :], background, note)
