"""One step of the maximum entropy language model: a log-linear choice within a group of outcomes.

An outcome's score is its own factor times those of its features in the contexts at hand. Nearly
all the time goes into Z, the sum of a group's scores. So a row with many features is also kept
as a vector over its group. A small group multiplies those vectors. In a large one, Z starts from
that of the longest row, and is corrected only for the outcomes that the other rows have.
"""

import numpy as np

from ..compiled import inline_kernel, prefetch, vector_kernel
from ..key_table import KeyTable
from ..storage import State, checked_array, require
from .maxent_features import keys_in_groups
from .table import histories

_SMALL_GROUP = 1024
# A row gets a vector if it has this many features, and one for every so many outcomes.
_LEAST_FEATURES, _SPARSEST_SMALL, _SPARSEST_LARGE = 8, 16, 128
_FEATURES, _VECTOR = range(2)  # where a row's own start; vector 0 is all ones
_AHEAD = 4


class Choice:
    """Context `keys[r - 1]` has the features in row r. Row 0, for any other context, is empty."""

    def __init__(self, groups: np.ndarray, state: State) -> None:
        self.groups = groups  # int32 (outcomes)
        self._own = checked_array(state, "own", np.float64, groups.shape, (0, 1e30))
        keys = checked_array(state, "keys", np.uint64, (None,))
        outcomes = checked_array(state, "outcomes", np.uint32, (None,), (0, len(groups)))
        factors = checked_array(state, "factors", np.float32, outcomes.shape, (1e-30, 1e30))
        bounds = checked_array(state, "bounds", np.uint32, (len(keys) + 2,), (0, len(outcomes) + 1))
        lengths = np.diff(bounds.astype(np.int64))
        require(lengths.min() >= 0 and lengths.sum() == len(outcomes), "bounds is out of order")
        self._features = bounds, outcomes, factors
        self._index = KeyTable(len(keys))
        self._index.add(keys.reshape(-1, 1).copy())

        # The kernel numbers outcomes within their groups.
        sizes, by_group = np.bincount(groups), np.argsort(groups, kind="stable")
        self._starts, self._largest = np.r_[0, sizes.cumsum()], sizes.max()
        self._places = np.empty(len(groups), np.uint32)
        self._places[by_group] = np.arange(len(groups)) - self._starts[groups[by_group]]
        self._totals = np.bincount(groups, self._own)
        places, rows = self._places[outcomes], histories(bounds)
        widths = np.zeros(len(lengths), np.int64)
        widths[rows] = sizes[groups[outcomes]]
        sparsest = np.where(widths <= _SMALL_GROUP, _SPARSEST_SMALL, _SPARSEST_LARGE)
        widths *= (lengths >= _LEAST_FEATURES) & (lengths * sparsest >= widths)
        row_starts = np.zeros((len(bounds), 2), np.int64)
        row_starts[:, _FEATURES] = bounds
        row_starts[:-1, _VECTOR] = (self._largest + widths.cumsum() - widths) * (widths > 0)
        # With room at the ends, not even a row of the wrong group can lead the kernel outside.
        vectors = np.ones(widths.sum() + 2 * self._largest, np.float32)
        has_vector = widths[rows] > 0
        vectors[(row_starts[rows, _VECTOR] + places)[has_vector]] = factors[has_vector]
        own = np.r_[self._own[by_group], np.zeros(self._largest)]
        added = np.bincount(rows, self._own[outcomes] * (factors - np.float64(1)), len(lengths))
        factors = factors.view()
        factors.flags.writeable = False  # as in a loaded model, so the kernel compiles once
        self._layout = row_starts, places, factors, vectors, added.astype(float), own

    def probabilities(self, keys: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each chosen outcome within its group, and (chosen, templates) its features there."""
        groups = self.groups[chosen]
        probabilities, has_feature = np.empty(len(chosen)), np.zeros(keys.shape, bool)
        _choose(
            *self._layout, self._starts, self._totals, self._rows(keys, groups), groups,
            self._places[chosen], np.empty(self._largest), np.ones(self._largest), probabilities,
            has_feature,
        )  # fmt: skip
        return probabilities, has_feature

    def distribution(self, keys: np.ndarray) -> np.ndarray:
        """Of every outcome within its group, for one row of keys."""
        bounds, outcomes, factors = self._features
        groups, scores = np.arange(len(self._totals)), self._own.copy()
        for row in self._rows(np.tile(keys, (len(groups), 1)), groups).flat:
            features = slice(bounds[row], bounds[row + 1])
            scores[outcomes[features]] *= factors[features]
        return scores / np.bincount(self.groups, scores)[self.groups]

    def _rows(self, keys: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return (self._index.find(keys_in_groups(keys, groups))[0] + 1).reshape(keys.shape)


@inline_kernel
def _features(starts: np.ndarray, row: int) -> range:
    """Unsigned, which spares each step a test for a negative index."""
    return range(np.uint64(starts[row, _FEATURES]), np.uint64(starts[row + 1, _FEATURES]))


@inline_kernel
def _length(starts: np.ndarray, row: int) -> int:
    return starts[row + 1, _FEATURES] - starts[row, _FEATURES]


@vector_kernel
def _choose(
    starts: np.ndarray,
    places: np.ndarray,
    factors: np.ndarray,
    vectors: np.ndarray,
    added: np.ndarray,
    own: np.ndarray,
    group_starts: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    chosen: np.ndarray,
    scores: np.ndarray,
    products: np.ndarray,
    probabilities: np.ndarray,
    has_feature: np.ndarray,
) -> None:
    """`added` is what each row alone adds to Z. `products` is all ones between choices."""
    columns = rows.shape[1]
    for event in range(len(rows)):
        for column in range(columns * (event + 2 * _AHEAD < len(rows))):
            prefetch(starts, 2 * rows[event + 2 * _AHEAD, column])
            row = rows[event + _AHEAD, column]
            if starts[row, _VECTOR]:
                for line in range(7):
                    prefetch(vectors, starts[row, _VECTOR] + 16 * line)
            else:
                prefetch(places, starts[row, _FEATURES])
                prefetch(factors, starts[row, _FEATURES])
        first, wanted = np.uint64(group_starts[groups[event]]), chosen[event]
        size = np.uint64(group_starts[groups[event] + 1]) - first
        if size <= _SMALL_GROUP:
            for i in range(size):
                scores[i] = own[first + i]
            for column in range(columns):
                row = rows[event, column]
                vector = np.uint64(starts[row, _VECTOR])
                found = vectors[vector + wanted] != 1
                if vector:
                    for i in range(size):
                        scores[i] *= vectors[vector + i]
                else:
                    for feature in _features(starts, row):
                        scores[places[feature]] *= factors[feature]
                        found |= places[feature] == wanted
                has_feature[event, column] = found
            total = 0.0
            for i in range(size):
                total += scores[i]
            probabilities[event] = scores[wanted] / total
            continue
        longest = second = 0
        for column in range(columns):
            row = rows[event, column]
            if starts[row, _VECTOR] and _length(starts, row) > _length(starts, longest):
                longest, row = row, longest
            if _length(starts, row) > _length(starts, second):
                second = row
        vector = np.uint64(starts[longest, _VECTOR])
        total, score = totals[groups[event]] + added[longest], own[first + wanted]
        # The second longest row comes last, so that it need not be written and put back.
        for column in range(columns):
            row, factor, found = rows[event, column], np.float32(1), False
            if starts[row, _VECTOR]:
                factor = vectors[np.uint64(starts[row, _VECTOR]) + wanted]
            else:
                for feature in _features(starts, row):
                    if places[feature] == wanted:
                        factor, found = factors[feature], True
            score *= factor
            has_feature[event, column] = found or factor != 1
            if row != longest and row != second:
                for feature in _features(starts, row):
                    i = places[feature]
                    before = own[first + i] * vectors[vector + i] * products[i]
                    total += before * (factors[feature] - 1.0)
                    products[i] *= factors[feature]
        for feature in _features(starts, second):
            i = places[feature]
            total += own[first + i] * vectors[vector + i] * products[i] * (factors[feature] - 1.0)
        for column in range(columns):
            row = rows[event, column]
            if row != longest and row != second:
                for feature in _features(starts, row):
                    products[places[feature]] = 1
        probabilities[event] = score / total
