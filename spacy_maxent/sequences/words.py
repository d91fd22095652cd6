"""The attributes that sequence templates add, and the sentences that a labeller reads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from ..features.attributes import Attribute
from ..features.space import Context, FeatureSpace, Tokens, Words
from ..features.templates import Part

PREVIOUS = Part("label", -1)
# The template engine sees this one value, so that one look-up serves every previous label.
ANY_LABEL = "<any label>"
LEARNED = ("usual_labels", "usual_case")
# For each attribute, the value of each lower-case word.
Tables = dict[str, dict[str, str]]

_FINAL_MARKS = frozenset(Sentencizer.default_punct_chars)
_REPEATS = re.compile(r"(.)\1+")
_CLOSING_MARKS = "\"')]»”’」』）"
# The measures of a word type, after whether it is whitespace.
_FINAL, _CLOSING, _LOWER, _BLANK_LINE = range(1, 5)
_LEAST_SHARE, _MOST_VALUES = 0.05, 3


class Batch(NamedTuple):
    tokens: Tokens
    words: Words  # bounded by sentences, so that templates see nothing beyond them
    opens: np.ndarray  # bool (words): the first of each sentence


def sequence_context(tables: Tables) -> Context:
    functions = {name: partial(_look_up, table) for name, table in tables.items()}
    attributes = {name: Attribute(name, function) for name, function in functions.items()}
    attributes["outline"] = Attribute("outline", outline)
    return Context(attributes, {PREVIOUS: [ANY_LABEL]}, measure=_measure, columns=["SENT_START"])


def read_batch(space: FeatureSpace, docs: Sequence[Doc]) -> Batch:
    """Where SENT_START is unset, a sentence ends at a blank line, or at a final mark.

    So a model that was trained on sentences also works with no sentencizer before it.
    """
    tokens = space.read(docs)
    positions, doc_bounds = space.words(tokens)
    rows, types = tokens.types[0]
    marks, kinds = tokens.columns[:, 1].view(np.int64), types[rows[positions], :_BLANK_LINE] == 1
    ends = kinds[:, _FINAL].copy()
    ends[1:] |= kinds[:-1, _FINAL] & kinds[1:, _CLOSING]
    opens = np.zeros(len(positions) + 1, bool)
    opens[1:-1] = ends[:-1] & ~ends[1:] & ~kinds[1:, _LOWER]
    if len(positions) < len(rows):
        opens[positions.searchsorted(types[rows, _BLANK_LINE].nonzero()[0])] = True
    opens[:-1] &= marks[positions] == 0
    opens[doc_bounds] = opens[positions.searchsorted((marks == 1).nonzero()[0])] = True
    return Batch(tokens, Words(positions, opens.nonzero()[0]), opens[:-1])


def outline(text: str) -> str:
    """The shape with no repeats, at any length: `Xx-d` for "Covid-19"."""
    return _REPEATS.sub(r"\1", "".join(map(_character_class, text)))[:8]


def usual_values(
    words: Sequence[str], names: Sequence[str], word_ids: np.ndarray, value_ids: np.ndarray
) -> dict[str, str]:
    """The values that each word commonly has, the commonest first, as in "NOUN|VERB"."""
    keys, counts = np.unique(word_ids * len(names) + value_ids, return_counts=True)
    owners, values = np.divmod(keys, len(names))
    order = np.argsort(-counts, kind="stable")
    order = order[(counts >= _LEAST_SHARE * np.bincount(word_ids)[owners])[order]]
    found = defaultdict(list)
    for owner, value in zip(owners[order].tolist(), values[order].tolist(), strict=True):
        found[words[owner]].append(names[value])
    return {word: "|".join(usual[:_MOST_VALUES]) for word, usual in found.items()}


def list_table(entries: Iterable[Doc]) -> dict[str, str]:
    """The part that each word plays in a word list. Where it plays several, the first named."""
    phrases = [[token.lower_ for token in entry if not token.is_space] for entry in entries]
    longer = [phrase for phrase in phrases if len(phrase) > 1]
    parts = {
        "whole": [phrase[0] for phrase in phrases if len(phrase) == 1],
        "first": [phrase[0] for phrase in longer],
        "last": [phrase[-1] for phrase in longer],
        "inner": [word for phrase in longer for word in phrase[1:-1]],
    }
    return {word: part for part, words in reversed(parts.items()) for word in words}


def _look_up(table: Mapping[str, str], text: str) -> str:
    return table.get(text.lower(), "<none>")


def _character_class(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "d" if character.isdigit() else character


def _measure(texts: list[str]) -> np.ndarray:
    rows = [
        (
            text.isspace(),
            _FINAL_MARKS.issuperset(text),
            not text.strip(_CLOSING_MARKS),
            text[:1].islower(),
            text.count("\n") > 1,
        )
        for text in texts
    ]
    return np.array(rows, np.int32).reshape(-1, 5)
