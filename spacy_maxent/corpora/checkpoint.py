"""The finished batches of a run, kept beside its output until that is whole."""

import contextlib
import hashlib
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import spacy
import srsly
from spacy.language import Language

from .. import __version__, storage
from .tally import Tally

_COMMIT_SECONDS = 1.0


class Finished(NamedTuple):
    """The result of a batch or a shard."""

    tally: Tally
    kept: bytes = b""  # as they will be written
    rejected: bytes = b""


def fingerprint(shared: Any) -> bytes:
    """A hash of what the workers share: a pipeline with its models and settings, or a chunker."""
    digest = hashlib.sha256(f"{__version__} {spacy.about.__version__}".encode())
    if not isinstance(shared, Language):
        digest.update(srsly.pickle_dumps(shared))
        return digest.digest()
    digest.update(f"{shared.pipe_names} {shared.max_length} {shared.config!r}".encode())
    # The vocabulary's strings are left out, since they grow with use.
    digest.update(shared.vocab.to_bytes(exclude=["strings"]))
    part: Any
    for part in (shared.tokenizer, *(component for _, component in shared.pipeline)):
        if getattr(part, "mapped", False):  # `to_bytes` would copy a model larger than memory
            for block in storage.encode(part.factory, part.fitted_model().to_state()):
                digest.update(block)
        elif hasattr(part, "to_bytes"):
            digest.update(part.to_bytes(exclude=["vocab"]))
    return digest.digest()


class Checkpoint:
    """Each result is saved with a hash of its work and the settings, and reused only for those.

    SQLite makes every save atomic, and locks out a second run with the same output.
    """

    def __init__(self, database: sqlite3.Connection, settings: bytes) -> None:
        self._database = database
        self._settings = settings

    def results[Item: bytes](
        self,
        stage: str,
        job: Any,
        items: Iterable[Item],
        work: Callable[[Iterable[Item]], Iterable[Finished]],
        stamp: Callable[[Item], bytes] | None = None,
    ) -> Iterator[Finished]:
        """The result of each item, in order: an earlier run's, or else one from `work`.

        `stage` tells the passes of one run apart, and the repr of `job` holds their options.
        `stamp` describes the files that an item wrote. If they change, it is done again.
        """
        settings = hashlib.sha256(self._settings + repr(job).encode()).digest()
        waiting: deque[tuple[int, Item | None]] = deque()  # no item where a result is saved

        def digest(item: Item) -> bytes:
            return hashlib.sha256(settings + item + (stamp(item) if stamp else b"")).digest()

        def missing() -> Iterator[Item]:
            for number, item in enumerate(items):
                query = "SELECT digest FROM finished WHERE stage = ? AND number = ?"
                found = self._database.execute(query, (stage, number)).fetchone()
                is_saved = found and found[0] == digest(item)
                waiting.append((number, None if is_saved else item))
                if not is_saved:
                    yield item

        def saved() -> Iterator[Finished]:
            while waiting and waiting[0][1] is None:
                query = "SELECT tally, kept, rejected FROM finished WHERE stage = ? AND number = ?"
                data, *rows = self._database.execute(
                    query, (stage, waiting.popleft()[0])
                ).fetchone()
                tally = Tally.from_bytes(data)
                tally.counts["resumed"] = tally.counts["rows"]
                yield Finished(tally, *rows)

        saved_at = 0.0
        for result in work(missing()):
            yield from saved()
            yield result  # first, so that a batch that stops the run leaves no file behind
            number, item = waiting.popleft()
            assert item is not None
            row = stage, number, digest(item), result.tally.to_bytes(), *result[1:]
            self._database.execute("REPLACE INTO finished VALUES (?, ?, ?, ?, ?, ?)", row)
            if time.monotonic() - saved_at >= _COMMIT_SECONDS:
                self._database.commit()
                saved_at = time.monotonic()
        self._database.commit()
        yield from saved()


@contextlib.contextmanager
def open_checkpoint(output: Path, settings: bytes) -> Iterator[Checkpoint]:
    """The checkpoint of an output. It is deleted if the block succeeds, or it holds nothing."""
    path = output.with_name(f".{output.name}.resume")
    with contextlib.suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    is_needed = True
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=1)) as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; "
                "CREATE TABLE IF NOT EXISTS finished "
                "(stage, number, digest, tally, kept, rejected, PRIMARY KEY (stage, number)); "
                "COMMIT"
            )
            try:
                yield Checkpoint(database, settings)
                is_needed = False
            finally:
                database.commit()
                is_needed &= bool(database.execute("SELECT 1 FROM finished").fetchone())
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise OSError(f"Another run is writing {output}. Wait for it, or stop it.") from None
        raise OSError(
            f"The progress in {path} cannot be used ({error}). Check the disk's free space, or "
            "delete that file to start afresh."
        ) from None
    finally:
        if not is_needed:
            path.with_name(f"{path.name}-journal").unlink(missing_ok=True)  # of a killed run
            path.unlink(missing_ok=True)
