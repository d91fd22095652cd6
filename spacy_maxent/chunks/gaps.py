"""The places at which a text can be cut."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from spacy.pipeline import Sentencizer

from ..compiled import kernel
from ..features.line_breaks import LINE_BREAK
from ..tokens.types import code_points
from . import costs

# Classes of characters. Wide marks end a clause or a sentence with no space after them.
_SPACE, _BREAK, _LETTER, _OTHER, _CLOSER, _STOP, _CLAUSE, _WIDE_STOP, _WIDE_CLAUSE = range(9)
LAST_CODE = 0xFFFF  # stands for all later ones too
# A word is known by a hash of its first letters, which makes "tariff" and "tariffs" one term.
_STEM_LENGTH = 6
N_TERMS = 2**16


@dataclass
class CutPlaces:
    """Gap 0 comes before the first word, and the last gap after the last word.

    The chunk between gaps i and j is `text[starts[i] : ends[j]]`. Other arrays are (gaps).
    """

    text: str
    codes: np.ndarray  # uint32 (characters)
    ends: np.ndarray  # int64: where the text before the gap ends
    starts: np.ndarray  # int64: where the text after it starts
    breaks: np.ndarray  # uint8: its line breaks, up to 2
    terms: np.ndarray  # uint16: the word after it, or 0 if that has no letters
    costs: np.ndarray  # float64
    section_starts: Sequence[int]  # the offsets of the lines that hold headings

    def split_words(self, words: np.ndarray) -> np.ndarray:
        """Add a gap between all characters of the word after each of these gaps.

        Returns the indices that were given to `np.insert`, for arrays that are kept elsewhere.
        """
        spans = list(zip(self.starts[words].tolist(), self.ends[words + 1].tolist(), strict=True))
        offsets = np.concatenate([np.arange(start + 1, end) for start, end in spans])
        inner = np.concatenate([_inner_costs(self.text[start:end]) for start, end in spans])
        places = self.starts.searchsorted(offsets)
        self.ends = np.insert(self.ends, places, offsets)
        self.starts = np.insert(self.starts, places, offsets)
        self.breaks = np.insert(self.breaks, places, 0)
        self.terms = np.insert(self.terms, places, 0)
        self.costs = np.insert(self.costs, places, inner)
        return places


def find_gaps(text: str, section_starts: Sequence[int] = ()) -> CutPlaces:
    """The gaps between words, priced by their line breaks and the punctuation before them."""
    codes, size = code_points(text), len(text) + 1
    arrays = [np.empty(size, kind) for kind in (np.int64, np.int64, np.uint8, np.uint16, float)]
    count = _scan(codes, *_tables(), *arrays)
    ends, starts, breaks, terms, prices = (array[:count] for array in arrays)
    return CutPlaces(text, codes, ends, starts, breaks, terms, prices, section_starts)


def all_characters() -> np.ndarray:
    """U1 (LAST_CODE + 1), from which to make a table by code point."""
    return np.arange(LAST_CODE + 1, dtype=np.uint32).view("U1")


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """The class of each character, and a gap's cost by its line breaks and the class before it."""
    characters = all_characters()
    classes = np.where(np.strings.isalnum(characters), _LETTER, _OTHER).astype(np.uint8)
    for code in np.flatnonzero(np.strings.isspace(characters)):
        classes[code] = _BREAK if LINE_BREAK.match(chr(code)) else _SPACE
    for kind, members in {
        _CLOSER: "\"')]}*_`’”»」』）】》",
        _STOP: [*Sentencizer.default_punct_chars, "…"],
        _CLAUSE: ",;:—–،؛",
        _WIDE_STOP: "。！？｡",
        _WIDE_CLAUSE: "，、；：",
    }.items():
        classes[[code for code in map(ord, members) if code < LAST_CODE]] = kind
    prices = np.empty((3, _WIDE_CLAUSE + 1))
    prices[:] = [[costs.WORD], [costs.WRAPPED_LINE], [costs.BLOCK + costs.UNFINISHED]]
    prices[0, [_CLAUSE, _WIDE_CLAUSE]] = costs.CLAUSE
    prices[:, [_STOP, _WIDE_STOP]] = [[costs.STOP], [costs.STOP], [costs.BLOCK]]
    return classes, prices


@kernel
def _scan(
    codes: np.ndarray,
    classes: np.ndarray,
    prices: np.ndarray,
    ends: np.ndarray,
    starts: np.ndarray,
    breaks: np.ndarray,
    terms: np.ndarray,
    gap_costs: np.ndarray,
) -> int:
    count = at = end = 0
    mark = _OTHER  # the class of the last character, but for closing quotes and brackets
    while True:
        line_breaks = 0
        while at < len(codes):
            kind = classes[min(codes[np.uint64(at)], LAST_CODE)]
            if kind > _BREAK:
                break
            if kind == _BREAK and not (
                codes[np.uint64(at)] == 10 and at > 0 and codes[at - 1] == 13
            ):
                line_breaks = min(line_breaks + 1, 2)
            at += 1
        ends[count], starts[count], breaks[count] = end, at, line_breaks
        gap_costs[count] = prices[line_breaks, mark]
        if at == len(codes):
            terms[count] = gap_costs[0] = gap_costs[count] = 0
            return count + 1
        term = letters = 0
        mark = _OTHER
        while at < len(codes):
            kind = classes[min(codes[np.uint64(at)], LAST_CODE)]
            if kind <= _BREAK or (mark >= _WIDE_STOP and kind <= _OTHER):
                break
            if kind == _LETTER and letters < _STEM_LENGTH:
                # Setting this bit is lower-casing in ASCII and Latin-1.
                term = (term * 40503 + (codes[np.uint64(at)] | 32)) & (N_TERMS - 1)
                letters += 1
            if kind != _CLOSER:
                mark = kind
            at += 1
        terms[count], end = term, at
        count += 1


def _inner_costs(word: str) -> np.ndarray:
    """The cost of a cut before each character of a word but the first."""
    codes, which = np.unique(code_points(word), return_inverse=True)
    characters = list(map(chr, codes.tolist()))
    is_punctuation = np.array([unicodedata.category(each)[0] == "P" for each in characters])
    prices = np.where(is_punctuation[which[:-1]], costs.AFTER_PUNCTUATION, costs.IN_WORD)
    if not word.isascii():
        is_inside = np.ones(len(word), bool)
        graphemes: Iterable[Any] = unicodedata.iter_graphemes(word)  # the stub says strings
        is_inside[[each.start for each in graphemes]] = False
        prices[is_inside[1:]] = costs.IN_CHARACTER
    return prices
