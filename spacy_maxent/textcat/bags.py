"""Bags of features: which ones each text holds, and their values before any scaling."""

from typing import NamedTuple

import numpy as np

from ..compiled import inline_kernel, kernel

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
    starts, unknown = np.zeros_like(bounds), np.empty(len(bounds) - 1, np.float32)
    table, distinct, counts = scratch(len(ids))
    _count_rows(ids, bounds, VALUES.index(values), table, distinct, counts, starts, unknown)
    return Bags(starts, distinct[: starts[-1]].copy(), counts[: starts[-1]].copy(), unknown)


def scratch(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `table`, `distinct` and `values` with which `count_row` can count this many ids."""
    return np.empty((8 * size + 16, 2), "u4"), np.empty(size + 1, "i4"), np.empty(size + 1, "f4")


@inline_kernel
def count_row(
    ids: np.ndarray,
    first: int,
    end: int,
    kind: int,
    table: np.ndarray,
    distinct: np.ndarray,
    values: np.ndarray,
    start: int,
) -> int:
    """Write the bag of `ids[first:end]` from the entry `start` on, and give the next entry.

    The hash table has the row's own size, so that it stays in the fastest cache. A slot holds an
    id plus two and its entry, or zeros. Whether an id is new, or ABSENT, is hard to predict, so the
    loop has no branch for either. ABSENT is counted in the last of `values`.
    """
    size, spare, slots = np.uint32(start), np.uint32(len(values) - 1), 16
    while slots < 4 * (end - first):
        slots *= 2
    for slot in range(slots):
        table[slot, 0] = table[slot, 1] = 0
    mask = np.uint64(slots - 1)
    table[0, 0], table[0, 1], values[spare] = 1, spare, 0
    for item in range(np.uint64(first), np.uint64(end)):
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
    for feature in range(np.uint64(start), np.uint64(size)):
        if kind == _BINARY:
            values[feature] = 1
        elif kind == _TFIDF and values[feature] <= len(_SMALL_COUNTS):
            values[feature] = _SMALL_COUNTS[np.uint32(values[feature] - 1)]
        elif kind == _TFIDF:
            values[feature] = 1 + np.log(values[feature])
    return int(size)


@kernel
def _count_rows(
    ids: np.ndarray,
    bounds: np.ndarray,
    kind: int,
    table: np.ndarray,
    distinct: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    unknown: np.ndarray,
) -> None:
    for row in range(len(unknown)):
        first, end = bounds[row], bounds[row + 1]
        starts[row + 1] = count_row(ids, first, end, kind, table, distinct, values, starts[row])
        unknown[row] = values[-1]
