"""What a sentence model knows of single words: abbreviations, and how each word is used."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from enum import IntEnum
from functools import lru_cache
from itertools import product

import numpy as np

from ..features.attributes import Attribute, OneOf
from ..features.line_breaks import count_line_breaks
from ..features.typography import plain_form
from ..storage import State, checked_array, checked_strings, require
from ..tokens import TypeColumn
from .abbreviations import Abbreviations
from .inner_stops import inner_cuts
from .kinds import Kind, revised_kind, token_kind
from .rules import REVISION

# A word type's traits are one int64: its kind (0 for whitespace), its line breaks, these flags,
# its script and its length.
KIND_BITS, BREAKS_SHIFT, SCRIPT_SHIFT, LENGTH_SHIFT = 63, 6, 24, 32
OPENS = 1 << 8  # often starts a sentence
CONTINUES = 1 << 9  # hardly ever ends one
LISTED = 1 << 10  # is a known abbreviation
BEFORE_NAME = 1 << 11  # as Dr.
BEFORE_NUMBER = 1 << 12  # as No.
MAY_BE_UNIT = 1 << 13  # leads into nothing if a number stands before it
STARTER = 1 << 14  # starts sentences, and is no name
CAMEL_CASE = 1 << 15
FIRST_LABEL = 1 << 16  # may be the marker of a list's first item
NOT_A_WORD = 1 << 17  # at the start of a line, may be a marker, a fence or the like
MARKUP = 1 << 18
INNER_STOP = 1 << 19
LONG_WORD = 1 << 20  # too long for most abbreviations


class Script(IntEnum):
    """Scripts that need rules of their own. A mark has the script in which it is a stop."""

    GREEK = 1
    ARMENIAN = 2
    INDIC = 3
    ETHIOPIC = 4
    THAI = 5


_SCRIPTS = {
    Script.GREEK: re.compile(";$|[Ά-ώ]{2}"),
    Script.ARMENIAN: re.compile(":$|[Ա-և]"),
    Script.INDIC: re.compile(r"\|\|?$|[\u0900-\u0a7f\u0b00-\u0b7f]"),
    Script.ETHIOPIC: re.compile("::$|[\u1200-\u1361]"),
    Script.THAI: re.compile(".{0,20}[ก-๎]"),
}
_SCRIPT = re.compile("|".join(f"({pattern.pattern})" for pattern in _SCRIPTS.values()))
_LEADS = {
    "title": BEFORE_NAME | BEFORE_NUMBER,
    "user": BEFORE_NAME | BEFORE_NUMBER,
    "connective": BEFORE_NAME | BEFORE_NUMBER | MAY_BE_UNIT,
    "prefix": BEFORE_NAME | MAY_BE_UNIT,
    "number": BEFORE_NUMBER | MAY_BE_UNIT,
}
_IN_CAPITALS = ("MR", "MRS", "PROF", "NO", "NOS", "FIG", "VOL", "ART", "SEC")
_FIRST_LABEL = re.compile(r"\(?[1ai](?:$|[.)](?!\w\.|\d))")
_WORD_START = re.compile(r"[\"'“‘„«$£€]|[^\W\d_](?![.)])")
_MARKUP = re.compile(r"[<`†‡]|\]\(|[.!?\"”)\]]\[[\^a-z]|^\^")
_PLAIN = re.compile("[A-ƺЀ-ӿ]+")
_NUMBER = re.compile(r"[0-9](?:[,./-]?[0-9])+")
_CAMEL_CASE = re.compile(r"[A-Z][a-z]+[A-Z_(]|[A-Z]{2,}[a-z]{2}")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff]")
_PHRASE_EDGES = {f"head{size}": slice(size) for size in (2, 3, 4, 6)} | {
    f"tail{size}": slice(-size, None) for size in (2, 3, 4, 6)
}
_NO_PHRASE = ("",) * (1 + len(_PHRASE_EDGES))

# A word's usage is one digit for each of these, and 0 where it was too rare to tell.
CASES = ("rare", "lower", "mostly_lower", "mixed", "name")
STARTS = ("rare", "never", "seldom", "sometimes", "often")
ENDS = ("rare", "never", "seldom", "sometimes", "often")
_NO_USAGE = (0, 0, 0)
_USAGE_FLAGS: dict[tuple[int, ...], int] = {
    (case, starts, ends): OPENS * (starts >= 3)
    | CONTINUES * (ends == 1)
    | STARTER * (starts >= 3 and case < 3)
    for case, starts, ends in product(range(5), repeat=3)
}
_LOWER, _CAPITALISED = int(Kind.LOWER), int(Kind.CAPITALISED)

_SIZES = ("0", "1", "2", "3", "4", "5", "6+")
_VOWEL = re.compile("[aeiouyà-åè-ïò-öø-üаеёиоуыэюяіїє]", re.IGNORECASE)
_PLAIN_ASCII = ["0" if chr(code).isdigit() else chr(code).lower() for code in range(128)]
_DIGIT = re.compile(r"\d")


def plain_word(text: str) -> str:
    """Lower case, with digits as 0 and no final dot: tokenizers differ on splitting that off."""
    if text.isalpha():
        return text.lower()
    if text.isascii():
        return text[:30].translate(_PLAIN_ASCII).rstrip(".") or text[:3]
    return _DIGIT.sub("0", text[:30].lower().replace("’", "'").rstrip(".")) or text[:3]


def word_initial(text: str) -> str:
    """The Unicode category of the first character, such as Lu for a capital."""
    return unicodedata.category(text[:1] or " ")


def word_size(text: str) -> str:
    """A hint that an unlisted word is an abbreviation: it is short, or has no vowel."""
    stem = text.rstrip(".")
    size = _SIZES[min(len(stem), 6)]
    return size if _VOWEL.search(stem) else f"{size}_no_vowel"


def word_script(text: str) -> str:
    """The first word of the first character's Unicode name, such as LATIN or THAI."""
    return _script_name(text[:1] or " ")


@lru_cache(4096)
def _script_name(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def _describe_phrase(text: str) -> tuple[str, ...]:
    """In scripts with no spaces between words, a token is a phrase, and its ends are its words."""
    if text.isascii() or not _UNSPACED_SCRIPT.search(text):
        return _NO_PHRASE
    edges = (text[part] for part in _PHRASE_EDGES.values())
    length = str(min((len(text) // 3).bit_length(), 6))
    return length, *(edge if _UNSPACED_SCRIPT.search(edge) else "" for edge in edges)


class WordClasses:
    """`groups` (of the abbreviations found in training), `usage` and `revision` are saved.

    `given` are the abbreviations of the pipeline's language, and the user's own.
    """

    def __init__(
        self,
        groups: Mapping[str, str],
        usage: Mapping[str, tuple[int, ...]],
        given: Abbreviations | None = None,
        revision: int = REVISION,
    ) -> None:
        self.groups, self.usage, self.given, self.revision = groups, usage, given, revision
        merged = {**groups, **(given.groups(revision) if given else {})}
        self._exact = {entry.removesuffix("."): group for entry, group in merged.items()}
        self._ordinals = self._exact.pop("0") if self._exact.get("0") == "ordinal" else None
        self._any_case = {entry.lower(): group for entry, group in self._exact.items()}
        self.traits = TypeColumn(self._all_traits)

    def with_abbreviations(self, given: Abbreviations | None) -> WordClasses:
        return WordClasses(self.groups, self.usage, given, self.revision)

    def attributes(self) -> dict[str, Attribute]:
        named: dict[str, Callable[[str], str]] = {
            "size": word_size,
            "initial": word_initial,
            "script": word_script,
        }
        for describe, names in (
            (self._describe, ["word", "case", "starts", "ends", "abbreviation", "listed"]),
            (_describe_phrase, ["phrase_length", *_PHRASE_EDGES]),
        ):
            named |= {name: OneOf(describe, place) for place, name in enumerate(names)}
        return {name: Attribute(name, function) for name, function in named.items()}

    def abbreviation(self, text: str) -> str:
        stem = text.removesuffix(".")
        group = self._any_case.get(stem.lower())
        if group is None:
            return self._ordinals if self._ordinals and stem.isdecimal() else "no"
        if stem in self._exact:
            return self._exact[stem]
        return group if group == "user" else f"{group}_recased"

    def _describe(self, text: str) -> tuple[str, ...]:
        word = plain_word(text)
        case, starts, ends = self.usage.get(word, _NO_USAGE)
        listed = group = self.abbreviation(text)
        if group not in ("no", "ordinal"):
            listed = "recased" if group.endswith("_recased") else "yes"
        return word, CASES[case], STARTS[starts], ENDS[ends], group, listed

    def _all_traits(self, texts: list[str]) -> np.ndarray:
        # Every new word comes through here. Most are unlisted, in Latin or Cyrillic letters.
        usage, listed, traits = self.usage.get, self._any_case, []
        flags, numbers = _USAGE_FLAGS, dict[str, int]()
        for text in texts:
            lower = text.lower()
            kind = _LOWER if text.islower() else _CAPITALISED if text.istitle() else 0
            is_plain = kind and text.isalpha() and (text.isascii() or _PLAIN.fullmatch(text))
            if is_plain and (size := len(text)) > 1 and lower not in listed:
                traits.append(kind | flags[usage(lower, _NO_USAGE)] | size << LENGTH_SHIFT)
            elif _NUMBER.fullmatch(text) and lower not in listed:
                # No rule tells one digit from another in a number.
                if (shape := text.translate(_PLAIN_ASCII)) not in numbers:
                    numbers[shape] = self._traits(text)
                traits.append(numbers[shape])
            else:
                traits.append(self._traits(text))
        found = np.array(traits, np.int64)
        return found | LONG_WORD * (found >> LENGTH_SHIFT > 3)

    def _traits(self, text: str) -> int:
        if text.isspace():
            breaks = min(count_line_breaks(text), 3)
            return breaks << BREAKS_SHIFT | len(text.expandtabs(4)) << LENGTH_SHIFT
        group = self.abbreviation(text)
        is_listed = group not in ("no", "ordinal") and not group.endswith("_recased")
        traits = _USAGE_FLAGS[self.usage.get(plain_word(text), _NO_USAGE)] | LISTED * is_listed
        traits |= len(text) << LENGTH_SHIFT
        if self.revision == 1:
            return traits | token_kind(text)
        if not (text.isprintable() or plain_form(text)):
            return 0  # invisible marks count as whitespace of no width
        # A sentence may open with Ul. for ul., and a heading may have MR. or NO.
        if group in ("title_recased", "number_recased"):
            stem = text.removesuffix(".")
            is_opening = len(stem) > 1 and stem.istitle() and stem.lower() in self._exact
            group = group.removesuffix("_recased") if is_opening or stem in _IN_CAPITALS else group
        traits |= revised_kind(text) | _LEADS.get(group, 0)
        # Each test comes after a cheap one that most words fail.
        if (len(text) <= 2 or not text.isascii()) and (script := _SCRIPT.match(text)):
            traits |= (script.lastindex or 0) << SCRIPT_SHIFT
        if text[0] in "(1ai" and _FIRST_LABEL.match(text):
            traits |= FIRST_LABEL
        if text[0].isupper() and _CAMEL_CASE.match(text):
            traits |= CAMEL_CASE
        if not text.isalpha():
            traits |= NOT_A_WORD * (not _WORD_START.match(text))
            traits |= MARKUP * bool(_MARKUP.search(text)) | INNER_STOP * bool(inner_cuts(text))
        return traits

    def to_state(self) -> State:
        return {
            "abbreviations": list(self.groups),
            "groups": list(self.groups.values()),
            "words": list(self.usage),
            "usage": np.array(list(self.usage.values()), np.uint8).reshape(-1, 3),
            "revision": self.revision,
        }

    @classmethod
    def from_state(cls, state: State, given: Abbreviations) -> WordClasses:
        entries, groups, words = (
            checked_strings(state, name) for name in ("abbreviations", "groups", "words")
        )
        require(len(entries) == len(groups), "an abbreviation has no group")
        usage = checked_array(state, "usage", np.uint8, (len(words), 3), (0, len(CASES)))
        revision = state.get("revision", 1)
        require(revision in range(1, REVISION + 1), "its rules are unknown")
        rows = dict(zip(words, zip(*usage.T.tolist(), strict=True), strict=True))
        return cls(dict(zip(entries, groups, strict=True)), rows, given, revision)
