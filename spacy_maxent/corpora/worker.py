"""Batches, and the pipeline that works through them in bounded memory."""

import contextlib
import pickle
import threading
from collections.abc import Callable, Generator, Iterable
from typing import Any

from spacy.language import Language

_BATCH_BYTES = 1 << 19
_BATCH_ITEMS = 2000
# Nothing is cached inside a memory zone, which makes tokenizing slower. So a worker
# first lets the vocabulary learn the common words, and uses zones once it reaches either limit.
_LASTING_STRINGS = 50_000
_LASTING_BYTES = 64 << 20

# From what all workers share, such as a pipeline, and one item of work, to a result with no Doc.
Job = Callable[[Any, Any], Any]


class Packed(bytes):
    """A list of items, pickled one by one. A job is given the list."""


def pack(items: Iterable[Any], scale: int = 1) -> Generator[Packed]:
    """Consecutive items in batches, cut by their whole size and not just their text's."""
    batch: list[bytes] = []
    size = 0
    for item in items:
        batch.append(pickle.dumps(item))
        size += len(batch[-1])
        if size >= scale * _BATCH_BYTES or len(batch) >= scale * _BATCH_ITEMS:
            yield Packed(pickle.dumps(batch))
            batch, size = [], 0
    if batch:
        yield Packed(pickle.dumps(batch))


class Worker:
    """Does jobs to one batch at a time, with what all batches share."""

    def __init__(self, shared: Any) -> None:
        self._shared = shared
        self._nlp = shared if isinstance(shared, Language) else None
        self._max_strings = self._count_strings() + _LASTING_STRINGS
        self._bytes_seen = 0
        # The end of one thread's memory zone would free the strings of another's Docs.
        self._lock = threading.Lock()

    def __call__(self, job: Job, item: Any) -> Any:
        with self._lock:
            is_full = self._count_strings() > self._max_strings or self._bytes_seen > _LASTING_BYTES
            if isinstance(item, Packed):
                self._bytes_seen += len(item)
                item = list(map(pickle.loads, pickle.loads(item)))
            with self._nlp.memory_zone() if self._nlp and is_full else contextlib.nullcontext():
                return job(self._shared, item)

    def _count_strings(self) -> int:
        return len(self._nlp.vocab.strings) if self._nlp else 0
