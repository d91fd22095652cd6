"""The `maxent_sentencizer` component."""

import struct
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import SENT_START
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example

from .. import storage
from ..features.space import FeatureSpace
from ..features.templates import expand_presets
from ..sentences.decide import ORTH_BITS, PRESET, START, cut_long_sentences, decide, gap_ranks
from ..sentences.describe import sentence_context
from ..sentences.gold import gold_starts, project_starts
from ..sentences.model import SentenceModel
from ..sentences.presets import PRESETS
from ..sentences.scan import PLAIN_GAPS, Gap
from ..sentences.word_classes import (
    IS_SPACE,
    WordClasses,
    language_abbreviations,
    learn_word_classes,
)
from ..settings import check_bool, check_choice, check_float, check_int, check_strings
from .component import Component, NoLabelsError, batches
from .extensions import check_prefix, register_getter, storage_key
from .upstream import bare_copy, with_predictions
lazy from ..loglinear import get_trainer
lazy from ..report import explanation_html
lazy from ..sentences import training

BUNDLED = Path(__file__).parent.parent / "models"
# What a Doc keeps of each token. The low bits of its ORTH show when it has been retokenized.
_RECORD = struct.Struct("ff")
_NEVER = 2**31
_BLANK_LINES = 1 << Gap.BLANK_LINE
_START_COLUMN = [int(SENT_START)]


@dataclass(frozen=True)
class BoundaryExplanation:
    """Why a token starts a sentence or not.

    `features` add up to the log odds of `probability`. They are empty where `reason` is a rule.
    """

    text: str
    probability: float
    reason: str
    features: list[tuple[str, float]]

    def _repr_html_(self) -> str:
        return explanation_html(self)


class MaxentSentencizer(Component):
    """Sets sentence starts. docs/sentencizer.md describes the settings."""

    factory = "maxent_sentencizer"

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        threshold: float,
        newlines: str,
        abbreviations: list[str],
        max_tokens: int | None,
        overwrite: bool,
        prefix: str,
        templates: str | list[str],
        adapt: bool,
        trainer: Any,
        l2: float,
        l1: float,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(nlp, name, scorer)
        self.threshold = check_float("threshold", threshold, 0, 1)
        self.newlines = check_choice("newlines", newlines, ("auto", "always", "never"))
        self.max_tokens = None if max_tokens is None else check_int("max_tokens", max_tokens, 1)
        self.overwrite = check_bool("overwrite", overwrite)
        self.adapt = check_bool("adapt", adapt)
        self.trainer = get_trainer(trainer)
        self.l2, self.l1 = self.trainer.check_penalty(l2, l1)
        own = dict.fromkeys(check_strings("abbreviations", abbreviations), "user")
        self.abbreviations = language_abbreviations(nlp) | own
        self.templates = expand_presets(templates, PRESETS)
        self._sources = FeatureSpace(self.templates, sentence_context(WordClasses({}, {}))).reader
        self._key = storage_key(f"{check_prefix(prefix)}sent_start_probs")
        register_getter(Token, f"{prefix}sent_start_prob", partial(_probability, self._key))

    def fitted_model(self) -> SentenceModel:
        if self.model is None and self.templates == PRESETS["default"]:
            file = BUNDLED / ("en.maxent" if self.nlp.lang == "en" else "xx.maxent")
            self._load(storage.from_file(file, self.factory))
        return super().fitted_model()

    def annotate(self, docs: list[Doc]) -> None:
        starts, records, bounds = self._predict(docs)
        size = _RECORD.size
        for doc, start, end in zip(docs, bounds, bounds[1:], strict=False):
            if start < end:
                # spaCy restores a parsed Doc's boundaries from its tree, so they cannot change.
                if not (self.overwrite and doc.has_annotation("DEP")):
                    doc.from_array(_START_COLUMN, starts[start:end])
                doc.user_data[self._key] = records[size * start : size * end]

    def explain(self, token: Token) -> BoundaryExplanation:
        """The decision about the gap before `token`, by named features."""
        if not isinstance(token, Token):
            raise TypeError("Pass the token after the gap, as in sentencizer.explain(doc[3]).")
        model, doc = self.fitted_model(), token.doc
        probability = _RECORD.unpack_from(self._predict([doc])[1], _RECORD.size * token.i)[0]
        known_gaps, splitting_breaks = self._line_policy(model)
        before = doc.text[: token.idx]
        gap = before[len(before.rstrip()) :]
        if token.i == 0:
            reason = "A text's first token starts a sentence."
        elif token.is_space or gap == before:
            reason = "Whitespace never makes a sentence of its own, and trails the earlier one."
        elif len(f"{gap}.".splitlines()) > splitting_breaks:
            reason = f"This line break ends a sentence under newlines={self.newlines!r}."
        else:
            features = model.contributions(token, known_gaps)
            return BoundaryExplanation(token.text, probability, "model", features)
        return BoundaryExplanation(token.text, probability, reason, [])

    def fit(self, docs: Iterable[Doc], *, adapt: bool | None = None) -> MaxentSentencizer:
        """Train on Docs with sentence starts. With `adapt`, correct the present model instead."""
        earlier = self.earlier_components() if self._sources.annotations else []
        pairs = (
            with_predictions(docs, earlier)
            if earlier
            else ((doc, doc) for batch in batches(docs) for doc in batch)
        )
        labelled = [(seen, gold) for doc, seen in pairs if (gold := gold_starts(doc))[1:].any()]
        adapt = self.adapt if adapt is None else adapt
        inner = [gold[gold.argmax() + 1 :] for _, gold in labelled]
        if not labelled or not (adapt or any(START in gold for gold in inner)):
            raise NoLabelsError(
                f"'{self.name}' found no sentence boundary inside any training Doc. Give it Docs "
                "of several sentences, with `token.is_sent_start` set to True or False, or a file "
                "with one sentence a line, and set `format` to 'sentences'."
            )
        source = training.Source(labelled, abbreviations=self.abbreviations)
        fitting = training.Fitting(self.trainer, self.l2, self.l1)
        classes = learn_word_classes(labelled, self.abbreviations)
        if adapt:
            base = self.fitted_model()
            groups = {**classes.groups, **base.classes.groups}
            classes = WordClasses(groups, base.classes.usage, self.abbreviations)
            self.model = training.adapt(base, source, classes, fitting)
        else:
            self.model = training.train([source], classes, self.templates, fitting)
        return self

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: Callable[[Language], Iterable[Example]] | None = None,
    ) -> None:
        try:
            super().initialize(get_examples, nlp=nlp, corpus=corpus)
        except NoLabelsError:
            if corpus or len(self.nlp.pipe_names) == 1 or not self._has_model():
                raise
            message = f"'{self.name}' keeps its model: the examples have no sentence boundaries."
            warnings.warn(message, stacklevel=2)

    def training_doc(self, example: Example) -> Doc:
        if self._sources.annotations and not self.earlier_components():
            return example.reference
        starts = project_starts(example.reference, example.predicted)
        return bare_copy(example.predicted).from_array(_START_COLUMN, starts.view(np.uint64))

    def restore(self, state: storage.State) -> SentenceModel:
        return SentenceModel.from_state(state, self.abbreviations)

    def _has_model(self) -> bool:
        return self.model is not None or self.templates == PRESETS["default"]

    def _state(self) -> storage.State:
        # A saved pipeline holds the bundled model too, so that upgrades leave its answers alone.
        if self._has_model():
            self.fitted_model()
        return super()._state()

    def _line_policy(self, model: SentenceModel) -> tuple[int, int]:
        """The whitespace that the model sees, and how many line breaks force a boundary."""
        if self.newlines == "never":
            return PLAIN_GAPS, _NEVER
        if self.newlines == "always":
            return model.known_gaps, 1
        return model.known_gaps, _NEVER if model.known_gaps & _BLANK_LINES else 2

    def _predict(self, docs: list[Doc]) -> tuple[np.ndarray, bytes, list[int]]:
        """The starts and the records of all tokens, and each Doc's bounds in them."""
        model = self.fitted_model()
        known_gaps, splitting_breaks = self._line_policy(model)
        gaps = model.score(docs, known_gaps)
        columns, bounds, ((rows, types), *_) = gaps.tokens
        probabilities, starts = gaps.probabilities, np.empty(len(columns), np.int64)
        records = np.empty((len(columns), 2), np.float32)
        rules = self.threshold, splitting_breaks, self.overwrite
        decide(rows, types, columns, bounds, *rules, probabilities, starts, records)
        if self.max_tokens is not None:
            allowed = (probabilities > 0) & (types[rows, IS_SPACE] == 0)
            if not self.overwrite:
                allowed &= columns[:, PRESET] == 0
            cut_long_sentences(gap_ranks(probabilities, bounds, allowed), self.max_tokens, starts)
        # As a column, which `from_array` would otherwise make for each Doc.
        return starts.view(np.uint64)[:, None], records.tobytes(), bounds.tolist()


def _probability(key: Any, token: Token) -> float | None:
    """None where the sentencizer has not run, or the Doc has been retokenized since."""
    records = token.doc.user_data.get(key)
    if records is None or len(records) != _RECORD.size * len(token.doc):
        return None
    probability, orth = _RECORD.unpack_from(records, _RECORD.size * token.i)
    return probability if orth == token.orth & ORTH_BITS else None
