"""Arithmetic on long vectors whose result does not depend on threads, as that of BLAS does."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..compiled import map_threads, vector_kernel

Array = NDArray[Any]

# Entries of a vector in one task: enough to pay for handing it to a thread.
VECTOR_TASK = 2**19


def map_ranges[Result](
    function: Callable[[int, int], Result], size: int, chunk: int = VECTOR_TASK
) -> list[Result]:
    """Call `function(start, stop)` on threads, for equal parts of `range(size)` near `chunk`."""
    count = even(round(size / max(chunk, 1)))
    return map_threads(
        lambda part: function(size * part // count, size * (part + 1) // count), range(count)
    )


def even(tasks: int) -> int:
    """One task, or an even number: two threads need as long for three as for four."""
    return tasks + tasks % 2 if tasks > 1 else 1


def for_kernel(values: ArrayLike, dtype: DTypeLike) -> Array:
    """Contiguous and writable, so that each kernel is compiled for one kind of array."""
    return np.require(values, dtype, ["C", "W"])


def take_ranges(starts: Array, chosen: Array) -> tuple[Array, Array]:
    """Of the ranges that `starts` bounds: the chosen ones' new starts, and their old entries."""
    counts = np.diff(starts)[chosen]
    new_starts = np.concatenate([[0], np.cumsum(counts)])
    entries = np.repeat(starts[:-1][chosen] - new_starts[:-1], counts)
    entries += np.arange(new_starts[-1])
    return new_starts, entries


@vector_kernel
def dot(left: Array, right: Array) -> float:
    """Summed in float64."""
    total = 0.0
    for index in range(left.size):
        total += np.float64(left[index]) * np.float64(right[index])
    return total


@vector_kernel
def add_scaled(target: Array, scale: float, source: Array) -> None:
    """target += scale * source"""
    for index in range(target.size):
        target[index] += scale * source[index]
