"""Character n-grams inside words: the template form `chars(lower, 2, 5)`."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..storage import State, checked_array, checked_strings, require
from .attributes import Attribute, get_attribute
from .index import UNKNOWN, FeatureIndex
from .lexicon import FIRST_VALUE, OUTSIDE
from .templates import MAX_PARTS

# A longer token is a link or encoded data, and its start says as much as the whole.
MAX_CHARACTERS = 1000

_FORM = re.compile(r"\s*chars\s*\(\s*(\w+)\s*,\s*([0-9]{1,9})\s*,\s*([0-9]{1,9})\s*\)\s*")
_CODE_POINTS = 0x110000
_TELLING_SIZE = 4


class CharacterTemplate(NamedTuple):
    attribute: Attribute
    shortest: int
    longest: int


def is_character_template(text: str) -> bool:
    return re.match(r"\s*chars\s*\(", text) is not None


def parse_character_template(text: str) -> CharacterTemplate:
    match = _FORM.fullmatch(text)
    if match is None or not 1 <= int(match[2]) <= int(match[3]) <= MAX_PARTS:
        raise ValueError(
            f"Cannot read the template {text!r}. Give an attribute with the shortest and the "
            f"longest length, from 1 to {MAX_PARTS}, as in 'chars(lower, 2, 5)'."
        )
    attribute = get_attribute(match[1])
    if attribute.source != "ORTH":
        raise ValueError(
            f"The template {text!r} needs an attribute of the token's text, such as lower or orth."
        )
    return CharacterTemplate(attribute, int(match[2]), int(match[3]))


class CharacterSpace:
    """The character n-grams that were seen in training. A word's two edges count as characters.

    An event is a position in a word. Its slots are the next `longest` characters, then one for
    each length, which holds the template's number where the template has that length.
    """

    def __init__(self, templates: Sequence[str], features: np.ndarray | None = None) -> None:
        self.templates = list(templates)
        self.parsed = [parse_character_template(text) for text in templates]
        self.growing = features is None
        self.longest = max((template.longest for template in self.parsed), default=1)
        self.index = FeatureIndex(
            [[self.longest + last, *range(last + 1)] for last in range(self.longest)], features
        )
        # (templates, longest): the slots of the lengths.
        self._lengths = np.full((len(self.parsed), self.longest), UNKNOWN, np.int32)
        for number, template in enumerate(self.parsed):
            self._lengths[number, template.shortest - 1 : template.longest] = 1 + number

    def __len__(self) -> int:
        return len(self.index)

    def feature_ids(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The int32 ids of all n-grams (ABSENT if unknown), and each text's bounds in them."""
        strings = [
            "" if text.isspace() else f" {template.attribute.function(text)[:MAX_CHARACTERS]} "
            for text in texts
            for template in self.parsed
        ]
        edges = np.fromiter(accumulate(map(len, strings), initial=0), np.int64, len(strings) + 1)
        sizes = edges[1:] - edges[:-1]
        encoded = "".join([*strings, " " * self.longest]).encode("utf-32-le", "surrogatepass")
        codes = np.frombuffer(encoded, np.int32) + np.int32(FIRST_VALUE)
        # The first and last character of each string. Those of an empty one are its neighbours'.
        codes[edges] = codes[edges - 1] = OUTSIDE
        positions = len(codes) - self.longest
        slots = np.empty((positions, 2 * self.longest), np.int32)
        for offset in range(self.longest):
            slots[:, offset] = codes[offset : offset + positions]
        lengths = self._lengths[np.arange(len(strings)) % len(self.parsed)].repeat(sizes, axis=0)
        left = edges[1:].repeat(sizes) - np.arange(positions)
        lengths *= np.arange(self.longest) < left[:, None]
        lengths[:, 0] *= slots[:, 0] != OUTSIDE  # an edge alone is in every word
        slots[:, self.longest :] = lengths
        ids = self.index.add(slots) if self.growing else self.index.find(slots)
        (real,) = lengths.ravel().nonzero()
        bounds = edges[np.arange(len(texts) + 1) * len(self.parsed)] * self.longest
        return ids.take(real), real.searchsorted(bounds)

    def sizes(self) -> np.ndarray:
        """The length of each n-gram."""
        return self.index.features[:, 0] + 1

    @cached_property
    def telling(self) -> np.ndarray:
        """Whether each n-gram is more than a few ASCII characters, which any gibberish has."""
        rows = self.index.features
        telling = rows[:, 0] + 1 >= min(_TELLING_SIZE, self.longest)
        telling[~telling] = rows[~telling, 2:].max(axis=1) >= FIRST_VALUE + 128
        return telling

    def name(self, feature: int) -> str:
        """For example `chars(lower)=<un`, where `<` and `>` are the edges of the word."""
        last, template, *codes = self.index.features[feature].tolist()
        characters = (
            "<>"[place > 0] if code == OUTSIDE else chr(code - FIRST_VALUE)
            for place, code in enumerate(codes[: last + 1])
        )
        return f"chars({self.parsed[template - 1].attribute.name})={''.join(characters)}"

    def keep(self, features: np.ndarray) -> CharacterSpace:
        """A fixed space of these features (ids or a mask), numbered anew in that order."""
        return CharacterSpace(self.templates, self.index.features[features])

    def to_state(self) -> State:
        return {"templates": self.templates, "features": self.index.features}

    @classmethod
    def from_state(cls, state: State) -> CharacterSpace:
        empty = cls(checked_strings(state, "templates"))
        shape, codes = (None, 2 + empty.longest), (0, FIRST_VALUE + _CODE_POINTS)
        features = checked_array(state, "features", np.int32, shape, codes)
        require(
            (features[:, 0] < empty.longest).all()
            and (features[:, 1] <= len(empty.parsed)).all()
            and features[:, 1:].all(),
            "a character n-gram has no template",
        )
        return cls(empty.templates, features)
