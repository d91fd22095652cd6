"""Where batches are worked on: in this process, in local processes, or on Dask."""

import contextlib
import multiprocessing
import os
import signal
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import srsly
from spacy.tokens.underscore import Underscore

from ..extras import require
from ..settings import check_int
from .worker import Job, Worker

# Enough that no worker waits while an earlier, slower batch holds up the results.
_ITEMS_PER_WORKER = 4
_MAX_JOBS = 1024


@dataclass(frozen=True)
class Cluster:
    """`jobs` processes on this machine, or the workers of the Dask scheduler at an address."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_int("jobs", self.jobs, 1, _MAX_JOBS)
        if self.scheduler is not None and self.jobs > 1:
            raise ValueError("Set either `jobs` or `scheduler`. Dask has its own workers.")

    @contextlib.contextmanager
    def start(self, shared: Any) -> Iterator[Workers]:
        """Give each worker its copy of `shared`, which every job gets as its first argument."""
        if self.scheduler is not None:
            with _dask_workers(self.scheduler, shared) as workers:
                yield workers
        elif self.jobs > 1:
            with contextlib.closing(_LocalWorkers(self.jobs, shared)) as workers:
                yield workers
        else:
            yield _OwnProcess(Worker(shared))

    def map(self, shared: Any, job: Job, items: Iterable[Any]) -> Generator[Any]:
        """Start workers for one job, and yield its result for each item."""
        with self.start(shared) as workers:
            yield from workers.map(job, items)


class Workers(Protocol):
    def map(self, job: Job, items: Iterable[Any], ahead: int | None = None) -> Iterator[Any]:
        """`job(shared, item)` for each item, in order, with at most `ahead` items under way.

        The items of a worker that dies are done again, so a job must be safe to repeat.
        """


@dataclass
class _OwnProcess:
    worker: Worker

    def map(self, job: Job, items: Iterable[Any], ahead: int | None = None) -> Iterator[Any]:
        return map(partial(self.worker, job), items)


class _LocalWorkers:
    def __init__(self, jobs: int, shared: Any) -> None:
        self._jobs, self._shared = jobs, shared
        self._start()

    def map(self, job: Job, items: Iterable[Any], ahead: int | None = None) -> Iterator[Any]:
        remaining, unfinished = iter(items), deque[Any]()

        def handed_out() -> Iterator[Any]:
            yield from list(unfinished)
            for item in remaining:
                unfinished.append(item)
                yield item

        work, is_retry = partial(_work_in_process, job), False
        size = max((ahead or _ITEMS_PER_WORKER * self._jobs) - 1, 1)  # besides the one awaited
        while True:
            try:
                for result in self._pool.map(work, handed_out(), buffersize=size):
                    unfinished.popleft()
                    is_retry = False
                    yield result
                return
            except BrokenProcessPool:
                if is_retry:
                    raise ChildProcessError(
                        "A worker process died twice on the same work, perhaps for lack of "
                        "memory. Run again with fewer `jobs`."
                    ) from None
                is_retry = True
                self.close()
                self._start()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start(self) -> None:
        state = self._shared, Underscore.get_state()
        self._pool = ProcessPoolExecutor(self._jobs, None, _start_process, state)
        # A new process imports the user's script. With no guard, that would start workers in turn.
        try:
            list(self._pool.map(int, range(self._jobs)))
        except BrokenProcessPool, ConnectionError, EOFError:
            raise ChildProcessError(
                "The worker processes could not start. Each imports your script, so put the call "
                'under `if __name__ == "__main__":`, and define your own components in a file.'
            ) from None
        except RuntimeError as error:
            if "__main__" in str(error):  # Python's refusal in that process, whose parent reports
                raise SystemExit(1) from None
            raise


_process_worker: Worker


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


def _work_in_process(job: Job, item: Any) -> Any:
    return _process_worker(job, item)


@contextlib.contextmanager
def _dask_workers(address: str, shared: Any) -> Iterator[Workers]:
    distributed = require("distributed", "dask", "A `scheduler`")
    with distributed.Client(address, set_as_default=False) as client:
        try:
            yield _DaskWorkers(client, shared)
        except distributed.KilledWorker:
            raise ChildProcessError(
                "Several Dask workers died on the same batch. Give them more memory, and check "
                "that they have this version of spacy-maxent."
            ) from None
        except CancelledError:
            raise ConnectionError(f"The Dask scheduler at {address} dropped the work.") from None


class _DaskWorkers:
    def __init__(self, client: Any, shared: Any) -> None:
        self._client = client
        # As a task and not scattered data, the scheduler can make it again when a worker dies.
        payload = srsly.pickle_dumps((shared, Underscore.get_state()))
        self._worker = self._submit(_ShippedWorker, payload)

    def map(self, job: Job, items: Iterable[Any], ahead: int | None = None) -> Iterator[Any]:
        """`Executor.map` reads a fixed number of items ahead, but Dask's workers come and go."""
        pending: deque[Any] = deque()
        threads = 1
        for number, item in enumerate(items):
            if number % threads == 0:
                threads = max(sum(self._client.nthreads().values()), 1)
            # In a partial, since Dask would search an argument's lists for tasks.
            work = partial(_ShippedWorker.work, job=job, item=item)
            pending.append(self._submit(work, self._worker))
            while len(pending) >= (ahead or _ITEMS_PER_WORKER * threads):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _submit(self, function: Any, argument: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, argument, key=f"maxent-{uuid.uuid4().hex}")


class _ShippedWorker:
    """A Worker that Dask can copy at any time. Each copy unpacks what is shared once."""

    def __init__(self, payload: bytes) -> None:
        self._payload = payload
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def work(self, job: Job, item: Any) -> Any:
        # Not on arrival, which would hold up the event loop that reports to the scheduler.
        with self._lock:
            if self._worker is None:
                shared, extensions = srsly.pickle_loads(self._payload)
                # Other runs may be using this process and its extensions.
                for registered, shipped in zip(Underscore.get_state(), extensions, strict=True):
                    registered.update(shipped)
                self._worker = Worker(shared)
        return self._worker(job, item)

    def __reduce__(self) -> tuple[Any, ...]:
        return _ShippedWorker, (self._payload,)
