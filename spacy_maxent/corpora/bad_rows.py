"""The file in which rows that cannot be used are set aside."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..formats import Account
from .outputs import open_output
from .writing import Row, TableWriter, Writer, split_name

_COLUMNS = ("path", "line", "row", "reason", "content")


@contextlib.contextmanager
def open_account(bad_rows: str | Path | None = None) -> Iterator[Account]:
    """An account that sets bad rows aside in the file `bad_rows`, or else stops at the first.

    The file is JSON Lines unless its name says JSON, CSV or TSV. It appears if the block succeeds.
    """
    if bad_rows is None:
        yield Account()
        return
    format, compression = split_name(name := str(bad_rows))
    if format == "parquet" or name == "-":
        raise ValueError("Set `bad_rows` to a .jsonl, .json, .csv or .tsv file.")
    writer = Writer("json" if format == "json" else "jsonl", compression)
    if format in ("csv", "tsv"):
        writer = TableWriter(format, compression, _COLUMNS)
    with open_output(name) as file, writer.joining(file) as append:
        account = Account(lambda row: append(writer.encode([Row("", row)])), name)
        yield account
        account.finish()
