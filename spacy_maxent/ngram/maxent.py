"""The maximum entropy language model: p(w | h) = p(class of w | h) * p(w | its class, h)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..storage import State, checked_array, require
from .corpus import BEGIN, END, NO_HISTORY
from .estimate import log10
from .maxent_choice import Choice
from .maxent_features import context_keys, templates
from .model import Model
from .table import MAX_ORDER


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
