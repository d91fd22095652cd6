"""Generalised iterative scaling (Darroch and Ratcliff), with no correction feature."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..vectors import Array
from .base import Trainer
from .cg import conjugate_steps
from .search import Search


@dataclass(frozen=True, kw_only=True)
class GIS(Trainer):
    name = "gis"

    def _iterate(self, search: Search) -> Iterator[None]:
        total, observed = search.objective.largest_total(), search.objective.observed()
        l2 = np.zeros_like(observed)
        l2[search.penalised] = search.l2

        def step() -> Array:
            expected = np.maximum(search.gradient + observed - l2 * search.weights, 0)
            return -search.gradient / (total * (expected + observed) / 2 + l2 + 1e-20)

        return conjugate_steps(search, step)
