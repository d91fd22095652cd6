"""The `maxent_sentencizer` component."""

import struct
import warnings
from collections.abc import Callable, Iterable, Sequence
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
from ..features.templates import expand_presets
from ..sentences.abbreviations import Abbreviations
from ..sentences.boundaries import (
    Boundaries,
    Sentences,
    explain_gap,
    find_boundaries,
    list_sentences,
)
from ..sentences.decide import CHECK_BITS
from ..sentences.describe import template_columns
from ..sentences.gold import GoldBatch, gold_starts, project_starts
from ..sentences.model import SentenceModel
from ..sentences.presets import PRESETS
from ..sentences.retokenizing import may_split, split_docs
from ..settings import check_bool, check_choice, check_float, check_int, check_strings
from ..tokens import TokenBatch, reader_of
from .component import Component, NoLabelsError, Setting, batches
from .extensions import check_prefix, register_getter, storage_key
from .upstream import bare_copy
lazy from ..loglinear import get_trainer
lazy from ..report import explanation_html
lazy from ..sentences import clauses, training

BUNDLED = Path(__file__).parent.parent / "models"
_RECORD, _PROBABILITY = struct.Struct("i"), struct.Struct("f")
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
    threshold = Setting(check_float, 0, 1)
    newlines = Setting(check_choice, ("auto", "always", "never"))
    max_tokens = Setting(check_int, 1, optional=True)
    overwrite = Setting(check_bool)
    split_tokens = Setting(check_bool)
    adapt = Setting(check_bool)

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
        split_tokens: bool,
        prefix: str,
        templates: str | list[str],
        adapt: bool,
        trainer: Any,
        l2: float,
        l1: float,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(nlp, name, scorer)
        self.threshold, self.newlines, self.max_tokens = threshold, newlines, max_tokens
        self.overwrite, self.split_tokens, self.adapt = overwrite, split_tokens, adapt
        self.trainer = get_trainer(trainer)
        self.l2, self.l1 = self.trainer.check_penalty(l2, l1)
        self.abbreviations = Abbreviations(nlp, check_strings("abbreviations", abbreviations))
        self.templates = expand_presets(templates, PRESETS)
        self.reads = template_columns(self.templates)
        self._has_warned = False
        self._key = storage_key(f"{check_prefix(prefix)}sent_start_probs")
        register_getter(Token, f"{prefix}sent_start_prob", partial(_probability, self._key))

    def fitted_model(self) -> SentenceModel:
        if self.model is None and self.templates == PRESETS["default"]:
            file = BUNDLED / ("en.maxent" if self.nlp.lang == "en" else "xx.maxent")
            self._load(storage.from_file(file, self.factory))
        return super().fitted_model()

    def apply(self, batch: TokenBatch) -> Boundaries:
        return find_boundaries(self.model or self.fitted_model(), batch, self)

    def prepare(self, batch: TokenBatch, needed: Sequence[str] | None) -> None:
        is_read = needed is None or "SENT_START" in needed
        can_split = self.split_tokens and self._has_model()
        if is_read or (can_split and may_split(self.fitted_model(), batch)):
            self.apply(batch)

    def set_annotations(self, docs: list[Doc], batch: TokenBatch, result: Boundaries) -> None:
        if result.splits:
            split_docs(docs, result.splits)
        # As a column, which `from_array` would otherwise make for each Doc.
        starts = batch.sent_starts.astype(np.uint64)[:, None]
        records, bounds, key = result.records.tobytes(), batch.bounds.tolist(), self._key
        for doc, start, end in zip(docs, bounds, bounds[1:], strict=False):
            if start < end:
                # spaCy restores a parsed Doc's boundaries from its tree, so they cannot change.
                if result.was_preset and doc.has_annotation("DEP"):
                    self._warn_of_parser()
                else:
                    doc.from_array(_START_COLUMN, starts[start:end])
                doc.user_data[key] = records[4 * start : 4 * end]

    def answers(self, batch: TokenBatch, result: Boundaries) -> list[Sentences]:
        return list_sentences(batch)

    def gap_ranks(self, batch: TokenBatch, result: Boundaries) -> np.ndarray:
        """How good a cut inside a sentence is before each token: 0 to 1, or -1 for whitespace.

        From 0.8 come line breaks, semicolons, colons and dashes, from 0.6 commas, from 0.4
        conjunctions and brackets, from 0.3 phrases, and below 0.1 gaps with no space.
        """
        return clauses.gap_ranks(self.fitted_model(), batch, result.probabilities)

    def explain(self, token: Token) -> BoundaryExplanation:
        """The decision about the gap before `token`, by named features."""
        if not isinstance(token, Token):
            raise TypeError("Pass the token after the gap, as in sentencizer.explain(doc[3]).")
        batch = self.read([token.doc])
        found = self.apply(batch)
        index = int(batch.offsets.searchsorted(token.idx))
        reason, features = explain_gap(self.fitted_model(), batch, found, index)
        return BoundaryExplanation(token.text, _unpack(int(found.records[index])), reason, features)

    def fit(self, docs: Iterable[Doc], *, adapt: bool | None = None) -> MaxentSentencizer:
        """Train on `docs` with sentence starts. With `adapt`, correct the present model instead."""
        labelled = [doc for group in batches(docs) for doc in group if gold_starts(doc)[1:].any()]
        gold = self._gold_batch(labelled) if labelled else None
        adapt = self.adapt if adapt is None else adapt
        if gold is None or not (adapt or gold.has_boundary()):
            raise NoLabelsError(
                f"'{self.name}' found no sentence boundary inside any training Doc. Give it Docs "
                "of several sentences, with `token.is_sent_start` set to True or False, or a file "
                "with one sentence a line, and set `format` to 'sentences'."
            )
        corpus = training.GoldCorpus(gold, self.abbreviations)
        trainer = training.PenalisedTrainer(self.trainer, self.l2, self.l1)
        base = self.fitted_model() if adapt else None
        self.model = training.fit_model(corpus, self.templates, trainer, base)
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
        if self.upstream().gold_stands_in(example.reference):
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

    def _gold_batch(self, docs: list[Doc]) -> GoldBatch:
        """The tokens with the columns that the templates read, as they will be in use."""
        seen = self.upstream().training_docs(docs) if self.reads else docs
        gold = [
            gold_starts(doc) if len(doc) == len(copy) else project_starts(doc, copy)
            for doc, copy in zip(docs, seen, strict=True)
        ]
        return GoldBatch(reader_of(self.nlp).read(seen), np.concatenate(gold))

    def _warn_of_parser(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"'{self.name}' cannot change the sentences of a parsed Doc, which spaCy takes "
                "from its tree. Put it before the parser, as with nlp.add_pipe(..., first=True).",
                stacklevel=5,
            )


def _unpack(record: int) -> float:
    return _PROBABILITY.unpack(_RECORD.pack(record & ~CHECK_BITS))[0]


def _probability(key: Any, token: Token) -> float | None:
    """None where the sentencizer has not run, or the Doc has been retokenized since."""
    records = token.doc.user_data.get(key)
    if records is None or len(records) != _RECORD.size * len(token.doc):
        return None
    (record,) = _RECORD.unpack_from(records, _RECORD.size * token.i)
    return None if (record ^ len(token)) & CHECK_BITS else _unpack(record)
