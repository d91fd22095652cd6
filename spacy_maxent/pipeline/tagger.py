"""The `maxent_tagger` component."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.attrs import POS, TAG
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example

from .. import storage
from ..sequences.columns import add_strings, labels_in, write_columns
from ..sequences.model import LabelExplanation
from ..sequences.presets import TAGGER
from ..sequences.tags import KEPT, TaggerModel, Tags, read_path, tags_of
from ..settings import check_bool, check_choice
from ..tokens import TokenBatch
from ..tokens.batch import read_columns
from .component import NoLabelsError, Setting
from .labelling import LabellingComponent
from .upstream import Upstream
lazy from ..sequences.training import train

_COLUMNS = {"tag": int(TAG), "pos": int(POS)}


class MaxentTagger(LabellingComponent):
    """Sets `tag_`, `pos_` or both, whichever the training Docs have."""

    factory = "maxent_tagger"
    presets = TAGGER
    own_columns = ("TAG", "POS")
    overwrite = Setting(check_bool)

    def __init__(self, nlp: Language, name: str, *, overwrite: bool, **settings: Any) -> None:
        super().__init__(nlp, name, **settings)
        self.overwrite = overwrite
        self._has_tagged = False

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """The labels of each column that the model sets."""
        labellers = self.model.labellers if self.model else {}
        return {name: tuple(labeller.labels) for name, labeller in labellers.items()}

    @property
    def labels(self) -> tuple[str, ...]:
        """The tags, or the parts of speech if there are no tags."""
        return next(iter(self.columns.values()), ())

    def apply(self, batch: TokenBatch) -> dict[str, np.ndarray]:
        result = self.fitted_model().tag(batch, self.overwrite)
        if not self._has_tagged and len(batch.words.tokens):
            self._has_tagged = True
            if all((labels[batch.words.tokens] == KEPT).all() for labels in result.values()):
                warnings.warn(
                    f"'{self.name}' changes nothing, as the tokenizer or an earlier component has "
                    "tagged every word. To replace those tags, set `overwrite` to true.",
                    stacklevel=2,
                )
        return result

    def set_annotations(
        self, docs: list[Doc], batch: TokenBatch, result: dict[str, np.ndarray]
    ) -> None:
        strings, columns = self.fitted_model().strings, [_COLUMNS[name] for name in result]
        values = np.column_stack([strings[name].hashes[labels] for name, labels in result.items()])
        if (kept := np.column_stack(list(result.values())) == KEPT).any():
            values[kept] = read_columns(docs, columns)[0][kept]
        if "tag" in strings:
            add_strings(docs, strings["tag"].labels)
        write_columns(docs, columns, values)

    def answers(self, batch: TokenBatch, result: dict[str, np.ndarray]) -> list[Tags]:
        return tags_of(batch)

    def explain(self, token: Token, column: str | None = None) -> LabelExplanation:
        """Why `token` has its "tag" or its "pos". The default is the first of `columns`."""
        model = self.fitted_model()
        name = check_choice("column", column or next(iter(model.labellers)), model.labellers)
        return self.explain_word(model.labellers[name], token, lambda read: model.path(read, name))

    def fit(self, docs: Iterable[Doc]) -> MaxentTagger:
        """Train on Docs with tags, parts of speech or both. Words with neither teach nothing."""
        sentences, gold = self.training_data(docs)
        labellers = {
            name: train(self.recipe, sentences, labels, read_path(gold, name, labels))
            for name in _COLUMNS
            if (labels := labels_in(gold, name.upper()))
        }
        if not labellers:
            raise NoLabelsError(
                f"'{self.name}' found no tags. Give it Docs with `token.tag_` or `token.pos_` set."
            )
        # An earlier component's tags could not be told from the tokenizer's.
        others = {*Upstream(self, self.own_columns).components} - {*Upstream(self, ()).components}
        sample = self.nlp.make_doc(gold.types.strings[gold.ids[gold.words.tokens[0]]])
        is_preset = sample.has_annotation("TAG") or sample.has_annotation("POS")
        self.model = TaggerModel(labellers, replaces_presets=is_preset and not others)
        return self

    def copy_labels(self, example: Example, doc: Doc) -> None:
        add_strings([doc], [token.tag_ for token in example.reference])
        aligned = [[key or 0 for key in example.get_aligned(column)] for column in (TAG, POS)]
        write_columns([doc], [TAG, POS], np.array(aligned, np.uint64).T)

    def restore(self, state: storage.State) -> TaggerModel:
        return TaggerModel.from_state(state)
