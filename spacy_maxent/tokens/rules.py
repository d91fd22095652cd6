"""The rules of a spaCy tokenizer, applied to plain strings.

spaCy cuts a text at whitespace into chunks, peels prefixes and suffixes off each, and cuts what
remains at infixes. Last it looks for special cases that this has torn into several tokens. The
same is done here with the tokenizer's own patterns and special cases, but with no Doc, and in
linear time on a chunk of any length.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

from spacy.attrs import NORM, ORTH, intify_attrs
from spacy.tokenizer import Tokenizer

from .patterns import infix_finder, suffix_finder

# In a longer chunk, affixes are looked for near its two ends only.
LONG_CHUNK = 200
_WINDOW = 64
_WHOLE_MATCHES = 8
_CHUNK = re.compile(r"(\S+) ?|(\s+)")
# The user name in spaCy's pattern of URLs, and an equal form that is linear on a run of colons.
_USER_NAME = r"(?:\S+(?::\S*)?@)?", r"(?:\S+@)?"


class Piece(str):
    """A token of a special case, which may have a NORM of its own."""

    norm: str | None


def settings_of(tokenizer: Tokenizer) -> tuple[Any, ...]:
    """All that decides a tokenizer's tokens, but for what each special case says."""
    return (
        tokenizer.prefix_search, tokenizer.suffix_search, tokenizer.infix_finditer,
        tokenizer.token_match, tokenizer.url_match, tokenizer.faster_heuristics,
        id(tokenizer.rules), len(tokenizer.rules),
    )  # fmt: skip


class Rules:
    """A tokenizer's rules as they are now. Later changes to it need new Rules."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.settings = settings_of(tokenizer)
        self.source = tokenizer.rules  # kept, so that no other dict can get its id
        self.specials = dict(tokenizer.rules)
        _, self._suffix_search, self._infix_finditer, self._token_match = self.settings[:4]
        self._url_match = tokenizer.url_match
        self._find_prefix = partial(Tokenizer.find_prefix, tokenizer)
        self._find_suffix: Callable[[str], int] = partial(Tokenizer.find_suffix, tokenizer)
        self._find_infix: Callable[[str], Any] = partial(Tokenizer.find_infix, tokenizer)
        self._matches_all = not tokenizer.faster_heuristics

    def speed_up(self) -> None:
        """Use faster forms of the patterns, which take a moment to prepare."""
        self._find_suffix = suffix_finder(self._suffix_search) or self._find_suffix
        self._find_infix = infix_finder(self._infix_finditer) or self._find_infix

    def split(self, chunk: str, with_specials: bool = True) -> tuple[list[str], str | None]:
        """A chunk's tokens, and the special case that it holds, if any."""
        specials = self.specials if with_specials else {}
        before: list[str] = []
        after: list[str] = []
        rest, goes_on = chunk, True
        if len(chunk) > LONG_CHUNK and chunk not in specials:
            rest, goes_on = self._peel_long(chunk, before, after)
        while goes_on and rest and rest not in specials and not self._is_whole(rest):
            start = self._find_prefix(rest)
            if start and rest[start:] in specials:
                size = 0
            elif (size := self._find_suffix(rest[start:])) and rest[:-size] in specials:
                start = 0
            if start:
                before.append(rest[:start])
            if size:
                after.append(rest[-size:])
            rest, goes_on = rest[start : len(rest) - size], bool(start or size)
        special = rest if rest in specials else None
        middle = self.pieces(special) if special else self._cut_infixes(rest)
        return before + middle + after[::-1], special

    def pieces(self, special: str) -> list[str]:
        pieces: list[Any] = []
        for attributes in map(intify_attrs, self.specials[special]):
            pieces.append(Piece(attributes[ORTH]))
            pieces[-1].norm = attributes.get(NORM)
        return pieces

    def tokenize(self, text: str, with_specials: bool = True) -> tuple[list[str], list[bool]]:
        """The tokens of a text, and whether a space follows each."""
        tokens: list[str] = []
        spaces: list[bool] = []
        split = lru_cache(None)(self.split) if with_specials else self.split
        for match in _CHUNK.finditer(text):
            chunk = match[1] or match[2]
            pieces, _ = split(chunk, with_specials)
            tokens += pieces
            spaces += [False] * (len(pieces) - 1) + [len(chunk) < len(match[0])]
        if not with_specials:
            return tokens, spaces
        whole: list[str] = []
        spaced: list[bool] = []
        done = 0
        for first, end, pieces in self.mend(tokens, spaces):
            whole += tokens[done:first] + pieces
            spaced += spaces[done:first] + [False] * (len(pieces) - 1) + [spaces[end - 1]]
            done = end
        return whole + tokens[done:], spaced + spaces[done:]

    @cached_property
    def phrases(self) -> dict[tuple[str, ...], bool]:
        """The tokens that the patterns would make of special cases, and all that those start with.

        Only a whole phrase has the value true.
        """
        phrases: dict[tuple[str, ...], bool] = {}
        for text in self.specials:
            may_tear = self._find_prefix(text) or self._find_infix(text) or self._find_suffix(text)
            if may_tear or self._matches_all or " " in text:
                phrase = tuple(self.tokenize(text, with_specials=False)[0])
                phrases |= {phrase[:n]: phrases.get(phrase[:n], False) for n in range(len(phrase))}
                phrases[phrase] = True
        return phrases

    def mend(
        self, tokens: Sequence[str], spaces: Sequence[Any]
    ) -> list[tuple[int, int, list[str]]]:
        """The ranges of tokens that are torn special cases, each with its right tokens."""
        phrases, found = self.phrases, []
        for first in range(len(tokens)):
            end = first + 1
            while end <= len(tokens) and (phrase := tuple(tokens[first:end])) in phrases:
                if phrases[phrase]:
                    found.append((first - end, first, end))
                end += 1
        # The longest go first. One that loses, or has other spaces, still blocks shorter ones.
        changes, covered = [], set[int]()
        for _, first, end in sorted(found):
            if first not in covered and end - 1 not in covered:
                text = "".join(tokens[i] + " " * spaces[i] for i in range(first, end - 1))
                if (text := text + tokens[end - 1]) in self.specials:
                    changes.append((first, end, self.pieces(text)))
            covered.update(range(first, end))
        return sorted(changes)

    def _is_whole(self, text: str) -> bool:
        return bool(self._token_match and self._token_match(text))

    def _cut_infixes(self, text: str) -> list[str]:
        cuts = [cut for m in self._find_infix(text) or () if m.start() for cut in m.span()]
        if not cuts or self._is_whole(text) or (self._url_match and self._url_match(text)):
            return [text] if text else []
        return [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True) if a < b]

    def _peel_long(self, chunk: str, before: list[str], after: list[str]) -> tuple[str, bool]:
        """Take off affixes until the rest is short. Gives it, and whether it may have more."""
        self.speed_up()
        self._url_match = _without_backtracking(self.settings[4])
        find_prefix = lru_cache(1000)(self._find_prefix)
        find_suffix = lru_cache(1000)(self._find_suffix)

        def affix_size(find: Callable[[str], int], start: int, end: int) -> int:
            reach = _WINDOW
            while True:
                low = start if find is find_prefix else max(end - reach, start)
                size = find(chunk[low : min(low + reach, end)])
                if 2 * size <= reach or reach >= end - start:
                    return size
                reach *= 2

        start, end = 0, len(chunk)
        while end - start > LONG_CHUNK:
            if len(before) + len(after) < _WHOLE_MATCHES and self._is_whole(chunk[start:end]):
                return chunk[start:end], False
            prefix = affix_size(find_prefix, start, end)
            suffix = affix_size(find_suffix, start + prefix, end)
            if not (prefix or suffix):
                return chunk[start:end], False
            if end - start - max(prefix, suffix) <= _WINDOW:  # a special case could remain
                break
            before += [chunk[start : start + prefix]] * bool(prefix)
            after += [chunk[end - suffix : end]] * bool(suffix)
            start, end = start + prefix, end - suffix
        return chunk[start:end], True


@lru_cache(8)
def _without_backtracking(url_match: Any) -> Any:
    pattern = getattr(url_match, "__self__", None)
    if isinstance(pattern, re.Pattern) and url_match.__name__ == "match":
        return re.compile(pattern.pattern.replace(*_USER_NAME), pattern.flags).match
    return url_match
