"""Parquet files, a part of a row group at a time."""

import base64
import contextlib
import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import repeat
from pathlib import Path
from typing import Any

from ..extras import require
from .account import Account
from .fields import key_path
from .objects import ObjectReader
from .records import FormatError, Options, Record, Source

_BATCH_ROWS = 2000
_BATCH_BYTES = 1 << 20


def parquet_schema(path: str) -> Any:
    with _opened(path) as file:
        return file.schema_arrow


def read_parquet(source: Source, options: Options, account: Account) -> Iterator[Record]:
    for _, records in _batches(source, options, account, all_fields=True):
        yield from records


def parquet_batches(
    source: Source, options: Options, account: Account, all_fields: bool = False
) -> Iterator[tuple[Any, list[Record]]]:
    """Arrow batches with a record for each row. By default it has only the fields in use."""
    with account.reading(source):
        for table, records in _batches(source, options, account, all_fields):
            account.rows += len(records)
            yield table, records


def _batches(
    source: Source, options: Options, account: Account, all_fields: bool
) -> Iterator[tuple[Any, list[Record]]]:
    reader, row = ObjectReader(source.path, options, account), 0
    with _opened(source.path) as file:
        names = file.schema_arrow.names
        try:
            columns = reader.columns(tuple(names))
        except ValueError as error:
            raise FormatError(source.path, 0, str(error)) from None
        used = [key_path(dict.fromkeys(names), name)[0] for name in columns.text + columns.label]
        for group in range(file.num_row_groups):
            sizes = file.metadata.row_group(group)
            fitting = _BATCH_BYTES * sizes.num_rows // max(1, sizes.total_byte_size)
            size = min(_BATCH_ROWS, fitting + 1)
            for table in file.iter_batches(size, [group], use_threads=False):
                records, first = [], row + 1
                for row, fields in enumerate(
                    _rows(table, names if all_fields else used, used), first
                ):
                    try:
                        if record := reader.record(fields, 0, row):
                            records.append(record)
                    except ValueError as error:
                        account.cannot_read(
                            error, 0, row, _rows(table.slice(row - first, 1), names, [])[0]
                        )
                if records:
                    whole = len(records) == len(table)
                    yield table if whole else table.take([r.row - first for r in records]), records


@contextlib.contextmanager
def _opened(path: str) -> Iterator[Any]:
    arrow = require("pyarrow", "parquet", "Reading Parquet")
    parquet = require("pyarrow.parquet", "parquet", "Reading Parquet")
    try:
        with parquet.ParquetFile(Path(path), buffer_size=_BATCH_BYTES, pre_buffer=False) as file:
            yield file
    except (arrow.ArrowException, OSError, OverflowError, UnicodeDecodeError) as error:
        raise FormatError(path, 0, f"it cannot be read as a Parquet file ({error}).") from None


def _rows(table: Any, names: list[str], used: list[str]) -> list[dict[str, Any]]:
    columns = dict(zip(table.schema.names, table.columns, strict=True))
    values = zip(*(_values(columns[name], name in used) for name in names), strict=True)
    return list(map(dict, map(zip, repeat(names), values, strict=False)))


def _values(column: Any, is_used: bool) -> list[Any]:
    if is_used and "binary" in str(column.type).partition("<")[0]:  # text, from an older writer
        column = column.cast("string")
    if str(column.type) in ("string", "large_string", "int64", "bool"):
        return column.to_pylist()
    if getattr(column.type, "unit", None) == "ns":  # finer than Python's own times
        return [time and time.replace(" ", "T") for time in column.cast("string").to_pylist()]
    return list(map(_plain, column.to_pylist(maps_as_pydicts="lossy")))


def _plain(value: Any) -> Any:
    """A value that JSON can hold."""
    match value:
        case None | str() | int() | Decimal():
            return value
        case float():
            return value if math.isfinite(value) else None if value != value else str(value)
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list():
            return list(map(_plain, value))
        case bytes():
            return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
