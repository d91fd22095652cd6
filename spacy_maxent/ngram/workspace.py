"""Where training keeps its long arrays: in memory while they fit, and otherwise on disk."""

import contextlib
import io
import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from .memory import free_memory

# Applies a function to items in other processes, in order, with at most so many under way.
type WorkerMap = Callable[[Callable[[Any], Any], Iterable[Any], int], Iterator[Any]]

# What a row takes while its partition is worked on, and on its way to a worker and back.
_BYTES_PER_ROW, _BYTES_PER_SENT_ROW = 128, 64
_BYTES_PER_NGRAM = 32  # at most, in the arrays that last from counting until the table is built
BYTES_PER_WORD = 250  # of the vocabulary, while it is gathered and ranked
_FASTEST_ROWS = 1 << 20  # larger partitions miss the processor's cache more often
_MAX_PARTITIONS = 2000  # a shuffle's index grows with the square of this
TOKENS_PER_BYTE = _MAX_PARTITIONS // _BYTES_PER_ROW
_BUFFER = 512  # whole chunks bypass it, and dozens of files are open
_INT32_TOKENS = 1_400_000_000  # a table has up to one and a half slots for each token


class Workspace:
    """The memory, disk and workers of one training run. Leaving its `with` block frees the disk.

    memory: The bytes that the run may use; by default, half of what is free.
    folder: Where it spills; by default, the system's temporary folder.
    workers: What counts the partitions, if not this process.
    """

    def __init__(
        self,
        memory: int | None = None,
        folder: str | Path | None = None,
        workers: WorkerMap | None = None,
    ) -> None:
        self.memory = memory or free_memory() // 2
        self.folder = folder
        self._workers = workers
        self._columns: weakref.WeakSet[Column] = weakref.WeakSet()
        self.plan(0, 0, 1)

    def plan(self, tokens: int, words: int, order: int) -> None:
        """Choose the size of partitions, and whether to spill, for a text of this size."""
        memory = max(self.memory - words * BYTES_PER_WORD, self.memory // 4)
        affordable = memory // _BYTES_PER_ROW // (4 if self._workers else 1)
        self.rows = max(min(affordable, _FASTEST_ROWS), tokens // _MAX_PARTITIONS, 1)
        self._spare = memory - min(tokens, self.rows) * _BYTES_PER_ROW
        self.spills = tokens * (order + 1) * _BYTES_PER_NGRAM > self._spare
        self.index_type = np.int32 if tokens <= _INT32_TOKENS else np.int64

    def map[Result](
        self, function: Callable[[Any], Result], items: Iterable[Any]
    ) -> Iterator[Result]:
        if self._workers is None:
            return map(function, items)
        ahead = self._spare // (self.rows * _BYTES_PER_SENT_ROW)
        return self._workers(function, items, max(ahead, 1))

    def column(self, dtype: Any, width: int | None = None) -> Column:
        if not self.spills:
            return self._own(io.BytesIO(), dtype, width)
        # A temporary file has no name, so not even a killed run leaves one behind.
        return self._own(tempfile.TemporaryFile(buffering=_BUFFER, dir=self.folder), dtype, width)

    def growing_column(self, dtype: Any) -> Column:
        """For what comes before `plan`. It moves to disk once it is large."""
        spooled = partial(tempfile.SpooledTemporaryFile, buffering=_BUFFER, dir=self.folder)
        return self._own(spooled(self.memory // 16), dtype, None)

    def _own(self, file: Any, dtype: Any, width: int | None) -> Column:
        self._columns.add(column := Column(file, dtype, width, self.folder))
        return column

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for column in list(self._columns):
            column.close()


class Column:
    """A long array that is appended to in chunks, and read a range at a time.

    `cuts` holds where each chunk starts, and then the length.
    """

    def __init__(self, file: Any, dtype: Any, width: int | None, folder: str | Path | None) -> None:
        self.dtype = np.dtype(dtype)
        self.cuts = [0]
        self._file, self._folder = file, folder
        self._row_shape = (width,) if width else ()
        self._row_bytes = self.dtype.itemsize * (width or 1)
        self.close = weakref.finalize(self, _close, file)

    def __len__(self) -> int:
        return self.cuts[-1]

    def append(self, values: np.ndarray) -> None:
        try:
            self._file.seek(len(self) * self._row_bytes)
            self._file.write(np.ascontiguousarray(values, self.dtype))
            self._file.flush()
        except OSError as error:
            raise OSError(
                error.errno,
                f"The language model's counts do not fit in memory, and cannot be written to "
                f"{self._folder or tempfile.gettempdir()}: {error.strerror}. Free some space "
                "there, train on another disk, or raise `memory`",
            ) from None
        self.cuts.append(len(self) + len(values))

    def read(self, start: int, stop: int) -> np.ndarray:
        return self.gather([start], [stop - start])

    def gather(self, starts: list[int], sizes: list[int]) -> np.ndarray:
        """Several ranges, one after the other."""
        values, done = np.empty((sum(sizes), *self._row_shape), self.dtype), 0
        for start, size in zip(starts, sizes, strict=True):
            if size:
                self._file.seek(start * self._row_bytes)
                self._file.readinto(values[done : done + size])
                done += size
        return values

    def chunk(self, number: int) -> np.ndarray:
        return self.read(*self.cuts[number : number + 2])

    def chunks(self) -> Iterator[np.ndarray]:
        return map(self.chunk, range(len(self.cuts) - 1))

    def view(self) -> np.ndarray:
        """The finished array, which outlives the column. One on disk is mapped, not read."""
        if isinstance(self._file, io.BytesIO):
            return self.read(0, len(self))
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapping, self.dtype)


def _close(file: Any) -> None:
    with contextlib.suppress(OSError):  # on a full disk, it tries the failed write again
        file.close()
