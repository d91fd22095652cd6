"""The attributes that sequence templates add."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from spacy.tokens import Doc

from ..features.attributes import Attribute
from ..features.space import Context
from ..features.templates import Part

PREVIOUS = Part("label", -1)
# The template engine sees this one value, so that one look-up serves every previous label.
ANY_LABEL = "<any label>"
LEARNED = ("usual_labels", "usual_case")
# For each attribute, the value of each lower-case word.
type Tables = dict[str, dict[str, str]]

_REPEATS = re.compile(r"(.)\1+")
_LEAST_SHARE, _MOST_VALUES = 0.05, 3


def sequence_context(tables: Tables) -> Context:
    functions = {name: partial(_look_up, table) for name, table in tables.items()}
    attributes = {name: Attribute(name, function) for name, function in functions.items()}
    attributes["outline"] = Attribute("outline", outline)
    return Context(attributes, {PREVIOUS: [ANY_LABEL]})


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
