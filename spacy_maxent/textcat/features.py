"""The features of whole texts, read by the same code in training and in prediction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..features.characters import CharacterSpace, is_character_template
from ..features.space import FeatureSpace
from ..storage import State, require
from ..tokens import TokenBatch
from .bags import VALUES, Bags, count
from .plain_tokens import PlainReader

_WORDS = ["lower[0]", "lower[-1] & lower[0]"]
PRESETS = {
    "default": [*_WORDS, "chars(lower, 1, 5)"],
    "words": _WORDS,
    "classic": ["lower[0]"],
}

CHARACTER_GROUPS = ["short chars", "long chars"]
_SHORT_GRAM = 3


@dataclass(frozen=True)
class TextFeatures:
    """Feature ids run through the word n-grams, then the character n-grams."""

    words: FeatureSpace
    characters: CharacterSpace
    values: str
    plain: bool = True  # whether tokens are read in their plain form
    _plain_reader: PlainReader = field(default_factory=PlainReader)

    @classmethod
    def growing(cls, templates: Sequence[str], values: str) -> TextFeatures:
        of_characters = list(filter(is_character_template, templates))
        of_words = [text for text in templates if text not in of_characters]
        # With no template of its own, the word space stays empty and only counts the words.
        words = FeatureSpace(of_words or ["orth"], growing=bool(of_words))
        return cls(words, CharacterSpace(of_characters), values)

    def __len__(self) -> int:
        return len(self.words) + len(self.characters)

    def as_read(self, batch: TokenBatch) -> TokenBatch:
        """The tokens that the features are taken from."""
        return self._plain_reader(batch, bool(self.words.reads)) if self.plain else batch

    def word_ids(self, tokens: TokenBatch) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the word n-grams, int32 (words, templates), and the texts' bounds in them."""
        words = tokens.words
        return self.words.feature_ids(self.words.slot_ids(tokens, words)), words.bounds

    def character_bags(self, types: list[str]) -> tuple[Bags, np.ndarray]:
        """One row for each word type, and how many telling n-grams each has."""
        ids, bounds, telling = self.characters.feature_ids(types)
        return count(ids, bounds, self.values), telling

    @cached_property
    def block_length(self) -> float:
        """To which TF-IDF scales a text's word block and its character block; otherwise 0."""
        has_words, has_characters = len(self.words) > 0, len(self.characters) > 0
        return math.sqrt(1 / max(has_words + has_characters, 1)) * (self.values == "tfidf")

    @cached_property
    def groups(self) -> tuple[np.ndarray, list[str]]:
        """The group of each feature, and the groups' names: word templates, then short and long
        character n-grams."""
        names = list(self.words.templates) if len(self.words) else []
        is_long = self.characters.sizes() > _SHORT_GRAM
        groups = np.concatenate([self.words.index.features[:, 0], len(names) + is_long])
        return groups, names + CHARACTER_GROUPS * bool(len(is_long))

    def name(self, feature: int) -> str:
        if feature < len(self.words):
            return self.words.name(feature)
        return self.characters.name(feature - len(self.words))

    def keep(self, mask: np.ndarray) -> TextFeatures:
        """The fixed space of the features that are true in `mask`."""
        words, characters = np.split(mask, [len(self.words)])
        return replace(
            self, words=self.words.keep(words), characters=self.characters.keep(characters)
        )

    def to_state(self) -> State:
        spaces = {"words": self.words.to_state(), "characters": self.characters.to_state()}
        return spaces | {"values": self.values, "plain": self.plain}

    @classmethod
    def from_state(cls, state: State) -> TextFeatures:
        require(state["values"] in VALUES, "its kind of feature values is unknown")
        words = FeatureSpace.from_state(state["words"])
        characters = CharacterSpace.from_state(state["characters"])
        return cls(words, characters, state["values"], bool(state.get("plain")))
