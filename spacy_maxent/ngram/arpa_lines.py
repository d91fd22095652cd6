"""Cutting an ARPA file into fields, a megabyte at a time."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

_CHUNK = 1 << 20
# As in KenLM, a form feed or vertical tab is part of a word. `bytes.split` would cut there.
_FIELD = re.compile(rb"[^ \t\r\n]+")
_IS_SPACE = np.array([not _FIELD.match(bytes([byte])) for byte in range(256)])


class LineError(Exception):
    """Its arguments are a line number and what is wrong there."""


@dataclass
class Lines:
    """Lines that are not blank: either one heading, which starts with a backslash, or none."""

    fields: np.ndarray  # bytes objects, of these lines and others
    starts: np.ndarray  # (lines) each line's first field
    widths: np.ndarray  # (lines) how many fields it has
    numbers: np.ndarray  # (lines) its number in the file

    def text(self, line: int = 0) -> bytes:
        return b" ".join(self.fields[self.starts[line] :][: self.widths[line]])

    @property
    def is_heading(self) -> bool:
        return self.fields[self.starts[0]].startswith(b"\\")

    def check(self, is_valid: np.ndarray, fault: str) -> None:
        if not is_valid.all():
            line = int(np.argmin(is_valid))
            shown = self.text(line)[:100].decode(errors="replace")
            raise LineError(self.numbers[line], f"{fault}: {shown!r}")


def read_lines(file: IO[bytes]) -> Iterator[Lines]:
    lines_read = 0
    while chunk := file.read(_CHUNK):
        rest = file.readline(_CHUNK)
        if len(rest) == _CHUNK:
            raise LineError(lines_read + chunk.count(b"\n") + 1, "the line is over a megabyte long")
        chunk = chunk + rest if lines_read else (chunk + rest).removeprefix(codecs.BOM_UTF8)
        data = np.frombuffer(b"\n" + chunk, np.uint8)
        is_space = _IS_SPACE[data]
        offsets = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1  # of each field
        firsts = np.searchsorted(offsets, np.flatnonzero(data == ord("\n")))
        widths = np.diff(firsts, append=len(offsets))
        used = np.flatnonzero(widths)
        split = _FIELD.findall(chunk) if b"\f" in chunk or b"\v" in chunk else chunk.split()
        fields = np.fromiter(split, object, len(offsets))
        headings = np.flatnonzero(data[offsets[firsts[used]]] == ord("\\"))
        for part in np.split(used, np.union1d(headings, headings + 1)):
            if len(part):
                yield Lines(fields, firsts[part], widths[part], lines_read + part + 1)
        lines_read += len(firsts) - 1
