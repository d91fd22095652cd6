"""A file's text, block by block or line by line."""

import codecs
import contextlib
import io
import json
import lzma
import math
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import charset_normalizer
from smart_open.compression import compression_wrapper

from .records import MAX_CHARACTERS, STANDARD_INPUT, fault

_BLOCK_BYTES = 1 << 18
# By preference, with the highest score for unlikely characters that each may get. Nearly any bytes
# decode as Windows-1252, so only there does the score matter.
_MAX_CHAOS = {"utf_8": math.inf, "cp1252": 0.8}
_SET_ENCODING = "Save the file as UTF-8, or set `encoding` (such as cp1252, cp1251 or gbk)."


@contextlib.contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """A local file, decompressed as its suffix says, or standard input."""
    if path == STANDARD_INPUT:
        yield sys.stdin.buffer
        return
    try:
        with (
            Path(path).open("rb") as file,
            compression_wrapper(file, "rb", filename=path.lower()) as stream,
        ):
            yield stream
    except (OSError, EOFError, ImportError, lzma.LZMAError, zlib.error) as error:
        raise fault(path, 0, f"it cannot be read ({error}).") from error


def read_blocks(path: str, encoding: str | None) -> Iterator[str]:
    """The exact characters of a file, without its byte-order mark."""
    with open_bytes(path) as stream:
        line, decoder, at_start = 1, None, True
        while True:
            block = stream.read(_BLOCK_BYTES)
            # ASCII reads the same in every candidate, so the first other byte settles the choice.
            is_wide = at_start and b"\0" in block[:2]
            if decoder is None and (encoding or is_wide or not block.isascii()):
                block += stream.readline(MAX_CHARACTERS)
                encoding = encoding or _encoding_of(block, at_start)
                decoder = codecs.getincrementaldecoder(encoding)()
            try:
                text = decoder.decode(block, not block) if decoder else block.decode("ascii")
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
                raise fault(path, line, f"this is not {encoding} text. {_SET_ENCODING}") from None
            if not block:
                return
            yield text.removeprefix("\ufeff") if at_start else text
            line += text.count("\n")
            at_start = False


def _encoding_of(sample: bytes, at_start: bool) -> str:
    """The encoding of some whole lines. Where none fits, UTF-8 will name the line at fault."""
    if at_start and (marked := json.detect_encoding(sample)) != "utf-8":
        return marked
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=list(_MAX_CHAOS), threshold=math.inf, preemptive_behaviour=False
    )
    fitting = [match.encoding for match in matches if match.chaos <= _MAX_CHAOS[match.encoding]]
    return min(fitting, key=list(_MAX_CHAOS).index, default="utf_8")


def split_lines(path: str, encoding: str | None, *, exact: bool = False) -> Iterator[str]:
    """Lines with their ends: as in the file if `exact`, else with "\\n" for CRLF and CR."""
    newline = "" if exact else None
    unfinished: list[str] = []
    count = 0
    for block in read_blocks(path, encoding):
        # A CR at the very end may be half of a CRLF.
        end = max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1
        if end:
            lines = io.StringIO("".join([*unfinished, block[:end]]), newline).readlines()
            yield from lines
            count += len(lines)
            unfinished.clear()
        unfinished.append(block[end:])
        check_size(sum(map(len, unfinished)), path, count + 1)
    yield from io.StringIO("".join(unfinished), newline)


def check_size(characters: int, path: str, line: int) -> None:
    if characters > MAX_CHARACTERS:
        raise fault(
            path,
            line,
            f"one text has over {MAX_CHARACTERS:,} characters. Split it, or set `format` to one "
            "with smaller records, such as paragraphs or lines.",
        )
