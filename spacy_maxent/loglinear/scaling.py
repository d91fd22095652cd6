"""The equation that GIS, IIS and SCGIS solve for each weight's step δ:

    Σ expected(total) * exp(δ * total) + l2 * (w + δ) = observed

The sum runs over the feature totals of (x, y); GIS counts each as the largest. The equation
minimises an upper bound on the objective, so its step never raises the objective. Here it is
written with the gradient, as Σ expected * expm1(δ * total) + l2 * δ + gradient = 0, which keeps
its digits near the optimum.
"""

import math

import numpy as np

from ..compiled import inline_kernel, kernel
from .vectors import Array, map_ranges

# No score moves further in one step. A feature that is never observed would go to minus infinity.
_LONGEST_MOVE = 8.0


def scaling_step(
    totals: Array, expected: Array, gradient: Array, l2: float, n_penalised: int
) -> Array:
    """δ for every weight. `totals` ascend, `expected` is [totals, weights]."""
    step, totals = np.empty_like(gradient), np.asarray(totals, np.float64)
    map_ranges(
        lambda start, stop: _solve_range(
            start, stop, totals, expected, gradient, l2, n_penalised, np.empty_like(totals), step
        ),
        step.size,
        2**16,
    )
    return step


@inline_kernel
def _expm1(x: float) -> float:
    """Most steps are short, and there the series is faster and good to eight digits."""
    if abs(x) < 0.03:
        return x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))
    return math.exp(x) - 1


@kernel
def _solve(totals: Array, expected: Array, gradient: float, l2: float) -> float:
    """Newton's method. The function is convex and rising, so it closes in from the right."""
    mass = rate = 0.0
    for level in range(totals.size):
        mass += expected[level]
        rate += expected[level] * totals[level]
    if gradient == 0 or totals[-1] == 0:
        return -gradient / l2 if l2 else 0.0
    limit = _LONGEST_MOVE / totals[-1]
    step = min(max(-gradient / (rate + l2), -limit), limit)
    if abs(step) < 1e-4 * limit:
        return step
    if gradient < 0 and rate > 0:
        step = min(step, math.log1p(-gradient / mass) * mass / rate)
    for _ in range(20):
        value, slope = gradient + l2 * step, l2
        for level in range(totals.size):
            growth = _expm1(step * totals[level])
            value += expected[level] * growth
            slope += expected[level] * (1 + growth) * totals[level]
        if value <= 0:
            break
        step = max(step - value / slope, -limit)
        if step == -limit or value / slope < 1e-3 * limit:
            break
    return step


@kernel
def _solve_range(
    start: int,
    stop: int,
    totals: Array,
    expected: Array,
    gradient: Array,
    l2: float,
    n_penalised: int,
    own: Array,
    out: Array,
) -> None:
    for weight in range(start, stop):
        for level in range(totals.size):
            own[level] = max(expected[level, weight], 0.0)
        penalty = l2 if weight < n_penalised else 0.0
        out[weight] = _solve(totals, own, np.float64(gradient[weight]), penalty)


@kernel
def sweep_columns(
    columns: tuple[Array, Array, Array],
    pairs: tuple[Array, Array],
    cells: tuple[Array, Array, Array, Array, Array],
    gradient: Array,
    l2: float,
    shrink: float,
    scratch: Array,
    out: Array,
) -> None:
    """Goodman's sequential scaling: solve for one feature, update the scores, go to the next.

    The labels of one feature move together, since no (x, y) has two of them. The `cells` are the
    probabilities before the sweep and as the sweep scales them [rows, labels], the rows' shares
    of the data [rows, 1 or labels], each row's event, and the normalisers, which start at 1:
    [events, 1] where labels compete, and [events, labels] where they do not. `scratch` is
    [6, labels].

    A `shrink` above 1 lets a pair's total fall by up to that factor, towards the one at which the
    equation has the loss's own curvature. That is faster, but no longer sure to gain.
    """
    starts, rows, values = columns
    pair_starts, pair_labels = pairs
    before, scaled, shares, owners, normalisers = cells
    expected, drift, curvature, growth = scratch[0], scratch[1], scratch[2], scratch[3]
    total, own = scratch[4, :1], scratch[5, :1]
    compete = normalisers.shape[1] == 1
    reach = _LONGEST_MOVE if shrink == 1 else 2.0
    for column in range(starts.size - 1):
        entries = range(starts[column], starts[column + 1])
        first = np.uint64(pair_starts[column])
        count = np.uint64(pair_starts[column + 1] - pair_starts[column])
        for pair in range(count):
            expected[pair] = drift[pair] = curvature[pair] = 0
        largest = 0.0
        for entry in entries:
            row, value = rows[entry], values[entry] if values.size else 1.0
            largest = max(largest, value)
            share, inverse = value * shares[row, 0], 1 / normalisers[owners[row], 0]
            for pair in range(count):
                label = pair_labels[first + pair]
                if not compete:
                    share, inverse = value * shares[row, label], 1 / normalisers[row, label]
                now = scaled[row, label] * inverse
                expected[pair] += share * now
                drift[pair] += share * (now - before[row, label])
                curvature[pair] += share * value * now * (1 - now)
        for pair in range(count):
            # Twice the curvature, because two labels that move apart double each other's effect.
            needed = 2 * curvature[pair] / (expected[pair] + 1e-300)
            total[0], own[0] = min(max(needed, largest / shrink), largest), expected[pair]
            step = _solve(total, own, gradient[first + pair] + drift[pair], l2)
            out[first + pair] = min(max(step, -reach / largest), reach / largest)
        for entry in entries:
            row, value = rows[entry], values[entry] if values.size else 1.0
            if entry == starts[column] or (values.size and value != values[entry - 1]):
                for pair in range(count):
                    growth[pair] = _expm1(value * out[first + pair])
            added = 0.0
            for pair in range(count):
                label = pair_labels[first + pair]
                change = scaled[row, label] * growth[pair]
                scaled[row, label] += change
                added += change
                if not compete:
                    normalisers[row, label] += change
            if compete:
                normalisers[owners[row], 0] += added
