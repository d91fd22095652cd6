"""A weighted sum of models."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..storage import State, checked_array, require
from .corpus import BEGIN, NO_HISTORY, UNKNOWN
from .model import Model


class Mixture(Model):
    """It knows the words of all its parts.

    A part shares its unknown word's probability evenly with the words that only others know,
    so the mixture still sums to 1.
    """

    kind = "mixture"

    def __init__(self, words: list[str], parts: Sequence[Model], weights: np.ndarray) -> None:
        super().__init__(words, max(part.order for part in parts), "mixture", None)
        self.parts = parts
        self.weights = weights
        # The last item serves NO_HISTORY, which is -1.
        self._part_ids = [np.array([*part.encode(words), NO_HISTORY], np.int32) for part in parts]
        self._sharing = [np.count_nonzero(ids == UNKNOWN) for ids in self._part_ids]

    @classmethod
    def even(cls, parts: Sequence[Model]) -> Mixture:
        words = list(dict.fromkeys(chain.from_iterable(part.words for part in parts)))
        return cls(words, parts, np.full(len(parts), 1 / len(parts)))

    def tune(self, stream: np.ndarray) -> list[float]:
        """Set the weights under which held-out text is likeliest, by EM, and return them."""
        probabilities = self._by_part(stream)[0][:, stream > BEGIN]
        probabilities = probabilities[:, probabilities.any(axis=0)]
        if not probabilities.size:
            raise ValueError("The weights of a mixture are tuned on held-out text: pass some.")
        for _ in range(1000):
            previous = self.weights
            self.weights = previous * (probabilities / (previous @ probabilities)).mean(axis=1)
            if np.abs(self.weights - previous).max() < 1e-6:
                break
        return self.weights.tolist()

    def score(self, stream: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities, orders = self._by_part(stream)
        with np.errstate(divide="ignore"):  # in float64: an ARPA file's unknown word can get 1e-100
            values = np.log10((self.weights[:, None] * probabilities).sum(axis=0))
        return values.astype(np.float32), orders.max(axis=0)

    def _by_part(self, stream: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and matched orders, each (parts, stream)."""
        probabilities = np.empty((len(self.parts), len(stream)))
        orders = np.empty(probabilities.shape, np.uint8)
        for row, part in enumerate(self.parts):
            own_stream = self._part_ids[row][stream]
            values, orders[row] = part.score(own_stream)
            probabilities[row] = np.exp(np.log(10) * values)
            probabilities[row, own_stream == UNKNOWN] /= self._sharing[row]
        return probabilities, orders

    def distribution(self, history: Sequence[int]) -> np.ndarray:
        mixed = np.zeros(len(self.words))
        for row, (part, ids) in enumerate(zip(self.parts, self._part_ids, strict=True)):
            probabilities = part.distribution(ids[list(history)].tolist())
            probabilities[UNKNOWN] /= self._sharing[row]
            mixed += self.weights[row] * probabilities[ids[:-1]]
        return mixed

    def ngram_counts(self) -> list[int]:
        totals = np.zeros(self.order, int)
        for part in self.parts:
            totals[: part.order] += part.ngram_counts()
        return totals.tolist()

    def parameters(self) -> State:
        parts = {str(number): part.to_state() for number, part in enumerate(self.parts)}
        return {"parts": parts, "weights": self.weights}

    @classmethod
    def from_parameters(cls, state: State, words: list[str], **shared: Any) -> Model:
        parts = state["parts"]  # as models already
        require(parts, "a mixture has no parts")
        return cls(words, parts, checked_array(state, "weights", np.float64, (len(parts),), (0, 2)))
