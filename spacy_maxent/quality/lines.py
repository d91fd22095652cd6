"""Counts of lines and paragraphs. Whitespace around a line is no part of it."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from .characters import BREAK, DIGIT, DOT, ELLIPSIS, SPACE, STOP, Characters
from .tally import add, clear, extend, new_tally

_SHORT_LINE = 30  # FineWeb's
_STAMP, _STAMP_DIGITS = 20, 6  # a line that opens with a time, an address or an offset
_HYPHEN, _BULLET, _RETURN, _NEWLINE = map(ord, "-•\r\n")


class LineCounts(NamedTuple):
    """Each is int64 (texts)."""

    breaks: np.ndarray
    lines: np.ndarray
    filled: np.ndarray  # lines that are not blank
    bullet: np.ndarray
    ellipsis: np.ndarray
    stopped: np.ndarray
    short: np.ndarray
    stamped: np.ndarray
    duplicates: np.ndarray
    duplicate_characters: np.ndarray
    paragraphs: np.ndarray
    duplicate_paragraphs: np.ndarray
    duplicate_paragraph_characters: np.ndarray


def count_lines(characters: Characters) -> LineCounts:
    counts = np.empty((len(LineCounts._fields), len(characters.edges) - 1), np.int64)
    _count(*characters, new_tally(characters.edges), counts)
    return LineCounts(*counts)


@kernel
def _count(
    codes: np.ndarray, classes: np.ndarray, edges: np.ndarray, tally: np.ndarray, counts: np.ndarray
) -> None:
    for text in range(len(edges) - 1):
        position, last = edges[text], edges[text + 1]
        most_lines = 1
        for i in range(position, last):
            most_lines += classes[i] & BREAK != 0
        # Lines and paragraphs share the table. Blank ones are not put in it.
        mask = clear(tally, min(2 * most_lines, last - position + 1))
        breaks = lines = filled = bullet = ellipsis = stopped = short = stamped = 0
        twins = twin_size = 0
        paragraphs = paragraph_twins = paragraph_twin_size = paragraph_key = paragraph_size = 0
        while position < last:
            start = end = position
            while end < last and not classes[end] & BREAK:
                end += 1
            is_pair = end + 1 < last and codes[end] == _RETURN and codes[end + 1] == _NEWLINE
            position = end + 1 + is_pair
            breaks += end < last
            lines += 1
            while start < end and classes[start] & SPACE:
                start += 1
            while start < end and classes[end - 1] & SPACE:
                end -= 1
            size = end - start
            if size:
                filled += 1
                bullet += codes[start] == _HYPHEN or codes[start] == _BULLET
                dots = size > 2 and codes[end - 1] == codes[end - 2] == codes[end - 3] == DOT
                ellipsis += dots or codes[end - 1] == ELLIPSIS
                stopped += classes[end - 1] & STOP != 0
                short += size <= _SHORT_LINE
                key, digits = size, 0
                for i in range(start, end):
                    key = extend(key, np.int64(codes[i]))
                    digits += i - start < _STAMP and classes[i] & DIGIT != 0
                stamped += digits >= _STAMP_DIGITS
                if add(tally, mask, key):
                    twins, twin_size = twins + 1, twin_size + size
                paragraph_key = extend(paragraph_key, key)
                paragraph_size += size + 1
            if paragraph_size and (not size or position >= last):
                paragraphs += 1
                is_twin = add(tally, mask, paragraph_key) > 0
                paragraph_twins += is_twin
                paragraph_twin_size += is_twin * (paragraph_size - 1)
                paragraph_key = paragraph_size = 0
        found = (
            breaks, lines, filled, bullet, ellipsis, stopped, short, stamped, twins, twin_size,
            paragraphs, paragraph_twins, paragraph_twin_size,
        )  # fmt: skip
        for row, value in enumerate(found):
            counts[row, text] = value
