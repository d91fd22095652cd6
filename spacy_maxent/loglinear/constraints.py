"""The distribution of greatest entropy that meets stated constraints."""

import contextlib
import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ..settings import check_float
from .candidates import log_softmax
from .objective import Objective
from .trainers.lbfgs import LBFGS
from .vectors import Array

# How far an expectation may miss its target, as a share of the feature's range.
_SLACK = 1e-6


def maximum_entropy(
    outcomes: Iterable[Hashable], constraints: Iterable[tuple[Any, float]] = ()
) -> dict[Any, float]:
    """Each outcome's probability, given (feature, target) pairs: the feature's expectation.

    A feature is a function of the outcome, a dict from outcomes to values (the rest have 0), or an
    outcome or a set or list of them, whose total probability is then the target.
    """
    outcomes = list(outcomes)
    if not outcomes or len(set(outcomes)) < len(outcomes):
        raise ValueError("Give one or more outcomes, each of them once.")
    if isinstance(constraints, Mapping):
        constraints = constraints.items()
    rows = [_excess(outcomes, feature, target) for feature, target in constraints]
    excess = np.reshape(rows, (len(rows), len(outcomes)))
    if (probabilities := _solve(excess)) is None:
        raise ValueError(_name_conflict(excess))
    return dict(zip(outcomes, probabilities.tolist(), strict=True))


def _excess(outcomes: list[Any], feature: Any, target: float) -> Array:
    """The feature minus its target, over its range. The constraint gives this a mean of 0."""
    if callable(feature):
        values = np.array([feature(outcome) for outcome in outcomes], float)
    else:
        is_outcome = isinstance(feature, Hashable) and feature in outcomes
        if is_outcome or isinstance(feature, str) or not isinstance(feature, Iterable):
            feature = [feature]
        named = feature if isinstance(feature, Mapping) else dict.fromkeys(feature, 1)
        if unknown := set(named).difference(outcomes):
            raise ValueError(f"A constraint names {unknown.pop()!r}, which is not an outcome.")
        values = np.array([named.get(outcome, 0) for outcome in outcomes], float)
    if not np.isfinite(values).all():
        raise ValueError("A constraint's feature must be a finite number for every outcome.")
    excess = values - check_float("target", target, -math.inf)
    return excess / (np.ptp(values) or np.abs(values).max() or 1.0)


def _solve(excess: Array) -> Array | None:
    """[constraints, outcomes] to probabilities, or to None if no distribution meets them."""
    possible = _possible(excess)
    if not possible.any():
        return None
    # In an orthonormal basis the dual is round, and constraints that follow from others drop out.
    varying = excess[:, possible] - excess[:, possible].mean(axis=1, keepdims=True)
    directions, sizes, _ = np.linalg.svd(varying, full_matrices=False)
    kept = sizes > 1e-9
    dual = _Dual((directions[:, kept] / sizes[kept]).T @ excess[:, possible])
    probabilities = np.zeros(excess.shape[1])
    with contextlib.suppress(_Unbounded):
        trainer = LBFGS(tolerance=0, history=30, max_iterations=5000)
        probabilities[possible] = np.exp(dual.logs(trainer.fit(dual, warn=False).weights))
        if np.abs(excess @ probabilities).max(initial=0) <= _SLACK:
            return probabilities
    return None


def _possible(excess: Array) -> Array:
    """A target at the end of its feature's range, such as 0 or 1, rules out outcomes exactly."""
    possible = np.ones(excess.shape[1], bool)
    above, below = excess > 1e-14, excess < -1e-14
    while True:
        one_sided = ~(above[:, possible].any(axis=1) & below[:, possible].any(axis=1))
        ruled_out = (above | below)[one_sided].any(axis=0) & possible
        if not ruled_out.any():
            return possible
        possible &= ~ruled_out


def _name_conflict(excess: Array) -> str:
    """Drop each constraint in turn, for good if the others still conflict."""
    needed = list(range(len(excess)))
    for number in reversed(range(len(excess))):
        others = [other for other in needed if other != number]
        if _solve(excess[others]) is None:
            needed = others
    if len(needed) == 1:
        return (
            f"Constraint {needed[0]} (counting from 0) contradicts the outcomes: its target lies "
            "outside the values of its feature. Change the target."
        )
    return (
        f"Constraints {', '.join(map(str, needed))} (counting from 0) contradict each other: no "
        "distribution meets them all. Change or drop one of them."
    )


class _Unbounded(Exception):
    pass


class _Dual(Objective):
    """log Σ exp(w · excess), whose minimum is the greatest entropy."""

    dtype = np.dtype(np.float64)

    def __init__(self, excess: Array) -> None:
        self.excess, self.size = excess, len(excess)

    def logs(self, weights: Array) -> Array:
        return log_softmax(weights @ self.excess, np.array([0, self.excess.shape[1]]))

    def evaluate(self, weights: Array, gradient: Array) -> float:
        logs = self.logs(weights)
        gradient[:] = self.excess @ np.exp(logs)
        best = logs.argmax()
        value = float(weights @ self.excess[:, best] - logs[best])
        # The dual is never below the entropy of a distribution that meets the constraints.
        if value < -1e-3:
            raise _Unbounded
        return value
