"""What every language model can do, given a way to score a stream."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..storage import State
from .corpus import BEGIN, END, LOG10_ZERO, NO_HISTORY, UNKNOWN, Vocabulary


class Model:
    """Probabilities of word ids. A subclass names its `kind` and provides what raises here."""

    kind: ClassVar[str]

    def __init__(
        self, words: list[str], order: int, smoothing: str, word_counts: np.ndarray | None
    ) -> None:
        self.words = words
        self.vocabulary = Vocabulary(words)
        self.order = order
        self.smoothing = smoothing
        self.word_counts = word_counts  # integers (words), unless the model was not counted here

    def score(self, stream: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's float32 log10 probability and uint8 matched order.

        The int32 stream opens with BEGIN or NO_HISTORY, whose own results mean nothing.
        """
        raise NotImplementedError

    def ngram_counts(self) -> list[int]:
        """How many n-grams of each order are stored."""
        raise NotImplementedError

    def parameters(self) -> State:
        """What `from_parameters` needs."""
        raise NotImplementedError

    @classmethod
    def from_parameters(cls, state: State, words: list[str], **shared: Any) -> Model:
        raise NotImplementedError

    @cached_property
    def log10_frequencies(self) -> np.ndarray:
        """Each word's share of the training text, or else its probability with no history."""
        counts = self.distribution([]) if self.word_counts is None else self.word_counts
        return np.log10(np.maximum(counts / counts.sum(), 10.0**LOG10_ZERO))

    def encode(self, words: Sequence[str]) -> list[int]:
        return self.vocabulary.encode(words)

    def log10_probs(self, ids: Sequence[int], history: Sequence[int] = ()) -> np.ndarray:
        """The log10 probability of each word, after the history and the words before it."""
        stream = np.array([NO_HISTORY, *history, *ids], np.int32)
        values = self.score(stream)[0].astype(float)
        values[stream == BEGIN] = -np.inf
        return values[1 + len(history) :]

    def joint_log10_prob(self, ids: Sequence[int]) -> float:
        """Of this n-gram among all of its length, by the chain rule. A leading <s> is given."""
        given = int(list(ids[:1]) == [BEGIN])
        return float(self.log10_probs(ids[given:], ids[:given]).sum())

    def distribution(self, history: Sequence[int]) -> np.ndarray:
        """The probability of every word after a history."""
        recent = history[max(len(history) - self.order + 1, 0) :]
        rows = np.tile(np.array([NO_HISTORY, *recent, 0], np.int32), (len(self.words), 1))
        rows[:, -1] = np.arange(len(self.words))
        values = self.score(rows.ravel())[0].reshape(rows.shape)[:, -1]
        probabilities = 10.0 ** values.astype(float)
        probabilities[BEGIN] = 0
        return probabilities

    def sample(self, history: Sequence[int], rng: np.random.Generator, limit: int) -> list[int]:
        """Up to `limit` known words that continue the history, drawn until the sentence ends."""
        drawn: list[int] = []
        while len(drawn) < limit:
            probabilities = self.distribution([*history, *drawn])
            probabilities[UNKNOWN] = 0
            total = probabilities.sum()
            word = int(rng.choice(len(probabilities), p=probabilities / total)) if total else END
            if word == END:
                break
            drawn.append(word)
        return drawn

    def to_state(self) -> State:
        return {
            "kind": self.kind,
            "words": self.words,
            "smoothing": self.smoothing,
            "word_counts": self.word_counts,
            **self.parameters(),
        }
