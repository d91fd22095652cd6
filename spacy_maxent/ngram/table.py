"""The lookup table of a back-off model, and the kernel that scores with it.

It is a trie in one int32 array. A slot holds an n-gram's last word and its value and, below the
highest order, its back-off weight and where the slots of its extensions start. Those slots are a
small hash table of their own, so a lookup is exact, costs about one cache miss and always ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..compiled import inline_kernel, kernel, prefetch
from ..storage import State, checked_array, require
from .corpus import BEGIN, NO_HISTORY

MAX_ORDER = 16
_WORD, _VALUE, _BACKOFF, _FIRST = range(4)
_WIDE, _NARROW = 4, 2  # cells in a slot below the highest order, and at it
_EMPTY = -1
_BLOCK = 1024  # positions whose pending lookups fit in the fastest cache


@dataclass
class Level:
    """The n-grams of one order, grouped by history. Unigrams are the whole vocabulary, in order."""

    bounds: np.ndarray  # int32 (histories + 1) each history's range of n-grams
    words: np.ndarray  # int32 (n-grams)
    values: np.ndarray  # float32 (n-grams) log10 probabilities
    backoffs: np.ndarray  # float32 (histories) log10 weights of the order below


def histories(bounds: np.ndarray) -> np.ndarray:
    """The history of each n-gram."""
    return np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))


class Table:
    """`sizes` counts the slots of each order. One more slot follows them, to end the last range."""

    def __init__(self, cells: np.ndarray, sizes: np.ndarray) -> None:
        self.cells = cells
        self.cells.flags.writeable = False  # as in a loaded model, so kernels compile once
        self.sizes = sizes
        self.order = len(sizes)
        self._floats = cells.view(np.float32)
        self._offsets = _offsets(sizes)

    @classmethod
    def build(cls, levels: list[Level]) -> Table:
        """Empties `levels` as it goes, to free their memory."""
        sizes = np.array([_slot_count(level) for level in levels], np.int64)
        sizes[0] = len(levels[0].words)
        offsets = _offsets(sizes)
        cells = np.zeros(offsets[-1], np.int32)
        unigrams = _slots(cells, offsets, 1)[:-1]
        unigrams[:, _WORD] = entries = np.arange(sizes[0], dtype=np.int32)
        unigrams[:, _VALUE] = levels.pop(0).values.view(np.int32)
        for n in range(2, len(sizes) + 1):
            level = levels.pop(0)
            parents, entries = entries, np.empty(sizes[n - 1], np.int32)
            _place(
                level.bounds, level.words, level.values.view(np.int32),
                level.backoffs.view(np.int32), parents, _slots(cells, offsets, n - 1),
                entries, _slots(cells, offsets, n),
            )  # fmt: skip
        return cls(cells, sizes)

    def score(self, stream: np.ndarray, backs_off: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Each item's float32 value, and the uint8 order of the longest n-gram that ends there.

        The value is that n-gram's, plus the back-off weights of longer histories. Without
        `backs_off`, the weight of the longest such history replaces the value instead. The ids in
        `stream` must be below the vocabulary's size.
        """
        values = np.empty(len(stream), np.float32)
        orders = np.empty(len(stream), np.uint8)
        pending = np.empty((min(len(stream), _BLOCK) + MAX_ORDER, 4), np.int64)
        _score(self.cells, self._floats, self._offsets, backs_off, stream, pending, values, orders)
        return values, orders

    def levels(self) -> Iterator[Level]:
        """What the table was built from, with n-grams in the order of their slots."""
        bounds, backoffs = np.array([0, self.sizes[0]]), np.zeros(1, np.float32)
        for n in range(1, self.order + 1):
            slots = _slots(self.cells, self._offsets, n)
            used = slots[:-1, _WORD] != _EMPTY
            rows = slots[:-1][used]
            bounds = np.r_[0, np.cumsum(used)][bounds].astype(np.int32)
            yield Level(bounds, rows[:, _WORD], rows[:, _VALUE].view(np.float32), backoffs)
            if n < self.order:
                bounds = np.r_[rows[:, _FIRST], slots[-1, _FIRST]]
                backoffs = rows[:, _BACKOFF].view(np.float32)

    def ngram_counts(self) -> list[int]:
        return [
            int(np.count_nonzero(_slots(self.cells, self._offsets, n)[:-1, _WORD] != _EMPTY))
            for n in range(1, self.order + 1)
        ]

    def to_state(self) -> State:
        return {"cells": self.cells, "sizes": self.sizes}

    @classmethod
    def from_state(cls, state: State, word_count: int) -> Table:
        sizes = checked_array(state, "sizes", np.int64, (None,), (0, 2**31 - 1))
        require(1 <= len(sizes) <= MAX_ORDER and sizes[0] == word_count, "the orders are wrong")
        table = cls(checked_array(state, "cells", np.int32, (_offsets(sizes)[-1],)), sizes)
        for n in range(1, table.order + 1):
            slots = _slots(table.cells, table._offsets, n)
            below = sizes[n] if n < table.order else 0
            sound = _is_sound(slots, slots.view(np.float32), word_count, below)
            require(sound, f"the {n}-grams are out of range")
        return table


def _slot_count(level: Level) -> int:
    return len(level.words) + int((np.diff(level.bounds) >> 1).sum())


def _offsets(sizes: np.ndarray) -> np.ndarray:
    """The first cell of each order, and the number of cells."""
    widths = [_WIDE] * (len(sizes) - 1) + [_NARROW]
    return np.r_[0, np.cumsum((sizes + 1) * widths)]


def _slots(cells: np.ndarray, offsets: np.ndarray, n: int) -> np.ndarray:
    width = _NARROW if n == len(offsets) - 1 else _WIDE
    return cells[offsets[n - 1] : offsets[n]].reshape(-1, width)


@inline_kernel
def _home(word: int, size: int) -> int:
    """Where the search for a word starts, among `size` slots."""
    return ((word * 2654435761) & 0xFFFFFFFF) * size >> 32


@kernel
def _place(
    bounds: np.ndarray,
    words: np.ndarray,
    values: np.ndarray,
    backoffs: np.ndarray,
    parents: np.ndarray,
    history_slots: np.ndarray,
    entries: np.ndarray,
    slots: np.ndarray,
) -> None:
    """Fill one order's slots. `parents` and `entries` name the n-gram in each slot."""
    first = 0
    for parent in range(len(parents)):
        history_slots[parent, _FIRST] = first
        history = parents[parent]
        if history == _EMPTY:
            continue
        history_slots[parent, _BACKOFF] = backoffs[history]
        size = (bounds[history + 1] - bounds[history]) * 3 >> 1
        for slot in range(first, first + size):
            slots[slot, _WORD] = entries[slot] = _EMPTY
        for ngram in range(bounds[history], bounds[history + 1]):
            slot = first + _home(words[ngram], size)
            while entries[slot] != _EMPTY:
                slot = slot + 1 if slot + 1 < first + size else first
            entries[slot] = ngram
            slots[slot, _WORD] = words[ngram]
            slots[slot, _VALUE] = values[ngram]
        first += size
    history_slots[len(parents), _FIRST] = first


@kernel
def _score(
    cells: np.ndarray,
    floats: np.ndarray,
    offsets: np.ndarray,
    backs_off: bool,
    stream: np.ndarray,
    pending: np.ndarray,
    values: np.ndarray,
    orders: np.ndarray,
) -> None:
    """Go through a block one order at a time, so that its cache misses overlap."""
    order = len(offsets) - 1
    # A block redoes the history that it needs from the block before, which must then overwrite it.
    for block in range((len(stream) - 1) // _BLOCK * _BLOCK, -1, -_BLOCK):
        end = min(block + _BLOCK, len(stream))
        matches = 0  # rows of `pending`: a position, and the cell of the n-gram that ends there
        for i in range(max(block - order + 1, 0), end):
            values[i] = orders[i] = 0
            if stream[i] != NO_HISTORY:
                cell = stream[i] * (_WIDE if order > 1 else _NARROW)
                values[i], orders[i] = floats[cell + _VALUE], 1
                pending[matches, 0], pending[matches, 1] = i, cell
                matches += 1
        for n in range(2, order + 1):
            width = _WIDE if n < order else _NARROW
            lookups = 0
            for row in range(matches):
                i, history = pending[row, 0] + 1, pending[row, 1]
                if i < end and stream[i] > BEGIN:
                    first = cells[history + _FIRST]
                    size = cells[history + _WIDE + _FIRST] - first
                    start = offsets[n - 1] + first * width
                    cell = start + _home(stream[i], size) * width
                    prefetch(cells, cell)
                    pending[lookups, 0], pending[lookups, 1], pending[lookups, 2] = i, cell, start
                    pending[lookups, 3] = size
                    values[i] = floats[history + _BACKOFF] + (values[i] if backs_off else 0)
                    lookups += 1
            matches = 0
            for row in range(lookups):
                i, cell, start = pending[row, 0], pending[row, 1], pending[row, 2]
                size = pending[row, 3]
                for _ in range(size):
                    if cells[cell] == stream[i]:
                        values[i], orders[i] = floats[cell + _VALUE], n
                        prefetch(cells, cell + _WIDE + _FIRST)
                        pending[matches, 0], pending[matches, 1] = i, cell
                        matches += 1
                        break
                    if cells[cell] == _EMPTY:
                        break
                    cell = cell + width if cell + width < start + size * width else start


@kernel
def _is_sound(slots: np.ndarray, floats: np.ndarray, word_count: int, slots_below: int) -> bool:
    """Whether words and ranges are in bounds, and no number is NaN or positive infinity."""
    sound = True
    previous = 0
    for slot in range(len(slots)):
        sound &= (slots[slot, _WORD] >= _EMPTY) & (slots[slot, _WORD] < word_count)
        sound &= floats[slot, _VALUE] < np.inf
        if slots.shape[1] == _WIDE:
            sound &= (floats[slot, _BACKOFF] < np.inf) & (slots[slot, _FIRST] >= previous)
            previous = slots[slot, _FIRST]
    return sound and previous == slots_below
