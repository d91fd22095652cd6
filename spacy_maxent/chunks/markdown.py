"""The blocks and headings of Markdown, and what they mean for the cuts."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ..compiled import kernel
from ..extras import require
from .costs import (
    AFTER_HEADING,
    BEFORE_HEADING,
    BLOCK,
    IN_CODE_LINE,
    IN_HEADING,
    IN_SENTENCE,
    IN_WHOLE_BLOCK,
    LINE,
    PER_LEVEL,
    UNFINISHED,
)
from .gaps import CutPlaces
from .sizes import Sizes

# Types of block. A heading's is its level, from 1 to 6.
_VERBATIM, _PROSE = -1, 0
_BLOCK_TYPES = frozendict(
    Paragraph=_PROSE, Item=_PROSE, HtmlBlock=_PROSE, CodeBlock=_VERBATIM, Table=_VERBATIM
)
# The parser has an option for this, but would then see front matter in mid-document too.
_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?![ \t]*\n)(?:.*\n)*?(?:---|\.\.\.)[ \t]*$|\+\+\+[ \t]*\n(?:.*\n)*?\+\+\+[ \t]*$",
    re.MULTILINE,
)
_PLAIN_HEADING = re.compile(r"#+[ \t]([^#\\`*_\[<&\r\n]*)[\r\n]*")


@dataclass
class MarkdownBlocks:
    """`blocks` has a type, a start and an end for each, in the order of their starts."""

    blocks: list[int] = field(default_factory=list)
    heading_starts: list[int] = field(default_factory=list)
    # The titles in force before the first heading, and from each heading on.
    titles: list[tuple[str, ...]] = field(default_factory=lambda: [()])

    def headings_at(self, offset: int) -> tuple[str, ...]:
        return self.titles[bisect_right(self.heading_starts, offset)]


def read_outline(text: str) -> MarkdownBlocks:
    outline = MarkdownBlocks()
    # With one byte a character, the parser's offsets are ours. Only ASCII makes blocks.
    source = text if text.isascii() else text.encode("ascii", "replace").decode()
    if "\r" in source:
        source = source.replace("\r\n", " \n").replace("\r", "\n")
    skipped = int(text.startswith("\ufeff"))
    if front_matter := _FRONT_MATTER.match(source, skipped):
        skipped = front_matter.end()
        outline.blocks += _VERBATIM, 0, skipped
    above: dict[int, str] = {}
    body = "\n" * skipped + source[skipped:]
    for event, span in _parser().events_with_range(body, merge_text=True):
        if "Start" not in event:
            continue
        tag = event["Start"]
        name = tag if isinstance(tag, str) else next(iter(tag))
        if name in _BLOCK_TYPES:
            outline.blocks += _BLOCK_TYPES[name], span["start"], span["end"]
        elif name == "Heading":
            level, start, end = int(tag[name]["level"][1]), span["start"], span["end"]
            above = {outer: title for outer, title in above.items() if outer < level}
            above[level] = _title(text[start:end])
            outline.blocks += level, start, end
            outline.heading_starts.append(_line_start(source, start, skipped))
            outline.titles.append(tuple(above.values()))
    return outline


@cache
def _parser() -> Any:
    pyromark = require("pyromark", "markdown", "Chunking Markdown")
    return pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)


def _line_start(source: str, offset: int, skipped: int) -> int:
    """Before the marks of any quotation or list that the block is in, and a byte order mark."""
    start = source.rfind("\n", 0, offset) + 1
    return 0 if start < skipped else start


def _title(heading: str) -> str:
    """The words of a heading, without its markup."""
    if plain := _PLAIN_HEADING.fullmatch(heading):  # most are, and parsing them is slow
        return " ".join(plain[1].split())
    heading = heading.encode(errors="replace").decode()  # the parser refuses lone surrogates
    # Inside a quotation or a list, the later lines of an underlined heading have its marks.
    words = []
    for event in _parser().events(re.sub(r"([\r\n])[ \t>]+", r"\1", heading)):
        words.append(" " if isinstance(event, str) else event.get("Text") or event.get("Code", ""))
    return " ".join("".join(words).split())


def price_blocks(outline: MarkdownBlocks, gaps: CutPlaces, sizes: Sizes) -> None:
    blocks = np.array(outline.blocks, np.int64).reshape(-1, 3)
    _find_edges(blocks, gaps.starts, gaps.ends, gaps.breaks)
    is_whole = blocks[:, 0] == _VERBATIM
    is_whole[is_whole] = sizes.fit(blocks[is_whole, 1], blocks[is_whole, 2])
    _price(blocks, is_whole, gaps.breaks, gaps.costs)


@kernel
def _find_edges(
    blocks: np.ndarray, starts: np.ndarray, ends: np.ndarray, breaks: np.ndarray
) -> None:
    """Replace each block's offsets by the gaps before its first line and after its last word."""
    gap = line = 0
    last = len(starts) - 1
    for block in blocks:
        while gap < last and ends[gap + 1] <= block[1]:
            gap += 1
            line = gap if breaks[gap] else line
        after = gap
        # Only the start of prose matters, and list items nest without limit.
        while block[0] != _PROSE and after < last and starts[after] < block[2]:
            after += 1
        block[1], block[2] = line, after


@kernel
def _price(blocks: np.ndarray, is_whole: np.ndarray, breaks: np.ndarray, costs: np.ndarray) -> None:
    for number in range(len(blocks)):
        kind, first, last = blocks[number, 0], blocks[number, 1], blocks[number, 2]
        if costs[first] < AFTER_HEADING:
            if kind > _PROSE:
                costs[first] = BEFORE_HEADING + PER_LEVEL * kind
            elif costs[first] >= IN_SENTENCE:
                costs[first] = LINE + UNFINISHED
        for gap in range(first + 1, last):
            if kind > _PROSE:
                costs[gap] += IN_HEADING
            elif is_whole[number]:
                costs[gap] = IN_WHOLE_BLOCK * (1 if breaks[gap] else 10)
            elif breaks[gap]:
                costs[gap] = (BLOCK if breaks[gap] > 1 else LINE) + UNFINISHED
            else:
                costs[gap] += IN_CODE_LINE
        if first < last:
            costs[last] = AFTER_HEADING if kind > _PROSE else BLOCK
    costs[0] = costs[-1] = 0
