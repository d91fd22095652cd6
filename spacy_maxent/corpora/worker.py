"""Batches, and the pipeline that works through them in bounded memory."""

import contextlib
import gc
import pickle
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language

_BATCH_BYTES = 1 << 19
_BATCH_ITEMS = 2000
_PICKLED_TOGETHER = 16
# Nothing is cached inside a memory zone, which makes tokenizing slower. So a worker
# first lets the vocabulary learn the common words, and uses zones once it reaches either limit.
_LASTING_STRINGS = 50_000
_LASTING_BYTES = 64 << 20
# The size of each pipeline's vocabulary before its first batch, and the bytes of all its batches.
_growth = WeakKeyDictionary[Language, tuple[int, int]]()

# From what all workers share, such as a pipeline, and one item of work, to a result with no Doc.
Job = Callable[[Any, Any], Any]


class Packed(bytes):
    """A list of items, pickled a few at a time. A job is given the list."""


def pack(items: Iterable[Any], scale: int = 1) -> Generator[Packed]:
    """Consecutive items in batches, cut by their whole size and not just their text's."""
    remaining, batch = iter(items), list[bytes]()
    size, count, step = 0, 0, 1
    while some := list(islice(remaining, min(step, scale * _BATCH_ITEMS - count))):
        batch.append(pickle.dumps(some))
        size, count = size + len(batch[-1]), count + len(some)
        # Small items pickle faster together. Large ones must not overshoot the batch's size.
        step = min(2 * step, _PICKLED_TOGETHER) if len(batch[-1]) < _BATCH_BYTES // 16 else 1
        if size >= scale * _BATCH_BYTES or count >= scale * _BATCH_ITEMS:
            yield Packed(pickle.dumps(batch))
            batch, size, count = [], 0, 0
    if batch:
        yield Packed(pickle.dumps(batch))


def packed(items: list[Any]) -> Packed:
    """One batch of all these items."""
    return Packed(pickle.dumps([pickle.dumps(items)]))


class Worker:
    """Does jobs to one item at a time, with what all workers share."""

    def __init__(self, shared: Any) -> None:
        self._shared = shared
        # The end of one thread's memory zone would free the strings of another's Docs.
        self._lock = threading.Lock()

    def __call__(self, job: Job, item: Any) -> Any:
        with self._lock, contextlib.ExitStack() as stack:
            if isinstance(item, Packed):
                if isinstance(self._shared, Language) and _has_grown_enough(self._shared, item):
                    stack.enter_context(self._shared.memory_zone())
                stack.enter_context(collector_paused())
                return job(self._shared, [*chain(*map(pickle.loads, pickle.loads(item)))])
            return job(self._shared, item)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """A batch's rows would count as long-lived, and set off collections of the whole heap."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _has_grown_enough(nlp: Language, batch: Packed) -> bool:
    first_strings, bytes_seen = _growth.get(nlp, (len(nlp.vocab.strings), 0))
    _growth[nlp] = first_strings, bytes_seen + len(batch)
    return len(nlp.vocab.strings) - first_strings > _LASTING_STRINGS or bytes_seen > _LASTING_BYTES
