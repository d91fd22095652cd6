"""A change of variables that makes the objective rounder, which saves iterations.

It changes the path only: the optimum stays where it is.
"""

from collections.abc import Callable

import numpy as np

from ..compiled import vector_kernel
from .vectors import Array, map_ranges

Preconditioner = Callable[[Array, Array], object]
"""Writes a fixed positive definite matrix times its first argument into its second."""


def step_scales(curvature: Array, l2: float) -> Array:
    """Longer steps for rare features than for frequent ones.

    The inverse of the Hessian's diagonal overshoots, because rare features come in groups that
    push one event together. The power 2/3 did best over texts, sentence ends and tags. A
    curvature over 1 comes from large values rather than from frequency, and is undone in full.
    """
    scales = curvature * 0.5
    scales += max(l2, 1e-9)
    large = np.flatnonzero(scales > 1)
    scales[large] *= np.sqrt(scales[large])
    return np.power(scales, -2 / 3, out=scales)


def centred(scales: Array, means: Array, labels: Array) -> Preconditioner:
    """Step as if each pair's feature had its mean taken off, with the intercepts making up for it.

    Features that are never negative all rise and fall with the intercept, which makes one steep
    direction for each label. Centring removes it without making the matrix dense.
    """
    size, n_labels = means.size, scales.size - means.size

    def apply(gradient: Array, out: Array) -> None:
        def apply_range(start: int, stop: int) -> Array:
            shifts = np.zeros(n_labels)
            own = slice(start, stop)
            _centre(
                scales[own],
                means[own],
                labels[own],
                gradient[own],
                out[own],
                gradient[size:],
                shifts,
            )
            return shifts

        out[size:] = scales[size:] * gradient[size:] - sum(map_ranges(apply_range, size))

    return apply


@vector_kernel
def _centre(
    scales: Array,
    means: Array,
    labels: Array,
    gradient: Array,
    out: Array,
    by_label: Array,
    shifts: Array,
) -> None:
    if shifts.size == 1:
        only, shift = by_label[0], 0.0
        for pair in range(out.size):
            out[pair] = scales[pair] * (gradient[pair] - means[pair] * only)
            shift += means[pair] * out[pair]
        shifts[0] = shift
    else:
        for pair in range(out.size):
            step = scales[pair] * (gradient[pair] - means[pair] * by_label[labels[pair]])
            out[pair] = step
            shifts[labels[pair]] += means[pair] * step
