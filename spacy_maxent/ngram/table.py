"""The lookup table of a back-off model, and the kernel that scores with it.

It is a trie in one int32 array. A slot holds an n-gram's last word and its value and, below the
highest order, its back-off weight and where the slots of its extensions start. Those slots are a
small hash table of their own, so a lookup is exact, costs about one cache miss and always ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..compiled import inline_kernel, kernel, prefetch
from ..storage import State, checked_array, require
from .corpus import BEGIN, NO_HISTORY

MAX_ORDER = 16
_WORD, _VALUE, _BACKOFF, _FIRST = range(4)
_WIDE, _NARROW = 4, 2  # cells in a slot below the highest order, and at it
_EMPTY = -1
# _FIRST is kept modulo this. It never falls, so the slots where it seems to show where it wrapped.
_MODULUS = 1 << 31
_LINE = 16  # cells in a cache line
_BLOCK = 256  # positions whose pending lookups fit in the fastest cache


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
        self._modulus = _MODULUS
        self._wraps = self._survey[1] if sizes.max() >= _MODULUS else np.zeros(0, np.int64)

    @classmethod
    def build(cls, levels: list[Level]) -> Table:
        """From n-grams that are all in memory. Empties `levels` as it goes."""
        sizes, orders = [len(levels[0].words)], []
        ranked = places = np.arange(sizes[0], dtype=np.int32)
        while len(levels) > 1:
            level, above = levels.pop(0), levels[0]
            ranges = above.bounds[:-1][ranked], above.bounds[1:][ranked]
            *extensions, firsts = place_ngrams(
                *ranges, above.words, np.ones(len(above.words), bool)
            )
            contents = level.words[ranked], level.values[ranked], above.backoffs[ranked], firsts
            orders.append(fill_slots(sizes[-1] + 1, places, *contents))
            ranked, places = extensions
            sizes.append(int(firsts[-1]))
        level = levels.pop()
        orders.append(fill_slots(sizes[-1] + 1, places, level.words[ranked], level.values[ranked]))
        return cls(np.concatenate(orders), np.array(sizes, np.int64))

    def score(self, stream: np.ndarray, backs_off: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Each item's float32 value, and the uint8 order of the longest n-gram that ends there.

        The value is that n-gram's, plus the back-off weights of longer histories. Without
        `backs_off`, the weight of the longest such history replaces the value instead. The ids in
        `stream` must be below the vocabulary's size.
        """
        values = np.empty(len(stream), np.float32)
        orders = np.empty(len(stream), np.uint8)
        pending = np.empty((min(len(stream), _BLOCK) + MAX_ORDER, 4), np.int64)
        _score(
            self.cells, self._floats, self._offsets, self._wraps, self._modulus, backs_off, stream,
            pending, values, orders,
        )  # fmt: skip
        return values, orders

    def levels(self) -> Iterator[Level]:
        """What the table was built from, with n-grams in the order of their slots."""
        bounds, backoffs = np.array([0, self.sizes[0]]), np.zeros(1, np.float32)
        for n in range(1, self.order + 1):
            slots = _slots(self.cells, self._offsets, n)
            used = slots[:-1, _WORD] != _EMPTY
            rows = slots[:-1][used]
            bounds = np.r_[0, np.cumsum(used)][bounds]
            yield Level(bounds, rows[:, _WORD], rows[:, _VALUE].view(np.float32), backoffs)
            if n < self.order:
                sizes = np.diff(np.r_[rows[:, _FIRST], slots[-1, _FIRST]]).astype(np.int64)
                bounds = np.r_[0, np.cumsum(sizes % self._modulus)]
                backoffs = rows[:, _BACKOFF].view(np.float32)

    def ngram_counts(self) -> list[int]:
        return list(self._survey[0])

    @cached_property
    def _survey(self) -> tuple[list[int], np.ndarray]:
        """Check every slot. Gives each order's n-gram count, and the cells where _FIRST wraps."""
        counts, wraps = [], []
        for n, above in enumerate([*self.sizes[1:].tolist(), 0], 1):
            slots = _slots(self.cells, self._offsets, n)
            found = np.zeros(above // self._modulus, np.int64)
            counts.append(
                _count_sound(
                    slots, slots.view(np.float32), self.sizes[0], above, self._modulus, found
                )
            )
            require(counts[-1] >= 0, f"the {n}-grams are out of range")
            wraps.append(self._offsets[n - 1] + _WIDE * found)
        return counts, np.concatenate(wraps)

    def to_state(self) -> State:
        return {"cells": self.cells, "sizes": self.sizes}

    @classmethod
    def from_state(cls, state: State, word_count: int) -> Table:
        sizes = checked_array(state, "sizes", np.int64, (None,), (0, 2**52))
        require(1 <= len(sizes) <= MAX_ORDER and sizes[0] == word_count, "the orders are wrong")
        table = cls(checked_array(state, "cells", np.int32, (_offsets(sizes)[-1],)), sizes)
        table.ngram_counts()  # which checks it
        return table


def place_ngrams(
    starts: np.ndarray, ends: np.ndarray, words: np.ndarray, stays: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hash the n-grams that stay into slots. History h has those from `starts[h]` to `ends[h]`.

    Gives the n-grams by history and then by slot, with the pruned ones last; the slot of each of
    those, or -1; and int64 (histories + 1) where each history's slots start.
    """
    ranked, places = np.empty((2, len(words)), np.int32)
    firsts = np.empty(len(starts) + 1, np.int64)
    entries = np.empty(2 * (ends - starts).max(initial=0), np.int32)
    _place(starts, ends, words, stays, entries, ranked, places, firsts)
    return ranked, places, firsts


def fill_slots(
    size: int,
    places: np.ndarray,
    words: np.ndarray,
    values: np.ndarray,
    backoffs: np.ndarray | None = None,
    firsts: np.ndarray | None = None,
) -> np.ndarray:
    """The cells of `size` slots, for n-grams as `place_ngrams` ranks them.

    Below the highest order, `firsts` (n-grams + 1) says where the slots of their extensions start.
    """
    if backoffs is None or firsts is None:
        slots, backoffs, firsts = np.zeros((size, _NARROW), np.int32), values, places
    else:
        slots = np.zeros((size, _WIDE), np.int32)
        firsts = (firsts.astype(np.int64) & (_MODULUS - 1)).astype(np.int32)
    _fill(places, words, values.view(np.int32), backoffs.view(np.int32), firsts, slots)
    return slots.ravel()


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
    starts: np.ndarray,
    ends: np.ndarray,
    words: np.ndarray,
    stays: np.ndarray,
    entries: np.ndarray,
    ranked: np.ndarray,
    places: np.ndarray,
    firsts: np.ndarray,
) -> None:
    """`entries` names the n-gram in each slot of one history."""
    first = done = 0
    for history in range(len(starts)):
        firsts[history], start, end = first, starts[history], ends[history]
        if end == start + 1:  # as for most histories of the higher orders
            ranked[done], places[done] = start, first if stays[start] else -1
            first, done = first + stays[start], done + 1
            continue
        size = 0
        for ngram in range(start, end):
            size += stays[ngram]
        pruned, size = done + size, size * 3 >> 1
        for slot in range(size):
            entries[slot] = _EMPTY
        for ngram in range(start, end):
            if stays[ngram]:
                slot = _home(words[ngram], size)
                while entries[slot] != _EMPTY:
                    slot = slot + 1 if slot + 1 < size else 0
                entries[slot] = ngram
            else:
                ranked[pruned], places[pruned] = ngram, -1
                pruned += 1
        for slot in range(size):
            if entries[slot] != _EMPTY:
                ranked[done], places[done] = entries[slot], first + slot
                done += 1
        first, done = first + size, pruned
    firsts[len(starts)] = first


@kernel
def _fill(
    places: np.ndarray,
    words: np.ndarray,
    values: np.ndarray,
    backoffs: np.ndarray,
    firsts: np.ndarray,
    slots: np.ndarray,
) -> None:
    """An empty slot's extensions start where the next n-gram's do, so it has none."""
    is_wide, slot = slots.shape[1] == _WIDE, 0
    for ngram in range(len(places) + 1):
        place = places[ngram] if ngram < len(places) else len(slots)
        while slot < place:
            slots[slot, _WORD] = _EMPTY
            if is_wide:
                slots[slot, _FIRST] = firsts[ngram]
            slot += 1
        if slot == place < len(slots):
            slots[slot, _WORD], slots[slot, _VALUE] = words[ngram], values[ngram]
            if is_wide:
                slots[slot, _BACKOFF], slots[slot, _FIRST] = backoffs[ngram], firsts[ngram]
            slot += 1


@kernel
def _score(
    cells: np.ndarray,
    floats: np.ndarray,
    offsets: np.ndarray,
    wraps: np.ndarray,
    modulus: int,
    backs_off: bool,
    stream: np.ndarray,
    pending: np.ndarray,
    values: np.ndarray,
    orders: np.ndarray,
) -> None:
    """Go through a block one order at a time, so that its cache misses overlap."""
    # Indices are unsigned, which spares each a test for a negative one.
    u = np.uint64
    order = len(offsets) - 1
    # A block redoes the history that it needs from the block before, which must then overwrite it.
    for block in range((len(stream) - 1) // _BLOCK * _BLOCK, -1, -_BLOCK):
        end = min(block + _BLOCK, len(stream))
        matches = 0  # rows of `pending`: a position, and the cell of the n-gram that ends there
        for i in range(max(block - order + 1, 0), end):
            if stream[u(i)] == NO_HISTORY:
                values[u(i)] = orders[u(i)] = 0
                continue
            cell = np.int64(stream[u(i)]) * (_WIDE if order > 1 else _NARROW)
            values[u(i)], orders[u(i)] = floats[u(cell + _VALUE)], 1
            pending[u(matches), 0], pending[u(matches), 1] = i, cell
            matches += i + 1 < end and stream[u(i + 1)] > BEGIN
        for n in range(2, order + 1):
            width = _WIDE if n < order else _NARROW
            for row in range(u(matches)):
                i, history = pending[row, 0] + 1, pending[row, 1]
                first = np.int64(cells[u(history + _FIRST)])
                size = (cells[u(history + _WIDE + _FIRST)] - first) & (modulus - 1)
                for k in range(len(wraps)):
                    first += modulus * (offsets[n - 2] <= wraps[k] <= history)
                start = offsets[n - 1] + first * width
                cell = start + _home(stream[u(i)], size) * width
                prefetch(cells, cell)
                # A search among many slots tends to run into the next cache line.
                prefetch(cells, cell + (_LINE if size > 4 else _WIDE + _FIRST))
                pending[row, 0], pending[row, 1] = i, cell
                pending[row, 2], pending[row, 3] = start, size
                below = values[u(i)] if backs_off else np.float32(0)
                values[u(i)] = floats[u(history + _BACKOFF)] + below
            lookups, matches = matches, 0
            for row in range(u(lookups)):
                i, cell, start, size = (
                    pending[row, 0],
                    pending[row, 1],
                    pending[row, 2],
                    pending[row, 3],
                )
                word, left = stream[u(i)], size
                # Hits and misses come in no order that the processor could guess, so one branch
                # ends the search for both, and none tells them apart.
                while (cells[u(cell)] != word) & (cells[u(cell)] != _EMPTY) & (left > 1):
                    cell = cell + width if cell + width < start + size * width else start
                    left -= 1
                is_found = (cells[u(cell)] == word) & (size > 0)
                found, held, matched = floats[u(cell + _VALUE)], values[u(i)], orders[u(i)]
                values[u(i)] = found if is_found else held
                orders[u(i)] = matched + (n - matched) * is_found
                pending[u(matches), 0], pending[u(matches), 1] = i, cell
                matches += is_found & (i + 1 < end) & (stream[u(min(i + 1, end - 1))] > BEGIN)


@kernel
def _count_sound(
    slots: np.ndarray,
    floats: np.ndarray,
    word_count: int,
    slots_above: int,
    modulus: int,
    wraps: np.ndarray,
) -> int:
    """The slots in use, or -1 if a word or range is out of bounds, or a number is NaN or +inf."""
    sound, used, previous, wrapped = True, 0, 0, 0
    for slot in range(len(slots)):
        used += (slots[slot, _WORD] != _EMPTY) & (slot + 1 < len(slots))
        sound &= (slots[slot, _WORD] >= _EMPTY) & (slots[slot, _WORD] < word_count)
        sound &= floats[slot, _VALUE] < np.inf
        if slots.shape[1] == _WIDE:
            sound &= floats[slot, _BACKOFF] < np.inf
            if slots[slot, _FIRST] < previous:
                if wrapped == len(wraps) or slots[slot, _FIRST] < 0:
                    return -1
                wraps[wrapped] = slot
                wrapped += 1
            previous = slots[slot, _FIRST]
    return used if sound and wrapped * modulus + previous == slots_above else -1
