"""From scores to decisions: which labels a text gets, or that it goes to a person."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np

from ..compiled import kernel
from ..loglinear.prediction import probabilities
from ..storage import State, checked_array, checked_strings, require
from .precision import Outcomes, Routing

# Familiarity is the log odds of the likeliest label, plus these times the log of the share of the
# text that is known, and times that label's lead over the mean score. Saved limits rely on them.
_KNOWN_FACTOR, _LEAD_FACTOR = 4.0, 0.5
# The limit costs one right answer in this many. Fewer held-out texts call for a margin.
_TEXTS_PER_LOSS, _MARGIN = 2000, 2.0
# An unsure text of which a twentieth is known. Random letters are known less.
_LOWEST_LIMIT = -12.0


class Prediction:
    """The answer for one text.

    cats: the probability of each label, as in `doc.cats`.
    labels: the decision, as in `doc._.maxent_labels`; empty where a person should take over.
    confidence: the highest probability.
    familiarity: the lower, the less the text is like those of any label.
    """

    __slots__ = ("_cats", "_names", "_row", "_verdicts", "confidence", "labels")

    def __init__(
        self, labels: list[str], confidence: float, names: list[str], verdicts: Verdicts, row: int
    ) -> None:
        self.labels, self.confidence = labels, confidence
        self._names, self._verdicts, self._row = names, verdicts, row

    @property
    def cats(self) -> dict[str, float]:
        # Made on demand, since a dict of many labels costs more than their scores.
        if not hasattr(self, "_cats"):
            values = self._verdicts.probabilities[self._row].tolist()
            self._cats = dict(zip(self._names, values, strict=True))
        return self._cats

    @property
    def familiarity(self) -> float:
        return float(self._verdicts.familiarity[self._row])

    def __iter__(self) -> Iterator[Any]:
        return iter((self.cats, self.labels))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prediction | tuple) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return f"Prediction(cats={self.cats}, labels={self.labels})"

    def __reduce__(self) -> tuple[Any, ...]:
        own = self._verdicts.take(np.array([self._row]))
        return Prediction, (self.labels, self.confidence, self._names, own, 0)


class Verdicts(NamedTuple):
    """What a model makes of a batch of texts, before any setting has a say."""

    probabilities: np.ndarray  # float32 (texts, labels)
    best: np.ndarray  # int64 (texts): the likeliest label
    confidence: np.ndarray  # float64 (texts): its probability
    familiarity: np.ndarray  # float64 (texts); -inf where the model has nothing to go on

    def take(self, rows: np.ndarray) -> Verdicts:
        return Verdicts(*(array[rows] for array in self))


@dataclass
class Router:
    labels: list[str]
    multilabel: bool
    thresholds: np.ndarray  # float64 (labels); zeros where the labels are exclusive
    limit: float  # the familiarity that a text must exceed
    outcomes: Outcomes | None

    def __post_init__(self) -> None:
        self._routings: dict[tuple[float, str | None], Routing] = {}
        self._alone: dict[str | None, list[tuple[str, ...]]] = {}

    def routing(self, target: float | None, other: str | None) -> Routing | None:
        """What the held-out texts say of the precision `target`, with `other` never routed."""
        if target is None:
            return None
        if self.outcomes is None:
            raise ValueError("This model is too old for `target_precision`. Train it again.")
        if (target, other) not in self._routings:
            is_routed = np.array([label != other for label in self.labels])
            self._routings[target, other] = self.outcomes.routing(target, is_routed)
        return self._routings[target, other]

    def chosen(self, verdicts: Verdicts, min_confidence: float = 0.0) -> np.ndarray:
        """A mask (texts, labels) of the labels that each text gets."""
        chosen = verdicts.probabilities >= np.maximum(self.thresholds, min_confidence)
        if not self.multilabel:
            chosen &= np.arange(len(self.labels)) == verdicts.best[:, None]
        return chosen & (verdicts.familiarity > self.limit)[:, None]

    def decide(
        self, verdicts: Verdicts, min_confidence: float, other: str | None
    ) -> list[tuple[str, ...]]:
        """Each text's labels, the likeliest first. No text gets the label `other`."""
        alone, limit = self._decisions(other), self.limit
        if not self.multilabel:
            # As `chosen`, at a fraction of its cost for one text or for many labels.
            rows = zip(*map(np.ndarray.tolist, verdicts[1:]))  # noqa: B905
            return [
                alone[best] if sure >= min_confidence and familiar > limit else ()
                for best, sure, familiar in rows
            ]
        texts, labels = self.chosen(verdicts, min_confidence).nonzero()
        order = (-verdicts.probabilities[texts, labels]).argsort(kind="stable")
        decisions: list[tuple[str, ...]] = [()] * len(verdicts.best)
        for text, label in zip(texts[order].tolist(), labels[order].tolist(), strict=True):
            decisions[text] += alone[label]
        return decisions

    def predictions(
        self, verdicts: Verdicts, min_confidence: float, other: str | None
    ) -> list[Prediction]:
        decisions = map(list, self.decide(verdicts, min_confidence, other))
        shared = repeat(self.labels), repeat(verdicts)
        return list(map(Prediction, decisions, verdicts.confidence.tolist(), *shared, count()))

    def _decisions(self, other: str | None) -> list[tuple[str, ...]]:
        """One for each label. They are shared, as new ones keep the garbage collector busy."""
        if other not in self._alone:
            self._alone[other] = [(label,) * (label != other) for label in self.labels]
        return self._alone[other]

    def to_state(self) -> State:
        return {
            "labels": self.labels,
            "multilabel": self.multilabel,
            "thresholds": self.thresholds,
            "familiarity_limit": self.limit,
            "outcomes": self.outcomes and self.outcomes.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Router:
        labels = checked_strings(state, "labels")
        require(0 < len(labels) == len(set(labels)), "its labels are not distinct")
        return cls(
            labels,
            bool(state["multilabel"]),
            checked_array(state, "thresholds", np.float64, (len(labels),), (0, np.nextafter(1, 2))),
            float(state.get("familiarity_limit", -math.inf)),
            Outcomes.from_state(state["outcomes"], len(labels)) if state.get("outcomes") else None,
        )


def judge(scores: np.ndarray, known: np.ndarray, multilabel: bool) -> Verdicts:
    """`known` is float32 (texts): the share of each text that the model knows, or 0 if nothing."""
    size = len(scores)
    verdicts = Verdicts(
        probabilities(scores, multilabel), np.empty(size, np.int64), np.empty(size), np.empty(size)
    )
    _judge(scores, known, multilabel, *verdicts)
    return verdicts


def familiarity_limit(verdicts: Verdicts, is_right: np.ndarray) -> float:
    """Just under the least familiar of the held-out texts that got their label.

    It is at most 0, so that a text that is merely shorter or harder than those of an easy task
    still gets its label.
    """
    ordinary = np.sort(verdicts.familiarity[is_right & np.isfinite(verdicts.familiarity)])
    lowest = ordinary[len(ordinary) // _TEXTS_PER_LOSS :][:1].min(initial=0)
    margin = _MARGIN * math.log(max(_TEXTS_PER_LOSS / (len(ordinary) + 1), 1))
    return max(float(lowest - margin - 0.01), _LOWEST_LIMIT)


@kernel
def _judge(
    scores: np.ndarray,
    known: np.ndarray,
    multilabel: bool,
    predicted: np.ndarray,
    best: np.ndarray,
    confidence: np.ndarray,
    familiarity: np.ndarray,
) -> None:
    for text in range(len(scores)):
        top, total = 0, 0.0
        for label in range(scores.shape[1]):
            total += scores[text, label]
            if predicted[text, label] > predicted[text, top]:
                top = label
        best[text], confidence[text] = top, predicted[text, top]
        odds = confidence[text] / (1 + 1e-7 - confidence[text])
        lead = scores[text, top] - total / scores.shape[1]
        if multilabel:  # where having no label is ordinary
            odds, lead = max(odds, 1.0), 0.0
        familiarity[text] = np.log(odds) + _KNOWN_FACTOR * np.log(known[text]) + _LEAD_FACTOR * lead
