"""Arithmetic on long vectors whose result does not depend on threads, as that of BLAS does."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..compiled import map_threads, vector_kernel

Array = NDArray[Any]
Result = TypeVar("Result")

# Sums run in the vectors' own type within a block, which fits the cache, and in float64 across.
BLOCK = 1024


def map_ranges(function: Callable[[int, int], Result], size: int, chunk: int) -> list[Result]:
    """Call `function(start, stop)` on threads, for equal parts of `range(size)` of about `chunk`."""
    count = max(1, round(size / max(chunk, 1)))
    return map_threads(
        lambda part: function(size * part // count, size * (part + 1) // count), range(count)
    )


@vector_kernel
def dot(left: Array, right: Array) -> float:
    total = 0.0
    for index in range(left.size):
        total += np.float64(left[index]) * np.float64(right[index])
    return total


@vector_kernel
def add_scaled(target: Array, scale: float, source: Array) -> None:
    """target += scale * source"""
    for index in range(target.size):
        target[index] += scale * source[index]
