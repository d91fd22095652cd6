"""A hash table that numbers 64-bit keys in the order of their first appearance."""

import numpy as np

from .compiled import inline_kernel, kernel, prefetch

ABSENT = -1
LOOK_AHEAD = 32
# Up to this size a table starts a fifth full at most, which halves the time of a lookup.
_ROOMY_SLOTS = 2**18 - 1


class KeyTable:
    """Never saved: it is built from a model's data, so no file can make it probe for ever."""

    def __init__(self, expected: int = 0) -> None:
        # (a power of two, 2): a key and its id plus one, or zeros. At most half are in use.
        least = max(2 * expected, min(5 * expected, _ROOMY_SLOTS), 512)
        self.slots = np.zeros((1 << least.bit_length(), 2), np.uint64)
        self.size = 0

    def find(self, keys: np.ndarray, column: int = 0) -> tuple[np.ndarray, int]:
        """The int32 id of each of `keys[:, column]`, and the number of them that are ABSENT."""
        ids = np.empty(len(keys), np.int32)
        return ids, find_keys(self.slots, keys, column, ids)

    def add(self, keys: np.ndarray, column: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The id of each of `keys[:, column]`, and the row where each new key first stands."""
        ids, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        size_before, done = self.size, 0
        while True:
            new_firsts = firsts[self.size - size_before :]
            done, self.size = _add_keys(self.slots, self.size, keys, column, done, ids, new_firsts)
            if done == len(keys):
                return ids, firsts[: self.size - size_before]
            self._grow()

    def _grow(self) -> None:
        used = self.slots[self.slots[:, 1] != 0]
        keys = np.empty((self.size, 1), np.uint64)
        keys[used[:, 1] - 1, 0] = used[:, 0]
        larger = KeyTable(self.size)
        larger.add(keys)
        self.slots = larger.slots


@inline_kernel
def home_slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Where the search for a key starts. Prefetch `slots` at twice this."""
    mixed = (key ^ (key >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inline_kernel
def probe(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or the free one where it belongs."""
    slot = home_slot(slots, key)
    # One test for both ends of the search, since which of them comes is hard to predict.
    while min(slots[slot, 0] ^ key, slots[slot, 1]) != 0:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@inline_kernel
def _probe(slots: np.ndarray, keys: np.ndarray, row: int, column: int) -> np.uint64:
    if row + LOOK_AHEAD < len(keys):
        prefetch(slots, 2 * np.int64(home_slot(slots, keys[row + LOOK_AHEAD, column])))
    return probe(slots, keys[row, column])


@kernel
def find_keys(slots: np.ndarray, keys: np.ndarray, column: int, ids: np.ndarray) -> int:
    absent = 0
    for row in range(len(keys)):
        found = np.int32(slots[_probe(slots, keys, row, column), 1]) - 1
        ids[row] = found
        absent += found == ABSENT
    return absent


@kernel
def _add_keys(
    slots: np.ndarray,
    size: int,
    keys: np.ndarray,
    column: int,
    start: int,
    ids: np.ndarray,
    firsts: np.ndarray,
) -> tuple[int, int]:
    """Add keys from row `start` until the table is half full; give the next row and the size."""
    added = 0
    for row in range(start, len(keys)):
        slot = _probe(slots, keys, row, column)
        if slots[slot, 1] == 0:
            if 2 * (size + added) >= len(slots):
                return row, size + added
            firsts[added] = row
            added += 1
            slots[slot, 0] = keys[row, column]
            slots[slot, 1] = size + added
        ids[row] = np.int32(slots[slot, 1]) - 1
    return len(keys), size + added
