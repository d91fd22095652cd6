"""A file's bytes, text or lines."""

import codecs
import contextlib
import io
import json
import sys
import zlib
from collections.abc import Iterator
from compression import lzma, zstd
from pathlib import Path
from typing import IO, Any

from smart_open.compression import compression_wrapper, get_supported_extensions

from .records import MAX_CHARACTERS, STANDARD_INPUT, FormatError

# Bytes that cannot be decoded become this mark and their escapes, so that only their row is bad.
UNDECODED = "\udcff"
PDF = "a PDF. Extract its text first, for example with pdftotext"
_SIGNATURES = {
    b"%PDF-": PDF,
    b"PK\3\4": "a ZIP archive or an Office file. Unpack it, or end a workbook's name with .xlsx",
    b"\xd0\xcf\x11\xe0": "an old Office file. Save it as text, or end a workbook's name with .xls",
    b"PAR1\x15": "Parquet. End its name with .parquet",
    b"ARROW1\0": "an Arrow (Feather) file. Save it as Parquet",
    b"SQLite format 3\0": "an SQLite database. Export a table with sqlite3 -csv -header",
    b"mmap lm ": "a binary KenLM model. Use the ARPA file that it was built from",
    b"\x1f\x8b": "compressed with gzip. Decompress it, or end its name with .gz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Decompress it, or end its name with .zst",
}


def _mark_undecoded(error: Any) -> tuple[str, int]:
    return f"{UNDECODED}\\x{error.object[error.start]:02x}", error.end


codecs.register_error(__name__, _mark_undecoded)


def suffix_of(path: str | Path) -> str:
    """The suffix in lower case, before any of compression."""
    path = Path(str(path).lower())
    return (Path(path.stem) if path.suffix in get_supported_extensions() else path).suffix


@contextlib.contextmanager
def open_bytes(path: str) -> Iterator[Any]:
    """A local file, decompressed as its suffix says, or standard input."""
    if path == STANDARD_INPUT:
        yield sys.stdin.buffer
        return
    try:
        with Path(path).open("rb") as file, compression_wrapper(file, "rb") as stream:
            yield stream
    except (OSError, EOFError, ImportError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        raise FormatError(path, 0, f"it cannot be read ({error}).") from error


@contextlib.contextmanager
def open_text(path: str, encoding: str | None, *, exact: bool = False) -> Iterator[IO[str]]:
    """Text in the encoding of its byte-order mark, or else `encoding`, or else UTF-8.

    CRLF and CR become "\\n" unless `exact`. Pass each row to `check_decoded`.
    """
    with open_bytes(path) as file, contextlib.ExitStack() as stack:
        stream = io.BufferedReader(file, 1 << 16)
        stack.callback(stream.detach)  # or standard input would be closed
        head = stream.peek()[:16]
        for signature, kind in _SIGNATURES.items():
            if head.startswith(signature):
                raise FormatError(path, 0, f"this is {kind}.")
        marked = json.detect_encoding(head)
        if marked in ("utf-8-sig", "utf-16", "utf-32") or not encoding:
            encoding = marked
        text = io.TextIOWrapper(stream, encoding, __name__, "" if exact else None)
        stack.callback(text.detach)
        yield text


def lines_of(text: IO[str], path: str, first: int = 1) -> Iterator[str]:
    while line := text.readline(MAX_CHARACTERS + 1):
        if len(line) > MAX_CHARACTERS:
            raise too_long(path, first)
        first += 1
        yield line


def split_lines(path: str, encoding: str | None, *, exact: bool = False) -> Iterator[str]:
    """The lines of `open_text`, with their ends."""
    with open_text(path, encoding, exact=exact) as text:
        yield from lines_of(text, path)


def check_decoded(text: str, path: str, line: int, row: int = 0) -> None:
    """Refuse a text, which begins in `line`, if some of its bytes could not be decoded."""
    if (position := text.find(UNDECODED)) >= 0:
        reason = (
            f"the byte {text[position + 1 : position + 5]} is not text in UTF-8 or the given "
            "encoding. Set `encoding` cp1252 for Excel's plain CSV, or another such as cp1250."
        )
        raise FormatError(path, line + count_line_ends(text, 0, position), reason, row)


def count_line_ends(text: str, start: int, end: int) -> int:
    """How many lines of a file end between two positions, whether in LF, CRLF or CR."""
    ends = text.count("\n", start, end) + text.count("\r", start, end)
    return ends - text.count("\r\n", start, end + 1)


def too_long(path: str, line: int) -> FormatError:
    advice = "Split it, or set `format` to one with smaller records, such as paragraphs or lines."
    return FormatError(path, line, f"one text has over {MAX_CHARACTERS:,} characters. {advice}")
