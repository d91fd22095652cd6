"""Gradient descent with a line search."""

from collections.abc import Iterator
from dataclasses import dataclass

from .base import ClassicTrainer
from .search import Search
from .steps import negative_gradient


@dataclass(frozen=True, kw_only=True)
class GradientDescent(ClassicTrainer):
    """`accelerate` works on rescaled and centred features, as L-BFGS does.

    A step gains about its length times the gradient's squared norm, so the shared stopping rule
    ends the fit when that norm is small.
    """

    name = "gradient"

    def _iterate(self, search: Search) -> Iterator[None]:
        downhill = negative_gradient(search, self.accelerate)
        step = None
        # Exact searches zigzag. A loose one that keeps trying longer steps breaks the pattern.
        while step := search.move(downhill(), step and 2 * step, flatness=0.9):
            yield
