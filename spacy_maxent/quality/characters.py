"""The classes of characters, and the signals that need neither words nor lines."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.pipeline import Sentencizer

from ..compiled import kernel
from ..features.line_breaks import LINE_BREAK
from ..tokens.types import code_points
from .tally import add, clear, extend, new_tally

SPACE, BREAK, LETTER, CAPITAL, DIGIT, PUNCTUATION, SYMBOL, STOP = (1 << bit for bit in range(8))
# Letters of scripts with no spaces between words: those that write a syllable, and the others.
SYLLABIC, UNSPACED = 1 << 8, 1 << 9
_CLASSIFIED = 1 << 10

_SYLLABIC_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC", "YI ")
_UNSPACED_SCRIPTS = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "TAI ", "JAVANESE", "BALINESE")
# Exceptions to Unicode: punctuation that is typical of code, and symbols that are common in prose.
_CODE_MARKS, _PROSE_SYMBOLS = "#&*@[\\]_{}", "+−±×°£€`"
STOPS = {*Sentencizer.default_punct_chars, "།", "។"}

DOT, ELLIPSIS, _HASH, _PARENTHESIS, _SEMICOLON = map(ord, ".…#(;")

_table = np.zeros(0x110000, np.uint16)  # filled as characters are met


class Characters(NamedTuple):
    """The characters of several texts, one text after another."""

    codes: np.ndarray  # uint32 (characters)
    classes: np.ndarray  # uint16 (characters) the bits above
    edges: np.ndarray  # int64 (texts + 1) where each text starts


class CharacterCounts(NamedTuple):
    """Each is int64 (texts)."""

    visible: np.ndarray
    letters: np.ndarray
    symbols: np.ndarray
    syllabic: np.ndarray
    unspaced: np.ndarray
    hashes: np.ndarray
    ellipses: np.ndarray
    weight: np.ndarray  # of the letters, where a syllabic one stands for three
    repeated_weight: np.ndarray


def classify(texts: Sequence[str]) -> Characters:
    codes = code_points("".join(texts))
    classes = _table.take(codes)
    if not classes.all():
        for code in np.unique(codes[classes == 0]).tolist():
            _table[code] = _classes(chr(code)) | _CLASSIFIED
        classes = _table.take(codes)
    return Characters(codes, classes, np.cumsum([0, *map(len, texts)]))


def _classes(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace():
        return SPACE | BREAK * bool(LINE_BREAK.match(character))
    if category[0] in "LM":  # Indic scripts write their vowels as marks
        name = unicodedata.name(character, "")
        if name.startswith("VARIATION SELECTOR"):  # part of an emoji
            return SYMBOL
        syllabic = name.startswith(_SYLLABIC_SCRIPTS)
        unspaced = syllabic or name.startswith(_UNSPACED_SCRIPTS)
        return LETTER | CAPITAL * character.isupper() | SYLLABIC * syllabic | UNSPACED * unspaced
    if category[0] == "N":
        return DIGIT
    if character in _CODE_MARKS or category[0] == "S" or category in ("Cc", "Co", "Cs"):
        return PUNCTUATION | SYMBOL * (character not in _PROSE_SYMBOLS)
    if character in "\u200b\u200c\u200d\u0f0b":  # these stand inside words, or between syllables
        return LETTER
    return PUNCTUATION | STOP * (character in STOPS)


def count_characters(characters: Characters) -> CharacterCounts:
    counts = np.empty((len(CharacterCounts._fields), len(characters.edges) - 1), np.int64)
    _count(*characters, new_tally(characters.edges), counts)
    return CharacterCounts(*counts)


@kernel
def _count(
    codes: np.ndarray, classes: np.ndarray, edges: np.ndarray, tally: np.ndarray, counts: np.ndarray
) -> None:
    for text in range(len(edges) - 1):
        first, last = edges[text], edges[text + 1]
        visible = letters = symbols = syllabic = unspaced = hashes = ellipses = dots = word_ends = 0
        for i in range(first, last):
            kind, code = classes[i], codes[i]
            visible += kind & SPACE == 0
            letters += kind & LETTER != 0
            symbols += kind & SYMBOL != 0
            if i > first:  # a call, or the end of a statement
                symbols += code == _PARENTHESIS and classes[i - 1] & (LETTER | UNSPACED) == LETTER
                symbols += codes[i - 1] == _SEMICOLON and kind & BREAK != 0
            syllabic += kind & SYLLABIC != 0
            unspaced += kind & UNSPACED != 0
            word_ends += kind & (LETTER | UNSPACED) != LETTER
            hashes += code == _HASH
            dots = dots + 1 if code == DOT else 0
            if dots == 3 or code == ELLIPSIS:
                ellipses, dots = ellipses + 1, 0

        # Each letter shifts the hash by two bits, so it is the hash of the last 32 letters.
        mask = clear(tally, word_ends + 1)
        recent = weight = repeated = covered = 0
        for i in range(first, last):
            if classes[i] & LETTER:
                step = 3 if classes[i] & SYLLABIC else 1
                recent = (recent << 2 * step) + extend(0, np.int64(codes[i]))
                weight += step
                ends_word = i + 1 == last or classes[i + 1] & (LETTER | UNSPACED) != LETTER
                if ends_word and add(tally, mask, recent):
                    repeated += min(weight - covered, 32)
                    covered = weight
        found = visible, letters, symbols, syllabic, unspaced, hashes, ellipses, weight, repeated
        for row, value in enumerate(found):
            counts[row, text] = value
