"""The template language: `lower[-1] & shape[0]` joins attributes of tokens near a position."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..settings import check_strings

MAX_PARTS = 8
MAX_OFFSET = 100

_PART = re.compile(r"\s*([^\W\d]\w*)\s*(?:\[\s*(?:([+-]?[0-9]{1,9})|([^\W\d]\w*))\s*\]\s*)?")


class Part(NamedTuple):
    """An attribute at an offset, or at a place that the component names, such as `last_word`."""

    attribute: str
    place: int | str = 0

    def __str__(self) -> str:
        return f"{self.attribute}[{self.place}]"


Template = tuple[Part, ...]


def parse_template(text: str) -> Template:
    parts = []
    for piece in text.split("&"):
        match = _PART.fullmatch(piece)
        if match is None:
            raise ValueError(
                f"Cannot read {piece.strip()!r} in the template {text!r}. Join attributes at "
                "offsets with '&', as in 'lower[-1] & shape[0]'."
            )
        attribute, offset, place = match.groups()
        if offset and abs(int(offset)) > MAX_OFFSET:
            raise ValueError(f"Offsets go up to {MAX_OFFSET}; shorten those in {text!r}.")
        parts.append(Part(attribute, place or int(offset or 0)))
    if len(parts) > MAX_PARTS:
        raise ValueError(f"A template joins at most {MAX_PARTS} attributes; shorten {text!r}.")
    return tuple(parts)


def expand_presets(setting: Any, presets: Mapping[str, Sequence[str]]) -> list[str]:
    """The `templates` setting as a list: a preset's name, or a list of templates and presets."""
    if isinstance(setting, str) and setting not in presets:
        raise ValueError(
            f"Set `templates` to one of {', '.join(presets)} or to a list such as "
            f"['lower[0]', 'lower[-1] & lower[0]'], not {setting!r}."
        )
    names = check_strings("templates", [setting] if isinstance(setting, str) else setting)
    if not names:
        raise ValueError(f"`templates` is empty. List some, or name one of {', '.join(presets)}.")
    return list(dict.fromkeys(text for name in names for text in presets.get(name, [name])))
