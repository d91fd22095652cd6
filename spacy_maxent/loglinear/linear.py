"""Objectives whose scores are a design matrix times the weights."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..settings import check_choice
from .design import Design, SparseDesign
from .objective import Line, Objective
from .pairs import Pairs
from .preconditioner import Preconditioner, centred, step_scales
from .scaling import sweep_columns
from .vectors import Array, add_scaled, for_kernel, map_ranges

# Scores in one task.
_TASK_SIZE = 2**17
# IIS needs a product with the matrix for each feature total, so it rounds them up to a few.
_FEWEST_TOTALS, _MOST_TOTALS = 4, 16


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Fitted weights, which give scores; softmax or the logistic function gives probabilities."""

    pairs: Pairs
    weights: Array  # [pairs]
    intercepts: Array  # [labels], zeros if none were fitted

    def __post_init__(self) -> None:
        self.pairs.check(self.pairs.n_features, len(self.intercepts))
        if self.weights.shape != (len(self.pairs),):
            raise ValueError(f"Give one weight for each of the {len(self.pairs)} pairs.")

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

    shares: Array
    """[events, 1 or labels]: each event's share of the data."""
    labels_compete = True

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
        self.dtype = np.dtype(check_choice("dtype", np.dtype(dtype).name, ["float32", "float64"]))
        self.shape = (design.n_events, n_labels)
        self.n_intercepts = n_labels if intercept else 0
        self.offsets = None if offsets is None else per_score("offsets", offsets, self.shape)
        self._lay_out(design, pairs)

    def _lay_out(self, design: Design, pairs: str | Pairs) -> None:
        n_labels = self.shape[1]
        if isinstance(pairs, Pairs):
            pairs.check(design.n_features, n_labels)
        elif check_choice("pairs", pairs, ["all", "seen", "filled"]) == "all" or n_labels == 1:
            pairs = Pairs.all(design.n_features, n_labels)
        else:
            seen = design.seen(self.targets())
            pairs = seen if pairs == "seen" else seen.filled()
        self.design, self.pairs, self.size = design, pairs, len(pairs) + self.n_intercepts
        self._scores, self._change, self._residuals = np.zeros((3, *self.shape), self.dtype)

    @abstractmethod
    def targets(self) -> Array:
        """[events, labels]: each outcome's observed share of the data."""

    @abstractmethod
    def _loss(self, step: float, start: int, stop: int) -> tuple[float, float]:
        """Loss and slope of some events at `_scores + step * _change`. Sets their `_residuals`."""

    def expected(self) -> Array:
        """[events, labels]: each outcome's expected share, at the point evaluated last."""
        return np.maximum(self._residuals + self.targets(), 0)

    def probabilities(self) -> Array:
        """[events, labels] at the point evaluated last; 0 for outcomes that have no weight."""
        return np.minimum(self.expected() / np.maximum(self.shares.astype(self.dtype), 1e-30), 1)

    def with_features(self, design: Design, pairs: Pairs) -> LinearObjective:
        """The same events and outcomes, described by other features."""
        other = copy.copy(self)
        other.__dict__.pop("_moments", None)
        other._lay_out(design, pairs)
        return other

    def model(self, weights: Array) -> LinearModel:
        """The model that a trainer's flat weights stand for."""
        self._check_size(weights)
        own, intercepts = np.split(for_kernel(weights, self.dtype), [len(self.pairs)])
        if not self.n_intercepts:
            intercepts = np.zeros(self.shape[1], self.dtype)
        return LinearModel(self.pairs, own, intercepts)

    def evaluate(self, weights: Array, gradient: Array) -> float:
        self._check_size(gradient)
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

    def curvature(self) -> Array:
        return self._moments[0]

    def preconditioner(self, l2: float) -> Preconditioner:
        if not self.n_intercepts:
            return super().preconditioner(l2)
        curvature, means = self._moments
        return centred(step_scales(curvature, l2), means, self.pairs.labels)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        """Each pair's sum of squares and mean, with events weighted by how far base rates miss."""
        misses = self._misses().astype(self.dtype, copy=False)
        squared = self.design.mapped(np.square)
        squares = self._sum_features(squared, misses)
        sums = squares if squared is self.design else self._sum_features(self.design, misses)
        masses = np.maximum(_by_label(misses), 1e-30).astype(self.dtype)
        return squares, sums[: len(self.pairs)] / masses[self.pairs.labels]

    def _misses(self) -> Array:
        targets = self.targets()
        rates = _by_label(targets) / np.maximum(_by_label(self.shares), 1e-30)
        misses = self.shares.astype(self.dtype) * rates.astype(self.dtype)
        misses -= targets
        return np.abs(misses, out=misses)

    def _owners(self) -> Array:
        """The event of each row."""
        return np.arange(self.shape[0])

    def observed(self) -> Array:
        return self._sum_features(self.design, self.targets())

    def largest_total(self) -> float:
        return float(self._totals().max())

    def expected_by_total(self) -> Callable[[], tuple[Array, Array]]:
        totals = self._totals()
        levels = np.unique(totals)
        count = min(max(2**20 // (totals.size + self.size), _FEWEST_TOTALS), _MOST_TOTALS)
        if len(levels) > count:
            levels = np.unique(
                np.quantile(totals, np.arange(1, count + 1) / count, method="higher")
            )
        ranks = np.searchsorted(levels, totals).astype(np.uint8)
        sums = np.empty((len(levels), self.size), self.dtype)

        def split() -> tuple[Array, Array]:
            expected = self.expected()
            for rank, out in enumerate(sums):
                self._sum_features(self.design, expected * (ranks == rank), out)
            return levels, sums

        return split

    def sweeper(self, l2: float) -> Callable[[Array, Array, float], Array]:
        self._refuse_negatives()
        (n_events, n_labels), size = self.shape, len(self.pairs)
        parts = [(self.design.explicit().transposed, self.pairs, slice(size), l2)]
        if self.n_intercepts:
            ones = SparseDesign([0, n_events], np.arange(n_events), n_features=n_events)
            parts.insert(0, (ones, Pairs.all(1, n_labels), slice(size, None), 0.0))
        shares, owners = self.shares.astype(np.float64), self._owners()
        width = 1 if self.labels_compete else n_labels

        def sweep(weights: Array, gradient: Array, shrink: float) -> Array:
            step, before, scratch = (
                np.zeros_like(weights),
                self.probabilities(),
                np.empty((6, n_labels)),
            )
            normalisers = np.ones((owners[-1] + 1, width))
            cells = before, before.astype(np.float64), shares, owners, normalisers
            for columns, pairs, own, penalty in parts:
                matrix, layout = (
                    (columns.starts, columns.ids, columns.values),
                    (pairs.starts, pairs.labels),
                )
                sweep_columns(
                    matrix, layout, cells, gradient[own], penalty, shrink, scratch, step[own]
                )
            return step

        return sweep

    def _refuse_negatives(self) -> None:
        if self.design.has_negatives():
            raise ValueError(
                "Iterative scaling needs feature values of 0 or more. Shift the negative ones, "
                "or set `trainer` to lbfgs, cg or gradient."
            )

    def _totals(self) -> Array:
        self._refuse_negatives()
        totals = np.empty(self.shape, self.dtype)
        self._multiply(np.ones(self.size, self.dtype), totals)
        return totals

    def _check_size(self, weights: Array) -> None:
        if weights.shape != (self.size,):
            raise ValueError(f"Give {self.size} weights, not an array of shape {weights.shape}.")

    def _multiply(self, weights: Array, out: Array) -> None:
        self._check_size(weights)
        self.design.scores(self.pairs, weights, out)
        if self.n_intercepts:
            out += weights[len(self.pairs) :]

    def _sum_features(self, design: Design, residuals: Array, out: Array | None = None) -> Array:
        out = np.empty(self.size, self.dtype) if out is None else out
        design.gradient(self.pairs, residuals, out)
        if self.n_intercepts:
            out[len(self.pairs) :] = _by_label(residuals)
        return out

    def _probe(self, step: float) -> tuple[float, float]:
        n_events, n_labels = self.shape
        parts = map_ranges(
            lambda start, stop: self._loss(step, start, stop), n_events, _TASK_SIZE // n_labels
        )
        return sum(loss for loss, _ in parts), sum(slope for _, slope in parts)


def _by_label(cells: Array) -> Array:
    # Several times as fast as `sum(axis=0)` on few labels.
    return np.einsum("ij->j", cells, dtype=np.float64)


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
