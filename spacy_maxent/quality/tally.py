"""Counting 64-bit hashes within one text, in a table that the next text uses again."""

from typing import Any

import numpy as np

from ..compiled import inline_kernel

_MULTIPLIER = 0x2545F4914F6CDD1D


def new_tally(bounds: np.ndarray) -> np.ndarray:
    """int64 (slots, 2) a hash and its count, for one more item than the longest range has."""
    return np.empty((4 * np.diff(bounds).max(initial=0) + 8, 2), np.int64)


@inline_kernel
def clear(tally: np.ndarray, items: int) -> int:
    """Empty enough of the table for this many items, and return the mask of that part."""
    size = 8
    while size < 2 * items:
        size *= 2
    for slot in range(size):
        tally[slot, 1] = 0
    return size - 1


@inline_kernel
def add(tally: np.ndarray, mask: int, key: Any) -> int:
    """Count a key, and return how often it had been counted before."""
    slot = ((key ^ key >> 29) * _MULTIPLIER >> 32) & mask
    while tally[slot, 1] and tally[slot, 0] != key:
        slot = (slot + 1) & mask
    tally[slot, 0] = key
    tally[slot, 1] += 1
    return tally[slot, 1] - 1


@inline_kernel
def extend(key: int, value: Any) -> int:
    """The hash of a sequence, from the hash of all but its last value."""
    mixed = (key + value + 1) * _MULTIPLIER
    return mixed ^ mixed >> 32


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """A ratio of counts, which is 0 where there is nothing to count."""
    return part / np.maximum(whole, 1)
