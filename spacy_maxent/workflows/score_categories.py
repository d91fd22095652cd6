"""Scoring a classifier: its labels, what it declines, and how far its confidence can be trusted."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ..formats import Account, FormatError, Record
from ..textcat.intervals import share_interval
from .scoring import (
    LabelCounts,
    Scorer,
    Worst,
    confusions,
    f1_interval,
    headline,
    label_names,
    place,
    shortened,
)

_THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_CURVE_POINTS = 100
_CALIBRATION_BINS = 10
_SHOWN_TOKENS = 120


class _Answer(NamedTuple):
    record: Record
    gold: set[str]
    found: set[str]  # the likeliest label, also if it is declined; or the labels that apply
    confidence: float


class CategoryScorer(Scorer):
    task, needs = "textcat", "labels that the model knows"

    def __init__(self, component: Any, explains: bool = True) -> None:
        super().__init__(component)
        self._explains = explains
        self._tally, self._mistakes, self._declined = LabelCounts(), Worst(), Worst()
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._golds: Counter[str] = Counter()
        self._routed = dict.fromkeys(["right", "wrong", "declined", "declined_rightly"], 0)
        # For each text. One is not routable if it is declined for another reason than confidence.
        self._confidences, self._right, self._routable = array("d"), array("b"), array("b")

    def has_answer(self, record: Record) -> bool:
        if self.component.multilabel:  # for which a blank cell means that no label applies
            return record.labels is not None or bool(record.label_columns)
        return bool(record.labels)

    def add(self, records: list[Record]) -> None:
        columns = feature_cells(records, self.component.columns)
        predictions = self.component.predict([record.text for record in records], columns=columns)
        for record, prediction in zip(records, predictions, strict=True):
            self.count(record, prediction)

    def count(self, record: Record, prediction: Any) -> None:
        """Take in one text's prediction, whichever model made it."""
        component, cats, gold = self.component, prediction.cats, set(record.labels or ())
        if component.multilabel:
            found, is_declined, is_routable = set(prediction.labels), False, True
            confidence = min(p if label in found else 1 - p for label, p in cats.items())
            if record.cats is not None:
                found &= record.cats.keys()  # a label that is left out is unknown, not false
        else:
            best, is_declined = max(cats, key=cats.__getitem__), not prediction.labels
            found, confidence = {best}, prediction.confidence
            is_familiar = prediction.familiarity > component.model.router.limit
            is_routable = is_familiar and best != component.other_label
            if is_declined and gold == {component.other_label}:
                found = gold
                self._routed["declined_rightly"] += 1
            self._pairs[label_names(gold), label_names(found)] += 1
        is_right = gold == found
        self._tally.add(gold & found, found, gold)
        self._golds[label_names(gold)] += 1
        self._routed["declined" if is_declined else "right" if is_right else "wrong"] += 1
        self._confidences.append(confidence)
        self._right.append(is_right if component.multilabel else gold == {best})
        self._routable.append(is_routable)
        if is_declined and gold != {component.other_label}:
            self._declined.add(confidence, _Answer(record, gold, found, confidence))
        elif not is_right:
            self._mistakes.add(confidence, _Answer(record, gold, found, confidence))

    def scores(self) -> dict[str, Any] | None:
        known, tally = set(self.component.labels), self._tally
        if not known & tally.gold.keys():
            return None
        confidences, right = np.array(self._confidences), np.array(self._right, bool)
        routable, texts = np.array(self._routable, bool), len(right)
        labels, micro = tally.by_label(), tally.overall()["f1"]
        if self.component.multilabel:
            accuracy, (commonest, count) = float(right.mean()), tally.gold.most_common(1)[0]
            baseline = 2 * count / (texts + tally.gold.total())
            first = headline("micro F1", micro, f"always {commonest}", baseline)
            first["interval"] = f1_interval(tally)
        else:
            accuracy, (commonest, count) = (
                tally.right.total() / texts,
                self._golds.most_common(1)[0],
            )
            first = headline("accuracy", accuracy, f"always {commonest}", count / texts)
            first["interval"] = share_interval(tally.right.total(), texts)
            first["routed"] = self._routed
        steps = np.quantile(confidences, np.linspace(0, 1, _CURVE_POINTS), method="lower")
        routed, bins = (confidences[routable], right[routable]), _calibration(confidences, right)
        error = sum(b["texts"] / texts * abs(b["accuracy"] - b["confidence"]) for b in bins)
        return (
            first
            | declining_rules(self.component)
            | {
                "multilabel": self.component.multilabel,
                "accuracy": accuracy,
                "micro_f1": micro,
                "macro_f1": fmean(scores["f1"] for scores in labels.values()),
                "calibration_error": error,
                "unanswered": self._routed["declined"] / texts,
                "labels": labels,
                "unknown_labels": sorted(tally.gold.keys() - known),
                "confusions": confusions(self._pairs),
                "calibration": bins,
                "coverage": _coverage(*routed, texts, _THRESHOLDS),
                "coverage_curve": _coverage(*routed, texts, np.unique(steps).tolist()),
                "mistake_count": self._mistakes.count,
                "mistakes": list(map(self._mistake, self._mistakes.entries())),
                "declined_count": self._declined.count,
                "declined": list(map(_listed, self._declined.entries())),
            }
        )

    def _mistake(self, answer: _Answer) -> dict[str, Any]:
        """Each word comes with how much it favours the wrong answer over the right one."""
        labels = sorted((answer.gold ^ answer.found) & set(self.component.labels))
        if not (self._explains and labels):
            return _listed(answer)
        text, pushes = answer.record.text, np.zeros(1)
        (cells,) = feature_cells([answer.record], self.component.columns) or [{}]
        for label in labels:
            words = self.component.explain(text, label, columns=cells).words
            weights = np.array([word.weight for word in words] + [0])
            pushes = pushes + (weights if label in answer.found else -weights)
        # Of a long text, show the stretch whose words weigh most.
        sums = np.convolve(np.abs(pushes), np.ones(_SHOWN_TOKENS))[_SHOWN_TOKENS - 1 :]
        first = int(sums[: max(len(words) - _SHOWN_TOKENS, 0) + 1].argmax())
        last = min(first + _SHOWN_TOKENS, len(words))
        starts = [word.offsets[0][0] for word in words] + [len(text)]
        shown = [
            [text[starts[i] : starts[i + 1]][:60], float(pushes[i])] for i in range(first, last)
        ]
        shown = [["… ", 0.0]] * (first > 0) + shown + [["…", 0.0]] * (last < len(words))
        return _listed(answer) | {"weights": shown}


def feature_cells(records: list[Record], names: Sequence[str]) -> list[dict[str, Any]] | None:
    """The records' cells in the named columns, as the categorizer's `columns` takes them."""
    return [{name: record.field(name) for name in names} for record in records] if names else None


def with_features(
    records: Iterable[Record], names: Sequence[str], account: Account
) -> Iterator[Record]:
    """The records that have the named columns. The others are bad rows."""
    for record in records:
        try:
            feature_cells([record], names)
        except FormatError as error:
            account.set_aside(error, record.fields or record.text)
        else:
            yield record


def declining_rules(textcat: Any) -> dict[str, Any]:
    """When a categorizer leaves a text to a person."""
    routing, least = textcat.routing, textcat.min_confidence
    return {
        "min_confidence": least if math.isfinite(least) else None,
        "other_label": textcat.other_label,
        "precision_target": routing and routing._asdict() | {"message": str(routing)},
    }


def _listed(answer: _Answer) -> dict[str, Any]:
    return place(answer.record) | {
        "gold": label_names(answer.gold),
        "predicted": label_names(answer.found),
        "confidence": answer.confidence,
        "text": shortened(answer.record.text),
    }


def _coverage(
    confidences: np.ndarray, right: np.ndarray, texts: int, thresholds: Any
) -> list[dict[str, Any]]:
    """What happens if only the texts with at least each confidence are left to the model."""
    return [
        {
            "confidence": threshold,
            "texts": len(kept),
            "coverage": len(kept) / texts,
            "accuracy": float(kept.mean()),
            "mistakes": int((~kept).sum()),
        }
        for threshold in thresholds
        if len(kept := right[confidences >= threshold])
    ]


def _calibration(confidences: np.ndarray, right: np.ndarray) -> list[dict[str, Any]]:
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return [
        {
            "confidence": float(confidences[bins == index].mean()),
            "accuracy": float(right[bins == index].mean()),
            "texts": int((bins == index).sum()),
        }
        for index in np.unique(bins)
    ]
