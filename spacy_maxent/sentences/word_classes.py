"""What a sentence model knows of single words: abbreviations, and how each word is used."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from importlib.resources import files

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..features.attributes import Attribute
from ..storage import State, checked_array, checked_strings, require
from .kinds import Kind, token_kind

# The columns that `measure` gives the kernels.
IS_SPACE, KIND, LENGTH, LINE_BREAKS, FLAGS = range(5)
# The flags: often starts a sentence, hardly ever ends one, is a known abbreviation.
OPENS, CONTINUES, LISTED = 1, 2, 4

# A word's usage is one digit for each of these, and 0 where it was too rare to tell.
CASES = ("rare", "lower", "mostly_lower", "mixed", "name")
STARTS = ("rare", "never", "seldom", "sometimes", "often")
ENDS = ("rare", "never", "seldom", "sometimes", "often")
_NO_USAGE = (0, 0, 0)

_SIZES = ("0", "1", "2", "3", "4", "5", "6+")
_VOWEL = re.compile("[aeiouyà-åè-ïò-öø-üаеёиоуыэюяіїє]", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")


def plain_word(text: str) -> str:
    """Lower case, with digits as 0 and no final dot: tokenizers differ on splitting that off."""
    if text.isalpha():
        return text.lower()
    return _DIGIT.sub("0", text[:30].lower().replace("’", "'").rstrip(".")) or text[:3]


def word_initial(text: str) -> str:
    """The Unicode category of the first character, such as Lu for a capital."""
    return unicodedata.category(text[:1] or " ")


def word_size(text: str) -> str:
    """A hint that an unlisted word is an abbreviation: it is short, or has no vowel."""
    stem = text.rstrip(".")
    return _SIZES[min(len(stem), 6)] + ("" if _VOWEL.search(stem) else "_no_vowel")


def abbreviation_lexicon(lang: str) -> dict[str, str]:
    """The bundled lexicon of a language, from each abbreviation to its group."""
    name, tag = ("abbreviations.txt", "") if lang == "en" else ("abbreviations_xx.txt", f"{lang} ")
    text = re.sub(r"(?m)^#.*", "", files("spacy_maxent").joinpath("models", name).read_text("utf8"))
    groups = re.findall(rf"(?m)^\[{re.escape(tag)}(\w+)\]$([^[]*)", text)
    return {entry: group for group, entries in groups for entry in entries.split()}


def language_abbreviations(nlp: Language) -> dict[str, str]:
    """The lexicon of a language, and its tokenizer exceptions that are words ending in a dot."""
    exceptions = nlp.Defaults.tokenizer_exceptions or {}
    dotted = {text: "other" for text in exceptions if text[-1] == "." and text[0].isalpha()}
    return dotted | abbreviation_lexicon(nlp.lang or "xx")


class WordClasses:
    """`groups` and `usage` are saved with the model.

    `extra` holds the abbreviations of the pipeline's language and the user's own.
    """

    def __init__(
        self,
        groups: Mapping[str, str],
        usage: Mapping[str, tuple[int, ...]],
        extra: Mapping[str, str] | None = None,
    ) -> None:
        self.groups = groups
        self.usage = usage
        self.extra = extra or {}
        merged = {**groups, **self.extra}
        self._exact = {entry.removesuffix("."): group for entry, group in merged.items()}
        self._any_case = {entry.lower(): group for entry, group in self._exact.items()}

    def attributes(self) -> dict[str, Attribute]:
        functions = [self.abbreviation, self.listed, self.case, self.starts, self.ends]
        named = {function.__name__: function for function in functions}
        named |= {"word": plain_word, "size": word_size, "initial": word_initial}
        return {name: Attribute(name, function) for name, function in named.items()}

    def abbreviation(self, text: str) -> str:
        stem = text.removesuffix(".")
        if stem in self._exact:
            return self._exact[stem]
        group = self._any_case.get(stem.lower())
        return "no" if group is None else group if group == "user" else f"{group}_recased"

    def listed(self, text: str) -> str:
        group = self.abbreviation(text)
        return group if group == "no" else "recased" if group.endswith("_recased") else "yes"

    def case(self, text: str) -> str:
        return CASES[self.usage.get(plain_word(text), _NO_USAGE)[0]]

    def starts(self, text: str) -> str:
        return STARTS[self.usage.get(plain_word(text), _NO_USAGE)[1]]

    def ends(self, text: str) -> str:
        return ENDS[self.usage.get(plain_word(text), _NO_USAGE)[2]]

    def measure(self, texts: list[str]) -> np.ndarray:
        return np.array(list(map(self._measure, texts)), np.int32).reshape(-1, FLAGS + 1)

    def _measure(self, text: str) -> tuple[int, ...]:
        if text.isspace():
            return 1, 0, len(text.expandtabs(4)), len(_LINE_BREAK.findall(text)), 0
        _, starts, ends = self.usage.get(plain_word(text), _NO_USAGE)
        flags = (
            OPENS * (starts >= 3) + CONTINUES * (ends == 1) + LISTED * (self.listed(text) == "yes")
        )
        return 0, token_kind(text), len(text), 0, flags

    def to_state(self) -> State:
        return {
            "abbreviations": list(self.groups),
            "groups": list(self.groups.values()),
            "words": list(self.usage),
            "usage": np.array(list(self.usage.values()), np.uint8).reshape(-1, 3),
        }

    @classmethod
    def from_state(cls, state: State, extra: Mapping[str, str]) -> WordClasses:
        entries, groups, words = (
            checked_strings(state, name) for name in ("abbreviations", "groups", "words")
        )
        require(len(entries) == len(groups), "an abbreviation has no group")
        usage = checked_array(state, "usage", np.uint8, (len(words), 3), (0, len(CASES)))
        rows = zip(*usage.T.tolist(), strict=True)
        return cls(
            dict(zip(entries, groups, strict=True)), dict(zip(words, rows, strict=True)), extra
        )


def learn_word_classes(
    docs: Iterable[tuple[Doc, np.ndarray]], extra: Mapping[str, str]
) -> WordClasses:
    """Count how the words of Docs with gold starts are used, and find the abbreviations."""
    # Each key is (a token's text, whether it starts a sentence, what follows it).
    seen: Counter[tuple[str, bool, str]] = Counter()
    for doc, gold in docs:
        tokens = [token for token in doc if not token.is_space]
        texts = [token.text for token in tokens]
        starts = (gold[[token.i for token in tokens]] == 1).tolist() + [True, True]
        for i, text in enumerate(texts):
            following = texts[i + 1] if i + 1 < len(texts) else ""
            if following == "." and not tokens[i].whitespace_:
                goes_on = not starts[i + 2] and texts[i + 2][0].isalnum()
                after = "inner dot" if goes_on else "stop"
            else:
                after = "stop" if following in ("!", "?", "。", ".") else ""
            seen[text, starts[i], after] += 1
    return WordClasses(_find_abbreviations(seen), _find_usage(seen), extra)


def _find_abbreviations(seen: Counter[tuple[str, bool, str]]) -> dict[str, str]:
    """Words that mostly stand before a dot which ends no sentence."""
    total: Counter[str] = Counter()
    inner: Counter[str] = Counter()
    for (text, _, after), count in seen.items():
        total[text] += count
        inner[text] += count * (after == "inner dot")
    return {
        f"{text}.": "other"
        for text, count in inner.items()
        if count >= 2 and 2 * count > total[text] and token_kind(text) < Kind.SMALL_NUMBER
    }


def _find_usage(seen: Counter[tuple[str, bool, str]]) -> dict[str, tuple[int, ...]]:
    numbers: dict[str, int] = {}
    rows = [numbers.setdefault(plain_word(text), len(numbers)) for text, _, _ in seen]
    counts = np.array(list(seen.values()))

    def tally(flags: Iterable[bool]) -> np.ndarray:
        return np.bincount(rows, counts * np.fromiter(flags, bool), len(numbers))

    def grade(part: np.ndarray, whole: np.ndarray, least: int, cuts: list[float]) -> np.ndarray:
        # Half a count is added, so that only a common word can be graded "never".
        return np.where(whole >= least, 1 + np.digitize((part + 0.5) / (whole + 1), cuts), 0)

    total = tally(True for _ in seen)
    starts = tally(start for _, start, _ in seen)
    capitals = tally(text[0].isupper() and not start for text, start, _ in seen)
    stops = tally(after == "stop" for _, _, after in seen)
    grades = np.column_stack(
        [
            grade(capitals, total - starts, 2, [0.05, 0.3, 0.7]),
            grade(starts, total, 6, [0.02, 0.08, 0.3]),
            grade(stops, total, 6, [0.015, 0.06, 0.2]),
        ]
    ).tolist()
    return {word: tuple(row) for word, row in zip(numbers, grades, strict=True) if any(row)}
