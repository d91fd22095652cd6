"""The entity recognizer's model: a labeller over O, then B and I for each type."""

from typing import Any, NamedTuple

import numpy as np

from ..storage import State, require
from ..tokens import TokenBatch
from .columns import LabelStrings
from .model import MISSING, Labeller, SentenceBatch
from .viterbi import Limits

# spaCy's values of ENT_IOB. A token that begins an entity of no type is blocked.
UNSET, INSIDE, OUTSIDE, BEGINS = range(4)
KEPT = -1  # in place of a label, where a token keeps the entity that it had


class Entities(NamedTuple):
    """A text's entities, each with its `start` and `end` in characters, `label` and `text`."""

    entities: list[dict[str, Any]]


class EntityModel:
    def __init__(self, labeller: Labeller) -> None:
        self.labeller, self.report = labeller, labeller.report
        self.template_columns = labeller.space.reads
        self.types = [label[2:] for label in labeller.labels[1::2]]
        # For each label, the type of its entity and its value of ENT_IOB.
        self.strings = LabelStrings([label[2:] for label in labeller.labels])
        self.iob = np.array([OUTSIDE, *[BEGINS, INSIDE] * len(self.types)], np.uint64)
        opening, kinds = self.iob != INSIDE, self.strings.hashes
        self._follows = np.vstack([opening | (kinds[:, None] == kinds), opening])
        # The second mask is for words that cannot continue an entity.
        self._masks = np.vstack([np.ones_like(opening), opening])

    def recognize(self, batch: TokenBatch) -> np.ndarray:
        """Set the batch's entities around those that it has. Gives each token's label, or KEPT."""
        sentences = SentenceBatch.of(batch, self.labeller.guesser)
        words, iob = sentences.words.tokens, batch.preset("ENT_IOB")
        cut_off, preset = np.zeros(len(words), np.int64), np.zeros(len(batch.ids), bool)
        if iob is not None:
            # Setting `doc.ents` marks all other tokens as outside, so that mark decides nothing.
            preset = (iob == BEGINS) | (iob == INSIDE)
            # A word is cut off by a preset token anywhere from the last word to itself.
            passed = preset.cumsum()
            cut_off[1:] = (passed[words[1:]] > passed[words[:-1]]) | preset[words[:-1]]
            cut_off[iob[words] == INSIDE] = 0  # their labels are only context
        labels = path = self.labeller.decode(sentences, Limits(self._follows, self._masks, cut_off))
        path[preset[words]] = 0
        if len(words) < len(preset):
            # Whitespace is inside an entity only where the next word continues it.
            following = np.append(path, 0)[words.searchsorted(np.arange(len(preset)))]
            labels = np.where(following % 2 == 0, following, 0)
            labels[words] = path
        columns = {"ENT_IOB": self.iob[labels], "ENT_TYPE": self.strings.types(batch.types)[labels]}
        for name, values in columns.items():
            if iob is not None and (before := batch.preset(name)) is not None:
                values[preset] = before[preset]
            batch.set_column(name, values)
        labels[preset] = KEPT
        return labels

    def to_state(self) -> State:
        return self.labeller.to_state()

    @classmethod
    def from_state(cls, state: State) -> EntityModel:
        labeller = Labeller.from_state(state)
        types = [label[2:] for label in labeller.labels[1::2]]
        is_valid = types and all(types) and labeller.labels == bio_labels(types)
        require(is_valid, "its labels are not those of entities")
        return cls(labeller)


def bio_labels(types: list[str]) -> list[str]:
    return ["O", *(f"{prefix}-{kind}" for kind in types for prefix in "BI")]


def read_path(batch: TokenBatch, opens: np.ndarray, types: list[str]) -> np.ndarray:
    """Each word's label, or MISSING. An entity begins anew where a word `opens` a sentence."""
    words, all_iob, kinds = batch.words.tokens, batch.preset("ENT_IOB"), batch.preset("ENT_TYPE")
    if all_iob is None:
        return np.full(len(words), MISSING)
    iob, labels = all_iob[words], np.zeros(len(words), np.int64)
    if kinds is not None and types:
        # Counting beginnings also finds the entities that begin on whitespace.
        entities = (all_iob == BEGINS).cumsum()[words]
        continues = (iob == INSIDE) & (entities == np.roll(entities, 1)) & ~opens
        numbers = LabelStrings(types).numbers(batch.types, kinds[words])
        labels = np.where(numbers < 0, MISSING, 1 + 2 * numbers + continues)
        labels[(iob == OUTSIDE) | (batch.types.lengths[kinds[words]] == 0)] = 0
    labels[iob == UNSET] = MISSING
    return labels


def entities_of(batch: TokenBatch) -> list[Entities]:
    found = [Entities([]) for _ in range(len(batch))]
    iob, kinds = batch.preset("ENT_IOB"), batch.preset("ENT_TYPE")
    if iob is None or kinds is None:
        return found
    firsts = ((iob == BEGINS) & (batch.types.lengths[kinds] > 0)).nonzero()[0]
    owners = batch.bounds.searchsorted(firsts, "right") - 1
    others = np.append((iob != INSIDE).nonzero()[0], len(iob))
    lasts = np.minimum(others[others.searchsorted(firsts, "right")], batch.bounds[owners + 1]) - 1
    ends = batch.offsets[lasts] + batch.types.lengths[batch.ids[lasts]]
    columns = (array.tolist() for array in (owners, batch.offsets[firsts], ends, kinds[firsts]))
    for owner, start, end, kind in zip(*columns, strict=True):
        label, text = batch.types.strings[kind], batch.texts[owner][start:end]
        found[owner].entities.append({"start": start, "end": end, "label": label, "text": text})
    return found
