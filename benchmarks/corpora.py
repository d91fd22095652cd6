"""The commands on small and large corpora, start-up included, on local and Dask workers."""

import json
import lzma
import os
import shutil
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from itertools import batched, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import LocalCluster

from spacy_maxent.formats import read_records

from .harness import DATA, Row, run_command
from .tokenizer import trained_pipeline

# The command, with its summary sent to the file that the first argument names.
COMMAND = (
    "import sys; from spacy_maxent.cli import main; "
    "sys.stdout = open(sys.argv[1], 'w'); sys.exit(main(sys.argv[2:]))"
)
CORPUS = [DATA / "textcat" / f"{name}-train.jsonl.xz" for name in ("authors", "20news")]
TICKETS = DATA / "textcat" / "banking77-train.jsonl.xz"
SHARDS = 16
COPIES = 3  # of the shards, so that the work on Dask outweighs the noise of starting
PER_BILLION = "Per billion tokens, extrapolated from two sizes"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float  # on Dask, of the command's own process and not of the workers
    result: dict[str, Any]


def run(size: str) -> Iterator[Row]:
    limit = 80 if size == "smoke" else None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_inputs(folder, limit)
        trained_pipeline(limit).to_disk(model := folder / "model")
        annotate: list[Any] = ["annotate", model]
        files = folder / "small.jsonl", folder / "out.jsonl"
        _measure(folder, *annotate, *files, "--clean")  # these two compile the kernels
        _measure(folder, "chunk", *files, "--max-size", 500)

        tokens: list[int] = []
        cases: list[tuple[str, list[Any], str, list[Any]]] = [
            ("annotate", annotate, "jsonl", []),
            ("annotate, Parquet", annotate, "parquet", []),
            ("annotate --clean", annotate, "jsonl", ["--clean"]),
            ("chunk", ["chunk"], "jsonl", ["--max-size", 500]),
        ]
        for case, command, suffix, options in cases:
            paths = [folder / f"{stem}.{suffix}" for stem in ("small", "large", "out")]
            runs = [_measure(folder, *command, path, paths[2], *options) for path in paths[:2]]
            tokens = tokens or [found.result["tokens"] for found in runs]
            for found, count in zip(runs, tokens, strict=True):
                yield _process_row(f"{case}, {count / 1e6:.1f}M tokens", found)
            # The difference between the sizes leaves start-up out.
            cost = (runs[1].cpu_seconds - runs[0].cpu_seconds) / (tokens[1] - tokens[0])
            yield Row(PER_BILLION, case, {"core-hours": cost * 1e9 / 3600}, 3)
            if command is annotate and not options:
                share = _reading_seconds(paths[1]) / (cost * tokens[1])
                yield Row(
                    "Share of annotate's time, %", f"Reading {suffix}", {"share": 100 * share}
                )
            if case == "annotate":
                two = _measure(folder, *annotate, paths[1], paths[2], "--jobs", 2)
                yield _workers_row("annotate, local, one file", runs[1], two)
                yield from _on_dask(folder, annotate, runs[1])
        yield from _other_commands(folder)
        yield from _many_rows(folder, ["annotate", "blank:en"], 1000 if limit else 1_000_000)


def _on_dask(folder: Path, annotate: list[Any], alone: Run) -> Iterator[Row]:
    """Each worker reads and writes its own shards. The first run lets the workers import all."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    runs, totals = [], []
    with LocalCluster(n_workers=2, **options) as cluster:
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        for shards in "small", "large", "copies":
            before = sum(sum(worker.cpu_times()[:2]) for worker in workers)
            arguments = folder / shards, f"{folder}/out/", "--scheduler", cluster.scheduler_address
            runs.append(_measure(folder, *annotate, *arguments))
            after = sum(sum(worker.cpu_times()[:2]) for worker in workers)
            totals.append(after - before + runs[-1].cpu_seconds)
    yield _workers_row("annotate, Dask, shards", alone, runs[1])
    shares = {
        "with start-up": 100 * runs[2].cpu_seconds / totals[2],
        "of added work": 100
        * (runs[2].cpu_seconds - runs[1].cpu_seconds)
        / (totals[2] - totals[1]),
    }
    case = f"annotate, {runs[2].result['tokens'] / 1e6:.0f}M tokens"
    yield Row("Dask with shards: the command's own process, % of all time", case, shares)


def _other_commands(folder: Path) -> Iterator[Row]:
    small, router = folder / "small.jsonl", folder / "router"
    for case, arguments in {
        "train textcat": ["train", "textcat", small, router],
        "train lm": ["train", "lm", small, folder / "lm"],
        "evaluate": ["evaluate", router, small],
        "inspect": ["inspect", router],
        "convert": ["convert", small, folder / "converted.jsonl"],
    }.items():
        yield _process_row(f"{case}, the smaller input", _measure(folder, *arguments))


def _many_rows(folder: Path, annotate: list[Any], most: int) -> Iterator[Row]:
    tickets = [record.text for record in read_records(TICKETS)]
    for count in most // 10, most:
        table = pa.table({"id": range(count), "text": list(islice(cycle(tickets), count))})
        pq.write_table(table, folder / "rows.parquet", row_group_size=50_000)
        found = _measure(folder, *annotate, folder / "rows.parquet", folder / "out.parquet")
        yield _process_row(f"annotate blank:en, Parquet, {count:,} short rows", found)


def _process_row(case: str, found: Run) -> Row:
    return Row("One process", case, {"seconds": found.seconds, "peak MB": found.megabytes})


def _workers_row(case: str, one: Run, two: Run) -> Row:
    times = {"1 process": one.seconds, "2 workers": two.seconds}
    times["speed-up"] = one.seconds / two.seconds
    return Row("Workers on the larger input, s", case, times, 2)


def _reading_seconds(path: Path) -> float:
    start = time.process_time()
    deque(read_records(path, with_labels=False, annotations=()), 0)
    return time.process_time() - start


def _measure(folder: Path, *arguments: Any) -> Run:
    before, summary = os.times(), folder / "summary.json"
    command = [sys.executable, "-c", COMMAND, summary, *arguments, "--quiet", "--json"]
    seconds, megabytes = run_command(command)
    cpu_seconds = sum(os.times()[2:4]) - sum(before[2:4])
    return Run(seconds, megabytes, cpu_seconds, json.loads(summary.read_text()))


def _write_inputs(folder: Path, limit: int | None) -> None:
    """Passages of novels and whole newsgroup posts: every eighth, and all."""
    lines: list[bytes] = []
    for path in CORPUS:
        with lzma.open(path) as file:
            lines += islice(file, limit)
    for name, some in ("small", lines[::8]), ("large", lines):
        (folder / f"{name}.jsonl").write_bytes(b"".join(some))
        pq.write_table(
            pa.Table.from_pylist(list(map(json.loads, some))), folder / f"{name}.parquet"
        )
        (folder / name).mkdir()
        for number, shard in enumerate(batched(some, len(lines) // SHARDS + 1, strict=False)):
            (folder / name / f"{number:02}.jsonl").write_bytes(b"".join(shard))
    for number in range(COPIES):
        shutil.copytree(folder / "large", folder / "copies" / str(number))
