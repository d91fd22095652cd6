"""JSON: one object a line, or an array of objects."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, count
from typing import IO, Any

from .account import Account
from .decoding import check_decoded, lines_of, open_text, too_long
from .objects import ObjectReader
from .records import MAX_CHARACTERS, FormatError, Options, Record, Source

MAX_DEPTH = 100  # far less than the recursion limit of whatever pickles or writes the row
_TOO_DEEP = f"lists and objects are nested over {MAX_DEPTH} deep."
_BLOCK_CHARACTERS = 1 << 16
_SPANS_LINES = re.compile(r'\s*(\[[ \t]*[{\]\n]|\{[ \t]*\n\s*")')
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def _number(literal: str) -> float | Decimal:
    """A float, unless that would be written back as another value."""
    number = float(literal)
    if (len(literal) < 16 and 1e-300 < abs(number) < 1e300) or repr(number) == literal:
        return number
    exact = Decimal(literal)
    return number if exact == Decimal(repr(number)) else exact


_decode = json.JSONDecoder(parse_float=_number, parse_constant=Decimal).raw_decode


def read_jsonl(source: Source, options: Options, account: Account) -> Iterator[Record]:
    path, make_record = source.path, ObjectReader(source.path, options, account).record
    with open_text(path, options.encoding) as stream:
        head = stream.read(_BLOCK_CHARACTERS)
        rows: Iterator[tuple[int, int, str]]
        if _SPANS_LINES.match(head):
            rows = _items(head, stream, path)
        else:
            lines = io.StringIO(head).readlines()
            rest = lines_of(stream, path, len(lines) + (head[-1:] == "\n"))
            if head[-1:] not in "\n":
                lines[-1] += next(rest, "")
            rows = zip(count(1), count(0, 0), chain(lines, rest))
        for line, row, text in rows:
            # Files that were joined end to end can have a byte-order mark on any line.
            if not (text := text.strip().lstrip("\ufeff")):
                continue
            try:
                if not text.isascii():
                    check_decoded(text, path, line, row)
                record = make_record(_parse(text), line, row)
                if record and (record.labels or record.cats or not record.text.isascii()):
                    "".join([record.text, *(record.cats or record.labels or ())]).encode()
            except ValueError as error:
                if isinstance(error, UnicodeEncodeError):
                    half = error.object[error.start]
                    error = ValueError(f"{half!r} is half of a character. Remove or complete it.")
                account.cannot_read(error, line, row, text)
            else:
                if record:
                    yield record


def _parse(text: str) -> dict[str, Any]:
    try:
        fields, end = _decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"this is not JSON ({getattr(error, 'msg', error)}).") from None
    if type(fields) is not dict or end < len(text):
        raise ValueError('write one object for each row, such as {"text": "Hello."}.')
    level: list[Any] = [fields] if end > 2 * MAX_DEPTH else []
    for _ in range(MAX_DEPTH + 1):
        if not level:
            return fields
        inner = [item.values() if type(item) is dict else item for item in level]
        level = [item for items in inner for item in items if type(item) in (dict, list)]
    raise ValueError(_TOO_DEEP)


def _items(text: str, stream: IO[str], path: str) -> Iterator[tuple[int, int, str]]:
    """The line, number and text of each item of an array, or of each indented object."""
    line, row, position, in_array = 1, 0, 0, False
    while True:
        start = _BETWEEN_ITEMS.match(text, position).end()  # type: ignore[union-attr]
        line, position = line + text.count("\n", position, start), start
        if text.startswith("]" if in_array else "[", start):
            position, in_array = start + 1, not in_array
            continue
        try:
            position = _decode(text, start)[1]
        except RecursionError:
            raise FormatError(path, line, _TOO_DEEP) from None
        except (ValueError, ArithmeticError) as error:
            if len(text) - start > MAX_CHARACTERS:
                raise too_long(path, line) from None
            if more := stream.read(max(_BLOCK_CHARACTERS, len(text) - start)):
                text, position = text[start:] + more, 0
                continue
            if in_array or start < len(text):
                line += text.count("\n", start, getattr(error, "pos", start))
                reason = f"this is not JSON ({getattr(error, 'msg', error)}). Is it cut short?"
                raise FormatError(path, line, reason) from None
            return
        row += 1
        yield line, row, text[start:position]
        line += text.count("\n", start, position)
