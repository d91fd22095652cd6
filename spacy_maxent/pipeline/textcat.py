"""The `maxent_textcat` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial
from itertools import islice, tee
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from .. import storage
from ..features.templates import expand_presets
from ..settings import check_bool, check_choice, check_float, check_int
from ..textcat.bags import VALUES
from ..textcat.explanation import Explanation, explain, top_features
from ..textcat.features import PRESETS, DocFeatures, TextFeatures
from ..textcat.model import Prediction, TextcatModel
from ..textcat.scores import probabilities
from .component import Component, NoLabelsError, batches
from .extensions import check_prefix, register_getter, storage_key
from .textcat_data import Upstream, weighted
lazy from ..loglinear import get_trainer
lazy from ..textcat.examples import ExampleReader
lazy from ..textcat.training import Settings, train

_SPANS_AT_ONCE = 256
# Calibration rescales the weights, so held-out accuracy stops rising long before the optimum.
# Independent labels get a finer tolerance, or the frequent ones would hide the rare.
_TOLERANCE, _MULTILABEL_TOLERANCE = 0.02, 0.004


class MaxentTextcat(Component):
    """Sets `doc.cats` and `doc._.maxent_labels`. docs/textcat.md describes the settings."""

    factory = "maxent_textcat"

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        multilabel: bool,
        templates: str | list[str],
        values: str | None,
        doc_features: DocFeatures | None,
        min_confidence: float,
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
        self.multilabel = check_bool("multilabel", multilabel)
        self.templates = expand_presets(templates, PRESETS)
        usual = "binary" if templates in ("classic", ["classic"]) else "tfidf"
        self.values = check_choice("values", usual if values is None else values, VALUES)
        features = TextFeatures.growing(self.templates, self.values)
        self._annotations = features.words.reader.annotations
        self.doc_features, self.example_weight = doc_features, example_weight
        self.min_confidence = min_confidence
        self.class_weights = _check_class_weights(class_weights)
        tolerance = _MULTILABEL_TOLERANCE if multilabel else _TOLERANCE
        self.trainer = get_trainer(trainer, tolerance=tolerance)
        self.l2 = None if l2 is None else check_float("l2", l2, 0)
        self.l1 = self.trainer.check_penalty(0, l1)[1]
        self.max_features = (
            None if max_features is None else check_int("max_features", max_features, 1)
        )
        self.naive_bayes = check_bool("naive_bayes", naive_bayes)
        self.positive_label = positive_label
        self.prefix = check_prefix(prefix)
        self._key = storage_key(f"{prefix}maxent_decision")
        register_getter(Doc, f"{prefix}maxent_labels", partial(_decision, self._key))

    @property
    def labels(self) -> tuple[str, ...]:
        return () if self.model is None else tuple(self.model.labels)

    @property
    def min_confidence(self) -> float:
        return self._min_confidence

    @min_confidence.setter
    def min_confidence(self, value: float) -> None:
        """Also set in the pipeline's config, which is what saving keeps."""
        self._min_confidence = check_float("min_confidence", value, 0, 1)
        for name, component in self.nlp.components:
            if component is self:
                self.nlp.get_pipe_config(name)["min_confidence"] = self._min_confidence

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability that each label needs. Empty where the labels are exclusive."""
        model = self.fitted_model()
        pairs = zip(model.labels, model.thresholds.tolist(), strict=True)
        return dict(pairs) if model.multilabel else {}

    @thresholds.setter
    def thresholds(self, changes: Mapping[str, float]) -> None:
        model = self.fitted_model()
        if not model.multilabel:
            raise ValueError("Exclusive labels have no thresholds. Set `min_confidence` instead.")
        thresholds = model.thresholds.copy()
        for label, value in changes.items():
            thresholds[self._label_number(label)] = check_float("thresholds", value, 0, 1)
        model.thresholds = thresholds

    @property
    def training(self) -> dict[str, Any]:
        """How the model was trained. `objectives` is the training curve."""
        return deepcopy(self.fitted_model().training)

    def annotate(self, docs: list[Doc]) -> None:
        key = self._key
        labels = self.fitted_model().labels
        values, decisions = self._predict(docs)
        for doc, decision in zip(docs, decisions, strict=True):
            doc.cats.update(zip(labels, values))  # noqa: B905 (a keyword makes the call slower)
            earlier = doc.user_data.setdefault(key, decision)
            if earlier is not decision:  # as in `doc.cats`, another categorizer's labels stay
                doc.user_data[key] = (*(name for name in earlier if name not in labels), *decision)

    def predict(self, texts: Iterable[Doc | Span]) -> list[Prediction]:
        """Classify Docs or Spans, such as `doc.sents`, and leave them as they are."""
        if isinstance(texts, Doc | Span | str):
            raise TypeError(
                "Pass several Docs or Spans, as in predict([doc]) or predict(doc.sents)."
            )
        predictions, stream = [], map(_check_text, texts)
        while batch := list(islice(stream, _SPANS_AT_ONCE)):
            values, decisions = self._predict(batch)
            for decision in decisions:
                cats = dict(zip(self.labels, values, strict=False))
                predictions.append(Prediction(cats, list(decision)))
        return predictions

    def explain(self, text: Doc | Span, label: str | None = None) -> Explanation:
        """The parts of a Doc's or Span's score for `label`, by default the likeliest."""
        number = None if label is None else self._label_number(label)
        return explain(self.fitted_model(), _check_text(text), number, self.doc_features)

    def top_features(self, label: str, n: int = 20) -> list[tuple[str, float]]:
        """The names and weights of the features that speak most for `label`."""
        return top_features(self.fitted_model(), self._label_number(label), check_int("n", n, 0))

    def fit(self, docs: Iterable[Doc], *, weights: Iterable[float] | None = None) -> MaxentTextcat:
        """Train on Docs with `cats`. `weights` has a number for each Doc, of how much it counts."""
        features = TextFeatures.growing(self.templates, self.values)
        reader = ExampleReader(features, self.multilabel, self.doc_features)
        upstream = self._upstream(self._initializing)
        for_docs, for_weights = tee(
            (doc, weight)
            for doc, weight in weighted(docs, weights, self.example_weight)
            if weight and (doc.cats if self.multilabel else any(doc.cats.values()))
        )
        for golds in batches(doc for doc, _ in for_docs):
            own_weights = [weight for _, weight in islice(for_weights, len(golds))]
            reader.add(upstream.as_seen(golds), [doc.cats for doc in golds], own_weights)
        if not reader.weights:
            raise NoLabelsError(
                f"'{self.name}' found no training Doc with a label. Set them as in "
                "doc.cats = {'billing': 1.0}."
            )
        examples = reader.finish()
        del reader
        self._check_labels(examples.labels, examples.truth, examples.known)
        if not len(features) and not examples.numbers.names:
            raise NoLabelsError(f"'{self.name}' found no words in the training Docs.")
        settings = Settings(
            self.trainer, self.l2, self.l1, self.max_features, self.naive_bayes, self.class_weights
        )
        self.model = train(examples, settings)
        return self

    def training_doc(self, example: Example) -> Doc:
        return self._upstream(is_new=True).training_doc(example)

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        own = {
            "labels": self.labels,
            "multi_label": self.multilabel,
            "positive_label": self.positive_label,
            "prefix": self.prefix,
        }
        return self.scorer(examples, **own | options)

    def restore(self, state: storage.State) -> TextcatModel:
        model = TextcatModel.from_state(state)
        self.multilabel = model.multilabel
        return model

    def _predict(
        self, texts: Sequence[Doc | Span]
    ) -> tuple[Iterator[float], list[tuple[str, ...]]]:
        """The probabilities of one text after another, and each text's decision."""
        model = self.fitted_model()
        scores, has_evidence, _ = model.score(texts, self.doc_features)
        predicted = probabilities(scores, model.multilabel)
        decisions = model.decide(predicted, has_evidence, self._min_confidence)
        return iter(predicted.ravel().tolist()), decisions

    def _upstream(self, is_new: bool) -> Upstream:
        return Upstream(self, self._annotations, self.doc_features is not None, is_new)

    def _check_labels(self, labels: list[str], truth: np.ndarray, known: np.ndarray | None) -> None:
        if known is None and np.count_nonzero(truth.any(axis=0)) < 2:
            raise NoLabelsError(
                f"Every training text of '{self.name}' has the label "
                f"{labels[truth[0].argmax()]!r}. Add texts with another label, or set `multilabel` "
                "to true and give the other texts 0 for this one."
            )
        if known is not None:
            has_one, has_zero = truth.any(axis=0), (known & ~truth).any(axis=0)
            advice = (
                "With `multilabel`, a label that is missing from `doc.cats` is unknown: set it to "
                "0 where it does not apply."
            )
            if not (has_one & has_zero).any():
                raise NoLabelsError(
                    f"No label of '{self.name}' has both a text with 1 and a text with 0. {advice}"
                )
            if (unopposed := ~has_zero & ~known.all(axis=0)).any():
                label = labels[unopposed.argmax()]
                raise NoLabelsError(f"No text has 0 for {label!r}, so all would get it. {advice}")
        if self.positive_label is not None and self.positive_label not in labels:
            raise ValueError(
                f"Set `positive_label` to one of {labels[:20]}, not {self.positive_label!r}."
            )

    def _label_number(self, label: str) -> int:
        labels = self.fitted_model().labels
        return labels.index(check_choice("label", label, labels))


def _check_class_weights(setting: Any) -> Any:
    if isinstance(setting, Mapping):
        return {name: check_float("class_weights", value, 1e-6) for name, value in setting.items()}
    if setting not in (None, "balanced"):
        raise ValueError(
            "Set `class_weights` to 'balanced' or to a dict from labels to numbers, "
            f"not {setting!r}."
        )
    return setting


def _check_text(text: Any) -> Doc | Span:
    if not isinstance(text, Doc | Span):
        raise TypeError(f"Expected a Doc or a Span, not {type(text).__name__}. Use nlp(text).")
    return text


def _decision(key: Any, doc: Doc) -> list[str] | None:
    """None where the component has not run."""
    labels = doc.user_data.get(key)
    return None if labels is None else list(labels)
