"""Improved iterative scaling (Della Pietra, Della Pietra and Lafferty)."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..scaling import scaling_step
from ..vectors import Array
from .base import ClassicTrainer
from .gis import largest_total_step
from .search import Search
from .steps import scaling_steps


@dataclass(frozen=True, kw_only=True)
class IIS(ClassicTrainer):
    """Like GIS, but each (x, y) counts with its own feature total rather than the largest."""

    name = "iis"

    def _iterate(self, search: Search) -> Iterator[None]:
        split = search.objective.expected_by_total()
        if split is None:
            return scaling_steps(search, largest_total_step(search), self.accelerate)

        def step(shrink: float) -> Array:
            totals, expected = split()
            return scaling_step(
                totals / shrink, expected, search.gradient, search.l2, search.penalised.stop
            )

        return scaling_steps(search, step, self.accelerate)
