"""Telling, with no regular expression, that a new chunk splits just as an old one did.

A chunk's skeleton has each letter and digit replaced by its class, so "(Paris)," and "(Tokyo),"
have the same. Two characters are in one class if no pattern of the tokenizer tells them apart.
A run of letters or of digits that a pattern or a special case spells out is left as it is.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

import numpy as np
from spacy.lang.tokenizer_exceptions import URL_PATTERN

from ..compiled import kernel
from ..key_table import KeyTable, probe
from .patterns import Spellings, parse
from .rules import Rules
from .types import HASH_START, code_points, hash_spans, hash_step

# The columns of the table of characters. Its last row stands for all later code points.
_RUN, _FOLDED, _CLASS = range(3)
_LETTER, _DIGIT = 1, 2
_LAST = 0xFFFF
_FIRST_CLASS = 0x110000
_NO_SLOTS = np.zeros((0, 2), np.uint64)
_METHODS = "search", "search", "finditer", "match", "match"
# spaCy's pattern of URLs spells out digits in these addresses alone.
_IP_ADDRESS = re.compile(r"\d\.\d+\.\d+\.\d")


class Skeletons:
    def __init__(
        self, rules: Rules, characters: np.ndarray, words: list[str], beginnings: list[str]
    ) -> None:
        self._characters = characters
        self._runs = characters[:, _RUN].astype(np.uint8).tobytes().ljust(_FIRST_CLASS, b"\0")
        self._words = self._table_of_runs([*words, *rules.specials])
        self._beginnings = self._table_of_runs(beginnings) if any(beginnings) else _NO_SLOTS

    @classmethod
    def of(cls, rules: Rules) -> Skeletons | None:
        """None where a rule is a function, or a pattern that is not understood."""
        found = _read_patterns(rules.settings[: len(_METHODS)])
        return found and cls(rules, *found)

    def keys(self, codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """uint64 (chunks, 1): a hash of each chunk's skeleton."""
        keys = np.empty((len(starts), 1), np.uint64)
        _hash_skeletons(codes, starts, ends, self._characters, self._words, self._beginnings, keys)
        return keys

    def is_typical(self, chunk: str, sizes: list[int]) -> bool:
        """Whether every chunk with this one's skeleton splits into tokens of the same sizes.

        A cut inside a run would show the patterns a part of it, which they might spell out.
        """
        runs, cut = self._runs, 0
        for size in sizes[:-1]:
            cut += size
            if (run := runs[ord(chunk[cut])]) and run == runs[ord(chunk[cut - 1])]:
                return False
        return chunk.count(".") < 3 or not _IP_ADDRESS.search(chunk)

    def _table_of_runs(self, texts: list[str]) -> np.ndarray:
        rows = self._characters[code_points(" ".join(["", *texts, ""])).clip(max=_LAST)]
        edges = np.flatnonzero(np.diff(rows[:, _RUN])).astype(np.int32) + 1
        keys = np.empty((max(len(edges) - 1, 0), 1), np.uint64)
        hash_spans(
            np.frombuffer(rows[:, _FOLDED].tobytes(), np.uint32), edges[:-1], edges[1:], keys
        )
        table = KeyTable(len(keys))
        table.add(keys)
        return table.slots


@cache
def _plain_characters() -> np.ndarray:
    characters = list(map(chr, range(_LAST + 1)))
    categories = np.array(list(map(unicodedata.category, characters)))
    table = np.zeros((_LAST + 1, 3), np.uint32)
    table[np.isin(categories.astype("U1"), ["L", "M"]), _RUN] = _LETTER
    table[categories == "Nd", _RUN] = _DIGIT
    table[:, _FOLDED] = [ord(c.upper()[0].lower()[0]) for c in characters]
    return table


@lru_cache(8)
def _read_patterns(methods: tuple[Any, ...]) -> tuple[np.ndarray, list[str], list[str]] | None:
    """The table of characters, and the runs and beginnings of runs that the patterns spell."""
    used = [(method, name) for method, name in zip(methods, _METHODS, strict=True) if method]
    trees = [parse(method, name) for method, name in used]
    if any(tree is None for tree in trees):
        return None
    table, words, beginnings = _plain_characters().copy(), list[str](), list[str]()
    for run in _LETTER, _DIGIT:
        codes = np.flatnonzero(table[:, _RUN] == run)
        alphabet = "".join(map(chr, codes.tolist()))
        found = Spellings(alphabet)
        for (method, name), tree in zip(used, trees, strict=True):
            before = set(found.beginnings), set(found.fragments)
            found.read(tree, is_anchored=name == "match")
            if run == _DIGIT and method.__self__.pattern.removeprefix("(?u)") == URL_PATTERN:
                found.beginnings, found.fragments = before
        if not found.is_understood:
            return None
        classes = np.array(list(map(str.isalnum, alphabet)), np.int64)
        for spans in found.classes:
            classes *= 2
            for start, end in spans:
                classes[start:end] += 1
            if classes.max() > 2**60:
                classes = np.unique(classes, return_inverse=True)[1]
        classes = _FIRST_CLASS * run + np.unique(classes, return_inverse=True)[1]
        spelled = table[code_points("".join(found.fragments)), _FOLDED]
        table[codes, _CLASS] = np.where(np.isin(table[codes, _FOLDED], spelled), codes, classes)
        words += found.words
        beginnings += found.beginnings
    return table, words, beginnings


@kernel
def _hash_skeletons(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    characters: np.ndarray,
    words: np.ndarray,
    beginnings: np.ndarray,
    keys: np.ndarray,
) -> None:
    for chunk in range(len(starts)):
        # The key so far with the present run as it is, and as classes; and that run's own key.
        exact = general = word = HASH_START
        run = 0
        for place in range(starts[chunk], ends[chunk] + 1):
            code = codes[place] if place < ends[chunk] else np.uint32(0)
            row = code if code < _LAST else _LAST
            if characters[row, _RUN] != run:
                if run and not words[probe(words, word), 1]:
                    exact = general
                general, word, run = exact, HASH_START, characters[row, _RUN]
            exact = hash_step(exact, code)
            general = hash_step(general, characters[row, _CLASS])
            word = hash_step(word, characters[row, _FOLDED])
            if len(beginnings) and beginnings[probe(beginnings, word), 1]:
                general = exact
        keys[chunk, 0] = exact
