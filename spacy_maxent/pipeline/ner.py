"""The `maxent_ner` component."""

from collections.abc import Iterable

import numpy as np
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.tokens import Doc, Token
from spacy.training import Example

from .. import storage
from ..sequences import entities
from ..sequences.columns import add_strings, labels_in, write_columns
from ..sequences.entities import BEGINS, INSIDE, KEPT, OUTSIDE, Entities, EntityModel
from ..sequences.model import LabelExplanation
from ..sequences.presets import NER
from ..tokens import TokenBatch
from ..tokens.batch import read_columns
from .component import NoLabelsError
from .labelling import LabellingComponent
lazy from ..sequences.training import train

_COLUMNS = [int(ENT_IOB), int(ENT_TYPE)]
# Entity words are few, and counting them more trades some precision for recall.
_ENTITY_WEIGHT = 3.0


class MaxentEntityRecognizer(LabellingComponent):
    """Sets `doc.ents`, around the entities and blocked tokens that are there already."""

    factory = "maxent_ner"
    presets = NER
    own_columns = ("ENT_TYPE",)

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity types."""
        return tuple(self.model.types) if self.model else ()

    def apply(self, batch: TokenBatch) -> np.ndarray:
        return self.fitted_model().recognize(batch)

    def set_annotations(self, docs: list[Doc], batch: TokenBatch, result: np.ndarray) -> None:
        model = self.fitted_model()
        values = np.column_stack([model.iob[result], model.strings.hashes[result]])
        if (kept := result == KEPT).any():
            values[kept] = read_columns(docs, _COLUMNS)[0][kept]
        add_strings(docs, model.types)
        write_columns(docs, _COLUMNS, values)

    def answers(self, batch: TokenBatch, result: np.ndarray) -> list[Entities]:
        return entities.entities_of(batch)

    def explain(self, token: Token) -> LabelExplanation:
        """Why `token` has its label, such as B-PER, I-PER or O."""
        model = self.fitted_model()
        return self.explain_word(
            model.labeller,
            token,
            lambda read: entities.read_path(read.batch, read.opens, model.types),
        )

    def fit(self, docs: Iterable[Doc]) -> MaxentEntityRecognizer:
        """Train on Docs with entities. Unannotated words are not taken to be outside."""
        sentences, gold = self.training_data(docs)
        types = labels_in(gold, "ENT_TYPE")
        path = entities.read_path(gold, sentences.opens, types)
        if not (path > 0).any() or not (path == 0).any():
            raise NoLabelsError(
                f"'{self.name}' needs words inside entities and words marked as outside. Give it "
                "Docs whose `doc.ents` are set, which marks all other tokens as outside."
            )
        labels = entities.bio_labels(types)
        weights = np.where(np.arange(len(labels)), _ENTITY_WEIGHT, 1.0)
        self.model = EntityModel(train(self.recipe, sentences, labels, path, weights))
        return self

    def copy_labels(self, example: Example, doc: Doc) -> None:
        spans, tags = example.get_aligned_ents_and_ner()
        add_strings([doc], [entity.label_ for entity in spans])
        values = np.zeros((len(doc), 2), np.uint64)
        values[[tag == "O" for tag in tags], 0] = OUTSIDE
        for entity in spans:
            values[entity.start : entity.end] = np.array([INSIDE, entity.label], np.uint64)
            values[entity.start, 0] = BEGINS
        write_columns([doc], _COLUMNS, values)

    def restore(self, state: storage.State) -> EntityModel:
        return EntityModel.from_state(state)
