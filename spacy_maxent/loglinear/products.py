"""Kernels that multiply a sparse matrix by weights or by residuals.

A matrix is `starts`, `ids` and `values`, by rows or by columns; empty `values` stand for ones.
Each result is summed by one thread in one order. Indices are unsigned, which spares Numba's
handling of negative ones.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from ..compiled import kernel, prefetch
from .vectors import Array

_LANES = 16
# How many entries ahead their rows are asked for, so that they are in the cache in time.
_AHEAD = 12


def new_sums(n_labels: int, dtype: np.dtype) -> Array:
    """Scratch for `_add_row`: whole groups of lanes, which begin on a cache line."""
    buffer = np.zeros(n_labels + 2 * _LANES, dtype)
    first = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[first : first + n_labels + -n_labels % _LANES]


@cast(Callable[[Any], Any], intrinsic)  # untyped, because Numba fills in the first argument
def _add_row(typing_context: Any, sums: Any, scale: Any, source: Any, first: Any) -> Any:
    """sums += scale * source[first : first + sums.size], in whole vectors of `_LANES`.

    LLVM's own vector loops start at about 32 labels, and check for overlap on every call.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, origin = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2)
        )
        lanes = ir.VectorType(arguments[1].type, _LANES)
        scales = builder.shuffle_vector(
            builder.insert_element(lanes(None), arguments[1], ir.IntType(32)(0)),
            lanes(None),
            ir.VectorType(ir.IntType(32), _LANES)(None),
        )
        row, index = builder.gep(origin.data, [arguments[3]]), target.nitems.type
        with cgutils.for_range_slice(builder, index(0), target.nitems, index(_LANES)) as (at, _):
            into, out_of = (
                builder.bitcast(builder.gep(data, [at]), lanes.as_pointer())
                for data in (target.data, row)
            )
            product = builder.fmul(scales, builder.load(out_of, align=4), flags=["contract"])
            total = builder.fadd(builder.load(into, align=4), product, flags=["contract"])
            builder.store(total, into, align=4)
        return context.get_dummy_value()

    return numba.void(sums, sums.dtype, source, numba.uint64), generate


@kernel
def times_vector(starts: Array, ids: Array, values: Array, vector: Array, out: Array) -> None:
    """out = matrix @ vector"""
    for line in range(starts.size - 1):
        entries = range(np.uint64(starts[line]), np.uint64(starts[line + 1]))
        total = 0.0
        if values.size:
            for entry in entries:
                total += values[entry] * vector[ids[entry]]
        else:
            for entry in entries:
                total += vector[ids[entry]]
        out[line] = total


@kernel
def times_weights(
    starts: Array,
    ids: Array,
    values: Array,
    pair_starts: Array,
    pair_labels: Array,
    weights: Array,
    sums: Array,
    out: Array,
) -> None:
    """out [rows, labels] = matrix by rows @ weights"""
    n_labels, last = np.uint64(out.shape[1]), np.uint64(ids.size - 1)
    for row in range(starts.size - 1):
        for label in range(n_labels):
            sums[label] = out[row, label] = 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            prefetch(pair_starts, ids[min(entry + np.uint64(2 * _AHEAD), last)])
            coming = pair_starts[ids[min(entry + np.uint64(_AHEAD), last)]]
            prefetch(weights, coming)
            prefetch(weights, coming + _LANES)
            prefetch(pair_labels, coming)
            value = values[entry] if values.size else np.float32(1)
            first = np.uint64(pair_starts[ids[entry]])
            stop = np.uint64(pair_starts[ids[entry] + np.uint64(1)])
            # The spare lanes read on into the next row, so the last rows take the slow path.
            if stop - first == n_labels and np.int64(first) + sums.size <= weights.size:
                _add_row(sums, value, weights, first)
            else:
                for pair in range(first, stop):
                    out[row, pair_labels[pair]] += value * weights[pair]
        for label in range(n_labels):
            out[row, label] += sums[label]


@kernel
def times_residuals(
    starts: Array,
    ids: Array,
    values: Array,
    pair_starts: Array,
    pair_labels: Array,
    residuals: Array,
    sums: Array,
    out: Array,
) -> None:
    """out [pairs] = matrix by columns @ residuals [rows, labels]"""
    n_labels, last = np.uint64(residuals.shape[1]), np.uint64(ids.size - 1)
    for column in range(starts.size - 1):
        entries = range(np.uint64(starts[column]), np.uint64(starts[column + 1]))
        first, stop = np.uint64(pair_starts[column]), np.uint64(pair_starts[column + 1])
        if stop - first == 1:
            total = 0.0
            for entry in entries:
                value = values[entry] if values.size else np.float32(1)
                total += value * residuals[ids[entry], pair_labels[first]]
            out[first] = total
            continue
        for lane in range(sums.size):
            sums[lane] = 0
        for entry in entries:
            coming = np.int64(ids[min(entry + np.uint64(_AHEAD), last)] * n_labels)
            for lane in range(0, sums.size + 1, _LANES):
                prefetch(residuals, coming + lane)
            value = values[entry] if values.size else np.float32(1)
            if np.int64(ids[entry] * n_labels) + sums.size <= residuals.size:
                _add_row(sums, value, residuals, ids[entry] * n_labels)
            else:
                for label in range(n_labels):
                    sums[label] += value * residuals[ids[entry], label]
        for pair in range(first, stop):
            out[pair] = sums[pair_labels[pair]]


@kernel
def transpose(
    starts: Array, ids: Array, values: Array, new_starts: Array, new_ids: Array, new_values: Array
) -> None:
    """A counting sort. `new_starts` holds columns + 2 zeros, and ends with one entry to spare."""
    for column in ids:
        new_starts[column + np.uint64(2)] += 1
    for column in range(2, new_starts.size):
        new_starts[column] += new_starts[column - 1]
    for row in range(starts.size - 1):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            cursor = ids[entry] + np.uint64(1)
            place = np.uint64(new_starts[cursor])
            new_starts[cursor] += 1
            new_ids[place] = row
            if values.size:
                new_values[place] = values[entry]
