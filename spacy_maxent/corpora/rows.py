"""The input's rows on their way to a worker, and what a worker does with a batch of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Protocol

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


@dataclass(slots=True)
class InputRow(Record):
    """What is worked on. A file's own labels, sentences and tags take no part, as a rule."""

    is_excerpt: bool = False  # of its file, from `offset` on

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
            if self.is_excerpt:
                fields["line"] = line = line + count_line_ends(self.text, previous, start)
                previous = start
            yield Row(text, fields, origin)

    def add_fields(self, fields: dict[str, Any], added: dict[str, Any]) -> None:
        """Refuse to change a field. An earlier run of the same model left the same values."""
        for name in () if fields.keys().isdisjoint(added) else added:
            if name in fields and as_text(fields[name]) != as_text(added[name]):
                raise self.fault(
                    f"the field {name!r} would be overwritten. Set `prefix`, such as new_, to "
                    "name ours differently."
                )
        fields |= added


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

    def __call__(self, shared: Any, rows: list[InputRow], tally: Tally) -> Sequence[list[Row]]:
        """The kept rows and the rejected ones."""


@dataclass(frozen=True)
class BatchJob:
    """From a packed batch to the bytes of each output."""

    job: RowJob
    writers: Sequence[Any]
    shown_path: str | None  # in place of the rows' own

    def __call__(self, shared: Any, items: list[Any]) -> Finished:
        table = items.pop(0) if isinstance(items[0], bytes) else None
        rows, tally = [as_row(item, self.shown_path) for item in items], Tally()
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
        self, sources: Sequence[Source], options: Options, account: Account
    ) -> Iterator[Packed]:
        """Read the sources. Parquet's own columns travel beside its rows, if they are wanted."""
        formats = {writer.format for writer in self.writers}
        for is_parquet, run in groupby(sources, lambda source: source.format == "parquet"):
            if not (is_parquet and "parquet" in formats):
                yield from pack(map(as_item, records_of(list(run), options, account=account)))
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
                        yield packed([serialize(table), *map(as_item, records)])


def as_item(record: Record) -> tuple[Any, ...]:
    """A tuple pickles several times as fast as a record."""
    text, path, line, fields = record.text, record.path, record.line, record.fields
    item = text, path, line, fields, record.row, record.text_columns
    if fields:
        return item
    tokens = (record.words, record.sents) if record.tokenized else None
    return *item, record.offset if record.doc is None else None, tokens


def as_row(item: tuple[Any, ...], shown_path: str | None = None) -> InputRow:
    text, path, line, fields, number, text_columns, *plain = item
    row = InputRow(text, shown_path or path, line, fields, row=number, text_columns=text_columns)
    if plain:
        offset, tokens = plain
        row.fields = {"path": row.path, "line": line, "text": text}
        row.offset, row.is_excerpt = offset or 0, offset is not None
        if tokens:
            (row.words, row.sents), row.tokenized = tokens, True
    return row
