"""Limited-memory BFGS, and for an L1 penalty its orthant-wise form, OWL-QN (Andrew and Gao)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...compiled import vector_kernel
from ...settings import check_int
from ..preconditioner import step_scales
from ..vectors import Array, dot, map_ranges
from .base import Trainer
from .history import History
from .search import MAX_PROBES, SUFFICIENT_GAIN, Search


@dataclass(frozen=True, kw_only=True)
class LBFGS(Trainer):
    """`history` is how many past steps shape the next; each costs two copies of the weights."""

    name = "lbfgs"
    supports_l1 = True

    history: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("history", self.history, 1, 100)

    def _iterate(self, search: Search) -> Iterator[None]:
        history = History(self.history, search.weights)
        return _orthant_steps(search, history) if search.l1 else _smooth_steps(search, history)


def _smooth_steps(search: Search, history: History) -> Iterator[None]:
    precondition = search.objective.preconditioner(search.l2)
    gradient = search.gradient
    direction, change, scaled = (np.empty_like(gradient) for _ in range(3))
    while True:
        precondition(gradient, direction)
        if history.order:
            newest = history.rows[history.order[-1], 1]
            map_ranges(
                partial(_differences, gradient, change, direction, scaled, newest), gradient.size
            )
        else:
            np.copyto(scaled, direction)
        history.direction(gradient, change, direction)
        np.copyto(change, gradient)
        step = search.move(direction, 1.0 if history.order else None, flatness=0.3)
        if step:
            np.multiply(direction, step, out=history.claim()[0])
            yield
        elif history.order:
            history.order.clear()
        else:
            return


@vector_kernel
def _differences(
    gradient: Array, change: Array, scaled: Array, last: Array, out: Array, start: int, stop: int
) -> None:
    """`change` goes from the last gradient to y, `out` gets M y, and `last` the new M g."""
    for index in range(np.uint64(start), np.uint64(stop)):
        change[index] = gradient[index] - change[index]
        out[index] = scaled[index] - last[index]
        last[index] = scaled[index]


def _orthant_steps(search: Search, history: History) -> Iterator[None]:
    """Within one orthant the L1 penalty is linear. A weight that would change sign stops at 0."""
    weights, own = search.weights, search.penalised
    scales = step_scales(search.objective.curvature(), search.l2)
    slopes, direction, change, origin = (np.zeros_like(weights) for _ in range(4))
    while True:
        _steepest_slopes(weights, search.gradient, search.l1, own.stop, slopes)
        history.direction(slopes, change, np.multiply(scales, slopes, out=direction))
        direction[own] *= (weights[own] != 0) | (direction[own] * slopes[own] < 0)
        np.copyto(origin, weights)
        np.copyto(change, search.gradient)
        if _backtrack(search, origin, slopes, direction, is_scaled=bool(history.order)):
            move, scaled_change = history.claim()
            np.subtract(weights, origin, out=move)
            np.subtract(search.gradient, change, out=change)
            # The curvature of weights that rest at 0 would only blur that of the others.
            change *= move != 0
            np.multiply(scales, change, out=scaled_change)
            yield
        elif history.order:
            history.order.clear()
        else:
            return


def _backtrack(
    search: Search, origin: Array, slopes: Array, direction: Array, is_scaled: bool
) -> bool:
    """Shorten the step until it gains. If none does, stay at `origin` and return False."""
    weights, own, value = search.weights, search.penalised, search.value
    slope = dot(slopes, direction)
    if not slope < 0:
        return False
    step = 1.0 if is_scaled else search.first_step(slope)
    for _ in range(MAX_PROBES):
        np.multiply(direction, step, out=weights)
        weights += origin
        weights[own] *= weights[own] * origin[own] >= 0
        search.evaluate()
        if search.value < value + SUFFICIENT_GAIN * min(dot(slopes, weights - origin), 0):
            return True
        if -step * slope < np.finfo(weights.dtype).eps * value:
            break
        step /= 3
    np.copyto(weights, origin)
    search.evaluate()
    return False


@vector_kernel
def _steepest_slopes(
    weights: Array, gradient: Array, l1: float, n_penalised: int, out: Array
) -> None:
    """The gradient with L1's. At 0 that is the side that leads downhill, or 0 if neither does."""
    for index in range(weights.size):
        penalty = l1 if index < n_penalised else 0.0
        rising, falling = gradient[index] + penalty, gradient[index] - penalty
        if weights[index]:
            out[index] = rising if weights[index] > 0 else falling
        else:
            out[index] = min(rising, 0.0) + max(falling, 0.0)
