"""The attribute values that a model knows, and their ids for each word type."""

from collections.abc import Callable, Sequence
from itertools import repeat
from operator import itemgetter

import numpy as np

from .attributes import Attribute, OneOf
from .index import UNKNOWN

# The id of every attribute at a place before or after the text.
OUTSIDE = UNKNOWN + 1
FIRST_VALUE = OUTSIDE + 1


class Values:
    """The values of one attribute, numbered from FIRST_VALUE."""

    def __init__(self, strings: Sequence[str] = ()) -> None:
        self.strings = list(strings)
        self.ids = dict(zip(strings, range(FIRST_VALUE, FIRST_VALUE + len(strings)), strict=True))

    def add(self, strings: list[str]) -> None:
        new = [string for string in dict.fromkeys(strings) if string not in self.ids]
        first = FIRST_VALUE + len(self.strings)
        self.ids.update(zip(new, range(first, first + len(new)), strict=True))
        self.strings += new

    def name(self, value: int) -> str:
        return "<edge>" if value == OUTSIDE else self.strings[value - FIRST_VALUE]


def value_ids(
    attributes: list[tuple[Attribute, Values]], growing: bool, texts: list[str]
) -> np.ndarray:
    """int32 (texts, attributes). With `growing`, new values get the next ids."""
    ids: list[int] = []
    described: dict[Callable, list[tuple[str, ...]]] = {}
    for attribute, values in attributes:
        if isinstance(function := attribute.function, OneOf):
            if function.describe not in described:
                described[function.describe] = list(map(function.describe, texts))
            strings = list(map(itemgetter(function.place), described[function.describe]))
        else:
            strings = list(map(function, texts))
        if growing:
            _check_strings(attribute, strings)
            values.add(strings)
        ids += map(values.ids.get, strings, repeat(UNKNOWN))
    return np.array(ids, np.int32).reshape(len(attributes), len(texts)).T


def _check_strings(attribute: Attribute, strings: list[str]) -> None:
    if not set(map(type, strings)) <= {str}:
        wrong = next(value for value in strings if type(value) is not str)
        raise ValueError(
            f"The token attribute {attribute.name!r} returned {wrong!r}. Make it return a string."
        )
