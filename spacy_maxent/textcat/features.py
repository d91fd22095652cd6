"""The features of whole texts, read by the same code in training and in prediction."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ..features.characters import CharacterSpace, is_character_template
from ..features.space import FeatureSpace, Tokens, Words
from ..storage import State, require
from .bags import VALUES, Bags, count

_WORDS = ["lower[0]", "lower[-1] & lower[0]"]
PRESETS = {
    "default": [*_WORDS, "chars(lower, 1, 5)"],
    "words": _WORDS,
    "classic": ["lower[0]"],
}

CHARACTER_GROUPS = ["short chars", "long chars"]
_SHORT_GRAM = 3

DocFeatures = Callable[[Doc], Mapping[str, float]]


@dataclass(frozen=True)
class TextFeatures:
    """Feature ids run through the word n-grams, then the character n-grams."""

    words: FeatureSpace
    characters: CharacterSpace
    values: str

    @classmethod
    def growing(cls, templates: Sequence[str], values: str) -> TextFeatures:
        of_characters = list(filter(is_character_template, templates))
        of_words = [text for text in templates if text not in of_characters]
        # With no template of its own, the word space stays empty and only reads the Docs.
        words = FeatureSpace(of_words or ["orth"], growing=bool(of_words))
        return cls(words, CharacterSpace(of_characters), values)

    def __len__(self) -> int:
        return len(self.words) + len(self.characters)

    def word_ids(self, tokens: Tokens) -> tuple[np.ndarray, Words]:
        """The ids of the word n-grams, int32 (words, templates), and where the words stand."""
        words = self.words.words(tokens)
        return self.words.feature_ids(self.words.slot_ids(tokens, words)), words

    def word_bags(self, tokens: Tokens) -> Bags:
        """One row for each text."""
        ids, words = self.word_ids(tokens)
        return count(ids.ravel(), words.bounds * ids.shape[1], self.values)

    def character_bags(self, types: list[str]) -> Bags:
        """One row for each word type."""
        return count(*self.characters.feature_ids(types), self.values)

    @cached_property
    def block_length(self) -> float:
        """To which TF-IDF scales a text's word block and its character block; otherwise 0."""
        has_words, has_characters = len(self.words) > 0, len(self.characters) > 0
        return math.sqrt(1 / max(has_words + has_characters, 1)) * (self.values == "tfidf")

    def groups(self) -> tuple[np.ndarray, list[str]]:
        """The kind of each feature, and the kinds' names: word templates, then short and long
        character n-grams."""
        names = list(self.words.templates) if len(self.words) else []
        is_long = self.characters.sizes() > _SHORT_GRAM
        kinds = np.concatenate([self.words.index.features[:, 0], len(names) + is_long])
        return kinds, names + CHARACTER_GROUPS * bool(len(is_long))

    def name(self, feature: int) -> str:
        if feature < len(self.words):
            return self.words.name(feature)
        return self.characters.name(feature - len(self.words))

    def keep(self, mask: np.ndarray) -> TextFeatures:
        """The fixed space of the features that are true in `mask`."""
        words, characters = np.split(mask, [len(self.words)])
        return TextFeatures(self.words.keep(words), self.characters.keep(characters), self.values)

    def to_state(self) -> State:
        spaces = {"words": self.words.to_state(), "characters": self.characters.to_state()}
        return spaces | {"values": self.values}

    @classmethod
    def from_state(cls, state: State) -> TextFeatures:
        require(state["values"] in VALUES, "its kind of feature values is unknown")
        words = FeatureSpace.from_state(state["words"])
        return cls(words, CharacterSpace.from_state(state["characters"]), state["values"])


def read_numbers(function: DocFeatures, text: Doc | Span) -> Mapping[str, float]:
    """The user's document features. A Span has those of its Doc."""
    numbers = function(text.doc)
    if not isinstance(numbers, Mapping) or not all(map(_is_named_number, numbers.items())):
        raise ValueError(
            f"`doc_features` returned {numbers!r} for the text {text[:8].text!r}. Make it return "
            "a dict from names to finite numbers, and leave out those that are missing."
        )
    return numbers


def _is_named_number(item: tuple[Any, Any]) -> bool:
    name, value = item
    return isinstance(name, str) and isinstance(value, Real | np.bool_) and math.isfinite(value)
