"""A model's weights, and the sums of them that make a text's scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..compiled import prefetch, vector_kernel
from ..loglinear.prediction import add_feature, feature_weights
from ..storage import State, checked_array, require
from .bags import count_row

# A row of sums holds a score for each label, then its squared length, then how many of its n-grams
# are known out of how many.
SQUARES, KNOWN, TOTAL = -3, -2, -1
_LIMIT = 1e9
_AHEAD = 8


@dataclass(frozen=True)
class Weights:
    """Feature `f` has the weights `starts[f]:starts[f + 1]`, for those `labels`, ascending.

    A weight is per unit of the value in a bag. `scales` only go into the length of a text, where
    an unknown feature has the scale 1.
    """

    starts: np.ndarray  # int64 (features + 1)
    labels: np.ndarray  # uint16 (pairs)
    weights: np.ndarray  # float32 (pairs)
    scales: np.ndarray  # float32 (features)
    n_labels: int

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.starts, self.scales, self.labels, self.weights

    def of_label(self, label: int, features: np.ndarray, centred: bool) -> np.ndarray:
        """The features' weights for a label; if `centred`, less their mean over all labels."""
        mix = (np.arange(self.n_labels) == label) - centred / self.n_labels
        return feature_weights(self.starts, self.labels, self.weights, features, mix)

    def to_state(self) -> State:
        sizes = np.diff(self.starts).astype(np.uint16)
        return {
            "sizes": sizes,
            "labels": self.labels,
            "weights": self.weights,
            "scales": self.scales,
        }

    @classmethod
    def from_state(cls, state: State, n_features: int, n_labels: int) -> Weights:
        sizes = checked_array(state, "sizes", np.uint16, (n_features,))
        require(sizes.max(initial=0) <= n_labels, "a feature has too many weights")
        starts = np.append(0, sizes.cumsum(dtype=np.int64))
        # Copies, because a read-only array would be a second signature of each kernel.
        return cls(
            starts,
            checked_array(state, "labels", np.uint16, (starts[-1],), (0, n_labels)).copy(),
            checked_array(state, "weights", np.float32, (starts[-1],), (-_LIMIT, _LIMIT)).copy(),
            checked_array(state, "scales", np.float32, (n_features,), (0, _LIMIT)).copy(),
            n_labels,
        )


@vector_kernel
def sum_weights(
    ids: np.ndarray,
    bounds: np.ndarray,
    stride: int,
    kind: int,
    starts: np.ndarray,
    scales: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    table: np.ndarray,
    distinct: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill a row of `sums` for each row of `ids`, whose `bounds` count in units of `stride`."""
    n_labels = np.uint64(sums.shape[1] + SQUARES)
    for row in range(len(sums)):
        first, end = bounds[row] * stride, bounds[row + 1] * stride
        for item in range(first, min(first + 2 * _AHEAD, end)):
            prefetch(starts, ids[item])
        size = count_row(ids, first, end, kind, table, distinct, values, 0)
        for label in range(n_labels):
            sums[row, label] = 0
        squares, last = values[-1], size - 1
        for entry in range(size):
            later = distinct[np.uint64(min(entry + 2 * _AHEAD, last))]
            prefetch(starts, later)
            prefetch(scales, later)
            coming = starts[np.uint32(distinct[np.uint64(min(entry + _AHEAD, last))])]
            prefetch(weights, coming)
            prefetch(labels, coming)
            feature, value = np.uint64(distinct[np.uint64(entry)]), values[np.uint64(entry)]
            squares += (value * scales[feature]) ** 2
            add_feature(starts, labels, weights, feature, value, n_labels, sums, row)
        sums[row, SQUARES], sums[row, KNOWN], sums[row, TOTAL] = squares, size, size + values[-1]


@vector_kernel
def add_types(
    ids: np.ndarray,
    bounds: np.ndarray,
    kind: int,
    types: np.ndarray,
    table: np.ndarray,
    distinct: np.ndarray,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fill each text's sums from those of its word types `ids`, which are rows of `types`."""
    width = np.uint64(sums.shape[1])
    for row in range(len(sums)):
        first = bounds[row]
        size = count_row(ids, first, bounds[row + 1], kind, table, distinct, values, 0)
        for column in range(width):
            sums[row, column] = 0
        squares = np.float32(0)
        for entry in range(size):
            prefetch(types, distinct[np.uint64(min(entry + _AHEAD, size - 1))] * sums.shape[1])
            word, value = np.uint64(distinct[np.uint64(entry)]), values[np.uint64(entry)]
            squares += value * value * types[word, SQUARES]
            for column in range(width):
                sums[row, column] += value * types[word, column]
        sums[row, SQUARES] = squares


@vector_kernel
def combine(
    sums: np.ndarray, length: float, intercepts: np.ndarray, scores: np.ndarray, known: np.ndarray
) -> None:
    """The scores and known shares of texts, from the sums (blocks, texts, columns) of their blocks.

    Each block is brought to `length` unless that is 0, and its factor replaces its SQUARES.
    """
    for row in range(len(scores)):
        found = total = 0.0
        for label in range(len(intercepts)):
            scores[row, label] = intercepts[label]
        for block in range(len(sums)):
            factor = np.float32(
                length / np.sqrt(sums[block, row, SQUARES] + 1e-12) if length else 1
            )
            sums[block, row, SQUARES] = factor
            found, total = found + sums[block, row, KNOWN], total + sums[block, row, TOTAL]
            for label in range(len(intercepts)):
                scores[row, label] += factor * sums[block, row, label]
        known[row] = found / max(total, 1)
