"""Nonlinear conjugate gradient, with Polak and Ribière's rule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..vectors import Array, dot
from .base import Trainer
from .search import Search


@dataclass(frozen=True, kw_only=True)
class ConjugateGradient(Trainer):
    name = "cg"

    def _iterate(self, search: Search) -> Iterator[None]:
        return conjugate_steps(search, lambda: -search.gradient)


def conjugate_steps(search: Search, downhill: Callable[[], Array]) -> Iterator[None]:
    """Search along `downhill()` plus a share of the last direction, which acts as momentum."""
    direction, last_gradient = np.zeros_like(search.weights), search.gradient.copy()
    step, last_slope = 1.0, -np.inf
    while True:
        plain = downhill()
        slope = dot(plain, search.gradient)
        if not slope < 0:
            return
        momentum = max((slope - dot(plain, last_gradient)) / last_slope, 0.0)
        direction *= momentum
        direction += plain
        if not dot(direction, search.gradient) < slope / 10:
            np.copyto(direction, plain)
        np.copyto(last_gradient, search.gradient)
        step, last_slope = search.move(direction, step, 0.1), slope
        if not step:
            return
        yield
