"""Finding the lines of a page that are no part of its text."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TypedDict

from ..features.line_breaks import LINE_BREAK
from .characters import STOPS

_LINE_ENDS = re.compile(f"({LINE_BREAK.pattern})")
_MENU_SEPARATOR = re.compile(r"\s[|•·»›>/–—-]\s|[|｜]")
_NOTICE = re.compile(
    r"""^\W*(?:
        © | copyright\ (?:©|\(c\)|\d{4}) | advertisement\W*$ | skip\ to\ (?:main\ )?content
        | share\ (?:this\ \w+|this|on\ \w+)\W*$ | (?:read\ more|back\ to\ top)\W*$
        | (?:we|(?:this|our)\ (?:web)?site)\ uses?\ cookies
        | (?:subscribe\ to|sign\ up\ (?:for|to))\ our\ newsletter
        | (?:please|you\ need\ to)\ enable\ javascript | javascript\ is\ (?:disabled|required)
    ) | all\ rights\ reserved\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
_BULLET = re.compile(r"[-*•]|\d+[.)]")
_CLOSERS, _PAUSES = "\"'”’»)]」』", ",;:…、，：；"
# In characters, or in words where the name says so.
_ITEM, _ITEM_WORDS, _HEADING_WORDS, _MENU_ITEMS = 40, 4, 3, 3
_LONGEST_NOTICE, _WIDEST_WRAP, _WRAPPED_WORDS, _SHORTEST_JUDGED = 300, 100, 6, 60


class DroppedLine(TypedDict):
    line: int  # counted from 0 in the text as it was given
    text: str
    reason: str


def drop_junk_lines(
    texts: Sequence[str], judge: Callable[[list[str]], list[str | None]]
) -> list[tuple[str, list[DroppedLine]]]:
    """Each text less its junk lines, and those lines. `judge` says why passages are junk."""
    pages = [_Page(text) for text in texts]
    passages = [(page, *passage) for page in pages for passage in page.passages()]
    reasons = judge([text for _, _, text in passages])
    for (page, numbers, _), reason in zip(passages, reasons, strict=True):
        if reason:
            page.reasons |= dict.fromkeys(numbers, reason)
    return [page.cleaned() for page in pages]


class _Page:
    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces = [*_LINE_ENDS.split(text), ""]  # each line, then its line break
        stripped = enumerate(map(str.strip, self.pieces[::2]))
        self.lines = {number: line for number, line in stripped if line}
        self.reasons: dict[int, str] = {}
        if len(self.lines) > 1:
            for number, line in self.lines.items():
                if len(line) <= _LONGEST_NOTICE and _NOTICE.search(line):
                    self.reasons[number] = "notice"
                elif _is_menu_bar(line):
                    self.reasons[number] = "menu"
            for number in list(self._menu_items()):
                self.reasons.setdefault(number, "menu")

    def _menu_items(self) -> Iterator[int]:
        """Short lines with no stop, several in a row, unless they are a list within the text."""
        lines = self.lines
        runs = [
            (is_run, list(numbers))
            for is_run, numbers in groupby(lines, lambda n: n in self.reasons or _is_item(lines[n]))
        ]
        for place, (is_run, numbers) in enumerate(runs):
            follows_text, precedes_text = place > 0, place < len(runs) - 1
            if not is_run or (follows_text and lines[runs[place - 1][1][-1]].endswith((":", "："))):
                continue
            if follows_text and precedes_text:
                numbers = [number for number in numbers if not _BULLET.match(lines[number])]
            is_menu = len(numbers) >= _MENU_ITEMS
            if is_menu and precedes_text and len(lines[numbers[-1]].split()) >= _HEADING_WORDS:
                numbers.pop()
            yield from numbers if is_menu else ()

    def passages(self) -> Iterator[tuple[list[int], str]]:
        """The other lines that are long enough to judge. Wrapped lines are judged together."""
        lines = {n: line for n, line in self.lines.items() if n not in self.reasons}
        numbers = []
        for number, line in lines.items():
            numbers.append(number)
            if number + 1 not in lines or not _is_wrapped(line, lines[number + 1]):
                text = " ".join(map(lines.__getitem__, numbers))
                if len(text) >= _SHORTEST_JUDGED and len(numbers) < len(self.lines):
                    yield numbers, text
                numbers = []

    def cleaned(self) -> tuple[str, list[DroppedLine]]:
        if not self.reasons:
            return self.text, []
        # Between two kept lines stays the widest of the gaps that were there, as it was written.
        kept: list[str] = []
        numbers, gap = list(self.lines), ""
        for before, number in zip([numbers[0], *numbers], numbers, strict=False):
            gap = max(gap, "".join(self.pieces[2 * before + 1 : 2 * number]), key=len)
            if number not in self.reasons:
                kept += gap if kept else "", self.pieces[2 * number]
                gap = ""
        return "".join(kept), [
            DroppedLine(line=number, text=self.pieces[2 * number], reason=reason)
            for number, reason in sorted(self.reasons.items())
        ]


def _has_stop(line: str) -> bool:
    return line.rstrip(_CLOSERS)[-1:] in STOPS


def _is_item(line: str) -> bool:
    is_short = len(line) <= _ITEM and len(line.split()) <= _ITEM_WORDS
    return is_short and not _has_stop(line) and line[-1] not in _PAUSES + _CLOSERS[:4]


def _is_menu_bar(line: str) -> bool:
    if _has_stop(line):
        return False
    items = [item for item in map(str.strip, _MENU_SEPARATOR.split(line)) if item]
    return len(items) >= _MENU_ITEMS and all(map(_is_item, items))


def _is_wrapped(line: str, following: str) -> bool:
    fits = max(len(line), len(following)) <= _WIDEST_WRAP
    return fits and len(line.split()) >= _WRAPPED_WORDS
