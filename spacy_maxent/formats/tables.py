"""Tables as spreadsheets and people save them: the header, the rows, and CSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median_low
from typing import Any, NamedTuple

from .account import Account
from .columns import Columns, as_list, names_labels, text_candidates
from .decoding import UNDECODED, check_decoded, split_lines
from .fields import listed
from .records import MAX_CHARACTERS, FormatError, Options, Record, Source

HEAD_LINES = 200  # in which the delimiter and the header are looked for
_DETAIL = re.compile(r"^#|:( |$)")  # as in "Exported: 1 May"
_DELIMITER_HINT = re.compile(r"sep=.\n")  # a first line that Excel does not show


class TableRow(NamedTuple):
    line: int
    row: int
    cells: list[str]
    problem: str = ""  # why its line, which is then its one cell, is not CSV

    @property
    def width(self) -> int:
        """Up to the last cell that is filled."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


def read_table(source: Source, options: Options, account: Account) -> Iterator[Record]:
    # The limit is global to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    lines = split_lines(source.path, options.encoding)
    head = list(islice(lines, HEAD_LINES))

    def fit(delimiter: str) -> tuple[tuple[bool, bool, int], str, TableRow | None]:
        """Whether the header then names the text and is split, and how regular the rows are."""
        rows = list(_csv_rows(head, delimiter, options, padded=delimiter != " "))
        if (header := find_header(rows, options)) is None:
            return (False, False, 0), delimiter, None
        widths = Counter(len(row.cells) for row in rows if row.width)
        split = [count for width, count in widths.items() if width > 1]
        alike = max(split, default=0)
        # In a table of one column, a comma in some of the texts is no delimiter.
        if header.width == 1 and alike < max(2, 0.8 * (widths.total() - 1)):
            alike = -sum(split)
        return (names_text(header, options), header.width > 1, alike), delimiter, header

    delimiters = options.delimiter or ("\t,;|" if source.format == "tsv" else ",;\t|")
    _, delimiter, header = max(map(fit, delimiters), key=lambda found: found[0])
    padded = options.header and header is not None and f"{delimiter} " in head[header.line - 1]
    rows = _csv_rows(chain(head, lines), delimiter, options, padded)
    return table_records(rows, header, source.path, options, account)


def _csv_rows(
    lines: Iterable[str], delimiter: str, options: Options, padded: bool
) -> Iterator[TableRow]:
    """A line that is not CSV spoils no others: those that its quotation mark took are reread."""
    unread, again, taken = iter(lines), list[str](), list[str]()
    quoting: Any = csv.QUOTE_MINIMAL if options.quoted else csv.QUOTE_NONE

    def feed() -> Iterator[str]:
        while text := again.pop() if again else next(unread, ""):
            taken.append(text)
            yield text.lstrip("\ufeff")  # exports that were joined end to end each have one

    line = row = 1
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, quoting=quoting, skipinitialspace=padded, strict=True
            ):
                # Many TSV files quote nothing, and then two stray quotation marks join their rows.
                joins = len(cells) > 1 < len(taken) and delimiter == "\t" and not options.delimiter
                if joins and all(text.count("\t") == len(cells) - 1 for text in taken):
                    raise csv.Error(f"it joins {len(taken)} lines that look like rows")
                if line > 1 or not _DELIMITER_HINT.fullmatch(taken[0]):
                    yield TableRow(line, row, cells)
                    row += 1
                line += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            problem = (
                f"a quoted cell is not closed properly ({error}). Double the quotation marks "
                "inside cells, or set `quoted` to false if they are ordinary text in this file."
            )
            yield TableRow(line, row, taken[:1], problem)
            line, row = line + 1, row + 1
            again += reversed(taken[1:])
            taken.clear()


def find_header(head: list[TableRow], options: Options) -> TableRow | None:
    """The header, or else the row that should have been it. None if the table is empty.

    Only a title is passed over, and never a row that could be the header itself.
    """
    rows = [row for row in head if row.width and not row.problem]
    if not rows or not options.header:
        return next((row for row in head if row.width), None)
    usual_width = median_low(row.width for row in rows[len(rows) // 2 :])
    wide = next(row for row in rows if row.width >= usual_width)
    if named := [row for row in rows if row.row <= wide.row and names_text(row, options)]:
        return max(named, key=lambda row: (names_text(row, options, True), row.width > 1))
    # A title can be as wide as a narrow table. But then the header must leave no doubt.
    below = next((r for r in rows if r.row > wide.row and not _DETAIL.search(r.cells[0])), wide)
    is_set_off = any(not row.width for row in head if wide.row < row.row < below.row)
    is_certain = _DETAIL.search(wide.cells[0]) or names_labels(below.cells)
    is_likely = is_set_off or options.text_column or options.trained_columns
    is_header = (is_certain or is_likely) and names_text(below, options, exact=not is_certain)
    return below if is_header else wide


def names_text(row: TableRow, options: Options, exact: bool = False) -> bool:
    return bool(text_candidates([cell.strip() for cell in row.cells], options, exact))


def table_records(
    rows: Iterator[TableRow], header: TableRow | None, path: str, options: Options, account: Account
) -> Iterator[Record]:
    if header is None:
        if row := next((row for row in rows if row.width), None):
            raise FormatError(path, row.line, "remove the empty rows above this one.", row.row)
        return
    cells = [cell.strip() for cell in header.cells[: header.width]]
    names = _column_names(cells if options.header else [""] * len(header.cells))
    if options.header:
        check_decoded("".join(cells), path, header.line, header.row)
    try:
        is_named = options.trained_columns or text_candidates(names, options)
        if options.header and not is_named:
            wanted = listed(as_list(options.text_column or ())) or "a text column"
            raise ValueError(
                f"no header names {wanted}; this row has {listed(cells)}. Set `text_column` to a "
                "column's name, or set `header` to false and `text_column` to its number."
            )
        columns = Columns(names, options)
        if nested := {*columns.text, *columns.label} - {*names}:
            raise ValueError(
                f"there is no column {listed(nested)}. Only JSON and Parquet are nested."
            )
        needed = 1 + max(map(names.index, columns.text + columns.label))
    except ValueError as error:
        raise FormatError(path, header.line, header.problem or str(error), header.row) from None
    account.file.update(text_columns=[*columns.text], label_columns=[*columns.label])
    if options.header:
        account.file.update(header_row=header.row, header_line=header.line)
    repeated = header.cells if options.header and header.width > 1 else None
    for line, number, cells, problem in rows:
        if not (text := "".join(cells)).strip():
            account.skip("with no content")
        elif number < header.row:
            account.skip("above the header")
        elif number == header.row and options.header:
            continue
        elif cells == repeated:  # in exports that were joined end to end
            account.skip("repeating the header")
        else:
            try:
                check_decoded(text, path, line, number)
                if problem or len(cells) != len(names):
                    cells = _fitted(cells, len(names), needed, problem)
                record = columns.record(dict(zip(names, cells, strict=True)), path, line, number)
            except ValueError as error:
                account.cannot_read(error, line, number, [c.replace(UNDECODED, "") for c in cells])
            else:
                yield record


def _column_names(cells: list[str]) -> list[str]:
    """A distinct name for each column. One that has none is named by its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell or str(number)
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _fitted(cells: list[str], width: int, needed: int, problem: str) -> list[str]:
    """The row at the header's width, if only empty or unused cells are extra or missing."""
    if problem or len(cells) < needed or any(map(str.strip, cells[width:])):
        advice = "A cell that holds the delimiter or a line break needs quotation marks around it."
        raise ValueError(problem or f"expected {width} cells and found {len(cells)}. {advice}")
    return (cells + [""] * width)[:width]
