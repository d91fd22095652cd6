"""A trainer's position on the penalised objective, and the line search that moves it."""

import math

import numpy as np

from ..objective import Objective
from ..vectors import Array, add_scaled, dot

_MAX_PROBES = 30
# Armijo's condition: a step must gain this share of what the slope promises.
SUFFICIENT_GAIN = 1e-4


class Search:
    """`value` is the loss with both penalties; `gradient` leaves out L1, which has none at 0."""

    def __init__(self, objective: Objective, weights: Array, l2: float, l1: float) -> None:
        self.objective, self.l2, self.l1 = objective, l2, l1
        self.penalised = slice(objective.size - objective.n_intercepts)
        self.weights, self.gradient = weights, np.empty_like(weights)
        self.evaluate()

    def evaluate(self) -> None:
        """Renew `value` and `gradient`, after a trainer has set `weights` itself."""
        own = self.weights[self.penalised]
        self.value = self.objective.evaluate(self.weights, self.gradient)
        self.value += self.l2 / 2 * dot(own, own)
        if self.l1:
            self.value += self.l1 * float(np.abs(own).sum(dtype=np.float64))
        add_scaled(self.gradient[self.penalised], self.l2, own)

    def move(self, direction: Array, step: float, flatness: float) -> float:
        """Go along `direction`, trying `step` first, until the slope is `flatness` of the first.

        These are the strong Wolfe conditions. Returns the step taken: 0 if none lowers the value.
        """
        first_slope = dot(self.gradient, direction)
        if not first_slope < 0:
            return 0.0
        line = self.objective.along(self.weights, direction)
        own, heading = self.weights[self.penalised], direction[self.penalised]
        squares, cross, length = dot(own, own), dot(own, heading), dot(heading, heading)
        low, high = (0.0, first_slope), (math.inf, math.inf)
        for _ in range(_MAX_PROBES):
            value, slope = line.probe(step)
            value += self.l2 * (squares / 2 + step * cross + step * step * length / 2)
            slope += self.l2 * (cross + step * length)
            gains = value <= self.value + SUFFICIENT_GAIN * step * first_slope
            if abs(slope) <= -flatness * first_slope and gains:
                line.accept(self.gradient)
                add_scaled(self.weights, step, direction)
                add_scaled(self.gradient[self.penalised], self.l2, own)
                self.value = value
                return step
            if slope < 0 and gains:
                low, previous = (step, slope), low
            else:
                high = (step, slope)
            step = _extrapolate(previous, low) if high[0] == math.inf else _interpolate(low, high)
        return 0.0


def _zero_of_slope(first: tuple[float, float], second: tuple[float, float]) -> float:
    """Where the straight line through two (step, slope) points is zero."""
    rise = second[1] - first[1]
    return first[0] - first[1] * (second[0] - first[0]) / rise if rise > 0 else math.inf


def _extrapolate(previous: tuple[float, float], low: tuple[float, float]) -> float:
    return min(max(_zero_of_slope(previous, low), 1.2 * low[0]), 30 * low[0])


def _interpolate(low: tuple[float, float], high: tuple[float, float]) -> float:
    width, guess = high[0] - low[0], _zero_of_slope(low, high)
    if not guess < high[0]:
        return low[0] + width / 4
    return min(max(guess, low[0] + width / 10), high[0] - width / 10)
