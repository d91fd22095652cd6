"""Results as lines of plain text."""

import re
from collections.abc import Iterable, Iterator, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(line: str) -> str:
    """Show control characters as escapes, so that users' text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), line)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Aligned columns. Those that hold only figures are set to the right."""
    body = [[printable(cell) for cell in row] for row in rows]
    columns = list(zip(header, *body, strict=True))
    widths = [max(map(len, column)) for column in columns]
    figures = [all(re.fullmatch(r"[-+\d.,%]*|inf", cell) for cell in c[1:]) for c in columns]
    for row in (header, *body):
        cells = zip(row, widths, figures, strict=True)
        line = "  ".join(c.rjust(width) if right else c.ljust(width) for c, width, right in cells)
        yield f"  {line}".rstrip()


def one_line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
