"""Scoring a classifier: its labels, and how far its confidence can be trusted."""

from array import array
from collections import Counter
from statistics import fmean
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..corpora.fields import Passage, pipeline_fields
from ..formats import Record
from .scoring import Case, Result, Scorer, Tally, View, Worst, confusions, headline, place

NO_LABEL = "(none)"
# In place of a confidence, for an empty text or one below the model's own `min_confidence`.
_UNANSWERED = -1.0
_THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_CURVE_POINTS = 100
_CALIBRATION_BINS = 10
_SHOWN_TOKENS = 120


class CategoryScorer(Scorer):
    needs = "labels that the model knows"

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        # The very label and confidence that `annotate` writes and filters by.
        fields = pipeline_fields(component.nlp, "", per_sentence=False)
        self._fields = next(group for group in fields if group.component == component.name)
        self._tally, self._mistakes = Tally(), Worst()
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._answers: Counter[tuple[str, ...]] = Counter()
        self._confidences, self._right = array("d"), array("b")

    def view(self, record: Record) -> View | None:
        return None if record.labels is None else "text"

    def add(self, case: Case) -> None:
        record, doc, _ = case
        answer, confidence, _ = self._fields.read(Passage(doc, record.text))
        predicted = {answer} if isinstance(answer, str) else set(answer or ())
        gold, confidence = set(record.labels or ()), _UNANSWERED if answer is None else confidence
        if self.component.multilabel and record.cats is not None:
            predicted &= record.cats.keys()  # a label that is left out is unknown, not false
        self._tally.add(gold & predicted, predicted, gold)
        self._answers[tuple(sorted(gold))] += 1
        if not self.component.multilabel:
            self._pairs[_name(gold), _name(predicted)] += 1
        self._confidences.append(confidence)
        self._right.append(gold == predicted)
        if gold != predicted:
            self._mistakes.add(confidence, (case, gold, predicted, confidence))

    def result(self) -> Result | None:
        known = set(self.component.labels)
        if not known & self._tally.gold.keys():
            return None
        confidences, right = np.array(self._confidences), np.array(self._right, bool)
        labels, accuracy = self._tally.by_label(), float(right.mean())
        micro = self._tally.overall()["f1"]
        if self.component.multilabel:
            commonest, count = self._tally.gold.most_common(1)[0]
            baseline = 2 * count / (len(right) + self._tally.gold.total())
            first = headline("micro F1", micro, f"always {commonest}", baseline)
        else:
            answer, count = self._answers.most_common(1)[0]
            first = headline("accuracy", accuracy, f"always {_name({*answer})}", count / len(right))
        steps = np.quantile(confidences, np.linspace(0, 1, _CURVE_POINTS), method="lower")
        bins = _calibration(confidences, right)
        answered = sum(b["texts"] for b in bins)
        error = sum(b["texts"] / answered * abs(b["accuracy"] - b["confidence"]) for b in bins)
        return first | {
            "multilabel": self.component.multilabel,
            "accuracy": accuracy,
            "micro_f1": micro,
            "macro_f1": fmean(scores["f1"] for scores in labels.values()),
            "calibration_error": error,
            "unanswered": 1 - answered / len(right),
            "labels": labels,
            "unknown_labels": sorted(self._tally.gold.keys() - known),
            "confusions": confusions(self._pairs),
            "calibration": bins,
            "coverage": _coverage(confidences, right, _THRESHOLDS),
            "coverage_curve": _coverage(confidences, right, np.unique(steps.clip(0)).tolist()),
            "mistake_count": self._mistakes.count,
            "mistakes": [self._mistake(*entry) for entry in self._mistakes.entries()],
        }

    def _mistake(self, case: Case, gold: set[str], found: set[str], confidence: float) -> Result:
        """Each word comes with how much it favours the wrong answer over the right one."""
        doc, pushes = case.predicted, np.zeros(len(case.predicted))
        for label in sorted((gold ^ found) & set(self.component.labels)):
            pushes += (1 if label in found else -1) * self._token_weights(doc, label)
        # Of a long text, show the stretch whose words weigh most.
        sums = np.convolve(np.r_[np.abs(pushes), 0], np.ones(_SHOWN_TOKENS))[_SHOWN_TOKENS - 1 :]
        start = int(sums[: max(len(doc) - _SHOWN_TOKENS, 0) + 1].argmax())
        shown = doc[start : start + _SHOWN_TOKENS]
        words = [["… ", 0.0]] * (start > 0)
        words += [[token.text_with_ws[:60], float(pushes[token.i])] for token in shown]
        words += [["…", 0.0]] * (shown.end < len(doc))
        return place(case.record) | {
            "gold": _name(gold),
            "predicted": _name(found),
            "confidence": max(confidence, 0.0),
            "text": case.record.text[:500] + "…" * (len(case.record.text) > 500),
            "weights": words,
        }

    def _token_weights(self, doc: Doc, label: str) -> np.ndarray:
        words = self.component.explain(doc, label).words
        weights = {word.offsets[0][0]: word.weight for word in words}
        return np.array([weights.get(token.idx, 0.0) for token in doc])


def _name(labels: set[str]) -> str:
    return ", ".join(sorted(labels)) or NO_LABEL


def _coverage(confidences: np.ndarray, right: np.ndarray, thresholds: Any) -> list[Result]:
    """What happens if only the texts with at least each confidence are left to the model."""
    return [
        {
            "confidence": threshold,
            "texts": len(kept),
            "coverage": len(kept) / len(right),
            "accuracy": float(kept.mean()),
            "mistakes": int((~kept).sum()),
        }
        for threshold in thresholds
        if len(kept := right[confidences >= threshold])
    ]


def _calibration(confidences: np.ndarray, right: np.ndarray) -> list[Result]:
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return [
        {
            "confidence": float(confidences[bins == index].mean()),
            "accuracy": float(right[bins == index].mean()),
            "texts": int((bins == index).sum()),
        }
        for index in np.unique(bins[bins >= 0])
    ]
