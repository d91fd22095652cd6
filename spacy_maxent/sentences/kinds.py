"""The coarse kind of a token, the same in every language. Saved models hold these codes."""

import re
import unicodedata
from enum import IntEnum

from spacy.pipeline import Sentencizer

from ..features.lexicon import FIRST_VALUE
from ..features.typography import plain_form


class Kind(IntEnum):
    # Words.
    LOWER = FIRST_VALUE
    LOWER_LETTER = 3
    MIXED_CASE = 4
    CAPITALISED = 5
    CAPITAL = 6
    CAPITALS = 7
    UNCASED = 8
    SMALL_NUMBER = 9
    NUMBER = 10
    NUMERIC = 11  # 3.14, 2nd
    ADDRESS = 12  # URLs, e-mail addresses, file names
    CLITIC = 13
    # Words that hold a stop, because the tokenizer left it there.
    LOWER_DOT = 14
    CAPITALISED_DOT = 15
    INITIAL = 16
    DOTTED = 17  # U.S., p.m.
    NUMBER_DOT = 18
    WORD_STOP = 19
    CITED = 20  # shown.12
    # Stops.
    DOT = 21
    FULL_STOP = 22  # one that no abbreviation uses, such as the CJK or Devanagari stop
    EXCLAMATION = 23
    QUESTION = 24
    ELLIPSIS = 25
    # Marks that continue a sentence.
    COMMA = 26
    SEMICOLON = 27
    COLON = 28
    # Other marks.
    OPEN_BRACKET = 29
    OPEN_SQUARE = 30
    CLOSE_BRACKET = 31
    CLOSE_SQUARE = 32
    OPEN_QUOTE = 33
    CLOSE_QUOTE = 34
    QUOTE = 35
    EMPHASIS = 36
    CITATION = 37
    EMOJI = 38
    HYPHEN = 39
    DASH = 40
    BULLET = 41
    HASH = 42
    ANGLE = 43
    BAR = 44
    RULE = 45
    INVERTED = 46
    SYMBOL = 47


KIND_NAMES = [kind.name.lower() for kind in Kind]

_MARKS = {
    Kind.DOT: ".．﹒",
    Kind.EXCLAMATION: "!！﹗‼՜߹᥄",
    Kind.QUESTION: "?？﹖⁇⁈⁉‽؟፧᥅⸮꘏꛷\u037e",
    Kind.ELLIPSIS: "…⋯",
    Kind.COMMA: ",，、،﹐፣၊",
    Kind.SEMICOLON: ";；؛፤",
    Kind.COLON: ":：",
    Kind.OPEN_SQUARE: "[",
    Kind.CLOSE_SQUARE: "]",
    Kind.OPEN_QUOTE: "“‘„‚«‹「『",
    Kind.CLOSE_QUOTE: "”’»›」』",
    Kind.QUOTE: "\"'＂",
    Kind.EMPHASIS: "*_`~",
    Kind.CITATION: "⁰¹²³⁴⁵⁶⁷⁸⁹†‡",
    Kind.HYPHEN: "-‐‑+",
    Kind.DASH: "–—―",
    Kind.BULLET: "•◦▪▫‣⁃·●○■□►▶➢→",
    Kind.HASH: "#",
    Kind.ANGLE: ">",
    Kind.BAR: "|",
    Kind.INVERTED: "¿¡",
    Kind.SYMBOL: "©®™°№",
}
_MARK_KINDS = {
    # Unicode's sentence terminators, and those of Khmer and Tibetan.
    **dict.fromkeys([*Sentencizer.default_punct_chars, *"។៕།༎"], Kind.FULL_STOP),
    **{mark: kind for kind, marks in _MARKS.items() for mark in marks},
}
FULL_STOPS = "".join(mark for mark, kind in _MARK_KINDS.items() if kind == Kind.FULL_STOP)
_EMOTICON = re.compile(r">?[:;=][-'o^]?[()\[\]DPpOo/\\|*3]+|\(+-?[:;=]|</?3+|[xX]D+|\^_*\^|-_+-")
_CITED = re.compile(r"[^\W\d]{2}[)\"”]?[.!?](?:\[[\d,–\-\[\]]*|[\d¹²³⁰-⁹][\d¹²³⁰-⁹,–-]{0,8})$")
_QUOTED_FOOTNOTE = re.compile(r"[”’)]\d{1,3}")
_UNCASED_INITIAL = re.compile(r"(?=[^\W\d])[\u0590-\u0dff\u1200-\u135a]\.?")
_ADDRESS = re.compile(r"\w[@/]\w|\w\w\.[a-z]|://")
_ALPHANUMERIC = re.compile(r"[^\W_¹²³⁰-⁹]")


def token_kind(text: str) -> Kind:
    if text.isalpha():
        return _word_kind(text)
    if text.isdecimal():
        return Kind.SMALL_NUMBER if len(text) <= 2 else Kind.NUMBER
    if _EMOTICON.fullmatch(text):
        return Kind.EMOJI
    first = _ALPHANUMERIC.search(text)
    if first is None:
        return _marks_kind(text)
    if text[-1] == ".":
        return _dotted_kind(text[first.start() : -1])
    if not text[-1].isalnum() and Kind.DOT <= _mark_kind(text[-1]) <= Kind.ELLIPSIS:
        return Kind.WORD_STOP
    if _CITED.search(text[-40:]):
        return Kind.CITED
    if text[0] in "'’" and len(text) <= 3 or text.lower() in ("n't", "n’t"):
        return Kind.CLITIC
    if first.group().isdecimal():
        return Kind.NUMERIC
    return Kind.ADDRESS if _ADDRESS.search(text) else _word_kind(text[first.start() :])


def revised_kind(text: str) -> Kind:
    """The kind since revision 2, which knows more scripts and reads past invisible marks."""
    if not text.isascii():
        if len(text) > 1 and not text.isprintable():
            text = plain_form(text)
        text = text.replace("፡፡", "።").replace("፡", ":")
        if "\u10d0" <= text[0] <= "\u10ff" and text.isalpha():  # Georgian has no capitals
            return Kind.UNCASED
        if _UNCASED_INITIAL.fullmatch(text):
            return Kind.INITIAL if text[-1] == "." else Kind.CAPITAL
    kind = token_kind(text)
    if kind == Kind.CITED and text[-4:].isdecimal():  # a year, as in Cir.2004
        return Kind.NUMERIC
    return Kind.CITATION if kind == Kind.NUMERIC and _QUOTED_FOOTNOTE.fullmatch(text) else kind


def _word_kind(text: str) -> Kind:
    if text.islower():
        return Kind.LOWER if len(text) > 1 else Kind.LOWER_LETTER
    if text.isupper():
        return Kind.CAPITALS if len(text) > 1 else Kind.CAPITAL
    if text[0].isupper():
        return Kind.CAPITALISED
    return Kind.MIXED_CASE if text[0].islower() else Kind.UNCASED


def _dotted_kind(stem: str) -> Kind:
    if stem[0].isdecimal():
        return Kind.NUMBER_DOT
    if "." in stem:
        return Kind.DOTTED
    if stem[0].isupper():
        return Kind.INITIAL if len(stem) == 1 else Kind.CAPITALISED_DOT
    return Kind.LOWER_DOT


def _marks_kind(text: str) -> Kind:
    if len(text) > 1:
        if text.endswith(".."):
            return Kind.ELLIPSIS
        if text in ("``", ",,", "''"):
            return Kind.CLOSE_QUOTE if text == "''" else Kind.OPEN_QUOTE
        if not text.strip("-=_*~"):
            return Kind.RULE if len(text) > 2 else Kind.DASH if text == "--" else Kind.EMPHASIS
        for kind in map(_mark_kind, reversed(text[-4:])):
            if Kind.DOT <= kind <= Kind.COLON:
                return kind
    return _mark_kind(text[:1] or " ")


def _mark_kind(mark: str) -> Kind:
    if mark in _MARK_KINDS:
        return _MARK_KINDS[mark]
    category = unicodedata.category(mark)
    # Skin tones, joiners and variation selectors are parts of an emoji.
    if category == "So" or mark in "\u200d\ufe0f" or mark >= "\U0001f000":
        return Kind.EMOJI
    return {"Ps": Kind.OPEN_BRACKET, "Pe": Kind.CLOSE_BRACKET}.get(category, Kind.SYMBOL)
