"""One pass of a job over a corpus: reading, workers, resuming and writing."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .. import progress
from ..formats import Account, Options, Record, Source, fault, parquet_schema, records_of
from .checkpoint import Checkpoint, Finished
from .cluster import Workers
from .outputs import STANDARD_STREAM, is_stream, open_output
from .rows import BatchJob, InputRow, RowJob, as_item
from .tally import Tally
from .worker import Job, pack
from .writing import Writer, output_format
lazy from .parquet import ParquetWriter

# A pipe cannot be read twice, so its first rows settle a table's columns.
_ROWS_FOR_COLUMNS = 100


@dataclass(frozen=True)
class Route:
    """Input files, and the files that their kept and rejected rows go to."""

    sources: list[Source]
    outputs: list[str]
    output_format: str | None
    shown_path: str | None = None  # a shard's as the user gave it; a worker needs an absolute one

    def writers(self) -> list[Writer]:
        writers: list[Writer] = []
        for name in self.outputs:
            given = self.output_format or ("jsonl" if is_stream(name) else None)
            format, _ = output_format(name, given)
            is_parquet = format == "parquet"
            writers.append(ParquetWriter(format) if is_parquet else Writer.for_output(name, format))
        return writers


@dataclass(frozen=True)
class RunSummary:
    rows: int  # that were read
    empty: int  # of those, how many have no words
    resumed: int  # of those, how many an interrupted run had done
    kept: int  # rows written, which may be sentences or chunks
    fields: list[str]  # that were added
    guarded: int  # table cells that got a ' before them, so that they are no formula
    reading: dict[str, Any]  # the files and columns that were read, and what was skipped


def can_be_reread(sources: Iterable[Source]) -> bool:
    return all(source.path != STANDARD_STREAM and Path(source.path).is_file() for source in sources)


@dataclass
class CorpusRun:
    """This process reads and writes, and the workers get batches of rows."""

    routes: list[Route]
    options: Options
    account: Account
    workers: Workers
    checkpoint: Checkpoint | None

    def survey(self, job: RowJob) -> Tally:
        """A first pass that writes nothing."""
        routes = [replace(route, outputs=[]) for route in self.routes]
        return self._pass("Measuring", job, routes, self.account.another())

    def write(self, job: RowJob, action: str) -> Tally:
        """`action` names the work on the progress bar."""
        return self._pass(action, job, self.routes, self.account)

    def summary(self, tally: Tally, job: RowJob) -> RunSummary:
        counts = {key: tally.counts[key] for key in ("rows", "empty", "resumed", "kept", "guarded")}
        return RunSummary(**counts, fields=list(job.added[0]), reading=self.account.summary())

    def _pass(self, action: str, job: RowJob, routes: list[Route], account: Account) -> Tally:
        (route,) = routes
        batch_job, batches = self._plan(job, route, account)
        total = Tally()
        with contextlib.ExitStack() as stack:
            bar = stack.enter_context(progress.bar(action, "texts"))
            # The kept file is finished last, so where it exists the rejected one does too.
            appends = [
                stack.enter_context(writer.joining(stack.enter_context(open_output(name))))
                for writer, name in zip(batch_job.writers, route.outputs, strict=True)
            ]
            for tally, *encoded in self._results(action, batch_job, batches):
                for path, line, reason, row, fields in tally.bad_rows:
                    account.set_aside(fault(path, line, reason, row), fields)
                total.add(tally)
                for append, data in zip(appends, encoded, strict=False):
                    append(data)
                bar.update(tally.counts["rows"])
        return total

    def _results(
        self, stage: str, job: Job, items: Iterable[bytes], stamp: Any = None
    ) -> Iterator[Finished]:
        work = partial(self.workers.map, job)
        if self.checkpoint is None:
            return work(items)
        return self.checkpoint.results(stage, job, items, work, stamp)

    def _plan(
        self, job: RowJob, route: Route, account: Account
    ) -> tuple[BatchJob, Iterable[bytes]]:
        """Settle the columns of tables. Only JSON rows differ, so only those are all read twice."""
        writers: list[Any] = route.writers()
        first, batches = [], None
        if any(writer.has_columns for writer in writers) and not can_be_reread(route.sources):
            records = records_of(route.sources, self.options, account=account)
            first = list(islice(records, _ROWS_FOR_COLUMNS))
            batches = pack(map(as_item, chain(first, records)))

        def telling_records(source: Source, with_types: bool) -> Iterable[Record]:
            records = records_of([source], self.options, account=account.another())
            varies = source.format == "jsonl" or (
                with_types and source.format not in ("csv", "tsv")
            )
            return records if varies else islice(records, 1)

        for index, (writer, added) in enumerate(zip(writers, job.added, strict=False)):
            if not writer.has_columns:
                continue
            is_typed, sources = writer.format == "parquet", [] if batches else route.sources
            typed = {
                s.path: parquet_schema(s.path)
                for s in sources
                if is_typed and s.format == "parquet"
            }
            others = (telling_records(s, is_typed) for s in sources if s.path not in typed)
            seen = progress.track(chain(first, chain.from_iterable(others)), "Finding the columns")
            rows = (InputRow(*as_item(record)) for record in seen)
            fields = (row.with_text("") if job.rewrites_text else row.fields for row in rows)
            schemas = {"schemas": list(typed.values())} if is_typed else {}
            writers[index] = writer.with_columns(fields, added, **schemas)
        batch_job = BatchJob(job, writers)
        return batch_job, batches or batch_job.batches(
            route.sources, self.options, account, route.shown_path
        )
