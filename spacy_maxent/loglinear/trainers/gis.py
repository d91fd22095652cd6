"""Generalised iterative scaling (Darroch and Ratcliff), which needs no correction feature."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..scaling import scaling_step
from ..vectors import Array, add_scaled
from .base import ClassicTrainer
from .search import Search
from .steps import scaling_steps


@dataclass(frozen=True, kw_only=True)
class GIS(ClassicTrainer):
    """Without a penalty, each weight moves by log(observed / expected) / the largest total.

    `accelerate` lengthens that step, and adds momentum and a line search.
    """

    name = "gis"

    def _iterate(self, search: Search) -> Iterator[None]:
        return scaling_steps(search, largest_total_step(search), self.accelerate)


def largest_total_step(search: Search) -> Callable[[float], Array]:
    totals = np.array([search.objective.largest_total()])
    observed, own = search.objective.observed().astype(search.weights.dtype), search.penalised

    def step(shrink: float) -> Array:
        expected = search.gradient + observed
        add_scaled(expected[own], -search.l2, search.weights[own])
        return scaling_step(totals / shrink, expected[None], search.gradient, search.l2, own.stop)

    return step
