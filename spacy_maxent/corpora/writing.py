"""Rows as the bytes of a file. Workers encode batches apart, and one process joins them."""

import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import bz2, gzip, lzma, zstd
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple, Self

from ..formats import to_json
from ..settings import check_choice

# Each format's suffixes, the usual one first.
SUFFIXES = frozendict(
    jsonl=(".jsonl", ".ndjson"),
    json=(".json",),
    csv=(".csv",),
    tsv=(".tsv", ".tab"),
    parquet=(".parquet", ".pq"),
    lines=(".txt",),
)
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "": bytes,
    ".gz": partial(gzip.compress, compresslevel=6, mtime=0),  # no date: equal runs, equal files
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstd.compress,
}
_MAX_COLUMNS = 16_384  # a spreadsheet's limit
# Marks that the text had already get one more, so that ours can be told apart.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|[\s\0\ufeff]*[-=+@＝＋－＠])")
_NUMBER = re.compile(r" *[-+][0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?%? *")


class Row(NamedTuple):
    text: str
    fields: dict[str, Any]
    origin: int = 0  # which of the batch's input rows it comes from


def split_name(name: str) -> tuple[str | None, str]:
    """The format that a file's name stands for, if any, and its suffix of compression."""
    path = Path(name.lower())
    compression = path.suffix if path.suffix in _COMPRESSORS else ""
    suffix = Path(path.stem if compression else path).suffix
    return next((key for key, known in SUFFIXES.items() if suffix in known), None), compression


def output_format(name: str, format: str | None) -> tuple[str, str]:
    """As `split_name`, but `format` comes first, and there must be one."""
    named, compression = split_name(name)
    if not (format := format or named):
        raise ValueError(
            f"The format of {name} is unknown. End its name with .jsonl, .json, .csv, .tsv, "
            ".parquet or .txt, or with / for a folder, or set `output_format`."
        )
    if format == "parquet" and compression:
        raise ValueError(f"Parquet compresses itself. Take {compression} off {name}.")
    return check_choice("output_format", format, tuple(SUFFIXES)), compression


@dataclass(frozen=True)
class Writer:
    """JSON Lines, a JSON array, or the bare texts."""

    format: str
    compression: str = ""  # a suffix
    has_columns: ClassVar[bool] = False  # if so, `with_columns` must settle them first

    @staticmethod
    def for_output(name: str, format: str | None) -> Writer:
        """The writer of text that a file's suffixes call for, unless `format` is given."""
        format, compression = output_format(name, format)
        if format == "parquet":
            raise ValueError(f"{name} cannot be Parquet. End its name with .jsonl or .csv.")
        return (TableWriter if format in ("csv", "tsv") else Writer)(format, compression)

    def encode(self, rows: Sequence[Row], counts: Counter[str] | None = None) -> bytes:
        if not rows:
            return b""
        if self.format == "lines":
            return self._compressed("".join(" ".join(row.text.splitlines()) + "\n" for row in rows))
        lines = [to_json(row.fields) for row in rows]
        text = ",\n".join(lines) if self.format == "json" else "\n".join([*lines, ""])
        for line_end in "\x85\u2028\u2029":  # valid in JSON, but some readers end a line there
            text = text.replace(line_end, f"\\u{ord(line_end):04x}")
        return self._compressed(text)

    @contextlib.contextmanager
    def joining(self, file: IO[bytes]) -> Iterator[Callable[[bytes], None]]:
        """Give a function that appends an encoded batch, and finish the file afterwards."""
        header, separator, footer = self._frame()
        is_empty = True

        def append(batch: bytes) -> None:
            nonlocal is_empty
            if batch:
                if before := header if is_empty else separator:
                    file.write(self._compressed(before))
                file.write(batch)
                file.flush()
                is_empty = False

        yield append
        if is_empty or footer:  # no bytes at all are not a compressed file
            file.write(self._compressed(header * is_empty + footer))

    def _frame(self) -> tuple[str, str, str]:
        """What stands before, between and after the batches."""
        return ("[\n", ",\n", "\n]\n") if self.format == "json" else ("", "", "")

    def _compressed(self, text: str) -> bytes:
        # Half a character, which JSON input can hold, goes back to the escape that it was.
        return _COMPRESSORS[self.compression](text.encode("utf-8", "backslashreplace"))


@dataclass(frozen=True)
class TableWriter(Writer):
    """CSV or TSV."""

    columns: tuple[str, ...] = ()
    has_columns = True

    def with_columns(self, rows: Iterable[dict[str, Any]], added: dict[str, Any]) -> Self:
        """A column for each field of these rows, and then for each that is added to them."""
        columns: dict[str, Any] = {}
        for fields in rows:
            columns |= fields
            check_width(columns)
        return replace(self, columns=tuple(dict.fromkeys(chain(columns or ["text"], added))))

    def encode(self, rows: Sequence[Row], counts: Counter[str] | None = None) -> bytes:
        check_columns(rows, self.columns)
        cells = (map(row.fields.get, self.columns) for row in rows)
        return self._compressed(self._table(cells, counts)) if rows else b""

    def _frame(self) -> tuple[str, str, str]:
        return self._table([self.columns], None), "", ""

    def _table(self, rows: Iterable[Iterable[Any]], counts: Counter[str] | None) -> str:
        def cell(value: Any) -> Any:
            """A number, or text that no spreadsheet takes for a formula."""
            if type(value) in (int, float):
                return value
            text = as_text(value)
            if not _FORMULA.match(text) or _NUMBER.fullmatch(text):
                return text
            if counts is not None:
                counts["guarded"] += 1
            return f"'{text}"

        buffer = io.StringIO()
        # Quoted, so that a program that also splits at semicolons finds no new cell in a text.
        writer = csv.writer(
            buffer,
            delimiter="," if self.format == "csv" else "\t",
            quoting=csv.QUOTE_NONNUMERIC,
            lineterminator="\n",
        )
        writer.writerows(map(cell, row) for row in rows)
        return buffer.getvalue()


def exact_text(cell: str) -> str:
    """The text of a CSV or TSV cell that we wrote, without the `'` that guards a formula."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def as_text(value: Any) -> str:
    """A value as a table shows it."""
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def check_width(columns: dict[str, Any]) -> None:
    if len(columns) > _MAX_COLUMNS:
        raise ValueError(f"The rows have over {_MAX_COLUMNS:,} fields. Write JSONL instead.")


def check_columns(rows: Iterable[Row], columns: Iterable[str]) -> None:
    """A pipe's first rows settle the columns, so a later row may bring another."""
    if new := set().union(*(row.fields for row in rows)).difference(columns):
        raise ValueError(
            f"The field {min(new)!r:.40} first appears after the table's columns were settled. "
            "Write JSONL, or read from a file and not from a pipe."
        )
