"""The one interface between models and trainers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .preconditioner import Preconditioner, step_scales
from .scaling import scaling_step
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
    scaling trainers also need `observed` and `largest_total`. The rest only makes training
    faster: `curvature` most of all, and `blocks` for `scgis`.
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

    def curvature(self) -> Array:
        """A rough guess at the diagonal of the loss's Hessian, such as the observed means."""
        return np.ones(self.size, self.dtype)

    def preconditioner(self, l2: float) -> Preconditioner:
        scales = step_scales(self.curvature(), l2)
        return lambda gradient, out: np.multiply(scales, gradient, out=out)

    def observed(self) -> Array:
        """The mean of each feature in the data."""
        raise self._cannot_scale()

    def largest_total(self) -> float:
        """The largest sum of the features of any (x, y). No feature may be negative."""
        raise self._cannot_scale()

    def expected_by_total(self) -> Callable[[], tuple[Array, Array]] | None:
        """For IIS, where totals differ: a function of the point evaluated or accepted last.

        It gives ascending feature totals, and [totals, weights]: the expected mean of each feature
        over the (x, y) whose total is at most that one and above the one before.
        """
        return None

    def blocks(self) -> list[tuple[slice, float]]:
        """For SCGIS: ranges of weights that move in turn, each with its own largest total."""
        return [(slice(0, self.size), self.largest_total())]

    def sweeper(self, l2: float) -> Callable[[Array, Array, float], Array]:
        """For SCGIS: a function from weights and their penalised gradient to one sweep's step.

        Its third argument is the factor by which it may shrink the totals where they are slack.
        """
        blocks, observed = self.blocks(), self.observed()
        n_penalised = self.size - self.n_intercepts

        def sweep(weights: Array, _gradient: Array, _shrink: float) -> Array:
            step, gradient = np.zeros_like(weights), np.empty_like(weights)
            for block, total in blocks:
                self.evaluate(weights + step, gradient)
                expected = (gradient[block] + observed[block]).astype(self.dtype)[None]
                add_scaled(gradient[:n_penalised], l2, weights[:n_penalised])
                step[block] = scaling_step(
                    np.array([total]), expected, gradient[block], l2, n_penalised - block.start
                )
            return step

        return sweep

    def _cannot_scale(self) -> ValueError:
        return ValueError(
            f"{type(self).__name__} cannot be trained by iterative scaling. "
            "Set `trainer` to lbfgs, cg or gradient."
        )
