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
from functools import partial
from typing import Any, NamedTuple

import srsly
from spacy.tokens.underscore import Underscore

from ..extras import require
from ..settings import check_int
from .worker import Job, Worker

# Enough that no worker waits while an earlier, slower batch holds up the results.
_BATCHES_PER_WORKER = 4
_MAX_JOBS = 1024


class Workers(NamedTuple):
    """A running pool. `map(job, batches)` gives results in order, and reads only a few ahead."""

    map: Callable[[Job, Iterable[bytes]], Iterator[Any]]


@dataclass(frozen=True)
class Cluster:
    """`jobs` processes on this machine, or the workers of the Dask scheduler at an address."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_int("jobs", self.jobs, 1, _MAX_JOBS)
        if self.scheduler is not None and self.jobs > 1:
            raise ValueError("Set either `jobs` or `scheduler`. Dask has its own workers.")

    def start(self, shared: Any) -> contextlib.AbstractContextManager[Workers]:
        """Give each worker its copy of `shared`, which every job gets as its first argument."""
        if self.scheduler is not None:
            return _dask_workers(self.scheduler, shared)
        if self.jobs > 1:
            return _local_workers(self.jobs, shared)
        worker = Worker(shared)
        return contextlib.nullcontext(
            Workers(lambda job, batches: map(partial(worker, job), batches))
        )

    def map(self, shared: Any, job: Job, batches: Iterable[bytes]) -> Generator[Any]:
        """Start workers for one job, and yield its result for each batch."""
        with self.start(shared) as workers:
            yield from workers.map(job, batches)


_process_worker: Worker


@contextlib.contextmanager
def _local_workers(jobs: int, shared: Any) -> Iterator[Workers]:
    pool = ProcessPoolExecutor(jobs, None, _start_process, (shared, Underscore.get_state()))

    def map_batches(job: Job, batches: Iterable[bytes]) -> Iterator[Any]:
        work = partial(_work_in_process, job)
        return pool.map(work, batches, buffersize=_BATCHES_PER_WORKER * jobs)

    try:
        _check_start(pool, jobs)
        yield Workers(map_batches)
    except BrokenProcessPool:
        raise ChildProcessError(
            "A worker process died, perhaps for lack of memory. Run again with fewer `jobs`."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _check_start(pool: ProcessPoolExecutor, jobs: int) -> None:
    """A new process imports the user's script. With no guard, that would start workers in turn."""
    try:
        list(pool.map(int, range(jobs)))
    except BrokenProcessPool, ConnectionError, EOFError:
        raise ChildProcessError(
            "The worker processes could not start. Each imports your script, so put the call "
            'under `if __name__ == "__main__":`, and define your own components in a file.'
        ) from None
    except RuntimeError as error:
        if "__main__" in str(error):  # Python's refusal, in that new process. Its parent reports.
            raise SystemExit(1) from None
        raise


def _start_process(shared: Any, extensions: Any) -> None:
    global _process_worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it, and stops the pool
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    Underscore.load_state(extensions)
    _process_worker = Worker(shared)


def _exit_with_parent() -> None:
    """Or the workers of a killed run would wait for batches for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work_in_process(job: Job, batch: bytes) -> Any:
    return _process_worker(job, batch)


@contextlib.contextmanager
def _dask_workers(address: str, shared: Any) -> Iterator[Workers]:
    distributed = require("distributed", "dask", "A `scheduler`")
    with distributed.Client(address, set_as_default=False) as client:
        # As a task and not scattered data, the scheduler can make it again when a worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            payload = srsly.pickle_dumps((shared, Underscore.get_state()))
            worker = client.submit(_ShippedWorker, payload, pure=False)
        del payload

        def map_batches(job: Job, batches: Iterable[bytes]) -> Iterator[Any]:
            """`Executor.map` reads a fixed number ahead, but Dask's workers come and go."""
            pending: deque[Any] = deque()
            threads, work = 1, partial(_ShippedWorker.work, job=job)
            for number, batch in enumerate(batches):
                if number % threads == 0:
                    threads = max(sum(client.nthreads().values()), 1)
                pending.append(client.submit(work, worker, batch, key=f"batch-{uuid.uuid4().hex}"))
                while len(pending) >= _BATCHES_PER_WORKER * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

        try:
            yield Workers(map_batches)
        except distributed.KilledWorker:
            raise ChildProcessError(
                "Several Dask workers died on the same batch. Give them more memory, and check "
                "that they have this version of spacy-maxent."
            ) from None
        except CancelledError:
            raise ConnectionError(f"The Dask scheduler at {address} dropped the work.") from None


class _ShippedWorker:
    """A Worker that Dask can copy at any time. Each copy unpacks what is shared once."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def work(self, batch: bytes, job: Job) -> Any:
        # Not on arrival, which would hold up the event loop that reports to the scheduler.
        with self._lock:
            if self._worker is None:
                shared, extensions = srsly.pickle_loads(self._payload)
                # Other runs may be using this process and its extensions.
                for registered, shipped in zip(Underscore.get_state(), extensions, strict=True):
                    registered.update(shipped)
                self._worker = Worker(shared)
        return self._worker(job, batch)

    def __reduce__(self) -> tuple[Any, ...]:
        return _ShippedWorker, (self._payload,)
