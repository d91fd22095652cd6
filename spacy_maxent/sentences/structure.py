"""The structure of a document, found by rules on its text: code, tables, headings, lists, markup.

Saved models of revision 2 rely on these rules, so a change of behaviour needs a new revision.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ..features.line_breaks import LINE_BREAK
from .rules import Rule

_QUOTE_PREFIX = re.compile(r"[ \t]*((?:>[ \t]?)*)[ \t]*")
_FENCE = re.compile(r"(?:[-*+] |\d+\. )?(?:(`{3,})[^`]*|(~{3,4}) ?[\w+#.{}-]*)")
_TABLE_ROW = re.compile(r"\|.*\||\+[-=+:]{3,}\+")
_TABLE_DELIMITER = re.compile(r"\|? ?:?-+:? ?(?:\| ?:?-+:? ?)+\|?")
_UNDERLINE = re.compile(r"([=~^*-])\1{2,}")
_RULER = tuple("=~^*-")
_UNUSUAL_START = re.compile(r"[#!\[*+=^~`\d-]|\w{3,12} [\dA-Z][\w.]*\. ")
_HASH_HEADING = re.compile(r"#{1,6}[ \t]+\S")
_NUMBERED_HEADING = re.compile(r"[^\W\d_]{3,12} (?:\d{1,3}(?:\.\d+)*|[IVX]+|[A-Z])\. [^.]*[^\W_]")
_FIELD = re.compile(
    r"[*_]{0,2}[^\W\d_][\w'’/#().&-]{0,24}(?: [\w'’/#().&-]{1,20}){0,3}"
    r"[*_]{0,2}:[*_]{0,2}[ \t]+\S"
)
_TIME = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?"
_DATE = r"(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}|[A-Z][a-z]{2} +\d\d?)"
_TIME_STAMP = re.compile(rf"[\[(]?(?:{_DATE},?[ T])?{_TIME}|\[?\d{{4}}-\d\d-\d\d\]?[ :]")
_LINK_DEFINITION = re.compile(r"\[[^\]]{1,80}\]: \S")
_BULLET = re.compile(r"([-*+–•◦▪▫‣⁃●○■□►▶➢])(?:[ \t]+(?:\[[ xX]\] )?|(?=[^\W\d_]))(?=\S)")
_LABEL = r"\d{1,3}(?:\.\d{1,3}){0,5}|[ivx]{1,6}|[IVX]{1,6}|[^\W\d_]"
_MARKER = re.compile(
    rf"(?<!\S)(?:(\(|\[)({_LABEL})[)\]]|({_LABEL})(\.\)|[.)]))(?:[ \t]+|(?=[^\W\d_]{{2}}))(?=\S)"
)
_ENDS_IN_STOP = re.compile(r"[.!?:…。！？：।؟۔։።][\"'”’»)\]*_`]{0,3}$")
_JOINS_ITEMS = re.compile(r"(?:[,;]|\b(?:and|or))$")
_INLINE_MARKUP = re.compile(r"`|!?\[[^\]]*(?:\][(\[]|$)|\*\*?[a-zà-ž]")
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx".split()  # noqa: SIM905

_BLOCK_TAGS = "p|div|li|ul|ol|h[1-6]|table|tr|td|th|blockquote|section|article|title|dt|dd|pre"
_INLINE_TAGS = "a|b|i|u|s|em|strong|span|code|tt|small|big|sub|mark|q|cite|font|abbr|kbd|ins|del"
_TAG = re.compile(
    rf"<(?:sup>.{{1,40}}?</sup|(br) ?/?|(/?)(?:({_BLOCK_TAGS})|{_INLINE_TAGS})"
    r"(?: [\w-]+=[^<>\n]{1,500})?)>",
    re.IGNORECASE,
)
_DAGGER = re.compile(r"[†‡](?<=[.!?\"”)].)[†‡]?")
_FOOTNOTE = re.compile(r"\[(?<=[.!?\"”)\]]\[)(?:\^[\w-]{1,20}|[a-z][a-z \d]{0,20})\](?![(:])")
_CODE_SPAN = re.compile(r"`(?<![\w`]`)[^`\s][^`\n]{0,200}`(?!`)")
_LINK = re.compile(r"\[[^\[\]\n]{1,200}\]\([^()\s]{1,500}\)")

# A line of a form or a log that is longer than this is prose with a label, and has sentences.
_MAX_RECORD = 200
# The characters from one marker of a list to the next, at most.
_MAX_ITEM = 1000


class Markup(NamedTuple):
    """Characters that the model reads past."""

    start: int
    end: int
    opens: bool  # whether it belongs to the sentence after it
    breaks_line: bool = False


@dataclass
class Outline:
    """What the rules found in one text, in character offsets."""

    starts: list[tuple[int, Rule]] = field(default_factory=list)  # a sentence starts here
    whole: list[tuple[int, int, Rule]] = field(default_factory=list)  # none starts inside
    markup: list[Markup] = field(default_factory=list)
    open_fence: str = ""  # the fence of a code block that the text leaves open

    def add_unit(self, start: int, end: int, rule: Rule) -> None:
        self.starts += [(start, rule), (end, rule)]
        self.whole.append((start, end, rule))


class _Line(NamedTuple):
    start: int  # where the line starts, with its indent and quote prefix
    body_start: int
    body: str
    depth: int  # of quoting

    @property
    def end(self) -> int:
        return self.body_start + len(self.body)


_BLANK = _Line(0, 0, "", 0)


def find_outline(text: str, by_lines: bool = True, inline_lists: bool = True) -> Outline:
    """The structure of a text. Without `by_lines`, a line break counts as a space.

    Without `inline_lists`, markers are looked for only at the starts of lines, which is faster.
    """
    outline = Outline()
    lines = _lines(text) if by_lines else []
    prose = _find_blocks(lines, outline)
    _find_items(text, lines, prose, inline_lists, outline)
    _find_markup(text, outline)
    return outline


def open_fence(text: str) -> str:
    """The fence of the code block that is still open at the end of a text, or ""."""
    return find_outline(text).open_fence if "```" in text or "~~~" in text else ""


def _lines(text: str) -> list[_Line]:
    lines, start = [], 0
    for end in [*(line_break.end() for line_break in LINE_BREAK.finditer(text)), len(text)]:
        whole = text[start:end]
        if whole.startswith((" ", "\t", ">")) and (prefix := _QUOTE_PREFIX.match(whole)):
            body, depth = whole[prefix.end() :].rstrip(), prefix[1].count(">")
            lines.append(_Line(start + prefix.start(1), start + prefix.end(), body, depth))
        else:
            lines.append(_Line(start, start, whole.rstrip(), 0))
        start = end
    return lines


def _find_blocks(lines: list[_Line], outline: Outline) -> set[int]:
    """Add the units that take whole lines. Returns the numbers of the other lines with text."""
    prose = set()
    lines = [*lines, _BLANK, _BLANK]  # so that both neighbours of a line exist
    number, in_table = 0, False
    while number < len(lines) - 2:
        before, line, after = lines[number - 1], lines[number], lines[number + 1]
        body, last = line.body, number
        if line.depth:
            outline.markup.append(Markup(line.start, line.body_start, bool(body)))
        in_table = "|" in body and (in_table or bool(_TABLE_DELIMITER.fullmatch(after.body)))
        rule = None
        if not body or _is_plain(before, line, after):
            pass
        elif fence := _FENCE.fullmatch(body):
            rule, last = Rule.CODE, _fence_end(lines, number, fence[1] or fence[2], outline)
        elif in_table or _TABLE_ROW.fullmatch(body):
            rule = Rule.TABLE_ROW
        elif _is_underlined(before, line, after):
            rule, last = Rule.HEADING, number + 1
        elif _is_overlined(line, after, lines[number + 2]):
            rule, last = Rule.HEADING, number + 2
        elif _HASH_HEADING.match(body) or _is_numbered_heading(before, line, after):
            rule = Rule.HEADING
        elif _is_record(before, line, after):
            outline.starts.append((line.start, Rule.RECORD))
            is_wrapped = after.body[:1].islower() and not _FIELD.match(after.body)
            rule = None if is_wrapped or len(body) > _MAX_RECORD else Rule.RECORD
        elif before.body and line.depth != before.depth and body[0].isupper():
            outline.starts.append((line.start, Rule.QUOTE))
        elif number - 1 in prose and _is_wrapped_before_markup(before, line):
            outline.whole.append((before.end - 1, line.body_start + 1, Rule.WRAP))
        if rule:
            outline.add_unit(line.start, lines[last].end, rule)
        elif body:
            prose.add(number)
        number = last + 1
    return prose


def _is_plain(before: _Line, line: _Line, after: _Line) -> bool:
    """A quick test, which most lines of prose pass, that no rule for whole lines can apply."""
    body = line.body
    return line.depth == before.depth and not (
        "|" in body or ":" in body or after.body.startswith(_RULER) or _UNUSUAL_START.match(body)
    )


def _fence_end(lines: list[_Line], first: int, fence: str, outline: Outline) -> int:
    """The line that closes a code block. As in CommonMark, one left open runs to the end."""
    for number in range(first + 1, len(lines) - 2):
        body = lines[number].body
        if body.startswith(fence) and not body.strip(fence[0]):
            return number
        if lines[number].depth < lines[first].depth:
            return number - 1
    outline.open_fence = fence
    return len(lines) - 3


def _stands_apart(before: _Line) -> bool:
    """Whether the line after this one is surely not the rest of a wrapped sentence."""
    return not before.body or _ENDS_IN_STOP.search(before.body[-4:]) is not None


def _is_underlined(before: _Line, line: _Line, after: _Line) -> bool:
    if not _UNDERLINE.fullmatch(after.body) or _UNDERLINE.fullmatch(line.body):
        return False
    fits = abs(len(after.body) - len(line.body)) <= 2
    is_title = _stands_apart(before) and line.body[-1] != "." and len(line.body) <= _MAX_RECORD
    return fits or (is_title and not _FENCE.fullmatch(after.body))


def _is_overlined(line: _Line, title: _Line, underline: _Line) -> bool:
    return line.body == underline.body and bool(title.body and _UNDERLINE.fullmatch(line.body))


def _is_numbered_heading(before: _Line, line: _Line, after: _Line) -> bool:
    """As in "Chapter 3. The flood"."""
    return (
        len(line.body) <= 80
        and line.body[0].isupper()
        and _NUMBERED_HEADING.fullmatch(line.body) is not None
        and _stands_apart(before)
        and not after.body[:1].islower()
    )


def _is_record(before: _Line, line: _Line, after: _Line) -> bool:
    """A line of a form, a log or a transcript. A wrapped line can start alike, but not two."""
    if _TIME_STAMP.match(line.body):
        in_run = _TIME_STAMP.match(before.body) or _TIME_STAMP.match(after.body)
        return bool(in_run) or (line.body[0] == "[" and _stands_apart(before))
    if _FIELD.match(line.body):
        return any(
            _FIELD.match(other.body) and other.body[0].islower() == line.body[0].islower()
            for other in (before, after)
        )
    return _LINK_DEFINITION.match(line.body) is not None


def _is_wrapped_before_markup(before: _Line, line: _Line) -> bool:
    return (
        _INLINE_MARKUP.match(line.body) is not None
        and not _stands_apart(before)
        and before.body.count(" ") >= 3
    )


class _Item(NamedTuple):
    start: int  # of the marker, or of its line
    text_start: int
    line: int | None  # the number of the line that it starts, if it does


def _find_items(
    text: str, lines: list[_Line], prose: set[int], inline: bool, outline: Outline
) -> None:
    """Start a sentence at each item of a list, and keep the marker with it."""
    items: set[_Item] = set()
    line_at = {lines[number].body_start: number for number in prose}

    def opens_list(item: _Item) -> bool:
        if item.line is not None:
            return item.line - 1 not in prose or _stands_apart(lines[item.line - 1])
        before = text[max(item.start - 8, 0) : item.start].rstrip()
        return not before or (_ENDS_IN_STOP.search(before) is not None and is_capitalised(item))

    def is_capitalised(item: _Item) -> bool:
        return text[item.text_start].isalpha() and not text[item.text_start].islower()

    latest: dict[str, _Item] = {}
    for number in sorted(prose):
        line = lines[number]
        if (bullet := _BULLET.match(line.body)) and (bullet[0] != "*" or "*" not in line.body[1:]):
            item = _Item(line.start, line.body_start + bullet.end(), number)
            earlier = latest.get(bullet[0])
            if earlier and all(n in prose for n in range(earlier.line or 0, number)):
                items |= {earlier, item}
            elif bullet[1] not in "-*+–" or opens_list(item):
                items.add(item)
            latest[bullet[0]] = item

    # For each style of marker and each number that would come next: the item that it follows.
    awaited: dict[tuple[str, str], _Item] = {}
    at_lines = (_MARKER.match(text, start) for start in sorted(line_at))
    for marker in _MARKER.finditer(text) if inline else filter(None, at_lines):
        label, style = marker[2] or marker[3], marker[1] or marker[4]
        at_line = line_at.get(marker.start())
        item = _Item(
            marker.start() if at_line is None else lines[at_line].start, marker.end(), at_line
        )
        earlier = awaited.pop((style, label), None)
        if earlier and item.start - earlier.start > _MAX_ITEM:
            earlier = None
        if at_line is not None:
            if earlier or opens_list(item):
                items |= {item, earlier or item}
        elif earlier:
            before = text[max(item.start - 8, 0) : item.start].rstrip()
            is_lower_list = earlier.line is not None and not is_capitalised(earlier)
            if _JOINS_ITEMS.search(before) or not (is_capitalised(item) or is_lower_list):
                continue
            items |= {item, earlier}
        elif label not in "1ai" or style == "[" or not opens_list(item):
            continue
        for following in _successors(label):
            awaited[style, following] = item

    for item in items:
        outline.starts.append((item.start, Rule.LIST_ITEM))
        outline.whole.append((item.start, item.text_start + 1, Rule.LIST_ITEM))


def _successors(label: str) -> list[str]:
    """The labels that can come next: after "i", both "ii" and "j"."""
    if label[0].isdecimal():
        section, dot, number = label.rpartition(".")
        return [f"{section}{dot}{int(number) + 1}"]
    labels = [chr(ord(label) + 1)] if len(label) == 1 else []
    if label.lower() in _ROMAN[:-1]:
        roman = _ROMAN[_ROMAN.index(label.lower()) + 1]
        labels.append(roman if label.islower() else roman.upper())
    return labels


def _find_markup(text: str, outline: Outline) -> None:
    for tag in _TAG.finditer(text):
        line_break, slash, block = tag.groups()
        opens = slash == ""
        outline.markup.append(Markup(*tag.span(), opens, bool(line_break)))
        if block and opens:
            outline.starts.append((tag.start(), Rule.HTML_BLOCK))
            outline.whole.append((tag.start(), tag.end() + 1, Rule.HTML_BLOCK))
    for pattern in (_FOOTNOTE, _DAGGER):
        outline.markup += [Markup(*mark.span(), False) for mark in pattern.finditer(text)]
    for pattern in (_CODE_SPAN, _LINK):
        outline.whole += [(*span.span(), Rule.INLINE) for span in pattern.finditer(text)]
