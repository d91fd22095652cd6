"""Character n-grams inside words: the template form `chars(lower, 2, 5)`."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..key_table import KeyTable
from ..storage import State, checked_array, checked_strings, require
from .attributes import Attribute, get_attribute
from .lexicon import FIRST_VALUE, OUTSIDE
from .templates import MAX_PARTS

# A longer token is a link or encoded data, and its start says as much as the whole.
MAX_CHARACTERS = 1000

_FORM = re.compile(r"\s*chars\s*\(\s*(\w+)\s*,\s*([0-9]{1,9})\s*,\s*([0-9]{1,9})\s*\)\s*")
_CODE_POINTS = 0x110000
_TELLING_SIZE = 4
_FIRST_NOT_ASCII = FIRST_VALUE + 128
# An n-gram's key is a random linear form of its characters and, last, its template.
_FACTORS = np.random.default_rng(0).integers(0, 2**64, MAX_PARTS + 1, np.uint64) | np.uint64(1)


class WordGrams(NamedTuple):
    """Word `i` has the n-grams `ids[bounds[i]:bounds[i + 1]]`."""

    ids: np.ndarray  # int32, ABSENT where unknown
    bounds: np.ndarray  # int64 (words + 1)
    telling: np.ndarray  # float32 (words): how many are long or not ASCII, known or not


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

    A row of `features` is an n-gram's length less one, its template's number from 1, and its
    characters, with the last repeated to the end of the row.
    """

    def __init__(self, templates: Sequence[str], features: np.ndarray | None = None) -> None:
        self.templates = list(templates)
        self.parsed = [parse_character_template(text) for text in templates]
        self.growing = features is None
        self.longest = max((template.longest for template in self.parsed), default=1)
        self._sizes = np.array([item[1:] for item in self.parsed], np.int64).reshape(-1, 2)
        if features is None:
            features = np.empty((0, 2 + self.longest), np.int32)
        self._blocks = [features]
        keys = features[:, 1].astype(np.uint64) * _FACTORS[-1]
        for place in range(self.longest):
            codes = features[:, 2 + place] * (features[:, 0] >= place)
            keys += codes.astype(np.uint64) * _FACTORS[place]
        self._table = KeyTable(len(features))
        self._table.add(keys.reshape(-1, 1))
        require(len(self) == len(features), "it lists a character n-gram twice")

    def __len__(self) -> int:
        return self._table.size

    @property
    def features(self) -> np.ndarray:
        """int32 (n-grams, 2 + longest)"""
        if len(self._blocks) > 1:
            self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0]

    def feature_ids(self, words: list[str]) -> WordGrams:
        """The n-grams of each word. A growing space numbers those that it has not seen."""
        forms = [
            "" if word.isspace() else f" {template.attribute.function(word)[:MAX_CHARACTERS]} "
            for word in words
            for template in self.parsed
        ]
        edges = np.fromiter(accumulate(map(len, forms), initial=0), np.int64, len(forms) + 1)
        codes = np.frombuffer("".join(forms).encode("utf-32-le", "surrogatepass"), np.int32)
        codes = codes + np.int32(FIRST_VALUE)
        keys = np.empty((len(codes) * self.longest, 1), np.uint64)
        origins = np.empty((len(keys), 3), np.int32)
        bounds, telling = np.zeros(len(words) + 1, np.int64), np.zeros(len(words), np.float32)
        shortest_telling = min(_TELLING_SIZE, self.longest)
        _gram_keys(codes, edges, self._sizes, shortest_telling, keys, origins, bounds, telling)
        keys = keys[: bounds[-1]]
        if not self.growing:
            return WordGrams(self._table.find(keys)[0], bounds, telling)
        ids, firsts = self._table.add(keys)
        new = origins[firsts]
        places = new[:, 2:] + np.minimum(np.arange(self.longest, dtype=np.int32), new[:, :1])
        self._blocks.append(np.hstack([new[:, :2], codes[places]]))
        return WordGrams(ids, bounds, telling)

    def known_telling(self, grams: WordGrams) -> np.ndarray:
        """How many of each word's telling n-grams the space holds."""
        (places,) = ((grams.ids >= 0) & self.telling.take(grams.ids)).nonzero()
        before = places.searchsorted(grams.bounds)
        return before[1:] - before[:-1]

    def sizes(self) -> np.ndarray:
        """The length of each n-gram."""
        return self.features[:, 0] + 1

    @cached_property
    def telling(self) -> np.ndarray:
        """Whether each n-gram is more than a few ASCII characters, which any gibberish has."""
        telling = self.sizes() >= min(_TELLING_SIZE, self.longest)
        telling[~telling] = self.features[~telling, 2:].max(axis=1) >= _FIRST_NOT_ASCII
        return telling

    def name(self, feature: int) -> str:
        """For example `chars(lower)=<un`, where `<` and `>` are the edges of the word."""
        last, template, *codes = self.features[feature].tolist()
        characters = (
            "<>"[place > 0] if code == OUTSIDE else chr(code - FIRST_VALUE)
            for place, code in enumerate(codes[: last + 1])
        )
        return f"chars({self.parsed[template - 1].attribute.name})={''.join(characters)}"

    def keep(self, features: np.ndarray) -> CharacterSpace:
        """A fixed space of these features (ids or a mask), numbered anew in that order."""
        return CharacterSpace(self.templates, self.features[features])

    def to_state(self) -> State:
        return {"templates": self.templates, "features": self.features}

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


@kernel
def _gram_keys(
    codes: np.ndarray,
    edges: np.ndarray,
    sizes: np.ndarray,
    shortest_telling: int,
    keys: np.ndarray,
    origins: np.ndarray,
    bounds: np.ndarray,
    telling: np.ndarray,
) -> None:
    """Each word has a string in `codes` for each template, whose ends become OUTSIDE here.

    A row of `origins` is an n-gram's length less one, its template's number and its start.
    """
    size = 0
    for string in range(len(edges) - 1):
        word, template = string // len(sizes), string % len(sizes)
        first, end = edges[string], edges[string + 1]
        if first < end:
            codes[first] = codes[end - 1] = OUTSIDE
        for start in range(first, end - 1):
            key, highest = np.uint64(template + 1) * _FACTORS[MAX_PARTS], 0
            for last in range(min(sizes[template, 1], end - start)):
                key += np.uint64(codes[start + last]) * _FACTORS[last]
                highest = max(highest, codes[start + last])
                # An edge alone is in every word.
                if last + 1 >= sizes[template, 0] and start + last > first:
                    keys[size, 0] = key
                    origins[size, 0], origins[size, 1], origins[size, 2] = last, template + 1, start
                    telling[word] += last + 1 >= shortest_telling or highest >= _FIRST_NOT_ASCII
                    size += 1
        bounds[word + 1] = size
