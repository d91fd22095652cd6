"""Where batches are worked on: in this process, in local processes, or on Dask."""

import contextlib
import multiprocessing
import os
import signal
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import srsly
from spacy.language import Language
from spacy.tokens.underscore import Underscore

from ..settings import check_int
from .worker import Job, Worker

# Enough that no worker waits while an earlier, slower batch holds up the results.
_BATCHES_PER_WORKER = 4
_MAX_JOBS = 1024

# A function that starts a batch and returns its future, and one that counts the workers.
_Pool = tuple[Callable[[bytes], Any], Callable[[], int]]


@dataclass(frozen=True)
class Cluster:
    """`jobs` processes on this machine, or the workers of the Dask scheduler at an address."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_int("jobs", self.jobs, 1, _MAX_JOBS)
        if self.scheduler is not None and self.jobs > 1:
            raise ValueError("Set either `jobs` or `scheduler`. Dask has its own workers.")

    def map(self, nlp: Language, job: Job, batches: Iterable[bytes]) -> Generator[Any]:
        """The job's result for each batch, in order. Only a few batches are read ahead."""
        if self.scheduler is not None:
            pool = _dask_pool(self.scheduler, nlp, job)
        elif self.jobs > 1:
            pool = _local_pool(self.jobs, nlp, job)
        else:
            yield from map(Worker(nlp, job), batches)
            return
        with pool as (submit, count_workers):
            pending: deque[Any] = deque()
            for batch in batches:
                pending.append(submit(batch))
                while len(pending) >= _BATCHES_PER_WORKER * count_workers():
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


_process_worker: Worker


@contextlib.contextmanager
def _local_pool(jobs: int, nlp: Language, job: Job) -> Iterator[_Pool]:
    pool = ProcessPoolExecutor(jobs, None, _start_process, (nlp, job, Underscore.get_state()))
    try:
        yield lambda batch: pool.submit(_work_in_process, batch), lambda: jobs
    except BrokenProcessPool:
        raise ChildProcessError(
            "A worker process died, perhaps for lack of memory. Run again with fewer `jobs`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_process(nlp: Language, job: Job, extensions: Any) -> None:
    global _process_worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it, and stops the pool
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    Underscore.load_state(extensions)
    _process_worker = Worker(nlp, job)


def _exit_with_parent() -> None:
    """Or the workers of a killed run would wait for batches for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work_in_process(batch: bytes) -> Any:
    return _process_worker(batch)


@contextlib.contextmanager
def _dask_pool(address: str, nlp: Language, job: Job) -> Iterator[_Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ImportError(
            "A `scheduler` needs Dask. Install it with: pip install 'dask[distributed]'"
        ) from None
    with Client(address, set_as_default=False) as client:
        # As a task and not scattered data, the scheduler can make it again when a worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            payload = srsly.pickle_dumps((nlp, job, Underscore.get_state()))
            worker = client.submit(_ShippedWorker, payload, pure=False)
        del payload
        submitted, threads = 0, 1

        def submit(batch: bytes) -> Any:
            nonlocal submitted, threads
            if submitted % threads == 0:  # workers come and go
                threads = max(sum(client.nthreads().values()), 1)
            submitted += 1
            return client.submit(
                _ShippedWorker.work, worker, batch, key=f"batch-{uuid.uuid4().hex}"
            )

        try:
            yield submit, lambda: threads
        except KilledWorker:
            raise ChildProcessError(
                "Several Dask workers died on the same batch. Give them more memory, and check "
                "that they have this version of spacy-maxent."
            ) from None
        except CancelledError:
            raise ConnectionError(f"The Dask scheduler at {address} dropped the work.") from None


class _ShippedWorker:
    """A Worker that Dask can copy at any time. Each copy unpacks the pipeline once."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def work(self, batch: bytes) -> Any:
        # Not on arrival, which would hold up the event loop that reports to the scheduler.
        with self._lock:
            if self._worker is None:
                nlp, job, extensions = srsly.pickle_loads(self._payload)
                # Other runs may be using this process and its extensions.
                for registered, shipped in zip(Underscore.get_state(), extensions, strict=True):
                    registered.update(shipped)
                self._worker = Worker(nlp, job)
        return self._worker(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        return _ShippedWorker, (self._payload,)
