"""The maximum entropy language model: p(w | h) = p(class of w | h) * p(w | its class, h).

Each of the two is a log-linear choice within a group of outcomes. An outcome's score is its own
factor times those of its features in the contexts at hand. So Z is the group's total of own
factors, corrected only for the outcomes that have such a feature.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiled import inline_kernel, kernel
from ..key_table import KeyTable
from ..storage import State, checked_array, require
from .corpus import BEGIN, END, NO_HISTORY
from .estimate import log10
from .maxent_features import context_keys, keys_in_groups, templates
from .model import Model
from .table import MAX_ORDER


class Choice:
    """Context `keys[r - 1]` has the features in row r. Row 0, for any other context, is empty."""

    def __init__(self, groups: np.ndarray, state: State) -> None:
        self.groups = groups  # int32 (outcomes)
        self.state = state
        self._own = checked_array(state, "own", np.float64, groups.shape, (0, 1e30))
        keys = checked_array(state, "keys", np.uint64, (None,))
        outcomes = checked_array(state, "outcomes", np.uint32, (None,), (0, len(groups)))
        factors = checked_array(state, "factors", np.float32, outcomes.shape, (1e-30, 1e30))
        bounds = checked_array(state, "bounds", np.uint32, (len(keys) + 2,), (0, len(outcomes) + 1))
        self._features = bounds, outcomes, factors
        for array in (*self._features, self._own):
            array.flags.writeable = False  # as in a loaded model, so the kernel compiles once
        self._totals = np.bincount(groups, self._own)
        self._index = KeyTable(len(keys))
        self._index.add(keys.reshape(-1, 1).copy())

    def probabilities(self, keys: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each chosen outcome within its group, and (chosen, templates) its features there."""
        groups = self.groups[chosen]
        probabilities, has_feature = np.empty(len(chosen)), np.zeros(keys.shape, bool)
        _choose(
            *self._features, self._own, self._own.copy(), self._rows(keys, groups),
            self._totals[groups], chosen, probabilities, has_feature,
        )  # fmt: skip
        return probabilities, has_feature

    def distribution(self, keys: np.ndarray) -> np.ndarray:
        """Of every outcome within its group, for one row of keys."""
        bounds, outcomes, factors = self._features
        groups, scores = np.arange(len(self._totals)), self._own.copy()
        for row in self._rows(np.tile(keys, (len(groups), 1)), groups).flat:
            features = slice(bounds[row], bounds[row + 1])
            scores[outcomes[features]] *= factors[features]
        return scores / np.bincount(self.groups, scores)[self.groups]

    def _rows(self, keys: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return (self._index.find(keys_in_groups(keys, groups))[0] + 1).reshape(keys.shape)


class MaxEntModel(Model):
    """With a single class, the first choice is a certainty and has no features."""

    kind = "maxent"

    def __init__(
        self, words: list[str], state: State, smoothing: str, word_counts: np.ndarray | None
    ) -> None:
        counts = checked_array(state, "ngram_counts", np.int64, (None,))
        require(1 <= len(counts) <= MAX_ORDER, "the order is wrong")
        super().__init__(words, len(counts), smoothing, word_counts)
        self._state = {name: state[name] for name in _PARAMETERS}
        self._classes = checked_array(state, "classes", np.int32, (len(words),), (0, len(words)))
        count = self._classes.max() + 1
        self._templates = templates(self.order, state["skip"] is True, count > 1)
        self._orders = np.array([template.ngram_order for template in self._templates], np.uint8)
        self._of_class = Choice(np.zeros(count, np.int32), state["of_class"])
        self._of_word = Choice(self._classes, state["of_word"])

    def score(self, stream: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        is_predicted = stream > BEGIN
        words, keys = stream[is_predicted], context_keys(stream, self._classes, self._templates)
        of_class, _ = self._of_class.probabilities(keys, self._classes[words])
        of_word, has_feature = self._of_word.probabilities(keys, words)
        values, orders = np.zeros(len(stream), np.float32), np.zeros(len(stream), np.uint8)
        values[is_predicted] = log10(of_class * of_word)
        orders[is_predicted] = (has_feature * self._orders).max(axis=1, initial=1)
        return values, orders

    def distribution(self, history: Sequence[int]) -> np.ndarray:
        stream = np.array([NO_HISTORY, *history[-MAX_ORDER:], END], np.int32)
        keys = context_keys(stream, self._classes, self._templates)[-1]
        return self._of_class.distribution(keys)[self._classes] * self._of_word.distribution(keys)

    def ngram_counts(self) -> list[int]:
        return self._state["ngram_counts"].tolist()

    def parameters(self) -> State:
        return self._state

    @classmethod
    def from_parameters(cls, state: State, words: list[str], **shared: Any) -> Model:
        return cls(words, state, **shared)


_PARAMETERS = ("ngram_counts", "skip", "classes", "of_class", "of_word")


@inline_kernel
def apply_row(
    bounds: np.ndarray, outcomes: np.ndarray, factors: np.ndarray, row: int, scores: np.ndarray
) -> float:
    """Multiply a row's factors into `scores`, and return how much that adds to their sum."""
    added = 0.0
    for feature in range(bounds[row], bounds[row + 1]):
        before = scores[outcomes[feature]]
        scores[outcomes[feature]] = before * factors[feature]
        added += before * factors[feature] - before
    return added


@kernel
def _choose(
    bounds: np.ndarray,
    outcomes: np.ndarray,
    factors: np.ndarray,
    own: np.ndarray,
    scores: np.ndarray,
    rows: np.ndarray,
    totals: np.ndarray,
    chosen: np.ndarray,
    probabilities: np.ndarray,
    has_feature: np.ndarray,
) -> None:
    """`scores` starts as a copy of `own`, and is put back after each choice."""
    for event in range(len(rows)):
        total = totals[event]
        for column in range(rows.shape[1]):
            total += apply_row(bounds, outcomes, factors, rows[event, column], scores)
        probabilities[event] = scores[chosen[event]] / total
        for column in range(rows.shape[1]):
            row, found = rows[event, column], False
            for feature in range(bounds[row], bounds[row + 1]):
                scores[outcomes[feature]] = own[outcomes[feature]]
                found |= outcomes[feature] == chosen[event]
            has_feature[event, column] = found
