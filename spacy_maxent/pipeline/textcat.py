"""The `maxent_textcat` component."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from functools import partial
from itertools import islice, tee
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .. import storage
from ..features.templates import expand_presets
from ..settings import check_bool, check_choice, check_float, check_int
from ..textcat.bags import VALUES
from ..textcat.columns import Cells, column_rows
from ..textcat.encoder import Encoder
from ..textcat.explanation import Explanation, explain, top_features
from ..textcat.features import PRESETS, TextFeatures
from ..textcat.labelled import labelled_texts, side_by_side
from ..textcat.model import TextcatModel
from ..textcat.numbers import DocFeatures
from ..textcat.precision import PrecisionWarning, Routing
from ..textcat.router import Prediction, Router, Verdicts
from ..tokens import TokenBatch
from ..tokens.reader import Text, make_doc
from .component import Component, NoLabelsError, Setting
from .extensions import check_prefix, register_getter, storage_key
from .upstream import ANYTHING, Upstream
lazy from ..loglinear import get_trainer
lazy from ..textcat.examples import Examples, unlearnable
lazy from ..textcat.folds import TrainingSettings
lazy from ..textcat.reading import ExampleReader
lazy from ..textcat.training import Training
lazy from ..textcat.validation import CrossValidation, summarise

# Calibration rescales the weights, so held-out accuracy stops rising long before the optimum.
# Independent labels get a finer tolerance, or the frequent ones would hide the rare.
_TOLERANCE, _MULTILABEL_TOLERANCE = 0.02, 0.004
_PACKAGE = str(Path(__file__).parent)


def _check_label(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"Set `{name}` to the name of a label, not {value!r}.")
    return value


def _check_class_weights(_: str, setting: Any) -> Any:
    if isinstance(setting, Mapping):
        return {name: check_float("class_weights", value, 1e-6) for name, value in setting.items()}
    if setting != "balanced":
        raise ValueError(
            "Set `class_weights` to 'balanced' or to a dict from labels to numbers, "
            f"not {setting!r}."
        )
    return setting


class MaxentTextcat(Component):
    """Sets `doc.cats` and `doc._.maxent_labels`. docs/textcat.md describes the settings."""

    factory = "maxent_textcat"
    reads_positions = False

    other_label = Setting(_check_label, optional=True)
    positive_label = Setting(_check_label, optional=True)
    # These take effect in the next `fit`.
    multilabel = Setting(check_bool)
    class_weights = Setting(_check_class_weights, optional=True)
    l2 = Setting(check_float, 0, optional=True)
    l1 = Setting(check_float, 0)
    max_features = Setting(check_int, 1, optional=True)
    naive_bayes = Setting(check_bool)

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        multilabel: bool,
        templates: str | list[str],
        values: str | None,
        doc_features: DocFeatures | None,
        encoder: Encoder | None,
        min_confidence: float,
        target_precision: float | None,
        other_label: str | None,
        class_weights: str | Mapping[str, float] | None,
        example_weight: Callable[[Doc], float] | None,
        trainer: Any,
        l2: float | None,
        l1: float,
        max_features: int | None,
        naive_bayes: bool,
        positive_label: str | None,
        prefix: str,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(nlp, name, scorer)
        self.multilabel, self.class_weights = multilabel, class_weights
        self.templates = expand_presets(templates, PRESETS)
        usual = "binary" if templates in ("classic", ["classic"]) else "tfidf"
        self.values = check_choice("values", usual if values is None else values, VALUES)
        self.doc_features, self.encoder, self.example_weight = doc_features, encoder, example_weight
        self.reads = self._reads_of(TextFeatures.growing(self.templates, self.values))
        self._set_confidence(min_confidence, target_precision)
        self.other_label, self.positive_label = other_label, positive_label
        self.l2, self.l1, self.max_features, self.naive_bayes = l2, l1, max_features, naive_bayes
        self._trainer = trainer
        self.trainer.check_penalty(0, l1)
        self.prefix = check_prefix(prefix)
        self._key = storage_key(f"{prefix}maxent_decision")
        register_getter(Doc, f"{prefix}maxent_labels", partial(_decision, self._key))
        if not Doc.has_extension("columns"):
            Doc.set_extension("columns", default=None)

    @property
    def labels(self) -> tuple[str, ...]:
        return () if self.model is None else tuple(self.model.labels)

    @property
    def columns(self) -> tuple[str, ...]:
        """The other columns that the model was trained on, and so needs."""
        return () if self.model is None else tuple(self.model.numbers.columns)

    @property
    def trainer(self) -> Any:
        tolerance = _MULTILABEL_TOLERANCE if self.multilabel else _TOLERANCE
        return get_trainer(self._trainer, tolerance=tolerance)

    @property
    def min_confidence(self) -> float:
        """The setting or, once trained with `target_precision`, the confidence picked for that."""
        return self._min_confidence if self.model is None else self._rule(self.model.router)[0]

    @min_confidence.setter
    def min_confidence(self, value: float) -> None:
        self._set_confidence(value, self._target_precision)

    @property
    def target_precision(self) -> float | None:
        return self._target_precision

    @target_precision.setter
    def target_precision(self, value: float | None) -> None:
        self._set_confidence(self._min_confidence, value)

    @property
    def routing(self) -> Routing | None:
        """What the held-out texts say of `target_precision`; None without one."""
        return self.fitted_model().router.routing(self._target_precision, self.other_label)

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability that each label needs. Empty where the labels are exclusive."""
        router = self.fitted_model().router
        pairs = zip(router.labels, router.thresholds.tolist(), strict=True)
        return dict(pairs) if router.multilabel else {}

    @thresholds.setter
    def thresholds(self, changes: Mapping[str, float]) -> None:
        router = self.fitted_model().router
        if not router.multilabel:
            raise ValueError("Exclusive labels have no thresholds. Set `min_confidence` instead.")
        thresholds = router.thresholds.copy()
        for label, value in changes.items():
            thresholds[self._label_number(label)] = check_float("thresholds", value, 0, 1)
        router.thresholds = thresholds

    @property
    def training(self) -> dict[str, Any]:
        """How the model was trained. `objectives` is the training curve."""
        return deepcopy(self.fitted_model().training)

    def fit(
        self,
        texts: Iterable[Text],
        labels: Iterable[Any] | None = None,
        *,
        weights: Iterable[float] | None = None,
        columns: Any = None,
    ) -> MaxentTextcat:
        """Train, in place of any earlier model. Each argument is read once.

        texts: strings, or Docs, which need no `labels` if they have `cats`.
        labels: for each text a label, a list of labels or a dict like `doc.cats`.
        weights: how much each text counts; 0 leaves it out.
        columns: other features, as a dict of columns, a data frame or a dict for each text.
        """
        self._keep(self._train(texts, labels, weights, columns, None))
        return self

    def cross_validate(
        self,
        texts: Iterable[Text],
        labels: Iterable[Any] | None = None,
        *,
        folds: int = 5,
        weights: Iterable[float] | None = None,
        columns: Any = None,
        fit: bool = False,
    ) -> CrossValidation:
        """Score each text by a model of the other folds. The other arguments are those of `fit`.

        folds: into how many parts the texts are divided. Copies of a text stay in one.
        fit: whether to train the component on all texts too. Otherwise its model stays as it is.
        """
        training = self._train(texts, labels, weights, columns, check_int("folds", folds, 2))
        if not training.held_out:
            raise NoLabelsError("Cross-validation needs at least two different texts.")
        if fit:
            self._keep(training)
        return summarise(training, *self._rule(training.router))

    def predict(self, texts: Iterable[Text], *, columns: Any = None) -> list[Prediction]:
        """Classify strings, Docs or Spans. `columns` are as in `fit`, for a model that has some."""
        if columns is None:
            return super().predict(texts)
        predictions: list[Prediction] = []
        for_texts, for_cells = tee(side_by_side(texts, columns=column_rows(columns)))
        for batch in self.batches(text for text, _ in for_texts):
            batch.rows = [cells for _, cells in islice(for_cells, len(batch))]
            predictions += self.answers(batch, self.apply(batch))
        return predictions

    def explain(
        self, text: Text, label: str | None = None, *, columns: Cells | None = None
    ) -> Explanation:
        """The terms of a text's score for `label`, by default the likeliest.

        columns: the text's cell in each of the model's other columns.
        """
        model, number = self.fitted_model(), None if label is None else self._label_number(label)
        (batch,) = self.batches([text])
        batch.rows = None if columns is None else [columns]
        inputs = model.other_inputs(batch, self.doc_features, self.encoder)
        return explain(model, text, batch, inputs, number)

    def top_features(self, label: str, n: int = 20) -> list[tuple[str, float]]:
        """The names and weights of the `n` features that speak most for `label`."""
        return top_features(self.fitted_model(), self._label_number(label), check_int("n", n, 0))

    def apply(self, batch: TokenBatch) -> Verdicts:
        model = self.fitted_model()
        return model.judge(batch, model.other_inputs(batch, self.doc_features, self.encoder))

    def answers(self, batch: TokenBatch, result: Verdicts) -> list[Prediction]:
        router = self.model.router
        return router.predictions(result, *self._rule(router))

    def set_annotations(self, docs: list[Doc], batch: TokenBatch, result: Verdicts) -> None:
        key, router = self._key, self.model.router
        labels, values = router.labels, iter(result.probabilities.ravel().tolist())
        for doc, decision in zip(docs, router.decide(result, *self._rule(router)), strict=True):
            doc.cats.update(zip(labels, values))  # noqa: B905 (a keyword makes the call slower)
            earlier = doc.user_data.setdefault(key, decision)
            if earlier is not decision:  # as in `doc.cats`, another categorizer's labels stay
                doc.user_data[key] = (*(name for name in earlier if name not in labels), *decision)

    def training_doc(self, example: Example) -> Doc:
        """The tokens to learn from, with the reference's categories and extensions."""
        gold, doc = example.reference, self.upstream().source_doc(example)
        if np.array_equal(gold.to_array("ORTH"), doc.to_array("ORTH")):
            return gold
        doc = doc.copy()
        doc.cats, doc.user_data = gold.cats, gold.user_data
        return doc

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        own = {
            "labels": self.labels,
            "multi_label": (self.model or self).multilabel,
            "positive_label": self.positive_label,
            "prefix": self.prefix,
        }
        return self.scorer(examples, **own | options)

    def restore(self, state: storage.State) -> TextcatModel:
        model = TextcatModel.from_state(state)
        if model.encoder is not None:
            model.encoder.check(self.encoder)
        self._rule(model.router)
        self.multilabel = model.multilabel
        self.reads = self._reads_of(model.features)
        return model

    def _train(
        self, texts: Any, labels: Any, weights: Any, columns: Any, folds: int | None
    ) -> Training:
        settings = TrainingSettings(
            self.trainer, self.l2, self.l1, self.max_features, self.naive_bayes, self.class_weights
        )
        items = labelled_texts(texts, labels, weights, columns, self.multilabel)
        return Training(self._examples_of(items), settings, folds, bool(self._target_precision))

    def _examples_of(self, items: Iterable[Any]) -> Examples:
        features = TextFeatures.growing(self.templates, self.values)
        reader = ExampleReader(features, self.multilabel, self.doc_features, self.encoder)
        upstream = Upstream(self, self._reads_of(features))
        reader.read(items, upstream.training_batch, self.example_weight and self._example_weight)
        if not reader.weights:
            raise NoLabelsError(
                f"'{self.name}' found no label in the training data. Pass `labels`, or set them "
                "as in doc.cats = {'billing': 1.0}."
            )
        examples = reader.finish()
        if fault := unlearnable(examples):
            raise NoLabelsError(f"'{self.name}' cannot learn from these texts. {fault}")
        if self.positive_label is not None:
            check_choice("positive_label", self.positive_label, examples.labels)
        if self.other_label is not None and self.other_label not in examples.labels:
            message = f"No training text has `other_label`, {self.other_label!r}."
            warnings.warn(f"{message} The labels are {examples.labels[:20]}.", stacklevel=4)
        name = getattr(self.encoder, "name", None) or self.own_config().get("encoder")
        return reader.encoded(examples, str(name or self.encoder))

    def _example_weight(self, text: Text) -> float:
        doc = make_doc(self.nlp.tokenizer, text) if isinstance(text, str) else text
        return self.example_weight(doc)  # type: ignore[misc, arg-type]

    def _keep(self, training: Training) -> None:
        self.model = training.model()
        self.reads = self._reads_of(self.model.features)
        _warn_unless_shown(self.routing)

    def _reads_of(self, features: TextFeatures) -> tuple[str, ...]:
        return features.words.reads + (ANYTHING,) * (self.doc_features is not None)

    def _set_confidence(self, min_confidence: Any, target_precision: Any) -> None:
        min_confidence = check_float("min_confidence", min_confidence, 0, 1)
        if target_precision is not None:
            target_precision = check_float("target_precision", target_precision, 0.01, 1)
            if min_confidence:
                raise ValueError(
                    "`target_precision` picks the confidence, so it cannot go with "
                    "`min_confidence`. Set the first to None, or the second to 0."
                )
        if self.model is not None:
            _warn_unless_shown(self.model.router.routing(target_precision, self.other_label))
        self._min_confidence, self._target_precision = min_confidence, target_precision
        self.own_config().update(min_confidence=min_confidence, target_precision=target_precision)

    def _rule(self, router: Router) -> tuple[float, str | None]:
        """The confidence in force, and the label that means none."""
        routing = router.routing(self._target_precision, self.other_label)
        if routing is None:
            return self._min_confidence, self.other_label
        return math.inf if routing.confidence is None else routing.confidence, self.other_label

    def _label_number(self, label: str) -> int:
        labels = self.fitted_model().labels
        return labels.index(check_choice("label", label, labels))


def _warn_unless_shown(routing: Routing | None) -> None:
    if routing is not None and routing.confidence is None:
        warnings.warn(str(routing), PrecisionWarning, skip_file_prefixes=(_PACKAGE,))


def _decision(key: Any, doc: Doc) -> list[str] | None:
    """None where the component has not run."""
    labels = doc.user_data.get(key)
    return None if labels is None else list(labels)
