"""The account of a reading: which files and columns were read, and what was left out."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .decoding import UNDECODED
from .fields import listed
from .records import FormatError, Source, place

_UNKNOWN: dict[str, Any] = dict.fromkeys(["sheet", "header_row", "header_line"])
_UNKNOWN |= {"text_columns": [], "label_columns": []}
_SHOWN_FILES = 10


class Account:
    """Counts what a reading meets. Without `on_bad_row`, the first bad row is an error."""

    def __init__(self, on_bad_row: Callable[[Any], Any] | None = None, output: str | None = None):
        self.on_bad_row, self.output, self.tolerant = on_bad_row, output, on_bad_row is not None
        self.rows = self.bad_rows = 0  # the first includes the second
        self.skipped_rows: Counter[str] = Counter()
        self.skipped_files: dict[str, list[Any]] = {}  # for each reason, a count and the first
        self.file: dict[str, Any] = {}  # what the reader at work has found out about its file
        self._files: dict[str, dict[str, Any]] = {}  # one entry for files that were read alike
        self._rows_before = self._unreadable = 0  # for that file
        self._last_fault = ""

    def another(self, shared: bool = False) -> Account:
        """A new account that tolerates the same. It passes its bad rows on only if `shared`."""
        if shared or not self.tolerant:
            return Account(self.on_bad_row, self.output)
        return Account(lambda row: None)

    @contextlib.contextmanager
    def reading(self, source: Source) -> Iterator[None]:
        self.file = {"path": source.path, "count": 1, "format": source.format, **_UNKNOWN}
        self._rows_before, self._unreadable = self.rows, 0
        yield
        self._check(self._unreadable, self.rows - self._rows_before, least=10)
        self._add_files(self.file)

    def skip(self, reason: str, count: int = 1) -> None:
        """`reason` completes "Skipped 3 rows ..."."""
        if count:
            self.skipped_rows[reason] += count

    def skip_file(self, reason: str, path: str | Path, count: int = 1) -> None:
        self.skipped_files.setdefault(reason, [0, str(path)])[0] += count

    def set_aside(self, error: FormatError, content: Any) -> None:
        """Keep a row that was read but cannot be used, with its place and the reason."""
        if self.on_bad_row is None:
            reason = f"{error.reason} To go on without such rows, set `bad_rows` to a file."
            raise FormatError(error.path, error.line, reason, error.row) from None
        where = {"path": error.path, "line": error.line, "row": error.row}
        self._keep(where | {"reason": error.reason, "content": content})

    def cannot_read(self, error: ValueError, line: int, row: int, content: Any) -> None:
        """Set aside a row of the current file that gave no record."""
        self.rows += 1
        self._unreadable += 1
        if not isinstance(error, FormatError):
            error = FormatError(self.file["path"], line, str(error), row)
        self.set_aside(
            error, content.replace(UNDECODED, "") if isinstance(content, str) else content
        )
        self._check(self._unreadable, self.rows - self._rows_before)

    def add(self, summary: dict[str, Any], bad_rows: list[dict[str, Any]]) -> None:
        """Take in the account of a worker."""
        self.rows += summary["rows"]
        self.skipped_rows.update(summary["skipped_rows"])
        for files in summary["files"]:
            self._add_files(files)
        for row in bad_rows:
            self._keep(row)

    def finish(self) -> None:
        """Refuse a reading, however short, of which nearly every row was bad."""
        self._check(self.bad_rows, self.rows, least=1)

    def summary(self) -> dict[str, Any]:
        return {
            "files": list(self._files.values()),
            "rows": self.rows,
            "skipped_rows": dict(self.skipped_rows),
            "skipped_files": self.skipped_files,
            "bad_rows": self.bad_rows,
            "bad_rows_file": self.output,
        }

    def _add_files(self, files: dict[str, Any]) -> None:
        alike = repr([files[key] for key in ("format", *_UNKNOWN)])
        self._files.setdefault(alike, files | {"count": 0})["count"] += files["count"]

    def _keep(self, row: dict[str, Any]) -> None:
        self.bad_rows += 1
        self._last_fault = f"{place(row['path'], row['line'], row['row'])}: {row['reason']}"
        if self.on_bad_row:
            self.on_bad_row(row)
        self._check(self.bad_rows, self.rows)

    def _check(self, bad: int, rows: int, least: int = 100) -> None:
        # Here the fault is the file's or an option's. A worker that only labels has read no rows.
        if rows and bad >= max(least, 0.9 * rows):
            raise ValueError(f"Nearly all rows are bad ({bad:,} of {rows:,}). {self._last_fault}")


def describe_reading(summary: dict[str, Any]) -> Iterator[str]:
    """The lines in which every command tells what it read."""
    for files in summary["files"][:_SHOWN_FILES]:
        facts = [f"sheet {files['sheet']!r}" if files["sheet"] else files["format"]]
        if files["header_row"]:
            line = files["header_line"]
            facts.append(f"header in {f'line {line}' if line else f'row {files["header_row"]}'}")
        facts += [
            f"{kind} from {listed(columns)}"
            for kind in ("text", "label")
            if (columns := files[f"{kind}_columns"])
        ]
        more = f" and {_counted(files['count'] - 1, 'more file')}" if files["count"] > 1 else ""
        yield f"Read {place(files['path'])}{more} ({'; '.join(facts)})."
        # A short text such as "Great message" can pass for a column's name.
        if files["header_row"] and " " in "".join(files["text_columns"]):
            yield "If that header is a row of data, add --no-header."
    if others := sum(files["count"] for files in summary["files"][_SHOWN_FILES:]):
        yield f"Read {_counted(others, 'other file')}, which --json lists."
    for reason, (count, first) in summary["skipped_files"].items():
        end = ", ..." if count > 1 else "."
        yield f"Skipped {_counted(count, 'file')} ({reason}): {first}{end}"
    for reason, count in summary["skipped_rows"].items():
        yield f"Skipped {_counted(count, 'row')} {reason}."
    if summary["bad_rows"]:
        yield f"Set aside {_counted(summary['bad_rows'], 'bad row')} in {summary['bad_rows_file']}."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
