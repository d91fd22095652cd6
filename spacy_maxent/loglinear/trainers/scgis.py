"""Sequential conditional generalised iterative scaling (Goodman)."""

from collections.abc import Iterator
from dataclasses import dataclass

from .base import ClassicTrainer
from .search import Search
from .steps import conjugate_steps, whole_steps


@dataclass(frozen=True, kw_only=True)
class SCGIS(ClassicTrainer):
    """Like GIS, but one feature at a time, so its own largest value bounds its step.

    `accelerate` adds momentum and a line search to each sweep.
    """

    name = "scgis"

    def _iterate(self, search: Search) -> Iterator[None]:
        sweep = search.objective.sweeper(search.l2)
        steps = conjugate_steps if self.accelerate else whole_steps
        return steps(search, lambda: sweep(search.weights, search.gradient))
