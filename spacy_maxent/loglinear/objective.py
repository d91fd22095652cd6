"""The one interface between models and trainers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .vectors import Array, add_scaled, dot


class Line(NamedTuple):
    """The loss along `weights + step * direction`."""

    probe: Callable[[float], tuple[float, float]]
    """From a step to the loss there, and its slope along the direction."""
    accept: Callable[[Array], None]
    """Move to the step that was probed last, and write the gradient there into the argument."""


class Objective(ABC):
    """The loss of a log-linear model: minus the mean log-likelihood, with no penalty.

    Trainers minimise `loss(w) + l2 / 2 * |w|² + l1 * |w|₁`. The gradient of the loss is the mean
    of each feature that the model expects, minus its observed mean.

    A subclass sets `size` and writes `evaluate`, which serves `lbfgs`, `cg` and `gradient`. The
    scaling trainers also need `observed` and `largest_total`. The rest only makes training faster.
    An objective holds working arrays, so it serves one fit at a time.
    """

    size: int
    """The number of weights, which are one flat array."""
    dtype: np.dtype = np.dtype(np.float32)
    """The type of weights and gradients."""
    n_intercepts: int = 0
    """How many weights, at the end, are free of the penalty."""

    @abstractmethod
    def evaluate(self, weights: Array, gradient: Array) -> float:
        """Return the loss at `weights`, and write its gradient into `gradient`."""

    def along(self, weights: Array, direction: Array) -> Line:
        """The loss on a line from `weights`, which is the point evaluated or accepted last."""
        moved, gradient = np.empty_like(weights), np.empty_like(weights)

        def probe(step: float) -> tuple[float, float]:
            np.copyto(moved, weights)
            add_scaled(moved, step, direction)
            return self.evaluate(moved, gradient), dot(gradient, direction)

        return Line(probe, lambda out: np.copyto(out, gradient))

    def curvature(self) -> Array | None:
        """A rough guess at the diagonal of the loss's Hessian near the optimum, if there is one."""
        return None

    def observed(self) -> Array:
        """The mean of each feature in the data."""
        raise self._cannot_scale()

    def largest_total(self) -> float:
        """The largest sum of the features of any (x, y). No feature may be negative."""
        raise self._cannot_scale()

    def _cannot_scale(self) -> ValueError:
        return ValueError(
            f"{type(self).__name__} cannot be trained by iterative scaling. "
            "Set `trainer` to lbfgs, cg or gradient."
        )
