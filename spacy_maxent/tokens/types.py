"""The table of word types, and values that are worked out once for each type."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiled import inline_kernel, kernel
from ..key_table import KeyTable

MAX_TYPES = 250_000
# For the strings of a table, and for each of its columns.
MAX_BYTES = 64 << 20
HASH_START = np.uint64(0x243F6A8885A308D3)


def code_points(text: str) -> np.ndarray:
    """The text as a read-only uint32 array, in which an index is a character offset."""
    # This encoder is called directly, unlike "utf-32-le". Its first four bytes mark the order.
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32, -1, 4)


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """The array, or a larger copy that has `size` rows. Threads may go on reading the old one."""
    if size <= len(array):
        return array
    larger = np.zeros((2 * size, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


class WordTypes:
    """Numbers each distinct token text. It owns its strings, so it outlives a memory zone.

    A table only grows. Once it `is_full`, its reader starts a new one, and the batches that were
    made from this one stay valid.
    """

    def __init__(self) -> None:
        self.strings: list[str] = []
        self.lengths = np.zeros(1024, np.int32)  # in characters
        self.is_space = np.zeros(1024, bool)
        self.seen = np.zeros(1024, bool)  # scratch for columns, all false between uses
        self.is_full = False
        self.lock = threading.RLock()
        self._table = KeyTable()
        self._characters = 0
        # spaCy's hashes of the strings that came from Docs, and the type of each.
        self.hashes = KeyTable()
        self.hash_types = np.zeros(1024, np.int32)

    def number(self, strings: Sequence[str]) -> np.ndarray:
        """The int32 type of each string."""
        lengths = np.fromiter(map(len, strings), np.int32, len(strings))
        ends, text = lengths.cumsum(dtype=np.int32), "".join(strings)
        return self.number_spans(text, code_points(text), ends - lengths, ends)

    def number_spans(
        self, text: str, codes: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> np.ndarray:
        """The type of each `text[start:end]`. Only the new ones are ever made into strings."""
        keys = np.empty((len(starts), 1), np.uint64)
        hash_spans(codes, starts, ends, keys)
        with self.lock:
            ids, firsts = self._table.add(keys)
            if len(firsts):
                starts, ends = starts[firsts], ends[firsts]
                new = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
                old, size = len(self.strings), self._table.size
                self.lengths = with_room(self.lengths, size)
                self.is_space = with_room(self.is_space, size)
                self.seen = with_room(self.seen, size)
                self.lengths[old:size] = ends - starts
                self.is_space[old:size] = np.frombuffer(bytes(map(str.isspace, new)), bool)
                self.strings += new
                self._characters += sum(map(len, new))
                self.is_full |= size > MAX_TYPES or 4 * self._characters > MAX_BYTES
            return ids

    def add_hashes(self, hashes: np.ndarray, spell: Callable[[list[int]], list[str]]) -> None:
        """Learn the types of spaCy's `hashes[:, 0]`. `spell` gives the strings of new ones."""
        with self.lock:
            unknown = hashes[self.hashes.find(hashes)[0] < 0, :1]
            distinct = list(dict.fromkeys(unknown[:, 0].tolist()))
            types, old = self.number(spell(distinct)), self.hashes.size
            self.hash_types = with_room(self.hash_types, old + len(types))
            self.hash_types[old : old + len(types)] = types
            self.hashes.add(unknown)


@dataclass(slots=True)
class FilledRows:
    """A column's rows for one table. `rows[type]` means something only where `done[type]`."""

    types: WordTypes
    rows: np.ndarray
    done: np.ndarray
    count: int


class TypeColumn:
    """Rows of numbers for word types, each worked out when it is first asked for.

    `compute` turns a list of strings, which can be empty, into an array with a row for each. It
    gets them in the order of their first appearance, whatever else the table holds.
    """

    def __init__(self, compute: Callable[[list[str]], np.ndarray]) -> None:
        self._compute = compute
        self._filled: FilledRows | None = None

    def values(self, types: WordTypes, ids: np.ndarray) -> np.ndarray:
        """An array in which the row of each of the int32 type `ids` is filled."""
        return self.filled(types, ids).rows

    def filled(self, types: WordTypes, ids: np.ndarray | None) -> FilledRows:
        """As `values`, for a kernel that finds out for itself which rows it lacks."""
        filled, size = self._filled, len(types.strings)
        is_current = filled is not None and filled.types is types and size <= len(filled.done)
        if filled and is_current and (ids is None or filled.count == size):
            return filled
        with types.lock:
            filled, size = self._filled, len(types.strings)
            if filled is None or filled.types is not types:
                rows = np.ascontiguousarray(self._compute([]))
                filled = FilledRows(types, rows, np.zeros(0, bool), 0)
            if size > len(filled.done):
                # A new object, because another thread's `rows` and `done` must go together.
                rows, done = with_room(filled.rows, size), with_room(filled.done, size)
                filled = FilledRows(types, rows, done, filled.count)
                types.is_full |= rows.nbytes > 2 * MAX_BYTES
            self._filled = filled
            new = np.empty(0 if ids is None else len(ids), np.int32)
            if ids is not None and (count := _list_new(ids, filled.done, types.seen, new)):
                new = new[:count]
                strings = list(map(types.strings.__getitem__, new.tolist()))
                filled.rows[new] = self._compute(strings)
                filled.done[new] = True
                filled.count += count
            return filled

    def __reduce__(self) -> tuple[Any, ...]:
        return TypeColumn, (self._compute,)


@kernel
def _list_new(ids: np.ndarray, done: np.ndarray, seen: np.ndarray, new: np.ndarray) -> int:
    """Put in `new` the distinct ids that are not done, and count them."""
    count = 0
    for item in range(len(ids)):
        if not done[np.uint32(ids[item])] and not seen[ids[item]]:
            seen[ids[item]], new[count] = True, ids[item]
            count += 1
    for item in range(count):
        seen[new[item]] = False
    return count


@inline_kernel
def hash_step(key: np.uint64, code: np.uint32) -> np.uint64:
    """A string's 64-bit key, one character further. Like spaCy, we take equal keys for equal."""
    key = (key ^ np.uint64(code)) * np.uint64(0x9E3779B97F4A7C15)
    return key << np.uint64(31) | key >> np.uint64(33)


@kernel
def hash_spans(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, keys: np.ndarray) -> None:
    for span in range(len(starts)):
        key = HASH_START
        for place in range(starts[span], ends[span]):
            key = hash_step(key, codes[np.uint32(place)])
        keys[span, 0] = key
