"""The tagger's model: a labeller for the tags, and one for the parts of speech."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.parts_of_speech import IDS as PARTS_OF_SPEECH

from ..storage import State, require
from ..tokens import TokenBatch
from .columns import LabelStrings
from .model import Labeller, SentenceBatch
from .viterbi import Limits

# Each column, with what spaCy's own pipelines give whitespace there.
WHITESPACE = frozendict(tag="_SP", pos="SPACE")
KEPT = -1  # in place of a label, where a token keeps the one that it had


class Tags(NamedTuple):
    """The words of a text, less whitespace. A column that the model lacks is empty."""

    tokens: list[str]
    tags: list[str]
    pos: list[str]


class TaggerModel:
    """`replaces_presets` is for a tokenizer that tags every word, as the Japanese one does."""

    def __init__(self, labellers: dict[str, Labeller], replaces_presets: bool) -> None:
        self.labellers, self.replaces_presets = labellers, replaces_presets
        first = next(iter(labellers.values()))
        self.report, self.template_columns = first.report, first.space.reads
        self.strings = {
            name: LabelStrings([*labeller.labels, WHITESPACE[name]])
            for name, labeller in labellers.items()
        }
        # Any tag may follow any other. There is a mask for each preset tag, then one for none.
        self._rules = {}
        for name, labeller in labellers.items():
            size = len(labeller.labels)
            follows = np.ones((size + 1, size), bool)
            self._rules[name] = follows, np.vstack([np.eye(size, dtype=bool), follows[0]])

    def tag(self, batch: TokenBatch, overwrite: bool) -> dict[str, np.ndarray]:
        """Set the batch's columns. Gives for each the tokens' places in `strings`, or KEPT."""
        sentences = SentenceBatch.of(batch, next(iter(self.labellers.values())).guesser)
        words, found = sentences.words.tokens, {}
        for name, labeller in self.labellers.items():
            preset = None if overwrite or self.replaces_presets else batch.preset(name.upper())
            size = len(labeller.labels)
            choices = np.full(len(words), size)
            if preset is not None:
                choices = self.path(sentences, name) % (size + 1)
            labels = found[name] = np.full(len(batch.ids), size)
            labels[words] = labeller.decode(sentences, Limits(*self._rules[name], choices))
            types = self.strings[name].types(batch.types)[labels]
            if preset is not None:
                is_set = batch.types.lengths[preset] > 0
                labels[is_set], types[is_set] = KEPT, preset[is_set]
            batch.set_column(name.upper(), types)
        return found

    def path(self, sentences: SentenceBatch, name: str) -> np.ndarray:
        return read_path(sentences.batch, name, self.labellers[name].labels)

    def to_state(self) -> State:
        state = {name: labeller.to_state() for name, labeller in self.labellers.items()}
        return state | {"replaces_presets": self.replaces_presets}

    @classmethod
    def from_state(cls, state: State) -> TaggerModel:
        labellers = {name: Labeller.from_state(state[name]) for name in WHITESPACE if name in state}
        require(labellers, "it has no tags")
        if "pos" in labellers:
            is_known = set(labellers["pos"].labels) <= set(PARTS_OF_SPEECH)
            require(is_known, "a part of speech is unknown")
        return cls(labellers, bool(state.get("replaces_presets")))


def read_path(batch: TokenBatch, name: str, labels: list[str]) -> np.ndarray:
    """The place among `labels` of each word's tag or part of speech, or -1."""
    types, words = batch.preset(name.upper()), batch.words.tokens
    if types is None:
        return np.full(len(words), -1)
    return LabelStrings(labels).numbers(batch.types, types[words])


def tags_of(batch: TokenBatch) -> list[Tags]:
    (words, bounds), strings = batch.words, batch.types.strings
    tokens, tags, pos = (
        [] if types is None else list(map(strings.__getitem__, types.take(words).tolist()))
        for types in (batch.ids, batch.preset("TAG"), batch.preset("POS"))
    )
    return [Tags(tokens[a:b], tags[a:b], pos[a:b]) for a, b in pairwise(bounds.tolist())]
