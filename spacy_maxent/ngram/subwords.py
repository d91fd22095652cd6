"""Cutting sentences into the pieces of a SentencePiece model."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from ..extras import require
from .corpus import MARKERS, SPACE

_SAMPLE_CHARACTERS = 3_000_000
_LONGEST = 1000  # characters, which are never more bytes than the trainer takes in a sentence


class Subwords:
    """`model` is the content of a SentencePiece .model file."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = _library().SentencePieceProcessor(num_threads=1)
        try:
            self._processor.load_from_serialized_proto(model)
        except RuntimeError, ValueError:
            raise ValueError("This is not a SentencePiece model: give the .model file.") from None

    @classmethod
    def train(cls, sentences: Iterable[str], size: int) -> Subwords:
        """At most `size` pieces, learned from the start of the text."""
        model = io.BytesIO()
        sample = list(_sample(sentences)) or ["a"]  # whoever counts the text reports it as empty
        try:
            _library().SentencePieceTrainer.train(
                sentence_iterator=iter(sample), model_writer=model, vocab_size=size,
                hard_vocab_limit=False, num_threads=1, minloglevel=2,
            )  # fmt: skip
        except (RuntimeError, ValueError) as error:
            raise ValueError(
                f"No SentencePiece model can be trained with `pieces` set to {size}, which must "
                f"exceed the number of distinct characters. SentencePiece says: {error}"
            ) from None
        return cls(model.getvalue())

    def split(self, sentences: list[str]) -> tuple[list[str], np.ndarray]:
        """All the pieces, and where each starts in the sentences put end to end."""
        found = self._processor.encode(sentences, out_type="offset_mapping") if sentences else []
        pieces = list(chain.from_iterable(sentence["pieces"] for sentence in found))
        starts = np.array([start for sentence in found for start, _ in sentence["offsets"]], int)
        counts = [len(sentence["pieces"]) for sentence in found]
        lengths = np.array(list(map(len, sentences)), int)
        starts = np.minimum(starts, (lengths - 1).repeat(counts))
        return pieces, starts + (lengths.cumsum() - lengths).repeat(counts)

    def has_made(self, words: list[str]) -> bool:
        """Whether a vocabulary is over these pieces. It can also hold unknown characters."""
        own = set(self._processor.id_to_piece(list(range(len(self._processor))))) - set(MARKERS)
        return 2 * len(own.intersection(words)) >= min(len(own), len(words) - len(MARKERS))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Subwords) and self.model == other.model

    def __hash__(self) -> int:
        return hash(self.model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Subwords, (self.model,)


def are_pieces(words: list[str]) -> bool:
    """Whether a vocabulary is SentencePiece's, which marks each piece that starts a word."""
    marked = sum(len(word) > 1 and word[0] == SPACE and word[1] != SPACE for word in words)
    return marked >= max(len(words) / 20, 2)


def _sample(sentences: Iterable[str]) -> Iterator[str]:
    room = _SAMPLE_CHARACTERS
    for sentence in sentences:
        for start in range(0, min(len(sentence), room), _LONGEST):
            yield sentence[start : start + _LONGEST]
        if (room := room - len(sentence)) <= 0:
            return


def _library() -> Any:
    return require("sentencepiece", "subwords", "A language model of subwords")
