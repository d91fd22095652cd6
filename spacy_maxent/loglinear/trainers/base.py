"""What all trainers share: the loop, the stopping rule, progress and the report."""

import logging
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ... import progress
from ...settings import check_bool, check_float, check_int
from ..objective import Objective
from ..vectors import Array
from .search import Search

logger = logging.getLogger("spacy_maxent.loglinear")


class ConvergenceWarning(UserWarning):
    """A trainer used up its iterations while the objective was still falling."""


@dataclass(frozen=True)
class Report:
    """How a fit went. `objectives` and `times` hold the start, then each iteration."""

    trainer: str
    converged: bool
    objectives: list[float]
    """The penalised loss, which training lowers."""
    times: list[float]
    """Seconds since the fit began."""

    @property
    def iterations(self) -> int:
        return len(self.objectives) - 1

    @property
    def objective(self) -> float:
        return self.objectives[-1]

    @property
    def seconds(self) -> float:
        return self.times[-1]

    def to_dict(self) -> dict[str, Any]:
        """The part that every run repeats, as plain data to save with a model."""
        names = ("trainer", "iterations", "converged", "objective")
        return {name: getattr(self, name) for name in names}


class Fit(NamedTuple):
    weights: Array
    report: Report


@dataclass(frozen=True, kw_only=True)
class Trainer(ABC):
    """Settings only, so a trainer can be pickled and shared between threads.

    A fit has converged when the last quarter of its iterations, and at least two, together lowered
    the objective by less than `tolerance` times its value, or when no step lowers it any more.
    The window grows so that a trainer with short steps stops about as near the optimum as L-BFGS.
    """

    name: ClassVar[str]
    supports_l1: ClassVar[bool] = False

    max_iterations: int = 2000
    tolerance: float = 1e-3

    def __post_init__(self) -> None:
        check_int("max_iterations", self.max_iterations, 1)
        check_float("tolerance", self.tolerance, 0, 1)

    @abstractmethod
    def _iterate(self, search: Search) -> Iterator[None]:
        """Move `search`, yielding after each iteration, until no step lowers its value."""

    def check_penalty(self, l2: float, l1: float) -> tuple[float, float]:
        """Refuse bad penalties. A component can call this when it is made, long before `fit`."""
        l2, l1 = check_float("l2", l2, 0), check_float("l1", l1, 0)
        if l1 and not self.supports_l1:
            raise ValueError(
                f"The {self.name} trainer has no L1 penalty. Set `trainer` to lbfgs, or `l1` to 0."
            )
        return l2, l1

    def fit(
        self,
        objective: Objective,
        *,
        l2: float = 0.0,
        l1: float = 0.0,
        start: Array | None = None,
        warn: bool = True,
    ) -> Fit:
        """Minimise `loss + l2 / 2 * |w|² + l1 * |w|₁`, from zeros or from a copy of `start`.

        `warn=False` is for fits that are cut short on purpose.
        """
        began = time.perf_counter()
        search = Search(objective, _first_weights(objective, start), *self.check_penalty(l2, l1))
        objectives, times = [search.value], [time.perf_counter() - began]
        converged = True
        with progress.bar(f"Training ({self.name})", "iterations", always=True) as bar:
            for iteration, _ in enumerate(self._iterate(search), 1):
                objectives.append(search.value)
                times.append(time.perf_counter() - began)
                logger.debug("%s iteration %d: objective %.8g", self.name, iteration, search.value)
                bar.set_postfix_str(f"objective {search.value:.6g}", refresh=False)
                bar.update()
                converged = self._has_converged(objectives)
                if converged or iteration == self.max_iterations:
                    break
            else:
                converged = True
        report = Report(self.name, converged, objectives, times)
        logger.info("Fitted %d weights in %.2f s: %s", objective.size, times[-1], report.to_dict())
        if warn and not converged:
            message = (
                f"The {self.name} trainer had not converged after {report.iterations} iterations. "
                "Raise `l2`, or the trainer's `max_iterations` or `tolerance`"
                + ("." if self.name == "lbfgs" else ", or set `trainer` to lbfgs.")
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return Fit(search.weights, report)

    def _has_converged(self, objectives: list[float]) -> bool:
        window = max(2, len(objectives) // 4)
        if len(objectives) <= window + 1:
            return False
        gain = objectives[-1 - window] - objectives[-1]
        # Without a penalty, the loss on separable data falls towards 0 by a steady share.
        return gain <= self.tolerance * max(abs(objectives[-1]), 1e-4)


@dataclass(frozen=True, kw_only=True)
class ClassicTrainer(Trainer):
    """A method whose textbook form, `accelerate=False`, can need thousands of iterations."""

    accelerate: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_bool("accelerate", self.accelerate)


def _first_weights(objective: Objective, start: Array | None) -> Array:
    if start is None:
        return np.zeros(objective.size, objective.dtype)
    weights = np.array(start, objective.dtype)
    if weights.shape != (objective.size,) or not np.isfinite(weights).all():
        raise ValueError(f"Set `start` to {objective.size} finite weights.")
    return weights
