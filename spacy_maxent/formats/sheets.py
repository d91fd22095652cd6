"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..extras import require
from .account import Account
from .decoding import open_bytes
from .fields import find_key, listed
from .records import FormatError, Options, Record, Source
from .tables import HEAD_LINES, TableRow, find_header, table_records


def read_sheet(source: Source, options: Options, account: Account) -> Iterator[Record]:
    calamine = require("python_calamine", "excel", "Reading a workbook")
    try:
        with open_bytes(source.path) as file:
            book = calamine.load_workbook(io.BytesIO(file.read()))
        names = [s.name for s in book.sheets_metadata if s.visible == s.visible.Visible]
        if options.sheet is not None:
            numbered = {str(number): name for number, name in enumerate(names, 1)}
            wanted = str(options.sheet)
            names = [find_key(book.sheet_names, wanted)[0] or numbered.get(wanted)]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names if name]
    except calamine.CalamineError as error:
        reason = f"it cannot be read as a workbook ({error}). Save it again, with no password."
        raise FormatError(source.path, 0, reason) from None
    # Which of several sheets is meant cannot be told, and a wrong one would read just as well.
    sheet, *others = [sheet for sheet in sheets if sheet.height] or sheets[:1] or [None]
    if sheet is None or others:
        reason = f"set `sheet` to one of its sheets: {listed(book.sheet_names)}."
        raise FormatError(source.path, 0, reason)
    account.file["sheet"] = sheet.name
    cells = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
    rows = (TableRow(0, number, list(map(_shown, row))) for number, row in enumerate(cells, 1))
    head = list(islice(rows, HEAD_LINES))
    header = find_header(head, options)
    return table_records(chain(head, rows), header, source.path, options, account)


def _shown(cell: Any) -> str:
    """A cell as in a CSV export, but with dates in ISO form."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if hasattr(cell, "isoformat") else str(getattr(cell, "value", cell))
