"""CSV and TSV, as spreadsheets and people save them."""

import contextlib
import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from .columns import Columns, as_list, label_candidates, listed, text_candidates
from .decoding import split_lines
from .records import MAX_CHARACTERS, Options, Record, Source, fault

_HEADER_SEARCH_LINES = 50


def read_table(source: Source, options: Options) -> Iterator[Record]:
    # The limit is global to the process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    lines = split_lines(source.path, options.encoding)
    head = list(islice(lines, _HEADER_SEARCH_LINES))
    if not any(line.strip() for line in head) and len(head) < _HEADER_SEARCH_LINES:
        return
    delimiter, skipped = _find_header(head, source, options)
    padded = delimiter + " " in head[skipped] and options.header
    rows = _parse(chain(head[skipped:], lines), delimiter, options, padded)
    line = skipped + 1
    try:
        first = next(rows)
        names = _column_names(first if options.header else [""] * len(first), options)
        columns = Columns(names, options)
        needed = 1 + max(map(names.index, columns.text + columns.label))
        if not options.header:
            yield columns.record(dict(zip(names, first, strict=True)), source.path, line)
        line = skipped + rows.line_num + 1
        for row in rows:
            # Exports that were joined end to end repeat their header.
            if any(map(str.strip, row)) and not (options.header and row == first):
                if delimiter == "\t" and not options.delimiter:
                    _refuse_swallowed_rows(row)
                if len(row) != len(names):
                    row = _fitted(row, len(names), needed, delimiter)
                yield columns.record(dict(zip(names, row, strict=True)), source.path, line)
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        raise fault(
            source.path,
            line,
            f"a quoted cell is not closed properly ({error}). Double the quotation marks inside "
            "cells, or set `quoted` to false if they are ordinary text in this file.",
        ) from None
    except ValueError as error:
        if type(error) is not ValueError:  # a fault in decoding has its own line
            raise
        raise fault(source.path, line, str(error)) from None


def _parse(lines: Iterable[str], delimiter: str, options: Options, padded: bool) -> Any:
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if options.quoted else csv.QUOTE_NONE,
        skipinitialspace=padded,
        strict=True,
    )


def _first_rows(head: list[str], delimiter: str, options: Options) -> list[tuple[int, list[str]]]:
    """The filled cells of each row that has some, with the number of lines above that row."""
    found, above = [], 0
    rows = _parse(head, delimiter, options, padded=delimiter != " ")
    while above < len(head):
        # A title need not be valid CSV, and the last row may be cut short.
        with contextlib.suppress(csv.Error):
            if cells := [cell.strip() for cell in next(rows) if cell.strip()]:
                found.append((above, cells))
        above = rows.line_num
    return found


def _find_header(head: list[str], source: Source, options: Options) -> tuple[str, int]:
    """The delimiter, and the number of lines above the header."""
    delimiters = options.delimiter or ("\t,;|" if source.format == "tsv" else ",;\t|")
    parsed = {delimiter: _first_rows(head, delimiter, options) for delimiter in delimiters}
    candidates = []
    for delimiter, rows in parsed.items():
        widest_above = 0
        for above, cells in rows if options.header else []:
            if text := text_candidates(cells, options):
                labelled = bool(label_candidates([c for c in cells if c not in text], options))
                # A row under others as wide is data that happens to hold a word like "question".
                if labelled or len(cells) > widest_above:
                    candidates.append(((labelled, len(cells) > 1, -above), delimiter, above))
            widest_above = max(widest_above, len(cells))
    if candidates:
        return max(candidates, key=lambda candidate: candidate[0])[1:]
    delimiter = max(parsed, key=lambda d: min((len(row) for _, row in parsed[d]), default=0))
    if not parsed[delimiter]:
        raise fault(source.path, 1, "no row can be read here. Check its quotation marks.")
    above, cells = parsed[delimiter][0]
    if not options.header:
        return delimiter, above
    wanted = listed(as_list(options.text_column or ())) or "a text column"
    raise fault(
        source.path,
        above + 1,
        f"no header names {wanted}; the first row has {listed(cells)}. Set `text_column` to a "
        "column's name, or set `header` to false and `text_column` to its number.",
    )


def _column_names(cells: list[str], options: Options) -> list[str]:
    """A distinct name for each column. One that has none is named by its number."""
    cells = [cell.strip() for cell in cells]
    while options.header and cells and not cells[-1]:
        cells.pop()
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell or str(number)
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _refuse_swallowed_rows(row: list[str]) -> None:
    """Many TSV files quote nothing, and then two stray quotation marks would join their rows."""
    lines = "\t".join(row).split("\n")
    if len(lines) > 1 < len(row) and all(line.count("\t") == len(row) - 1 for line in lines):
        raise ValueError(
            f"a quotation mark joins {len(lines)} lines that look like rows. Set `quoted` to false "
            "if they are, or set `delimiter` to a tab to read them as one."
        )


def _fitted(row: list[str], width: int, needed: int, delimiter: str) -> list[str]:
    """The row at the header's width, if only empty or unused cells are extra or missing."""
    if len(row) < needed or any(map(str.strip, row[width:])):
        raise ValueError(
            f"expected {width} cells and found {len(row)}. Mend or remove the row; a cell that "
            f"holds {delimiter!r} or a line break needs quotation marks around it."
        )
    return (row + [""] * width)[:width]
