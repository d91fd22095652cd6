"""The input's rows on their way to a worker, and what a worker does with a batch of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, starmap
from typing import Any, NamedTuple, Protocol

from ..formats import (
    Account,
    Options,
    Record,
    Source,
    count_line_ends,
    key_path,
    parquet_batches,
    parquet_schema,
    records_of,
    with_text,
)
from .checkpoint import Finished
from .tally import Tally
from .worker import Packed, pack, packed
from .writing import Row, as_text
lazy from .parquet import serialize


class InputRow(NamedTuple):
    """What is worked on. A file's own labels, sentences and tags take no part, as a rule."""

    text: str
    path: str
    line: int
    fields: dict[str, Any]
    row: int = 0
    text_columns: tuple[str, ...] = ()
    offset: int | None = None  # where the text is a stretch of its file
    tokens: tuple[Any, Any] | None = None  # the words and sentences of tokenized text

    def record(self) -> Record:
        record = Record(self.text, self.path, self.line, self.fields, row=self.row)
        if self.tokens:
            (record.words, record.sents), record.tokenized = self.tokens, True
        return record

    def with_text(self, text: str) -> dict[str, Any]:
        """The fields with `text` in place of the row's own, and with no offsets into that."""
        fields = with_text(self.fields, self.text_columns or ("text",), text)
        if isinstance(fields.get("sents"), list):
            del fields["sents"]
        return fields

    def pieces(self, spans: Iterable[tuple[int, int]], origin: int) -> Iterator[Row]:
        """A row for each (start, end) of the text, in rising order of their starts."""
        line, previous = self.line, 0
        for start, end in spans:
            fields = self.with_text(text := self.text[start:end])
            if self.offset is not None:
                fields["line"] = line = line + count_line_ends(self.text, previous, start)
                previous = start
            yield Row(text, fields, origin)


def as_item(record: Record, shown_path: str | None = None) -> tuple[Any, ...]:
    """The values of an InputRow. A plain tuple pickles several times as fast."""
    text, path, line, fields = record.text, shown_path or record.path, record.line, record.fields
    if fields:
        return text, path, line, fields, record.row, record.text_columns
    offset = record.offset if record.doc is None else None
    tokens = (record.words, record.sents) if record.tokenized else None
    return text, path, line, {"path": path, "line": line, "text": text}, 0, (), offset, tokens


def add_fields(
    rows: list[InputRow], *additions: tuple[list[Row], Mapping[str, Sequence[Any]]]
) -> None:
    """Give each list of output rows its columns, or raise before any row has changed.

    No field may be overwritten, but by the same value, as an earlier run of the model left it.
    """
    for pieces, columns in additions:
        for name in set().union(*[piece.fields for piece in pieces]).intersection(columns):
            for piece, value in zip(pieces, columns[name], strict=True):
                if name in piece.fields and as_text(piece.fields[name]) != as_text(value):
                    raise (
                        rows[piece.origin]
                        .record()
                        .fault(
                            f"the field {name!r} would be overwritten. Set `prefix`, such as new_, "
                            "to name ours differently."
                        )
                    )
    for pieces, columns in additions:
        for name, values in columns.items():
            for piece, value in zip(pieces, values, strict=True):
                piece.fields[name] = value


def without_bad_rows(
    work: Callable[[list[InputRow], int], Sequence[list[Row]]],
    rows: list[InputRow],
    tally: Tally,
    check_model: Callable[[], Any],
) -> Sequence[list[Row]]:
    """The kept and rejected rows from `work(some rows, the number of the first)`.

    Rows that it refuses are found by halving, and go to the tally. Before that, `check_model` may
    raise a fault that is no row's.
    """
    kept, rejected, waiting = list[Row](), list[Row](), [(0, len(rows))]
    while waiting:
        start, end = waiting.pop()
        try:
            for found, more in zip((kept, rejected), work(rows[start:end], start), strict=True):
                found += more
        except ValueError as error:
            if end - start == len(rows):
                check_model()
            if (middle := (start + end) // 2) > start:
                waiting += (middle, end), (start, middle)
            else:
                row, reason = rows[start], getattr(error, "reason", None) or str(error)
                tally.bad_rows.append((row.path, row.line, reason, row.row, row.fields))
    return kept, rejected


class RowJob(Protocol):
    """What `annotate` or `chunk` does to a batch. Its repr must show all of its options."""

    @property
    def added(self) -> Sequence[dict[str, Any]]:
        """An example of the fields that kept rows gain, and one for rejected rows."""

    @property
    def rewrites_text(self) -> bool: ...

    @property
    def reads_fields(self) -> bool:
        """Whether it looks at other fields than the text."""

    def __call__(self, shared: Any, rows: list[InputRow], tally: Tally, /) -> Sequence[list[Row]]:
        """The kept rows and the rejected ones."""


@dataclass(frozen=True)
class BatchJob:
    """From a packed batch to the bytes of each output."""

    job: RowJob
    writers: Sequence[Any]

    def __call__(self, shared: Any, items: list[Any]) -> Finished:
        table = items.pop(0) if isinstance(items[0], bytes) else None
        rows, tally = list(starmap(InputRow, items)), Tally()
        tally.counts.update(rows=len(rows), empty=sum(not r.text or r.text.isspace() for r in rows))
        first = rows[0]
        rewritten = first.text_columns if table and self.job.rewrites_text else ()
        text_paths = [key_path(first.fields, name) for name in rewritten]
        results = self.job(shared, rows, tally)
        tally.counts["kept"] = len(results[0])
        encoded = [
            writer.encode_beside(result, table, text_paths)
            if table and writer.format == "parquet"
            else writer.encode(result, tally.counts)
            for writer, result in zip(self.writers, results, strict=False)
        ]
        return Finished(tally, *encoded)

    def batches(
        self, sources: Sequence[Source], options: Options, account: Account, shown_path: str | None
    ) -> Iterator[Packed]:
        """Read the sources. Parquet's own columns travel beside its rows, if they are wanted."""
        formats = {writer.format for writer in self.writers}
        for is_parquet, run in groupby(sources, lambda source: source.format == "parquet"):
            if not (is_parquet and "parquet" in formats):
                stream = records_of(list(run), options, account=account)
                yield from pack(as_item(record, shown_path) for record in stream)
                continue
            for source in run:
                added = {name for example in self.job.added for name in example}
                all_fields = (
                    self.job.reads_fields
                    or not formats <= {"parquet"}
                    or not added.isdisjoint(parquet_schema(source.path).names)
                )
                for table, records in parquet_batches(source, options, account, all_fields):
                    if records:
                        yield packed([serialize(table), *(as_item(r, shown_path) for r in records)])
