"""Sentences from a text that arrives in fragments, by splitting a bounded window of it."""

import re
from collections.abc import Callable, Iterable, Iterator

from .structure import open_fence

# The settled text that the window keeps, in characters. The model looks back a few lines.
_CONTEXT = 600
# A fragment is read in steps of this size, so that a huge one costs no more memory.
_STEP = 20_000
# A gap is settled once this many whole words follow it, or this many characters.
_WORDS_AHEAD, _MOST_AHEAD = 3, 400
# Words, where each character counts as one in scripts that are written without spaces.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(rf"[{_UNSPACED}]{{2}}|[^\s{_UNSPACED}]+(?=[\s{_UNSPACED}])|[{_UNSPACED}](?=\s)")
_WORD_END = re.compile(rf"[\s{_UNSPACED}]")
_PLAIN_WORDS = re.compile(r"[a-z, ]*")
# Lines whose nature shows only at their end: table rows, fences, fields and underlines.
_UNFINISHED_LINE = re.compile(r"(?m)^[ \t>]*(?:\||```|~~~|===|---)[^\n]*\Z")


def stream_sentences(
    fragments: Iterable[str], find_starts: Callable[[str], list[int]], max_tokens: int | None
) -> Iterator[str]:
    """`find_starts` gives the character offsets at which a text's sentences start."""
    window = _Window(find_starts, max_tokens is not None)
    for fragment in fragments:
        for start in range(0, len(fragment), _STEP):
            yield from window.add(fragment[start : start + _STEP])
    yield from window.finish()


class _Window:
    """The end of the text so far. No sentence that is yet to come starts before `settled`."""

    def __init__(self, find_starts: Callable[[str], list[int]], has_length_cap: bool) -> None:
        self.find_starts, self.has_length_cap = find_starts, has_length_cap
        self.text, self.settled = "", 0
        self.start = 0  # of the part of the current sentence that is still in `text`
        self.earlier: list[str] = []  # the rest of it
        self.unread = 0

    def add(self, fragment: str) -> Iterator[str]:
        self.text += fragment
        self.unread += len(fragment)
        if not _WORD_END.search(fragment) and self.unread < _MOST_AHEAD:
            return
        self.unread = 0
        limit = self._settled_limit()
        if limit > self.settled:
            is_plain = _PLAIN_WORDS.fullmatch(self.text, max(self.settled - 8, 0))
            if self.has_length_cap or not is_plain or limit > 2 * _CONTEXT:
                yield from self._sentences_up_to(limit)
                self._forget()

    def finish(self) -> Iterator[str]:
        yield from self._sentences_up_to(len(self.text))
        yield from self._sentence_to(len(self.text))

    def _settled_limit(self) -> int:
        """The offset before which enough text follows each gap."""
        text = self.text
        tail = max(len(text) - _MOST_AHEAD, 0)
        starts = [word.start() for word in _WORD.finditer(text, max(tail, self.settled))]
        limit = starts[-_WORDS_AHEAD] + 1 if len(starts) >= _WORDS_AHEAD else tail
        line = _UNFINISHED_LINE.search(text, tail)
        return min(limit, line.start()) if line else limit

    def _sentences_up_to(self, limit: int) -> Iterator[str]:
        for start in self.find_starts(self.text):
            if max(self.settled, self.start + 1) <= start < limit:
                yield from self._sentence_to(start)
        # Under a length cap, the best cut is known only once the sentence has grown too long.
        self.settled = self.start if self.has_length_cap and limit - self.start < _STEP else limit

    def _sentence_to(self, end: int) -> Iterator[str]:
        sentence = "".join([*self.earlier, self.text[self.start : end]]).strip()
        self.earlier, self.start = [], end
        if sentence:
            yield sentence

    def _forget(self) -> None:
        """Drop what lies far before `settled`, at the start of a line, a sentence or a word."""
        if self.settled <= 2 * _CONTEXT:
            return
        text, latest = self.text, self.settled - _CONTEXT
        for mark in ("\n\n", "\n", ". ", " ", ""):
            if (cut := text.rfind(mark, latest - _CONTEXT // 2, latest)) >= 0:
                break
        cut += len(mark)
        if self.start < cut:
            self.earlier.append(text[self.start : cut])
        # A code block that is open at the cut must stay open, and a line must not start there.
        fence = open_fence(text[:cut])
        lead = (f"{fence}\n" if fence else "") + ("So " if mark in " " else "")
        self.text, shift = lead + text[cut:], cut - len(lead)
        self.start, self.settled = max(self.start, cut) - shift, self.settled - shift
