"""Ways to follow a rule that points downhill. None of them ever raises the objective."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ..vectors import Array, dot
from .search import Search

# The share of an accelerated scaling step that the line search should end up taking.
_AIMED_STEP = 0.1

Downhill = Callable[[], Array]
"""Gives a direction from the search's present position."""


def negative_gradient(search: Search, precondition: bool) -> Downhill:
    if not precondition:
        return lambda: -search.gradient
    multiply, direction = search.objective.preconditioner(search.l2), np.empty_like(search.weights)

    def downhill() -> Array:
        multiply(search.gradient, direction)
        return np.negative(direction, out=direction)

    return downhill


def conjugate_steps(search: Search, downhill: Downhill) -> Iterator[None]:
    """Search along `downhill()` plus Polak and Ribière's share of the last direction."""
    direction, last_gradient = np.zeros_like(search.weights), search.gradient.copy()
    step, last_slope = 0.0, -math.inf
    while True:
        plain = downhill()
        slope = dot(plain, search.gradient)
        if not slope < 0:
            return
        momentum = max((slope - dot(plain, last_gradient)) / last_slope, 0.0)
        direction *= momentum
        direction += plain
        np.copyto(last_gradient, search.gradient)
        step, last_slope = search.move(direction, step or None, flatness=0.1), slope
        if step:
            yield
        elif momentum:
            last_slope = -math.inf
        else:
            return


def whole_steps(search: Search, downhill: Downhill) -> Iterator[None]:
    """Take each step as it is, unless rounding makes it fail."""
    while search.move(downhill(), 1.0, flatness=math.inf):
        yield


def scaling_steps(
    search: Search, solve: Callable[[float], Array], accelerate: bool
) -> Iterator[None]:
    """`solve(shrink)` gives the scaling step for feature totals that are `shrink` times smaller.

    The true totals guard against the worst event, which on text makes the steps of frequent
    features thousands of times too short. Acceleration shrinks the totals until the step is
    somewhat too long, and leaves safety to the line search.
    """
    if not accelerate:
        yield from whole_steps(search, lambda: solve(1.0))
        return
    shrink = 1.0
    for _ in conjugate_steps(search, lambda: solve(shrink)):  # noqa: B023 (it follows `shrink`)
        shrink = min(max(shrink * (search.last_step / _AIMED_STEP) ** 0.4, 1.0), 1e6)
        yield
