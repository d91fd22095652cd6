"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..extras import require
from .account import Account
from .decoding import open_bytes
from .fields import find_key, listed
from .records import FormatError, Options, Record, Source
from .tables import HEAD_LINES, TableRow, find_header, names_text, table_records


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
        raise FormatError(source.path, 0, f"it cannot be read as a workbook ({error}).") from None
    headers = [find_header([*islice(_rows(sheet), HEAD_LINES)], options) for sheet in sheets]
    # Sheets of notes are passed over. Of two tables with texts, either would read just as well.
    ranks = [
        (bool(h), bool(h and names_text(h, options)), bool(h and h.width > 1)) for h in headers
    ]
    if not sheets or (any(headers) and ranks.count(max(ranks)) > 1):
        reason = f"set `sheet` to one of its sheets: {listed(book.sheet_names)}."
        raise FormatError(source.path, 0, reason)
    best = ranks.index(max(ranks))
    account.file["sheet"] = sheets[best].name
    for sheet in sheets:
        if sheet.height and sheet is not sheets[best]:
            account.skip(f"in the other sheet {sheet.name!r}", sheet.height)
    return table_records(_rows(sheets[best]), headers[best], source.path, options, account)


def _rows(sheet: Any) -> Iterator[TableRow]:
    for number, cells in enumerate(
        sheet.iter_rows(preserve_errors=True) if sheet.height else (), 1
    ):
        yield TableRow(0, number, list(map(_shown, cells)))


def _shown(cell: Any) -> str:
    """A cell as in a CSV export, but with dates in ISO form."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if hasattr(cell, "isoformat") else str(getattr(cell, "value", cell))
