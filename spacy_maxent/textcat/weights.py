"""A model's weights, and the sums of them that make a text's scores."""

from dataclasses import dataclass

import numpy as np

from ..compiled import kernel, prefetch, vector_kernel
from ..storage import State, checked_array, require
from .bags import Bags

# A row of sums holds a score for each label, and then these two.
SQUARES, KNOWN = -2, -1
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

    def sums(self, bags: Bags, first: int = 0) -> np.ndarray:
        """float32 (rows, labels + 2), for bags whose ids count from the feature `first`."""
        sums = np.zeros((len(bags.unknown), self.n_labels + 2), np.float32)
        own = self.starts[first:], self.scales[first:], self.labels, self.weights
        _add_weights(*bags, *own, sums)
        return sums

    def of_label(self, label: int, features: np.ndarray, centred: bool) -> np.ndarray:
        """The features' weights for a label; if `centred`, less their mean over all labels."""
        sizes = self.starts[features + 1] - self.starts[features]
        owners = np.arange(len(features)).repeat(sizes)
        pairs = np.arange(len(owners)) + (self.starts[features + 1] - sizes.cumsum())[owners]
        factors = (self.labels[pairs] == label) - centred / self.n_labels
        return np.bincount(owners, self.weights[pairs] * factors, len(features)).astype(float)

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


@kernel
def _add_weights(
    rows: np.ndarray,
    ids: np.ndarray,
    values: np.ndarray,
    unknown: np.ndarray,
    starts: np.ndarray,
    scales: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    n_labels, last = np.uint64(sums.shape[1] - 2), len(ids) - 1
    for row in range(len(sums)):
        squares = unknown[row]
        for entry in range(rows[row], rows[row + 1]):
            later = ids[np.uint64(min(entry + 2 * _AHEAD, last))]
            prefetch(starts, later)
            prefetch(scales, later)
            coming = starts[np.uint32(ids[np.uint64(min(entry + _AHEAD, last))])]
            prefetch(weights, coming)
            prefetch(labels, coming)
            feature, value = np.uint64(ids[np.uint64(entry)]), values[np.uint64(entry)]
            squares += (value * scales[feature]) ** 2
            first, stop = np.uint64(starts[feature]), np.uint64(starts[feature + np.uint64(1)])
            if stop - first == n_labels:
                for label in range(n_labels):
                    sums[row, label] += value * weights[first + label]
            else:
                for pair in range(first, stop):
                    sums[row, labels[pair]] += value * weights[pair]
        sums[row, SQUARES] = squares
        sums[row, KNOWN] = rows[row + 1] - rows[row]


@vector_kernel
def add_types(
    rows: np.ndarray, ids: np.ndarray, values: np.ndarray, types: np.ndarray, sums: np.ndarray
) -> None:
    """Add to each text's sums those of its word types, which are rows of `types`."""
    width, last = np.uint64(sums.shape[1]), len(ids) - 1
    for row in range(len(sums)):
        squares = np.float32(0)
        for entry in range(rows[row], rows[row + 1]):
            prefetch(types, ids[np.uint64(min(entry + _AHEAD, last))] * sums.shape[1])
            word, value = np.uint64(ids[np.uint64(entry)]), values[np.uint64(entry)]
            squares += value * value * types[word, SQUARES]
            for column in range(width):
                sums[row, column] += value * types[word, column]
        sums[row, SQUARES] = squares
