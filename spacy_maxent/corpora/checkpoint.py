"""The finished batches of a run, kept beside its output until that is whole."""

import contextlib
import hashlib
import json
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from .. import __version__

_COMMIT_SECONDS = 1.0

# A batch's kept rows and rejected rows as they will be written, and its counts.
Result = tuple[bytes, bytes, dict[str, int]]


def fingerprint(nlp: Language, settings: Any) -> bytes:
    """A hash of all that decides a batch's result, apart from the batch."""
    about = __version__, spacy.about.__version__, nlp.pipe_names, nlp.max_length, settings
    digest = hashlib.sha256(f"{about!r}{nlp.config!r}".encode())
    # The vocabulary's strings are left out, since they grow with use.
    digest.update(nlp.vocab.to_bytes(exclude=["strings"]))
    for part in (nlp.tokenizer, *(component for _, component in nlp.pipeline)):
        if hasattr(part, "to_bytes"):
            digest.update(part.to_bytes(exclude=["vocab"]))
    return digest.digest()


class Checkpoint:
    """Each result is saved with a hash of its batch and the settings, and reused only for those.

    SQLite makes every save atomic, and locks out a second run with the same output.
    """

    def __init__(self, database: sqlite3.Connection, settings: bytes) -> None:
        self._database = database
        self._settings = settings
        self._size = 0
        self.reused_rows = 0

    def complete(
        self, batches: Iterable[bytes], work: Callable[[Iterable[bytes]], Iterable[Result]]
    ) -> None:
        """Save the result of every batch that has none yet."""
        started: deque[tuple[int, bytes]] = deque()

        def missing() -> Iterator[bytes]:
            for self._size, batch in enumerate(batches, 1):
                key = self._size, hashlib.sha256(self._settings + batch).digest()
                query = "SELECT counts FROM results WHERE number = ? AND digest = ?"
                if found := self._database.execute(query, key).fetchone():
                    self.reused_rows += json.loads(found[0])["rows"]
                else:
                    started.append(key)
                    yield batch

        saved_at = 0.0
        for kept, rejected, counts in work(missing()):
            row = *started.popleft(), json.dumps(counts), kept, rejected
            self._database.execute("REPLACE INTO results VALUES (?, ?, ?, ?, ?)", row)
            if time.monotonic() - saved_at >= _COMMIT_SECONDS:
                self._database.commit()
                saved_at = time.monotonic()
        self._database.commit()

    def results(self) -> Iterator[Result]:
        query = "SELECT kept, rejected, counts FROM results WHERE number <= ? ORDER BY number"
        for kept, rejected, counts in self._database.execute(query, [self._size]):
            yield kept, rejected, json.loads(counts)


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
                "CREATE TABLE IF NOT EXISTS results "
                "(number INTEGER PRIMARY KEY, digest, counts, kept, rejected); COMMIT"
            )
            try:
                yield Checkpoint(database, settings)
                is_needed = False
            finally:
                database.commit()
                is_needed &= bool(database.execute("SELECT 1 FROM results").fetchone())
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise OSError(f"Another run is writing {output}. Wait for it, or stop it.") from None
        raise OSError(
            f"The progress in {path} cannot be used ({error}). Check the disk's free space, or "
            "delete that file to start afresh."
        ) from None
    finally:
        if not is_needed:
            path.unlink(missing_ok=True)
