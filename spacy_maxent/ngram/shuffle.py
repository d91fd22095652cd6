"""Asking about keys in any order, while reading and writing only long runs.

Each block of records is sorted into the partitions of their keys. A partition then reads its
records and answers them, and each block gets its answers back in its own order.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..compiled import kernel
from .workspace import Workspace

_GUIDE_BITS = 14


class Shuffle:
    """`blocks` are (records, `width`), with the key first. One with a negative key is left out.

    Partition p has the keys from `cuts[p]` up to `cuts[p + 1]`.
    """

    def __init__(
        self,
        workspace: Workspace,
        cuts: Sequence[int],
        blocks: Iterable[np.ndarray],
        width: int,
        answer_type: Any,
    ) -> None:
        self._rows = workspace.rows
        self._records = workspace.column(workspace.index_type, width)
        self._sources = workspace.column(np.int32)  # each sorted record's row in its block
        self._answers = workspace.column(answer_type)
        self._lengths: list[int] = []
        ends = np.array(cuts[1:], np.int64)
        # Spares each record a binary search: the first partition that its leading bits allow.
        shift = max(cuts[-1].bit_length() - _GUIDE_BITS, 0)
        guide = np.searchsorted(ends, np.arange(1 << _GUIDE_BITS) << shift, "right")
        sizes = []
        for block in blocks:
            sizes.append(np.zeros(len(ends), np.int64))
            records = np.empty_like(block)
            partitions, sources = np.empty((2, len(block)), np.int32)
            kept = _sort(
                block, ends, guide, shift, partitions, sizes[-1], np.empty_like(ends), records,
                sources,
            )  # fmt: skip
            self._records.append(records[:kept])
            self._sources.append(sources[:kept])
            self._lengths.append(len(block))
        # All are (blocks, partitions). Records lie by block, and answers by partition.
        self._sizes = np.array(sizes)
        self._record_starts = _starts(self._sizes)
        self._answer_starts = _starts(self._sizes.T).T

    def pieces(self, partition: int) -> Iterator[np.ndarray]:
        """A partition's records, in as few arrays as fit in memory, and in at least one."""
        starts, sizes = (
            self._record_starts[:, partition].tolist(),
            self._sizes[:, partition].tolist(),
        )
        first = held = 0
        for block, size in enumerate(sizes):
            if held and size and held + size > self._rows:
                yield self._records.gather(starts[first:block], sizes[first:block])
                first, held = block, 0
            held += size
        yield self._records.gather(starts[first:], sizes[first:])

    def answer(self, values: np.ndarray) -> None:
        """Give a value for each record of the next piece, from the first partition to the last."""
        self._answers.append(values)

    def answers(self, block: int) -> np.ndarray:
        """The value for each record of a block, or -1 for one that was left out."""
        values = np.full(self._lengths[block], -1, self._answers.dtype)
        ranges = self._answer_starts[block].tolist(), self._sizes[block].tolist()
        values[self._sources.chunk(block)] = self._answers.gather(*ranges)
        return values


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes).reshape(sizes.shape) - sizes


@kernel
def _sort(
    block: np.ndarray,
    ends: np.ndarray,
    guide: np.ndarray,
    shift: int,
    partitions: np.ndarray,
    sizes: np.ndarray,
    cursors: np.ndarray,
    records: np.ndarray,
    sources: np.ndarray,
) -> int:
    """A stable counting sort by partition. Returns how many records were kept."""
    for row in range(len(block)):
        if block[row, 0] >= 0:
            partition = guide[block[row, 0] >> shift]
            while block[row, 0] >= ends[partition]:
                partition += 1
            partitions[row] = partition
            sizes[partition] += 1
    kept = 0
    for partition in range(len(sizes)):
        cursors[partition] = kept
        kept += sizes[partition]
    for row in range(len(block)):
        if block[row, 0] >= 0:
            target = cursors[partitions[row]]
            cursors[partitions[row]] = target + 1
            sources[target] = row
            for field in range(block.shape[1]):
                records[target, field] = block[row, field]
    return kept
