"""Objectives whose scores are a design matrix times the weights."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..settings import check_choice
from .design import Design
from .objective import Line, Objective
from .pairs import Pairs
from .vectors import Array, add_scaled, map_ranges

# Scores in one task.
_TASK_SIZE = 2**17


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Fitted weights, which give scores; softmax or the logistic function gives probabilities."""

    pairs: Pairs
    weights: Array  # [pairs]
    intercepts: Array  # [labels], zeros if none were fitted

    def dense(self) -> Array:
        """The weights as a [features, labels] matrix."""
        return self.pairs.to_dense(self.weights)

    def scores(self, design: Design) -> Array:
        """[events, labels]"""
        if design.n_features != self.pairs.n_features:
            raise ValueError(
                f"The model has {self.pairs.n_features} features, the design {design.n_features}."
            )
        scores = np.empty((design.n_events, self.pairs.n_labels), self.weights.dtype)
        design.scores(self.pairs, self.weights, scores)
        scores += self.intercepts
        return scores


class LinearObjective(Objective):
    """score(x, y) = offset(x, y) + intercept(y) + Σ value(x, f) * weight(f, y)

    The flat weights are those of `pairs`, then the intercepts. A subclass turns scores into a
    loss and its derivatives by the scores, the residuals. Scores are linear in the weights, so a
    whole line search needs only one product with the matrix.
    """

    def __init__(
        self,
        design: Design,
        n_labels: int,
        *,
        pairs: str | Pairs,
        intercept: bool,
        offsets: ArrayLike | None,
        dtype: DTypeLike,
    ) -> None:
        self.design = design
        self.dtype = np.dtype(check_choice("dtype", np.dtype(dtype).name, ["float32", "float64"]))
        self.shape = (design.n_events, n_labels)
        self.pairs = self._choose_pairs(pairs)
        self.n_intercepts = n_labels if intercept else 0
        self.size = len(self.pairs) + self.n_intercepts
        self.offsets = None if offsets is None else per_score("offsets", offsets, self.shape)
        self._scores, self._change, self._residuals = np.zeros((3, *self.shape), self.dtype)

    @abstractmethod
    def targets(self) -> Array:
        """[events, labels]: each outcome's observed share of the data."""

    @abstractmethod
    def _loss(self, step: float, start: int, stop: int) -> tuple[float, float]:
        """Loss and slope of some events at `_scores + step * _change`. Sets their `_residuals`."""

    def model(self, weights: Array) -> LinearModel:
        """The model that a trainer's flat weights stand for."""
        if weights.shape != (self.size,):
            raise ValueError(f"Give {self.size} weights, not an array of shape {weights.shape}.")
        own, intercepts = np.split(np.require(weights, self.dtype, "CW"), [len(self.pairs)])
        if not self.n_intercepts:
            intercepts = np.zeros(self.shape[1], self.dtype)
        return LinearModel(self.pairs, own, intercepts)

    def evaluate(self, weights: Array, gradient: Array) -> float:
        self._multiply(weights, self._scores)
        if self.offsets is not None:
            self._scores += self.offsets
        loss, _ = self._probe(0.0)
        self._sum_features(self.design, self._residuals, gradient)
        return loss

    def along(self, weights: Array, direction: Array) -> Line:
        self._multiply(direction, self._change)
        last_step = 0.0

        def probe(step: float) -> tuple[float, float]:
            nonlocal last_step
            last_step = step
            return self._probe(step)

        def accept(gradient: Array) -> None:
            add_scaled(self._scores.reshape(-1), last_step, self._change.reshape(-1))
            self._sum_features(self.design, self._residuals, gradient)

        return Line(probe, accept)

    def observed(self) -> Array:
        return self._sum_features(self.design, self.targets(), np.empty(self.size, self.dtype))

    def largest_total(self) -> float:
        return float(self._totals().max())

    def _totals(self) -> Array:
        if self.design.has_negatives():
            raise ValueError(
                "Iterative scaling needs feature values of 0 or more. Shift the negative ones, "
                "or set `trainer` to lbfgs, cg or gradient."
            )
        totals = np.empty(self.shape, self.dtype)
        self._multiply(np.ones(self.size, self.dtype), totals)
        return totals

    def _choose_pairs(self, pairs: str | Pairs) -> Pairs:
        if isinstance(pairs, Pairs):
            pairs.check(self.design.n_features, self.shape[1])
            return pairs
        if check_choice("pairs", pairs, ["all", "seen"]) == "seen" and self.shape[1] > 1:
            return self.design.seen(self.targets())
        return Pairs.all(self.design.n_features, self.shape[1])

    def _multiply(self, weights: Array, out: Array) -> None:
        self.design.scores(self.pairs, weights, out)
        if self.n_intercepts:
            out += weights[len(self.pairs) :]

    def _sum_features(self, design: Design, residuals: Array, out: Array) -> Array:
        design.gradient(self.pairs, residuals, out)
        if self.n_intercepts:
            out[len(self.pairs) :] = np.einsum("ij->j", residuals, dtype=np.float64)
        return out

    def _probe(self, step: float) -> tuple[float, float]:
        n_events, n_labels = self.shape
        parts = map_ranges(
            lambda start, stop: self._loss(step, start, stop), n_events, _TASK_SIZE // n_labels
        )
        return sum(loss for loss, _ in parts), sum(slope for _, slope in parts)


def per_score(name: str, values: ArrayLike, shape: tuple[int, int]) -> Array:
    """Finite numbers given by event, or by event and label, as [events, 1 or labels]."""
    array = np.asarray(values, np.float64)
    if array.shape not in (shape, shape[:1], (shape[0], 1)) or not np.isfinite(array).all():
        raise ValueError(f"Set `{name}` to finite numbers, one for each of the {shape[0]} events.")
    return array.reshape(shape[0], -1)


def shares(weights: ArrayLike | None, shape: tuple[int, int]) -> Array:
    """Example weights as [events, 1 or labels], scaled so that each label's sum to 1 on average."""
    if not shape[0]:
        raise ValueError("There are no events to train on.")
    array = per_score("weights", np.ones(shape[0]) if weights is None else weights, shape)
    if array.min() < 0 or not array.any():
        raise ValueError("Set `weights` to numbers of 0 or more, and not all 0.")
    return array / (array.sum() / array.shape[1])
