"""Nonlinear conjugate gradient."""

from collections.abc import Iterator
from dataclasses import dataclass

from .base import ClassicTrainer
from .search import Search
from .steps import conjugate_steps, negative_gradient


@dataclass(frozen=True, kw_only=True)
class ConjugateGradient(ClassicTrainer):
    """`accelerate` works on rescaled and centred features, as L-BFGS does."""

    name = "cg"

    def _iterate(self, search: Search) -> Iterator[None]:
        return conjugate_steps(search, negative_gradient(search, self.accelerate))
