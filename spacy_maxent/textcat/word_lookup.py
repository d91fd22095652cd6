"""The word n-grams of a batch in one compiled pass, for templates that read only tokens' texts.

It gives the ids of `TextFeatures.word_ids`, whose several steps cost one short text more than
all the rest of its prediction.
"""

from functools import partial

import numpy as np

from ..compiled import kernel
from ..features.attributes import get_attribute
from ..features.index import UNKNOWN
from ..features.lexicon import OUTSIDE, value_ids
from ..key_table import find_keys
from ..tokens import TokenBatch, TypeColumn
from .features import TextFeatures
from .plain_tokens import is_unusual

# The bits of a type's first column. The kernel returns those that it met, or _LACKING.
_SPACE, _UNUSUAL, _LACKING = 1, 2, 4


class WordLookup:
    """`sums` is a column that is wanted for the same tokens."""

    def __init__(self, features: TextFeatures, sums: TypeColumn) -> None:
        self._features, self._sums = features, sums
        space, names = features.words, list(features.words.values)
        attributes = [(get_attribute(name), space.values[name]) for name in names]
        self._values = TypeColumn(partial(_describe, attributes))
        slots = np.array([(1 + names.index(part.attribute), part.place) for part in space.slots])
        # (templates, width, 2): the column and the offset of each part.
        self._plan = slots[space.index.joined]

    def read(self, batch: TokenBatch) -> tuple[TokenBatch, np.ndarray, np.ndarray, np.ndarray]:
        """The tokens as read, their n-grams' ids and bounds, and the rows of `sums`."""
        features, types, tokens, wanted = self._features, batch.types, batch, None
        if features.words.reads:
            tokens = features.as_read(batch)
            return tokens, *features.word_ids(tokens), self._sums.values(types, tokens.ids)
        index, shape = features.words.index, (len(batch.ids), len(self._plan))
        ids, bounds = np.empty(shape, np.int32), np.empty_like(batch.bounds)
        room = np.empty(shape[0], np.int32), np.empty((ids.size, 1), np.uint64), ids.ravel(), bounds
        while True:
            values, sums = self._values.filled(types, wanted), self._sums.filled(types, wanted)
            tables = values.rows, values.done, sums.done, self._plan, index.factors
            met = _find(tokens.ids, tokens.bounds, *tables, index.table.slots, *room)
            if met & _UNUSUAL and features.plain and tokens is batch:
                tokens = features.as_read(batch)
            elif met != _LACKING:
                return tokens, ids[: bounds[-1]], bounds, sums.rows
            wanted = tokens.ids


def _describe(attributes: list, words: list[str]) -> np.ndarray:
    rows = np.empty((len(words), 1 + len(attributes)), np.int32)
    rows[:, 0] = [_SPACE * word.isspace() + _UNUSUAL * is_unusual(word) for word in words]
    rows[:, 1:] = value_ids(attributes, False, words)
    return rows


@kernel
def _find(
    types: np.ndarray,
    bounds: np.ndarray,
    values: np.ndarray,
    has_values: np.ndarray,
    has_sums: np.ndarray,
    plan: np.ndarray,
    factors: np.ndarray,
    slots: np.ndarray,
    words: np.ndarray,
    keys: np.ndarray,
    ids: np.ndarray,
    word_bounds: np.ndarray,
) -> int:
    """The keys are those of `FeatureIndex`: a linear form of the values, or 0 if one is unknown."""
    met, end, n_templates = 0, 0, len(plan)
    word_bounds[0] = 0
    for text in range(len(bounds) - 1):
        first = end
        for token in range(np.uint64(bounds[text]), np.uint64(bounds[text + 1])):
            row = np.uint32(types[token])
            if not (has_values[row] and has_sums[row]):
                return _LACKING
            met |= values[row, 0]
            words[np.uint64(end)] = row
            end += 1 - (values[row, 0] & _SPACE)
        word_bounds[text + 1] = end
        for template in range(n_templates):
            for part in range(plan.shape[1]):
                column, offset = np.uint64(plan[template, part, 0]), plan[template, part, 1]
                factor = factors[template, part]
                for word in range(first, end):
                    value = np.uint64(OUTSIDE)
                    if first <= word + offset < end:
                        value = np.uint64(
                            values[np.uint32(words[np.uint64(word + offset)]), column]
                        )
                    place = np.uint64(word * n_templates + template)
                    key = keys[place, 0] if part else np.uint64(0)
                    is_known = (value != UNKNOWN) & ((key != 0) | (part == 0))
                    keys[place, 0] = (key + value * factor) * np.uint64(is_known)
    find_keys(slots, keys[: end * n_templates], 0, ids)
    return met
