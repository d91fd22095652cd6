"""Bags of features: which ones each text holds, and their values before any scaling."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel

VALUES = ("tfidf", "binary", "count")
_TFIDF, _BINARY = VALUES.index("tfidf"), VALUES.index("binary")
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
    distinct, counts = np.empty_like(ids), np.empty(len(ids), np.float32)
    table = np.empty(4 * len(ids) + 16, np.int32)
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
    """Each row has a hash table of its own size, so that it stays in the fastest cache."""
    size = starts[0] = 0
    for row in range(len(bounds) - 1):
        slots = 16
        while slots < 2 * (bounds[row + 1] - bounds[row]):
            slots *= 2
        for slot in range(slots):
            table[slot] = -1
        mask, absent = np.uint64(slots - 1), 0
        for item in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            feature = ids[item]
            if feature < 0:
                absent += 1
                continue
            place = (np.uint64(feature) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
            while table[place] >= 0 and distinct[np.uint32(table[place])] != feature:
                place = (place + np.uint64(1)) & mask
            if table[place] < 0:
                table[place] = size
                distinct[np.uint64(size)], values[np.uint64(size)] = feature, 1
                size += 1
            elif kind != _BINARY:
                values[np.uint32(table[place])] += 1
        starts[row + 1], unknown[row] = size, absent
    if kind == _TFIDF:
        for entry in range(size):
            if values[entry] <= len(_SMALL_COUNTS):
                values[entry] = _SMALL_COUNTS[np.uint32(values[entry] - 1)]
            else:
                values[entry] = 1 + np.log(values[entry])
    return size
