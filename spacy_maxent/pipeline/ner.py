"""The `maxent_ner` component."""

from collections.abc import Iterable

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.tokens import Doc, Token
from spacy.training import Example

from .. import storage
from ..sequences.model import MISSING, LabelExplanation, Labeller
from ..sequences.presets import NER
from ..sequences.training import train
from ..sequences.viterbi import Limits
from ..sequences.words import Batch, read_batch
from .component import NoLabelsError
from .labelling import (
    LabellingComponent,
    add_strings,
    label_strings,
    positions_in,
    read_columns,
    string_ids,
    write_columns,
)

_COLUMNS = [int(ENT_IOB), int(ENT_TYPE)]
# spaCy's values of ENT_IOB. A token that begins an entity of no type is blocked.
_UNSET, _INSIDE, _OUTSIDE, _BEGINS = range(4)
# Entity words are few, and counting them more trades some precision for recall.
_ENTITY_WEIGHT = 3.0


class EntityModel:
    """A labeller over O, then B and I for each type."""

    def __init__(self, labeller: Labeller) -> None:
        self.labeller, self.report = labeller, labeller.report
        self.types = [label[2:] for label in labeller.labels[1::2]]
        self.ids = string_ids(self.types)
        iob = np.array([_OUTSIDE, *[_BEGINS, _INSIDE] * len(self.types)], np.uint64)
        kinds = np.concatenate([np.zeros(1, np.uint64), self.ids.repeat(2)])
        self.values = np.column_stack([iob, kinds])
        opening = iob != _INSIDE
        self.follows = np.vstack([opening | (kinds[:, None] == kinds), opening])
        # The second mask is for words that cannot continue an entity.
        self.masks = np.vstack([np.ones_like(opening), opening])

    def to_state(self) -> storage.State:
        return self.labeller.to_state()


class MaxentEntityRecognizer(LabellingComponent):
    """Sets `doc.ents`, around the entities and blocked tokens that are there already."""

    factory = "maxent_ner"
    presets = NER

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types."""
        return tuple(self.model.types) if self.model else ()

    def annotate(self, docs: list[Doc]) -> None:
        model = self.fitted_model()
        batch, values = read_batch(model.labeller.space, docs), read_columns(docs, _COLUMNS)
        words = batch.words.tokens
        # Setting `doc.ents` marks all other tokens as outside, so that mark decides nothing.
        preset = (values[:, 0] == _BEGINS) | (values[:, 0] == _INSIDE)
        # A word is cut off by a preset token anywhere from the last word to itself.
        passed = preset.cumsum()
        cut_off = np.zeros(len(words), np.int64)
        cut_off[1:] = (passed[words[1:]] > passed[words[:-1]]) | preset[words[:-1]]
        cut_off[values[words, 0] == _INSIDE] = 0  # their labels are only context
        path = model.labeller.decode(batch, Limits(model.follows, model.masks, cut_off))
        path[preset[words]] = 0

        # Whitespace is inside an entity only where the next word continues it.
        following = np.append(path, 0)[words.searchsorted(np.arange(len(values)))]
        labels = np.where(following % 2 == 0, following, 0)
        labels[words] = path
        values[~preset] = model.values[labels[~preset]]
        add_strings(docs, model.types)
        write_columns(docs, _COLUMNS, values)

    def explain(self, token: Token) -> LabelExplanation:
        """Why `token` has its label, such as B-PER, I-PER or O."""
        model = self.fitted_model()
        return self.explain_word(
            model.labeller, token, lambda doc, batch: _read_labels([doc], batch, model.ids)
        )

    def fit(self, docs: Iterable[Doc]) -> MaxentEntityRecognizer:
        """Train on Docs with entities. Unannotated words are not taken to be outside."""
        seen, gold, batch = self.training_data(docs)
        types = label_strings(gold, ENT_TYPE)
        path = _read_labels(gold, batch, string_ids(types)) if types else np.empty(0, np.int64)
        if not (path > 0).any() or not (path == 0).any():
            raise NoLabelsError(
                f"'{self.name}' needs words inside entities and words marked as outside. Give it "
                "Docs whose `doc.ents` are set, which marks all other tokens as outside."
            )
        labels = _bio_labels(types)
        weights = np.where(np.arange(len(labels)), _ENTITY_WEIGHT, 1.0)
        self.model = EntityModel(train(self.recipe, seen, batch, labels, path, weights))
        return self

    def copy_labels(self, example: Example, doc: Doc) -> None:
        entities, tags = example.get_aligned_ents_and_ner()
        add_strings([doc], [entity.label_ for entity in entities])
        values = np.zeros((len(doc), 2), np.uint64)
        values[[tag == "O" for tag in tags], 0] = _OUTSIDE
        for entity in entities:
            values[entity.start : entity.end] = np.array([_INSIDE, entity.label], np.uint64)
            values[entity.start, 0] = _BEGINS
        write_columns([doc], _COLUMNS, values)

    def restore(self, state: storage.State) -> EntityModel:
        labeller = Labeller.from_state(state)
        types = [label[2:] for label in labeller.labels[1::2]]
        is_valid = types and all(types) and labeller.labels == _bio_labels(types)
        storage.require(is_valid, "its labels are not those of entities")
        return EntityModel(labeller)


def _bio_labels(types: list[str]) -> list[str]:
    return ["O", *(f"{prefix}-{kind}" for kind in types for prefix in "BI")]


def _read_labels(docs: list[Doc], batch: Batch, type_ids: np.ndarray) -> np.ndarray:
    """Each word's label, or MISSING. An entity begins anew after a sentence boundary."""
    values, words = read_columns(docs, _COLUMNS), batch.words.tokens
    iob, kinds = values[words].T
    # Counting beginnings also finds the entities that begin on whitespace.
    entities = (values[:, 0] == _BEGINS).cumsum()[words]
    continues = (iob == _INSIDE) & (entities == np.roll(entities, 1)) & ~batch.opens
    types = positions_in(type_ids, kinds)
    labels = np.where(types < 0, MISSING, 1 + 2 * types + continues)
    labels[(iob == _OUTSIDE) | (kinds == 0)] = 0
    labels[iob == _UNSET] = MISSING
    return labels
