"""A folder as the output: each worker reads whole input files and writes a file for each."""

import json
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from .. import progress
from ..formats import Account, Options, Source, to_json
from .checkpoint import Finished
from .cluster import Cluster
from .outputs import is_folder
from .rows import RowJob
from .running import CorpusRun, Route, can_be_reread
from .tally import Tally
from .writing import SUFFIXES, split_name


def shard_routes(inputs: Sequence[str], whole: Route) -> list[Route]:
    """A route for each input file, to its own place below each output folder."""
    if not all(map(is_folder, whole.outputs)):
        raise ValueError("One output is a folder and the other a file. Name two of a kind.")
    if not can_be_reread(whole.sources) or (len(inputs) == 1 and not Path(inputs[0]).is_dir()):
        raise ValueError(
            f"{whole.outputs[0]} is a folder, which needs a folder or several files as the input. "
            "Name a file, such as annotated.jsonl."
        )
    roots, routes = set(map(Path, inputs)), []
    for source in whole.sources:
        path = Path(source.path)
        root = next((parent for parent in path.parents if parent in roots), None)
        below = Path(path.name) if root is None else path.relative_to(root)
        if root is not None and len(roots) > 1:
            below = root.resolve().name / below
        below = below.with_name(_shard_name(source, whole.output_format))
        outputs = [str(Path(folder, below).absolute()) for folder in whole.outputs]
        absolute = source._replace(path=str(path.absolute()))
        routes.append(Route([absolute], outputs, whole.output_format, source.path))
    return routes


def _shard_name(source: Source, output_format: str | None) -> str:
    """A table or JSON file keeps its name, and a document such as a.md becomes a.md.jsonl."""
    name = Path(source.path).name
    named, compression = split_name(name)
    has_rows = named not in (None, "lines")
    if has_rows and output_format in (None, named):
        return name
    stem = Path(name[: len(name) - len(compression)])
    suffix = SUFFIXES.get(output_format or "jsonl", [""])[0]
    return f"{stem.stem if has_rows else stem}{suffix}{compression * (suffix != '.parquet')}"


class ShardedRun(CorpusRun):
    """This process only hands out the files' names and adds up the counts."""

    def _pass(self, action: str, job: RowJob, routes: list[Route], account: Account) -> Tally:
        items = (pickle.dumps((route, _stamp(route.sources[0].path))) for route in routes)
        shard_job, total = _ShardJob(job, self.options, account.tolerant), Tally()
        results = zip(self._results(action, shard_job, items, _stamp_outputs), routes, strict=True)
        for (tally, reading, _), route in progress.track(results, action, "files", len(routes)):
            if not all(map(_stamp, route.outputs)):
                raise _not_shared(route)
            account.add(*json.loads(reading, parse_float=Decimal))
            total.add(tally)
        return total


@dataclass(frozen=True)
class _ShardJob:
    job: RowJob
    options: Options
    # Not in the repr, so that a run that stopped at a bad row can go on with `bad_rows`.
    is_tolerant: bool = field(repr=False)

    def __call__(self, shared: Any, item: bytes) -> Finished:
        """The result has the account of what was read in place of rows."""
        route, expected = pickle.loads(item)
        sees_folders = all(Path(name).parent.is_dir() for name in route.outputs)
        if not sees_folders or _stamp(route.sources[0].path)[:1] != expected[:1]:
            raise _not_shared(route)
        bad_rows: list[Any] = []
        account = Account(bad_rows.append if self.is_tolerant else None)
        with Cluster().start(shared) as workers, progress.shown(False):
            tally = CorpusRun([route], self.options, account, workers, None).write(self.job, "")
        reading = to_json([account.summary(), bad_rows])
        return Finished(tally, reading.encode(errors="surrogatepass"))


def _stamp(name: str) -> tuple[int, ...]:
    """A file's size and times. No program can set ctime, so any change shows with nothing read."""
    try:
        found = Path(name).stat()
    except FileNotFoundError:
        return ()
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _stamp_outputs(item: bytes) -> bytes:
    return repr(list(map(_stamp, pickle.loads(item)[0].outputs))).encode()


def _not_shared(route: Route) -> OSError:
    return OSError(
        f"A worker does not see {route.sources[0].path} or the output folder as this process "
        "does. Put both on a shared disk, or name a file as the output, which needs none."
    )
