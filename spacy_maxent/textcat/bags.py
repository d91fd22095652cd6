"""Bags of features: which ones each text holds, and their values before any scaling."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel

VALUES = ("tfidf", "binary", "count")
_TFIDF, _BINARY = VALUES.index("tfidf"), VALUES.index("binary")
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SMALL_COUNTS = 1 + np.log(np.arange(1, 65, dtype=np.float32))


class Bags(NamedTuple):
    """Row `i` holds the features `ids[starts[i]:starts[i + 1]]`, each once."""

    starts: np.ndarray  # int64 (rows + 1)
    ids: np.ndarray  # int32 (entries)
    values: np.ndarray  # float32 (entries)
    unknown: np.ndarray  # float32 (rows): how many features the model has not seen


def count(ids: np.ndarray, bounds: np.ndarray, values: str) -> Bags:
    """The bags of int32 feature ids, where row `i` is `ids[bounds[i]:bounds[i + 1]]`."""
    starts, unknown = np.empty_like(bounds), np.empty(len(bounds) - 1, np.float32)
    distinct, counts = np.empty(len(ids) + 1, np.int32), np.empty(len(ids) + 1, np.float32)
    table = np.empty((8 * len(ids) + 16, 2), np.uint32)
    size = _count(ids, bounds, VALUES.index(values), table, starts, distinct, counts, unknown)
    return Bags(starts, distinct[:size], counts[:size], unknown)


@kernel
def _count(
    ids: np.ndarray,
    bounds: np.ndarray,
    kind: int,
    table: np.ndarray,
    starts: np.ndarray,
    distinct: np.ndarray,
    values: np.ndarray,
    unknown: np.ndarray,
) -> int:
    """Each row has a hash table of its own size, so that it stays in the fastest cache.

    A slot holds an id plus two and its entry, or zeros. Whether an id is new, or ABSENT, is hard
    to predict, so the loop has no branch for either. ABSENT counts in the spare last entry.
    """
    size, spare = np.uint32(0), np.uint32(len(ids))
    starts[0] = 0
    for row in range(len(bounds) - 1):
        slots = 16
        while slots < 4 * (bounds[row + 1] - bounds[row]):
            slots *= 2
        for slot in range(slots):
            table[slot, 0] = table[slot, 1] = 0
        mask = np.uint64(slots - 1)
        table[0, 0], table[0, 1], values[spare] = 1, spare, 0
        for item in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            key = np.uint32(ids[item] + 2)
            place = (np.uint64(ids[item] + 1) * _GOLDEN >> np.uint64(32)) & mask
            while min(table[place, 0] ^ key, table[place, 0]) != 0:
                place = (place + np.uint64(1)) & mask
            is_new = np.uint32(table[place, 0] == 0)
            entry = np.uint32(table[place, 1] + is_new * size)
            table[place, 0], table[place, 1] = key, entry
            distinct[size], values[size] = ids[item], 0
            values[entry] += 1
            size = np.uint32(size + is_new)
        starts[row + 1], unknown[row] = size, values[spare]
    if kind == _BINARY:
        for feature in range(size):
            values[feature] = 1
    if kind == _TFIDF:
        for feature in range(size):
            if values[feature] <= len(_SMALL_COUNTS):
                values[feature] = _SMALL_COUNTS[np.uint32(values[feature] - 1)]
            else:
                values[feature] = 1 + np.log(values[feature])
    return int(size)
