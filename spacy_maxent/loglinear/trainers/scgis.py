"""Sequential conditional generalised iterative scaling (Goodman)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from .base import ClassicTrainer
from .search import Search
from .steps import conjugate_steps, whole_steps


@dataclass(frozen=True, kw_only=True)
class SCGIS(ClassicTrainer):
    """Like GIS, but one feature at a time, so its own largest value bounds its step.

    `accelerate` lengthens the steps where that bound is slack, and adds momentum and a line search
    to each sweep.
    """

    name = "scgis"

    def _iterate(self, search: Search) -> Iterator[None]:
        sweep = partial(search.objective.sweeper(search.l2), search.weights, search.gradient)
        if not self.accelerate:
            yield from whole_steps(search, partial(sweep, 1.0))
            return
        # The bold sweeps may fail to point downhill. Safe ones then finish the fit.
        for shrink in (1000.0, 1.0):
            yield from conjugate_steps(search, partial(sweep, shrink))
