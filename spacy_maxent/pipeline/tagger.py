"""The `maxent_tagger` component."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.attrs import POS, TAG
from spacy.language import Language
from spacy.parts_of_speech import IDS as PARTS_OF_SPEECH
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token
from spacy.training import Example

from .. import storage
from ..sequences.model import LabelExplanation, Labeller
from ..sequences.presets import TAGGER
from ..sequences.training import train
from ..sequences.viterbi import Limits
from ..sequences.words import Batch, read_batch
from ..settings import check_bool, check_choice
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

_COLUMNS = {"tag": int(TAG), "pos": int(POS)}
# What spaCy's own pipelines give whitespace.
_WHITESPACE = {"tag": "_SP", "pos": "SPACE"}


class TaggerModel:
    """A labeller for each column that training had: "tag", "pos" or both."""

    def __init__(self, labellers: dict[str, Labeller]) -> None:
        self.labellers = labellers
        self.ids = {name: string_ids(item.labels) for name, item in labellers.items()}
        self.report = next(iter(labellers.values())).report
        # A mask for each preset tag, then one that allows all. Any tag may follow any other.
        self.rules = {}
        for name, ids in self.ids.items():
            follows = np.ones((len(ids) + 1, len(ids)), bool)
            self.rules[name] = follows, np.vstack([np.eye(len(ids), dtype=bool), follows[0]])

    def to_state(self) -> storage.State:
        return {name: labeller.to_state() for name, labeller in self.labellers.items()}


class MaxentTagger(LabellingComponent):
    """Sets `tag_`, `pos_` or both, whichever the training Docs have."""

    factory = "maxent_tagger"
    presets = TAGGER

    def __init__(self, nlp: Language, name: str, *, overwrite: bool, **settings: Any) -> None:
        super().__init__(nlp, name, **settings)
        self.overwrite = check_bool("overwrite", overwrite)

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """The labels of each column that the model sets."""
        labellers = self.model.labellers if self.model else {}
        return {name: tuple(labeller.labels) for name, labeller in labellers.items()}

    @property
    def labels(self) -> tuple[str, ...]:
        """The tags, or the parts of speech if there are no tags."""
        return next(iter(self.columns.values()), ())

    def annotate(self, docs: list[Doc]) -> None:
        model = self.fitted_model()
        columns = [_COLUMNS[name] for name in model.labellers]
        values = read_columns(docs, columns)
        if self.overwrite:
            values[:] = 0
        for preset, (name, labeller) in zip(values.T, model.labellers.items(), strict=True):
            batch, ids = read_batch(labeller.space, docs), model.ids[name]
            choices = np.full(len(batch.opens), len(ids))
            if preset.any():
                choices = positions_in(ids, preset[batch.words.tokens]) % (len(ids) + 1)
            predicted = np.full(len(preset), get_string_id(_WHITESPACE[name]), np.uint64)
            follows, masks = model.rules[name]
            path = labeller.decode(batch, Limits(follows, masks, choices))
            predicted[batch.words.tokens] = ids[path]
            np.copyto(preset, predicted, where=preset == 0)
            if name == "tag":
                add_strings(docs, [*labeller.labels, _WHITESPACE[name]])
        write_columns(docs, columns, values)

    def explain(self, token: Token, column: str | None = None) -> LabelExplanation:
        """Why `token` has its "tag" or its "pos". The default is the first of `columns`."""
        model = self.fitted_model()
        name = check_choice("column", column or next(iter(model.labellers)), model.labellers)
        return self.explain_word(
            model.labellers[name],
            token,
            lambda doc, batch: _read_labels([doc], batch, name, model.ids[name]),
        )

    def fit(self, docs: Iterable[Doc]) -> MaxentTagger:
        """Train on Docs with tags, parts of speech or both. Words with neither teach nothing."""
        seen, gold, batch = self.training_data(docs)
        labellers = {}
        for name, column in _COLUMNS.items():
            if labels := label_strings(gold, column):
                path = _read_labels(gold, batch, name, string_ids(labels))
                labellers[name] = train(self.recipe, seen, batch, labels, path)
        if not labellers:
            raise NoLabelsError(
                f"'{self.name}' found no tags. Give it Docs with `token.tag_` or `token.pos_` set."
            )
        self.model = TaggerModel(labellers)
        return self

    def copy_labels(self, example: Example, doc: Doc) -> None:
        add_strings([doc], label_strings([example.reference], TAG))
        aligned = [[key or 0 for key in example.get_aligned(column)] for column in (TAG, POS)]
        write_columns([doc], [TAG, POS], np.array(aligned, np.uint64).T)

    def restore(self, state: storage.State) -> TaggerModel:
        storage.require(state and set(state) <= set(_COLUMNS), "it has no tags")
        labellers = {name: Labeller.from_state(state[name]) for name in _COLUMNS if name in state}
        if "pos" in labellers:
            is_known = set(labellers["pos"].labels) <= set(PARTS_OF_SPEECH)
            storage.require(is_known, "a part of speech is unknown")
        return TaggerModel(labellers)


def _read_labels(docs: list[Doc], batch: Batch, name: str, ids: np.ndarray) -> np.ndarray:
    return positions_in(ids, read_columns(docs, [_COLUMNS[name]])[batch.words.tokens, 0])
