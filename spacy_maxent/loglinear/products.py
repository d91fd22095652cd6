"""Kernels that multiply a sparse matrix by weights or by residuals.

A matrix is `starts`, `ids` and `values`, by rows or by columns; empty `values` stand for ones.
Each result is summed by one thread in one order. Indices are unsigned, which spares Numba's
handling of negative ones.
"""

import numpy as np

from ..compiled import kernel, vector_kernel
from .vectors import Array


@vector_kernel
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


@vector_kernel
def times_weights(
    starts: Array,
    ids: Array,
    values: Array,
    pair_starts: Array,
    pair_labels: Array,
    weights: Array,
    out: Array,
) -> None:
    """out [rows, labels] = matrix by rows @ weights"""
    n_labels = np.uint64(out.shape[1])
    for row in range(starts.size - 1):
        for label in range(n_labels):
            out[row, label] = 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            value = values[entry] if values.size else np.float32(1)
            first = np.uint64(pair_starts[ids[entry]])
            stop = np.uint64(pair_starts[ids[entry] + np.uint64(1)])
            if stop - first == n_labels:
                for label in range(n_labels):
                    out[row, label] += value * weights[first + label]
            else:
                for pair in range(first, stop):
                    out[row, pair_labels[pair]] += value * weights[pair]


@vector_kernel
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
    """out [pairs] = matrix by columns @ residuals [rows, labels]; `sums` is scratch [labels]."""
    n_labels = np.uint64(residuals.shape[1])
    for column in range(starts.size - 1):
        for label in range(n_labels):
            sums[label] = 0
        for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            value = values[entry] if values.size else np.float32(1)
            for label in range(n_labels):
                sums[label] += value * residuals[ids[entry], label]
        for pair in range(np.uint64(pair_starts[column]), np.uint64(pair_starts[column + 1])):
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
