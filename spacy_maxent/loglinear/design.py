"""Design matrices: one row for each event, and one column for each feature."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import csr_array, hstack

from ..compiled import map_threads
from . import products
from .pairs import Pairs
from .vectors import Array, even, for_kernel, map_ranges, take_ranges

# Multiplications in one task: enough to pay for handing it to a thread.
_TASK_SIZE = 2**21
# Training takes squares of values in float32, and powers of those.
_LARGEST_VALUE = 1e12


class Design(ABC):
    """What an objective needs of its matrix. Weights and residuals are contiguous floats."""

    n_events: int
    n_features: int

    @abstractmethod
    def scores(self, pairs: Pairs, weights: Array, out: Array) -> None:
        """out [events, labels] = matrix @ weights"""

    @abstractmethod
    def gradient(self, pairs: Pairs, residuals: Array, out: Array) -> None:
        """out [pairs] = matrix.T @ residuals [events, labels]"""

    @abstractmethod
    def seen(self, targets: Array) -> Pairs:
        """The pairs whose feature occurs in an event with a positive target [events, labels]."""

    @abstractmethod
    def mapped(self, function: Callable[[Array], Array]) -> Design:
        """The design with `function`, which must keep 0 and 1, applied to the stored values."""

    @abstractmethod
    def has_negatives(self) -> bool: ...

    @abstractmethod
    def explicit(self) -> SparseDesign:
        """The same matrix with every entry written out."""


class SparseDesign(Design):
    """Compressed rows: event `i` has the features `ids[starts[i]:starts[i + 1]]`.

    Without `values` each is 1. Arrays of int64, (u)int32 and float32 are used without a copy.
    """

    def __init__(
        self, starts: ArrayLike, ids: ArrayLike, values: ArrayLike | None = None, *, n_features: int
    ) -> None:
        ids = np.asarray(ids)
        if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= n_features):
            raise ValueError(f"Feature ids must be whole numbers from 0 to {n_features - 1}.")
        self.starts = for_kernel(starts, np.int64)
        self.ids = for_kernel(ids.view(np.uint32) if ids.dtype == np.int32 else ids, np.uint32)
        with np.errstate(over="ignore"):
            self.values = for_kernel([] if values is None else values, np.float32)
        self.n_events, self.n_features = self.starts.size - 1, int(n_features)
        bounded = self.starts.ndim == ids.ndim == 1 and self.starts.size and self.starts[0] == 0
        if not bounded or self.starts[-1] != ids.size or (np.diff(self.starts) < 0).any():
            raise ValueError("`starts` must rise from 0 to the number of feature ids.")
        if values is not None and self.values.shape != ids.shape:
            raise ValueError("Give one value for each feature id.")
        if not max(-self.values.min(initial=0), self.values.max(initial=0)) <= _LARGEST_VALUE:
            raise ValueError(
                f"Feature values must be finite, and within ±{_LARGEST_VALUE:g}. "
                "Replace NaN and infinity, and scale down the large ones."
            )

    @classmethod
    def from_table(cls, ids: Array, n_features: int) -> SparseDesign:
        """From binary features as an [events, templates] table, where a negative id is none."""
        present = ids >= 0
        starts = np.concatenate([[0], np.cumsum(np.count_nonzero(present, axis=1))])
        kept = ids.ravel() if starts[-1] == ids.size else ids[present]
        return cls(starts, kept, n_features=n_features)

    @classmethod
    def from_matrix(cls, matrix: Any) -> SparseDesign:
        """From a SciPy sparse matrix or a dense [events, features] array."""
        if hasattr(matrix, "tocsr"):
            rows = matrix.tocsr()
            return cls(rows.indptr, rows.indices, rows.data, n_features=rows.shape[1])
        dense = np.asarray(matrix)
        if dense.ndim != 2:
            raise ValueError("Give a matrix with one row for each event.")
        events, ids = np.nonzero(dense)
        starts = np.searchsorted(events, np.arange(len(dense) + 1))
        return cls(starts, ids, dense[events, ids], n_features=dense.shape[1])

    def take(self, events: Array) -> SparseDesign:
        """The rows at these indices, or where this mask is true."""
        starts, entries = take_ranges(self.starts, events)
        values = self.values[entries] if self.values.size else None
        return SparseDesign(starts, self.ids[entries], values, n_features=self.n_features)

    @cached_property
    def transposed(self) -> SparseDesign:
        """The same matrix by columns, so that each feature's gradient is one thread's sum."""
        starts = np.zeros(self.n_features + 2, np.int64)
        ids, values = np.empty_like(self.ids), np.empty_like(self.values)
        products.transpose(self.starts, self.ids, self.values, starts, ids, values)
        return SparseDesign(
            starts[:-1], ids, values if values.size else None, n_features=self.n_events
        )

    def scores(self, pairs: Pairs, weights: Array, out: Array) -> None:
        if pairs.n_labels == 1 and len(pairs) == self.n_features:
            self._times_vector(weights[pairs.starts[0] :], out.reshape(-1))
            return

        def multiply(start: int, stop: int) -> None:
            rows, sums = self._rows(start, stop), products.new_sums(pairs.n_labels, out.dtype)
            products.times_weights(
                *rows, pairs.starts, pairs.labels, weights, sums, out[start:stop]
            )

        self._map_rows(multiply, pairs.n_labels)

    def gradient(self, pairs: Pairs, residuals: Array, out: Array) -> None:
        if pairs.n_labels == 1 and len(pairs) == self.n_features:
            self.transposed._times_vector(residuals.reshape(-1), out[pairs.starts[0] :])
            return
        self.transposed._map_rows(
            lambda start, stop: self._sum_columns(start, pairs.part(start, stop), residuals, out),
            pairs.n_labels,
        )

    def seen(self, targets: Array) -> Pairs:
        n_labels = targets.shape[1]
        design = self.mapped(np.abs) if self.has_negatives() else self
        design.transposed  # noqa: B018 (built once, before the threads need it)

        def find(start: int, stop: int) -> Pairs:
            sums = np.empty((stop - start, n_labels), targets.dtype)
            design._sum_columns(start, Pairs.all(*sums.shape), targets, sums.reshape(-1))
            return Pairs.where(sums > 0)

        return Pairs.join(map_ranges(find, self.n_features, _TASK_SIZE // n_labels))

    def mapped(self, function: Callable[[Array], Array]) -> SparseDesign:
        if not self.values.size:
            return self
        mapped = copy.copy(self)
        mapped.transposed = copy.copy(self.transposed)
        for part in (mapped, mapped.transposed):
            part.values = function(part.values)
        return mapped

    def has_negatives(self) -> bool:
        return bool(self.values.min(initial=0) < 0)

    def explicit(self) -> SparseDesign:
        return self

    def to_scipy(self) -> Any:
        values = self.values if self.values.size else np.ones(self.ids.size, np.float32)
        parts = values, self.ids.view(np.int32), self.starts
        return csr_array(parts, shape=(self.n_events, self.n_features))

    def _rows(self, start: int, stop: int) -> tuple[Array, Array, Array]:
        return self.starts[start : stop + 1], self.ids, self.values

    def _times_vector(self, vector: Array, out: Array) -> None:
        def multiply(start: int, stop: int) -> None:
            products.times_vector(*self._rows(start, stop), vector, out[start:stop])

        self._map_rows(multiply, 1)

    def _sum_columns(self, start: int, pairs: Pairs, residuals: Array, out: Array) -> None:
        columns = self.transposed._rows(start, start + pairs.n_features)
        sums = products.new_sums(pairs.n_labels, out.dtype)
        products.times_residuals(*columns, pairs.starts, pairs.labels, residuals, sums, out)

    def _map_rows(self, function: Callable[[int, int], None], n_labels: int) -> None:
        """Call `function(start, stop)` on threads, for ranges of rows with equally many entries."""
        tasks = even(min(self.ids.size * (16 + n_labels) // (2 * _TASK_SIZE), 32))
        inner = np.searchsorted(self.starts, np.arange(1, tasks) * self.ids.size // tasks)
        map_threads(lambda rows: function(*rows), pairwise([0, *inner.tolist(), self.n_events]))


class FactoredDesign(Design):
    """The columns of `direct`, then those of `left @ right`, which is never multiplied out.

    For text these are [texts, word n-grams], [texts, word types] and [types, character n-grams].
    """

    def __init__(self, direct: SparseDesign, left: SparseDesign, right: SparseDesign) -> None:
        if direct.n_events != left.n_events or left.n_features != right.n_events:
            raise ValueError(
                "`left` needs a row for each of `direct`, a column for each of `right`."
            )
        self.direct, self.left, self.right = direct, left, right
        self.n_events = direct.n_events
        self.n_features = direct.n_features + right.n_features
        self._inner_pairs: dict[int, Pairs] = {}

    def take(self, events: Array) -> FactoredDesign:
        """The rows at these indices, or where this mask is true."""
        return FactoredDesign(self.direct.take(events), self.left.take(events), self.right)

    def scores(self, pairs: Pairs, weights: Array, out: Array) -> None:
        direct_pairs, inner_pairs, right_pairs = self._split(pairs)
        inner = np.empty((self.right.n_events, pairs.n_labels), out.dtype)
        factored = np.empty_like(out)
        self.right.scores(right_pairs, weights, inner)
        self.left.scores(inner_pairs, inner.reshape(-1), factored)
        self.direct.scores(direct_pairs, weights, out)
        out += factored

    def gradient(self, pairs: Pairs, residuals: Array, out: Array) -> None:
        direct_pairs, _, right_pairs = self._split(pairs)
        self.direct.gradient(direct_pairs, residuals, out)
        self.right.gradient(right_pairs, self._inner_sums(self.left, residuals), out)

    def seen(self, targets: Array) -> Pairs:
        left = self.left.mapped(np.abs) if self.left.has_negatives() else self.left
        inner = self._inner_sums(left, targets)
        return Pairs.join([self.direct.seen(targets), self.right.seen(inner)])

    def mapped(self, function: Callable[[Array], Array]) -> FactoredDesign:
        return FactoredDesign(*(part.mapped(function) for part in self._parts()))

    def has_negatives(self) -> bool:
        return any(part.has_negatives() for part in self._parts())

    def explicit(self) -> SparseDesign:
        direct, left, right = (part.to_scipy() for part in self._parts())
        return SparseDesign.from_matrix(hstack([direct, left @ right], format="csr"))

    def _parts(self) -> tuple[SparseDesign, SparseDesign, SparseDesign]:
        return self.direct, self.left, self.right

    def _inner(self, n_labels: int) -> Pairs:
        if n_labels not in self._inner_pairs:
            self._inner_pairs[n_labels] = Pairs.all(self.left.n_features, n_labels)
        return self._inner_pairs[n_labels]

    def _inner_sums(self, left: SparseDesign, residuals: Array) -> Array:
        sums = np.empty((left.n_features, residuals.shape[1]), residuals.dtype)
        left.gradient(self._inner(residuals.shape[1]), residuals, sums.reshape(-1))
        return sums

    def _split(self, pairs: Pairs) -> tuple[Pairs, Pairs, Pairs]:
        middle = self.direct.n_features
        inner = self._inner(pairs.n_labels)
        return pairs.part(0, middle), inner, pairs.part(middle, self.n_features)
