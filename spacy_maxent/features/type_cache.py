"""Values that are computed once per word type."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ..key_table import KeyTable

_MAX_TYPES = 130_000
_MAX_BYTES = 64 << 20


class TypeCache:
    """A bounded, thread-safe map from spaCy's string hashes to rows of numbers.

    `compute` turns a list of new strings into an array with a row for each. No string is kept,
    so the cache outlives a memory zone. Once full, it starts afresh.
    """

    _values: Any

    def __init__(self, compute: Callable[[list[str]], np.ndarray]) -> None:
        self._compute = compute
        self._lock = threading.Lock()
        self._clear()

    def lookup(
        self, hashes: np.ndarray, column: int, docs: Sequence[Doc | Span]
    ) -> tuple[np.ndarray, np.ndarray]:
        """`rows` and `values`, such that `values[rows[i]]` belongs to `hashes[i, column]`.

        `hashes` is uint64 (tokens, columns), read from `docs`.
        """
        with self._lock:
            rows, absent = self._table.find(hashes, column)
            if absent or self._values is None:
                try:
                    rows = self._add(hashes, column, docs)
                except BaseException:
                    self._clear()  # or the table would point at rows that were never filled
                    raise
            return rows, self._values

    def _add(self, hashes: np.ndarray, column: int, docs: Sequence[Doc | Span]) -> np.ndarray:
        size = self._table.size
        if size and (size > _MAX_TYPES or size * self._values[0].nbytes > _MAX_BYTES):
            self._clear()
            size = 0
        rows, firsts = self._table.add(hashes, column)
        new = self._compute(_strings(hashes[firsts, column].tolist(), docs))
        if self._values is None or self._table.size > len(self._values):
            # A new array, because other threads may still be reading the old one.
            larger = np.empty((2 * self._table.size, *new.shape[1:]), new.dtype)
            if size:
                larger[:size] = self._values[:size]
            self._values = larger
        self._values[size : self._table.size] = new
        return rows

    def _clear(self) -> None:
        self._table = KeyTable()
        self._values = None

    def __reduce__(self) -> tuple[Any, ...]:
        return TypeCache, (self._compute,)


def _strings(hashes: list[int], docs: Sequence[Doc | Span]) -> list[str]:
    stores = [vocab.strings for vocab in {id(doc.vocab): doc.vocab for doc in docs}.values()]
    if len(stores) == 1:
        return list(map(stores[0].__getitem__, hashes))
    # Docs from several pipelines each know only their own strings.
    return [next((store[key] for store in stores if key in store), "") for key in hashes]
