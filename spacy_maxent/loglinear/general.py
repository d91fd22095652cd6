"""A model of p(y | x) over named features, for any x that brings its own candidates y."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from .candidates import CandidateEvents, log_softmax
from .design import SparseDesign
from .trainers import Report, get_trainer
from .vectors import Array

Features = Callable[[Any, Any], Mapping[Any, float] | Iterable[Hashable]]


class MaxentModel:
    """p(y | x) is proportional to exp(Σ weights[name] * features(x, y)[name]).

    `features(x, y)` gives names with values, or just names, each of which counts 1. `l2` defaults
    to 1 / the number of examples. `weights` restores a fitted model from its `weights`.
    """

    def __init__(
        self,
        features: Features,
        *,
        trainer: Any = "lbfgs",
        l2: float | None = None,
        l1: float = 0.0,
        weights: Mapping[Any, float] | None = None,
    ) -> None:
        self.features, self.trainer, self.l2, self.l1 = features, get_trainer(trainer), l2, l1
        self.trainer.check_penalty(0.0 if l2 is None else l2, l1)
        self.weights = None if weights is None else dict(weights)
        self.report: Report | None = None

    def fit(
        self,
        examples: Iterable[tuple[Any, Iterable[Any], Any]],
        example_weights: Iterable[float] | None = None,
    ) -> MaxentModel:
        """Learn from (x, candidates, answer), where the answer is the right candidate.

        For several right ones, give a list or set of them, or a dict from each to its credit.
        """
        columns: dict[Hashable, int] = {}
        starts, rows, ids, values, outcomes = [0], array("q", [0]), array("i"), array("f"), []
        for number, (x, candidates, answer) in enumerate(examples):
            candidates = _listed(candidates)
            outcomes += _credits(candidates, answer, number)
            for named in _differences([self._values(x, y) for y in candidates]):
                ids.extend([columns.setdefault(name, len(columns)) for name in named])
                values.extend(named.values())
                rows.append(len(ids))
            starts.append(len(outcomes))
        events = CandidateEvents(
            SparseDesign(rows, ids, values, n_features=len(columns)),
            starts,
            outcomes,
            weights=None if example_weights is None else list(example_weights),
        )
        l2 = 1 / (len(starts) - 1) if self.l2 is None else self.l2
        weights, self.report = self.trainer.fit(events, l2=l2, l1=self.l1)
        fitted = zip(columns, weights.tolist(), strict=True)
        self.weights = {name: weight for name, weight in fitted if weight}
        return self

    def explain(self, x: Any, y: Any) -> dict[Any, float]:
        """Each feature's part of the score, largest first. The parts add up to the score."""
        return dict(sorted(self._parts(x, y).items(), key=lambda part: -abs(part[1])))

    def scores(self, x: Any, candidates: Iterable[Any]) -> Array:
        return np.array([sum(self._parts(x, y).values()) for y in _listed(candidates)], float)

    def probabilities(self, x: Any, candidates: Iterable[Any]) -> Array:
        """In the order of the candidates."""
        return np.exp(self._logs(x, candidates))

    def rank(self, x: Any, candidates: Iterable[Any]) -> list[tuple[Any, float]]:
        """The candidates with their probabilities, best first. Ties keep their order."""
        candidates = _listed(candidates)
        logs = self._logs(x, candidates)
        return [(candidates[at], math.exp(logs[at])) for at in np.argsort(-logs, kind="stable")]

    def predict(self, x: Any, candidates: Iterable[Any]) -> Any:
        candidates = _listed(candidates)
        return candidates[self.scores(x, candidates).argmax()]

    def entropy(self, x: Any, candidates: Iterable[Any]) -> float:
        """How unsure the model is, in bits."""
        logs = self._logs(x, candidates)
        return abs(float((np.exp(logs) * logs).sum())) / math.log(2)

    def _logs(self, x: Any, candidates: Iterable[Any]) -> Array:
        scores = self.scores(x, candidates)
        return log_softmax(scores, np.array([0, len(scores)]))

    def _parts(self, x: Any, y: Any) -> dict[Any, float]:
        if (weights := self.weights) is None:
            raise ValueError("The model is not fitted. Call `fit`, or give it `weights`.")
        named = self._values(x, y).items()
        return {name: weights[name] * value for name, value in named if name in weights}

    def _values(self, x: Any, y: Any) -> Mapping[Any, float]:
        named = self.features(x, y)
        if isinstance(named, str) or not isinstance(named, Iterable):
            raise ValueError(f"`features` must give a dict or a list of names, not {named!r}.")
        if not isinstance(named, Mapping):
            return Counter(named)
        for name, value in named.items():
            if not isinstance(value, float | int | np.bool_ | Real) or not math.isfinite(value):
                raise ValueError(
                    f"The feature {name!r} must be a finite number, not {value!r}. "
                    "Put a value that is no number into the feature's name."
                )
        return {name: float(value) for name, value in named.items()}


def _listed(candidates: Iterable[Any]) -> list[Any]:
    if isinstance(candidates, str) or not (listed := list(candidates)):
        raise ValueError(f"Give a list of one or more candidates, not {candidates!r}.")
    return listed


def _differences(rows: list[Mapping[Any, float]]) -> list[Mapping[Any, float]]:
    """Less what all candidates share, which changes no probability but would swamp a float32."""
    shared = set(rows[0]).intersection(*rows[1:])
    least = {name: min(row[name] for row in rows) for name in shared}
    return [{**row, **{name: row[name] - least[name] for name in shared}} for row in rows]


def _credits(candidates: list[Any], answer: Any, number: int) -> list[float]:
    """A candidate may itself be a list or a dict, so being one of them decides first."""
    given: list[tuple[Any, float]] = [(answer, 1.0)]
    if not any(_same(y, answer) for y in candidates):
        if isinstance(answer, Mapping):
            given = list(answer.items())
        elif isinstance(answer, list | tuple | set | frozenset):
            given = [(right, 1.0) for right in answer]
    credits = [sum(credit for right, credit in given if _same(y, right)) for y in candidates]
    if not any(credits):
        raise ValueError(
            f"No candidate of example {number} (counting from 0) is its answer, {answer!r}. "
            "Add the answer to the candidates, or leave the example out."
        )
    return credits


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray | np.generic) or isinstance(right, np.ndarray | np.generic):
        return np.array_equal(left, right)
    # spaCy's Spans and Tokens raise when they are compared with a list.
    is_collection = (
        isinstance(side, list | tuple | set | frozenset | Mapping) for side in (left, right)
    )
    return left is right or (len(set(is_collection)) == 1 and bool(left == right))
