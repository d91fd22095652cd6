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

Job = Callable[[Language, list[Any]], Any]


def pack(items: Iterable[Any], scale: int = 1) -> Generator[bytes]:
    """Consecutive items in pickled batches, cut by their whole size and not just their text's."""
    batch: list[bytes] = []
    size = 0
    for item in items:
        batch.append(pickle.dumps(item))
        size += len(batch[-1])
        if size >= scale * _BATCH_BYTES or len(batch) >= scale * _BATCH_ITEMS:
            yield pickle.dumps(batch)
            batch, size = [], 0
    if batch:
        yield pickle.dumps(batch)


class Worker:
    """Does a job to one batch at a time. A job's result must hold no Doc."""

    def __init__(self, nlp: Language, job: Job) -> None:
        self._nlp = nlp
        self._job = job
        self._max_strings = len(nlp.vocab.strings) + _LASTING_STRINGS
        self._bytes_seen = 0
        # The end of one thread's memory zone would free the strings of another's Docs.
        self._lock = threading.Lock()

    def __call__(self, batch: bytes) -> Any:
        with self._lock:
            is_full = (
                len(self._nlp.vocab.strings) > self._max_strings
                or self._bytes_seen > _LASTING_BYTES
            )
            self._bytes_seen += len(batch)
            with self._nlp.memory_zone() if is_full else contextlib.nullcontext():
                return self._job(self._nlp, list(map(pickle.loads, pickle.loads(batch))))
