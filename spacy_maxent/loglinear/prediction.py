"""From sparse weights to scores, probabilities and named terms, for every fitted model.

Feature `f` has the weights `starts[f]:starts[f + 1]`, for those `labels`. The steps are kernels, so
that a model's own kernel can call them: on one short text, a NumPy call costs more than its work.
"""

import math
from collections.abc import Iterable

import numpy as np

from ..compiled import inline_kernel, kernel, prefetch, vector_kernel

# Exponents stop here, above the subnormal numbers, which are slow.
_LOWEST_EXPONENT = np.float32(-80)


@inline_kernel
def add_feature(
    starts: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    feature: np.uint64,
    value: np.float32,
    n_labels: np.uint64,
    scores: np.ndarray,
    row: int,
) -> None:
    """Add a feature's weights, times its value, to `scores[row, :n_labels]`."""
    first, stop = np.uint64(starts[feature]), np.uint64(starts[feature + np.uint64(1)])
    if stop - first == n_labels:
        for label in range(n_labels):
            scores[row, label] += value * weights[first + label]
    else:
        for pair in range(first, stop):
            scores[row, labels[pair]] += value * weights[pair]


@vector_kernel
def add_binary_features(
    starts: np.ndarray, labels: np.ndarray, weights: np.ndarray, ids: np.ndarray, scores: np.ndarray
) -> None:
    """Add to `scores` (events, labels) the features `ids` (events, templates); negative is none."""
    n_labels, last = np.uint64(scores.shape[1]), len(ids) - 1
    for event in range(len(ids)):
        for template in range(ids.shape[1]):
            prefetch(starts, ids[min(event + 2, last), template])
            prefetch(weights, starts[max(ids[min(event + 1, last), template], 0)])
            if ids[event, template] >= 0:
                feature = np.uint64(ids[event, template])
                add_feature(
                    starts, labels, weights, feature, np.float32(1), n_labels, scores, event
                )


def feature_weights(
    starts: np.ndarray, labels: np.ndarray, weights: np.ndarray, ids: np.ndarray, mix: np.ndarray
) -> np.ndarray:
    """For each of the features `ids`, the sum of its weights times `mix` (labels).

    A `mix` of 1 for one label and -1 for another gives what each adds to their log odds.
    """
    sizes = starts[ids + 1] - starts[ids]
    owners = np.arange(len(ids)).repeat(sizes)
    pairs = np.arange(len(owners)) + (starts[ids + 1] - sizes.cumsum())[owners]
    return np.bincount(owners, weights[pairs] * mix[labels[pairs]], len(ids)).astype(float)


def strongest_first(terms: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    return sorted(terms, key=lambda term: -abs(term[1]))


@kernel
def logistic(score: float) -> float:
    return 1 / (1 + math.exp(-score))


def probabilities(scores: np.ndarray, independent: bool = False) -> np.ndarray:
    """The softmax of each row of float32 scores or, for independent labels, their logistic."""
    out = np.empty_like(scores)
    exponents(scores, independent, out)
    normalise(np.exp(out, out), independent)  # NumPy's exponential is several times as fast
    return out


@kernel
def exponents(scores: np.ndarray, independent: bool, out: np.ndarray) -> None:
    for row in range(len(scores)):
        best = scores[row, 0]
        for label in range(scores.shape[1]):
            best = max(best, scores[row, label])
        for label in range(scores.shape[1]):
            exponent = scores[row, label] if independent else scores[row, label] - best
            out[row, label] = min(max(exponent, _LOWEST_EXPONENT), -_LOWEST_EXPONENT)


@kernel
def normalise(odds: np.ndarray, independent: bool) -> None:
    for row in range(len(odds)):
        total = 0.0
        for label in range(odds.shape[1]):
            total += odds[row, label]
        for label in range(odds.shape[1]):
            odds[row, label] /= (
                odds[row, label] + np.float32(1) if independent else np.float32(total)
            )
