"""JSON Lines: one object a line, with a text and any of labels and sentences."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from .columns import Columns
from .decoding import split_lines
from .records import Options, Record, Source, fault


def read_jsonl(source: Source, options: Options) -> Iterator[Record]:
    first: Columns | None = None

    @lru_cache(256)
    def columns_of(keys: tuple[str, ...]) -> Columns:
        nonlocal first
        columns = Columns(keys, options)
        first = first or columns
        columns.follow(first)
        return columns

    for number, line in enumerate(split_lines(source.path, options.encoding), 1):
        if line.isspace():
            continue
        try:
            # Files that were joined end to end can have a byte-order mark on any line.
            fields = json.loads(line.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            message = (
                f"this is not JSON ({reason}). Write one whole object on each line, in no list."
            )
            raise fault(source.path, number, message) from None
        try:
            if not isinstance(fields, dict):
                raise ValueError('write one object on each line, such as {"text": "Hello."}.')
            record = columns_of(tuple(fields)).record(fields, source.path, number)
            if "\\ud" in line or "\\uD" in line:
                _check_characters(record)
            if fields.get("sents") is not None:
                record.sents = _sentence_offsets(record.text, fields["sents"])
        except ValueError as error:
            raise fault(source.path, number, str(error)) from None
        yield record


def _check_characters(record: Record) -> None:
    try:
        "".join([record.text, *(record.cats or record.labels or ())]).encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"{error.object[error.start]!r} is half of a character. Remove or complete it."
        ) from None


def _sentence_offsets(text: str, sents: Any) -> list[tuple[int, int]]:
    if not isinstance(sents, list):
        raise ValueError('"sents" must be a list of [start, end] pairs or of strings.')
    offsets, position = [], 0
    for sentence in sents:
        match sentence:
            case str():
                start = text.find(sentence.strip(), position)
                end = start + len(sentence.strip())
            case [int(start), int(end)]:
                pass
            case _:
                start = end = -1
        if not position <= start <= end <= len(text):
            raise ValueError(
                f"the sentence {sentence!r:.60} is not in the text after character {position}. "
                'Give "sents" in order, as [start, end] pairs or as exact strings.'
            )
        if start < end:
            offsets.append((start, end))
        position = end
    return offsets
