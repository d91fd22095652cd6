"""What cross-validation shows: accuracy, labels that may be wrong, and labels that overlap."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .examples import Examples
from .intervals import share_interval
from .router import Prediction
from .training import Training


class Suspect(NamedTuple):
    """A text that the model would label otherwise. With `multilabel`, the labels are lists."""

    index: int  # type: ignore[assignment]  # its position among the texts
    given: str | list[str]
    predicted: str | list[str]
    probability: float  # of `given`; with `multilabel`, of its least likely part
    confidence: float  # the highest probability of any label


class Overlap(NamedTuple):
    """Two labels that are taken for each other."""

    first: str
    second: str
    texts: int  # that have one and were given the other
    share: float  # of the texts that have either


@dataclass(frozen=True)
class CrossValidation:
    """Every text as scored by a model that was trained on neither it nor a copy of it.

    accuracy: the share of texts whose likeliest label is the given one, or that have `other_label`
        and are declined. With `multilabel`, the share whose labels are all right.
    interval: its 95% confidence interval, in which copies count once.
    texts: how many were scored.
    predictions: one for each text, or None if it has no label or the weight 0.
    suspects: the likeliest wrong label first.
    overlaps: the pair with the most texts first.
    """

    accuracy: float
    interval: tuple[float, float]
    texts: int
    folds: int
    labels: list[str] = field(repr=False)
    predictions: list[Prediction | None] = field(repr=False)
    suspects: list[Suspect] = field(repr=False)
    overlaps: list[Overlap] = field(repr=False)


def summarise(training: Training, min_confidence: float, other: str | None) -> CrossValidation:
    """From a training in which every text was held out."""
    examples, router = training.examples, training.router
    (indexes,) = np.nonzero(examples.sources >= 0)
    rows = examples.sources[indexes]
    verdicts = training.verdicts.take(training.rows.argsort()[rows])
    truth, probabilities = examples.truth[rows], verdicts.probabilities
    answers = router.predictions(verdicts, min_confidence, other)
    predictions: list[Prediction | None] = [None] * len(examples.sources)
    for index, answer in zip(indexes.tolist(), answers, strict=True):
        predictions[index] = answer

    if examples.known is None:
        given = truth.argmax(axis=1)
        predicted = np.arange(len(examples.labels)) == verdicts.best[:, None]
        differs, support = given != verdicts.best, probabilities[truth]
        if other in examples.labels:
            is_routed = np.array([bool(answer.labels) for answer in answers])
            differs &= is_routed | (given != examples.labels.index(other))
        overlaps = _overlaps(examples.labels, given, verdicts.best, differs)
    else:
        predicted, stated = router.chosen(verdicts), examples.known[rows]
        differs, overlaps = ((predicted != truth) & stated).any(axis=1), []
        support = np.where(truth, probabilities, 1 - probabilities * stated).min(axis=1)

    # No model can have learnt a label from its only text.
    (doubted,) = np.nonzero(differs & ~examples.is_alone[rows])
    suspects = [
        Suspect(
            int(indexes[text]),
            _names(examples, truth[text]),
            _names(examples, predicted[text]),
            float(support[text]),
            answers[text].confidence,
        )
        for text in doubted[support[doubted].argsort(kind="stable")].tolist()
    ]
    accuracy, distinct = float(1 - differs.mean()), len(np.unique(examples.originals))
    return CrossValidation(
        accuracy,
        share_interval(accuracy * distinct, distinct),
        len(rows),
        len(training.held_out),
        examples.labels,
        predictions,
        suspects,
        overlaps,
    )


def _names(examples: Examples, marks: np.ndarray) -> str | list[str]:
    names = [examples.labels[label] for label in np.flatnonzero(marks)]
    return names if examples.multilabel else names[0]


def _overlaps(
    labels: list[str], given: np.ndarray, best: np.ndarray, differs: np.ndarray
) -> list[Overlap]:
    sizes = np.bincount(given, minlength=len(labels)).tolist()
    pairs = np.sort([given[differs], best[differs]], axis=0).T.tolist()
    return [
        Overlap(labels[first], labels[second], texts, texts / (sizes[first] + sizes[second]))
        for (first, second), texts in Counter(map(tuple, pairs)).most_common()
    ]
