"""`annotate` and `train lm` as commands, start-up included, on local and Dask workers."""

import json
import lzma
import os
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from distributed import LocalCluster

from spacy_maxent.formats import make_docs, read_records
from spacy_maxent.workflows.pipelines import blank_pipeline

from .harness import DATA, Row, run_command

# The command, with its summary sent to the file that the first argument names.
COMMAND = (
    "import sys; from spacy_maxent.cli import main; "
    "sys.stdout = open(sys.argv[1], 'w'); sys.exit(main(sys.argv[2:]))"
)
CORPUS = [DATA / "textcat" / f"{name}-train.jsonl.xz" for name in ("authors", "20news")]
TRAINING = DATA / "textcat" / "bbc-train.jsonl.xz"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float  # on Dask, of the process that reads and writes and not of the workers


def run(size: str) -> Iterator[Row]:
    limit = 40 if size == "smoke" else None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = _write_inputs(folder, limit)
        summary = folder / "summary.json"
        tokens: dict[Path, int] = {}
        _train(folder / "model", limit)

        def annotate(path: Path, *options: Any) -> Run:
            output = folder / "out.jsonl"
            found = _measure(summary, "annotate", folder / "model", path, output, *options)
            tokens[path] = json.loads(summary.read_text())["tokens"]
            return found

        def train(path: Path, *options: Any) -> Run:
            return _measure(summary, "train", "lm", path, folder / "lm", "--held-out", 0, *options)

        for task, command in (("annotate", annotate), ("train lm", train)):
            alone = {path: command(path) for path in (small, large)}
            yield from _size_rows(task, alone, tokens)
            pairs = {"local": (alone[large], command(large, "--jobs", 2))}
            if task == "annotate":
                pairs["Dask"] = _on_dask(annotate, large, 1), _on_dask(annotate, large, 2)
                reading = pairs["Dask"][1].cpu_seconds / tokens[large]
                yield _cost_row("annotate on Dask: its own process, with start-up", reading)
            for place, (one, two) in pairs.items():
                times = {"1 worker": one.seconds, "2 workers": two.seconds}
                times["speed-up"] = one.seconds / two.seconds
                yield Row("Workers on the larger input, s", f"{task}, {place}", times, 2)


def _size_rows(task: str, runs: dict[Path, Run], tokens: dict[Path, int]) -> Iterator[Row]:
    for path, found in runs.items():
        values = {"seconds": found.seconds, "peak MB": found.megabytes}
        yield Row("One process", f"{task}, {tokens[path] / 1e6:.1f}M tokens", values)
    # The difference between the sizes leaves start-up out.
    (small, first), (large, second) = runs.items()
    more_tokens = tokens[large] - tokens[small]
    yield _cost_row(task, (second.cpu_seconds - first.cpu_seconds) / more_tokens)
    if task == "train lm":
        gigabytes = (second.megabytes - first.megabytes) / more_tokens * 1e6
        yield Row("Per billion tokens, extrapolated", task, {"peak GB": gigabytes}, 2)


def _cost_row(case: str, seconds_per_token: float) -> Row:
    hours = seconds_per_token * 1e9 / 3600
    return Row("Per billion tokens, extrapolated", case, {"core-hours": hours}, 2)


def _measure(summary: Path, *arguments: Any) -> Run:
    before = os.times()
    command = [sys.executable, "-c", COMMAND, summary, *arguments, "--quiet", "--json"]
    seconds, megabytes = run_command(command)
    return Run(seconds, megabytes, sum(os.times()[2:4]) - sum(before[2:4]))


def _on_dask(command: Any, path: Path, workers: int) -> Run:
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=workers, **options) as cluster:
        return command(path, "--scheduler", cluster.scheduler_address)


def _write_inputs(folder: Path, limit: int | None) -> tuple[Path, Path]:
    """Passages of novels and whole newsgroup posts: every fourth, and all."""
    lines: list[bytes] = []
    for path in CORPUS:
        with lzma.open(path) as file:
            lines += islice(file, limit)
    small, large = folder / "small.jsonl", folder / "large.jsonl"
    small.write_bytes(b"".join(lines[::4]))
    large.write_bytes(b"".join(lines))
    return small, large


def _train(folder: Path, limit: int | None) -> None:
    """The sentencizer, a classifier and a 5-gram model. Running them once compiles the kernels."""
    nlp = blank_pipeline("en")
    nlp.add_pipe("maxent_sentencizer")
    records = list(read_records(TRAINING))
    docs = list(make_docs(nlp, records[:: len(records) // limit if limit else 1]))
    for factory in ("maxent_textcat", "ngram_lm"):
        nlp.add_pipe(factory).fit(docs)
    nlp.to_disk(folder)
    nlp.from_disk(folder)("It is loaded. It runs.")
