"""Exact shortcuts through spaCy's suffix and infix patterns.

Each pattern has dozens of alternatives, which are tried at every position of a string. An
alternative can match only where the string has a character that it can end with, so the others
are left out. Whatever is not understood here is kept, which costs time but changes no answer.
"""

import importlib
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

_parser = importlib.import_module("re._parser")
_compiler = importlib.import_module("re._compiler")

# Ranges of code points, with both ends included. None stands for any character, or for none.
Ranges = list[tuple[int, int]] | None


def suffix_finder(search: Any) -> Callable[[str], int] | None:
    """A faster `Tokenizer.find_suffix` for this `suffix_search`, if there is one."""
    tree = _parse(search, "search")
    if tree is None:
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


def infix_finder(finditer: Any) -> Callable[[str], Any] | None:
    """A faster `Tokenizer.find_infix` for this `infix_finditer`, if there is one."""
    tree = _parse(finditer, "finditer")
    ranges = None if tree is None else _endings(tree)
    if not ranges:
        return None
    characters = "".join(f"\\U{low:08x}-\\U{high:08x}" for low, high in ranges)
    has_ending = re.compile(f"[{characters}]").search
    return lambda string: list(finditer(string)) if has_ending(string) else []


def _parse(method: Any, name: str) -> Any:
    """The syntax tree behind a method of a pattern without flags, else None."""
    pattern = getattr(method, "__self__", None)
    if isinstance(pattern, re.Pattern) and method.__name__ == name and pattern.flags == re.UNICODE:
        return _parser.parse(pattern.pattern)
    return None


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
