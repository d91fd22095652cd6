"""A trainer's position on the penalised objective, and the line search that moves it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...compiled import vector_kernel
from ..objective import Objective
from ..vectors import Array, add_scaled, dot, map_ranges

MAX_PROBES = 30
# Armijo's condition: a step must gain this share of what the slope promises.
SUFFICIENT_GAIN = 1e-4


class _Probe(NamedTuple):
    step: float
    value: float
    slope: float


class Search:
    """`value` is the loss with both penalties; `gradient` leaves out L1, which has none at 0."""

    def __init__(self, objective: Objective, weights: Array, l2: float, l1: float) -> None:
        self.objective, self.l2, self.l1 = objective, l2, l1
        self.penalised = slice(objective.size - objective.n_intercepts)
        self.weights, self.gradient = weights, np.empty_like(weights)
        self.last_step = 0.0
        self.evaluate()

    def evaluate(self) -> None:
        """Renew `value` and `gradient`, after a trainer has set `weights` itself."""
        own = self.weights[self.penalised]
        self.value = self.objective.evaluate(self.weights, self.gradient)
        self.value += self.l2 / 2 * dot(own, own)
        if self.l1:
            self.value += self.l1 * float(np.abs(own).sum(dtype=np.float64))
        add_scaled(self.gradient[self.penalised], self.l2, own)

    def first_step(self, slope: float) -> float:
        """A guess that suits any scale of features: where the tangent nears 0, the lowest value."""
        return max(self.value, 1e-12) / -slope / 2

    def move(self, direction: Array, step: float | None, flatness: float) -> float:
        """Go along `direction`, trying `step` first, until the slope is `flatness` of the first.

        These are the strong Wolfe conditions. Returns the step taken: 0 if none lowers the value.
        """
        size = self.penalised.stop
        vectors = self.weights, self.gradient, direction
        parts = map_ranges(
            lambda start, stop: _measure(start, stop, size, *vectors), direction.size
        )
        first_slope, squares, cross, length = map(sum, zip(*parts, strict=True))
        if not first_slope < 0:
            return 0.0
        origin = _Probe(0.0, self.value, first_slope)
        line = self.objective.along(self.weights, direction)

        def probe(step: float) -> _Probe:
            loss, slope = line.probe(step)
            penalty = self.l2 * (squares / 2 + step * cross + step * step * length / 2)
            return _Probe(step, loss + penalty, slope + self.l2 * (cross + step * length))

        found = _find_step(probe, origin, step or self.first_step(origin.slope), flatness)
        if found.step:
            line.accept(self.gradient)
            map_ranges(
                lambda start, stop: _advance(start, stop, size, *vectors, found.step, self.l2),
                direction.size,
            )
            self.value, self.last_step = found.value, found.step
        return found.step


@vector_kernel
def _measure(
    start: int, stop: int, n_penalised: int, weights: Array, gradient: Array, direction: Array
) -> tuple[float, float, float, float]:
    """The slope, and the three products that give the penalty anywhere on the line."""
    slope = squares = cross = length = 0.0
    for index in range(np.uint64(start), np.uint64(stop)):
        slope += np.float64(gradient[index]) * direction[index]
    for index in range(np.uint64(start), np.uint64(min(stop, n_penalised))):
        weight, heading = np.float64(weights[index]), np.float64(direction[index])
        squares += weight * weight
        cross += weight * heading
        length += heading * heading
    return slope, squares, cross, length


@vector_kernel
def _advance(
    start: int,
    stop: int,
    n_penalised: int,
    weights: Array,
    gradient: Array,
    direction: Array,
    step: float,
    l2: float,
) -> None:
    """Move the weights, and add the penalty's gradient to that of the loss."""
    for index in range(np.uint64(start), np.uint64(stop)):
        weights[index] += step * direction[index]
    for index in range(np.uint64(start), np.uint64(min(stop, n_penalised))):
        gradient[index] += l2 * weights[index]


def _find_step(
    probe: Callable[[float], _Probe], origin: _Probe, step: float, flatness: float
) -> _Probe:
    """Close in on a convex function's minimum. Returns `origin`, or the point probed last."""
    low, high = origin, None
    for _ in range(MAX_PROBES):
        point = probe(step)
        gains = point.value < origin.value + SUFFICIENT_GAIN * step * origin.slope
        if gains and abs(point.slope) <= -flatness * origin.slope:
            return point
        if gains and point.slope < 0:
            previous, low = low, point
        elif point.slope < 0:
            # Convexity promises a gain here, so rounding hides whatever is left to gain.
            break
        else:
            high = point
        if high is None:
            step = min(max(_zero_of_slope(previous, low), 1.2 * step), 30 * step)
        else:
            step = _interpolate(low, high)
    return probe(low.step) if low.step else origin


def _zero_of_slope(left: _Probe, right: _Probe) -> float:
    """The minimum, if the function is a parabola."""
    rise = right.slope - left.slope
    return left.step - left.slope * (right.step - left.step) / rise if rise > 0 else math.inf


def _interpolate(low: _Probe, high: _Probe) -> float:
    width, guess = high.step - low.step, _zero_of_slope(low, high)
    if not math.isfinite(high.value + guess):
        return low.step + width / 10
    if high.value > low.value:
        # Far out the loss is nearly straight, and the minimum is near where the tangents cross.
        crossing = (low.value - high.value + high.slope * width) / (high.slope - low.slope)
        guess = min(guess, low.step + crossing)
    return min(max(guess, low.step + width / 50), high.step - width / 10)
