"""Reading a tokenizer's regular expressions, to run them less. No answer depends on this.

This is the one file that uses the private parser of `re`. Where that is gone, or a pattern is not
understood, the functions here return None and the patterns run as they are.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

try:
    from re import _compiler, _parser  # type: ignore[attr-defined]
except ImportError:
    _compiler = _parser = None

# Ranges of code points, with both ends included. None stands for any character, or for none.
type Ranges = list[tuple[int, int]] | None
# A set with fewer members spells words, as `[FfCc]` does. This affects only the speed.
_LEAST_CLASS = 10


@lru_cache(8)
def suffix_finder(search: Any) -> Callable[[str], int] | None:
    """A faster `Tokenizer.find_suffix`: it tries only what can end with the last character."""
    tree = parse(search, "search")
    if tree is None or tree.state.flags != re.UNICODE:
        return None
    alternatives = _alternatives(tree)
    at_end = [(_parser.AT, _parser.AT_END)]
    endings = [_endings(items) if list(items)[-1:] == at_end else None for items in alternatives]

    @cache
    def search_among(chosen: tuple[int, ...]) -> Any:
        branch = (_parser.BRANCH, (None, [alternatives[index] for index in chosen]))
        return _compiler.compile(_parser.SubPattern(tree.state, [branch])).search

    @lru_cache(10_000)
    def search_for(last: str) -> Any:
        if last in "\n":  # the string is empty, or `$` can also match before its last character
            return search
        chosen = tuple(
            index
            for index, ranges in enumerate(endings)
            if ranges is None or any(low <= ord(last) <= high for low, high in ranges)
        )
        return search_among(chosen) if chosen else None

    def find_suffix(string: str) -> int:
        narrowed = search_for(string[-1:])
        match = narrowed and narrowed(string)
        return len(match[0]) if match else 0

    return find_suffix


@lru_cache(8)
def infix_finder(finditer: Any) -> Callable[[str], Any] | None:
    """A faster `Tokenizer.find_infix`: it skips strings in which no match could end."""
    tree = parse(finditer, "finditer")
    ranges = None if tree is None or tree.state.flags != re.UNICODE else _endings(tree)
    if not ranges:
        return None
    characters = "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)
    has_ending = re.compile(f"[{characters}]").search
    return lambda string: list(finditer(string)) if has_ending(string) else []


@lru_cache(8)
def parse(method: Any, name: str) -> Any:
    """The syntax tree behind a pattern's method of this name, else None."""
    pattern = getattr(method, "__self__", None)
    if _parser and isinstance(pattern, re.Pattern) and method.__name__ == name:
        return _parser.parse(pattern.pattern, pattern.flags)
    return None


class Spellings:
    """What some patterns can tell apart among the characters of `alphabet`, such as all letters.

    They tell characters apart by `classes`, each given as ranges of places in the alphabet. They
    also spell out `words`, such as the "km" after a number, which match only a whole run of such
    characters, and `beginnings` of runs. What they spell in any other position is in `fragments`.
    """

    def __init__(self, alphabet: str) -> None:
        self.classes: set[tuple[tuple[int, int], ...]] = set()
        self.words: set[str] = set()
        self.beginnings: set[str] = set()
        self.fragments: set[str] = set()
        self.is_understood = True
        self._alphabet, self._members = alphabet, frozenset(alphabet)
        self._spans: dict[Any, tuple[tuple[int, int], ...]] = {}

    def read(self, tree: Any, is_anchored: bool) -> None:
        self._end(self._walk(tree, {(is_anchored, "")}), False)

    def _walk(self, items: Any, begun: set[tuple[bool, str]]) -> set[tuple[bool, str]]:
        """Follow each begun spelling through `items`. Its flag says that it began a run."""
        for item in items:
            match item[0].name, item[1]:
                case "LITERAL" | "NOT_LITERAL" | "IN" | "ANY", _:
                    begun = self._step(item, items.state, begun)
                case "AT", place if place.name.startswith(("AT_BEGINNING", "AT_END")):
                    begun = self._end(begun, True)
                case "BRANCH", (_, branches):
                    begun = set().union(*(self._walk(branch, begun) for branch in branches))
                case "SUBPATTERN", (_, 0, 0, inner):
                    begun = self._walk(inner, begun)
                case "MAX_REPEAT" | "MIN_REPEAT", (least, most, inner):
                    once = self._walk(inner, begun)
                    if most > 1 and (longer := self._walk(inner, once) - once):
                        once |= self._end(longer, False)
                    begun = once if least else once | begun
                case "ASSERT" | "ASSERT_NOT", (1, ahead):
                    self._end(self._walk(ahead, begun), False)
                case "ASSERT", (_, behind):
                    self._end(begun, False)
                    begun = self._walk(behind, {(False, "")})
                case "ASSERT_NOT", (_, behind):
                    self._end(self._walk(behind, {(False, "")}), False)
                case operation, _:  # a word boundary tells apart only what `\w` does
                    self.is_understood &= operation == "AT"
        return begun

    def _step(self, item: Any, state: Any, begun: set[tuple[bool, str]]) -> set[tuple[bool, str]]:
        if item[0] is _parser.LITERAL:
            if (character := chr(item[1])) not in self._members:
                return self._end(begun, True)
            return {(whole, word + character) for whole, word in begun}
        key = item[0], tuple(item[1]) if item[0] is _parser.IN else item[1], state.flags
        if key not in self._spans:
            repeat = (_parser.MAX_REPEAT, (1, _parser.MAXREPEAT, _parser.SubPattern(state, [item])))
            runs = _compiler.compile(_parser.SubPattern(state, [repeat])).finditer(self._alphabet)
            self._spans[key] = tuple(run.span() for run in runs)
        spans = self._spans[key]
        if sum(end - start for start, end in spans) >= _LEAST_CLASS:
            self.classes.add(spans)
            return self._end(begun, False)
        members = {c.lower()[0] for start, end in spans for c in self._alphabet[start:end]}
        spelled = {(whole, word + character) for whole, word in begun for character in members}
        return spelled | self._end(begun, True)

    def _end(self, begun: Iterable[tuple[bool, str]], ends_run: bool) -> set[tuple[bool, str]]:
        for whole, word in begun:
            ((self.words if ends_run else self.beginnings) if whole else self.fragments).add(word)
        return {(ends_run, "")}


def _alternatives(tree: Any) -> list[Any]:
    return tree[0][1][1] if len(tree) == 1 and tree[0][0] is _parser.BRANCH else [tree]


def _endings(items: Any) -> Ranges:
    """The characters that a match of this sequence can end with."""
    for operation, argument in reversed(list(items)):
        match operation.name, argument:
            case "AT" | "ASSERT" | "ASSERT_NOT", _:
                continue
            case "LITERAL", code:
                return [(code, code)]
            case "RANGE", (low, high):
                return [(low, high)]
            case "IN", members:
                return _union([_endings([member]) for member in members])
            case "BRANCH", (_, branches):
                return _union([_endings(branch) for branch in branches])
            case "SUBPATTERN", (_, 0, 0, inner):  # a group that changes no flags
                return _endings(inner)
            case "MAX_REPEAT" | "MIN_REPEAT", (least, _, inner) if least > 0:
                return _endings(inner)
        break
    return None


def _union(parts: list[Ranges]) -> Ranges:
    return None if None in parts else [pair for part in parts for pair in part or ()]
