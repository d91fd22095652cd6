"""Ways to follow a rule that points downhill. None of them ever raises the objective."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ..vectors import Array, dot
from .search import Search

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


def scaling_steps(search: Search, downhill: Downhill, accelerate: bool) -> Iterator[None]:
    """Take each step as it is, or as the guide of a conjugate gradient search.

    A scaling step is safe for the worst event, so on text it is often a hundred times too short.
    """
    if accelerate:
        yield from conjugate_steps(search, downhill)
    else:
        while search.move(downhill(), 1.0, flatness=math.inf):
            yield
