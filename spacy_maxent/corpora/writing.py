"""Rows as the bytes of a file. Batches are encoded apart, and their bytes can simply be joined."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from compression import bz2, gzip, lzma, zstd
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..settings import check_choice

OUTPUT_FORMATS = ("jsonl", "csv", "tsv", "lines")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv"}
_SUFFIXES |= {".tsv": "tsv", ".tab": "tsv", ".txt": "lines"}
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "": bytes,
    ".gz": partial(gzip.compress, compresslevel=6, mtime=0),  # no date: equal runs, equal files
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": zstd.compress,
}

_FORMULA = re.compile(r"[\t\r\n]|[\s\0\ufeff]*[-=+@＝＋－＠]")
_NUMBER = re.compile(r" *[-+][0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?%? *")
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Row(NamedTuple):
    text: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Writer:
    format: str
    compression: str = ""  # a suffix
    columns: tuple[str, ...] = ()  # of a table

    @classmethod
    def for_output(cls, name: str, format: str | None) -> Writer:
        """The writer that a file's suffixes call for, unless `format` is given."""
        path = Path(name.lower())
        compression = path.suffix if path.suffix in _COMPRESSORS else ""
        format = format or _SUFFIXES.get(Path(path.stem if compression else path).suffix)
        if format is None:
            raise ValueError(
                f"The format of {name} is unknown. End its name with .jsonl, .csv, .tsv or .txt, "
                "or set `output_format`."
            )
        return cls(check_choice("output_format", format, OUTPUT_FORMATS), compression)

    @property
    def is_table(self) -> bool:
        return self.format in ("csv", "tsv")

    def header(self) -> bytes:
        return self._compressed(self._table([self.columns])) if self.is_table else b""

    def empty_file(self) -> bytes:
        return self._compressed("")

    def encode(self, rows: Sequence[Row]) -> bytes:
        if not rows:
            return b""
        if self.is_table:
            text = self._table(map(row.fields.get, self.columns) for row in rows)
        elif self.format == "lines":
            text = "".join(" ".join(row.text.splitlines()) + "\n" for row in rows)
        else:
            text = "".join(_to_json(row.fields) + "\n" for row in rows)
            for line_end in "\x85\u2028\u2029":  # valid in JSON, but some readers end a line there
                text = text.replace(line_end, f"\\u{ord(line_end):04x}")
        return self._compressed(text)

    def _table(self, rows: Iterable[Iterable[Any]]) -> str:
        buffer = io.StringIO()
        # Quoted, so that a program that also splits at semicolons finds no new cell in a text.
        writer = csv.writer(
            buffer,
            delimiter="," if self.format == "csv" else "\t",
            quoting=csv.QUOTE_NONNUMERIC,
            lineterminator="\n",
        )
        writer.writerows(map(_cell, row) for row in rows)
        return buffer.getvalue()

    def _compressed(self, text: str) -> bytes:
        # Half a character, which JSON input can hold, goes back to the escape that it was.
        return _COMPRESSORS[self.compression](text.encode("utf-8", "backslashreplace"))


def as_text(value: Any) -> str:
    """A value as a table shows it."""
    return value if isinstance(value, str) else "" if value is None else _to_json(value)


def _cell(value: Any) -> Any:
    """A number, or text that no spreadsheet takes for a formula."""
    if type(value) in (int, float):
        return value
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
