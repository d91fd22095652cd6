"""Reading gold sentence starts, as one of 1 (start), -1 (not a start) or 0 (unknown) a token."""

from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..tokens import TokenBatch


class GoldBatch(NamedTuple):
    batch: TokenBatch
    starts: np.ndarray  # int8 (tokens)

    def has_boundary(self) -> bool:
        """Whether a sentence starts at a word that is not its text's first."""
        words, bounds = self.batch.words
        return bool(np.setdiff1d(np.flatnonzero(self.starts[words] == 1), bounds).size)


def gold_starts(doc: Doc) -> np.ndarray:
    """A Doc's own marks, with a start on whitespace moved to the word after it."""
    starts, is_space = doc.to_array(["SENT_START", "IS_SPACE"]).view(np.int64).T
    if not (starts == -1).any() and starts[1:].any():
        # Only the starts were set, which `doc.sents` reads as a full segmentation too.
        starts = np.where(starts == 1, 1, -1)
    return starts_on_words(starts, is_space)


def starts_on_words(starts: np.ndarray, is_space: np.ndarray) -> np.ndarray:
    """Marks in which each start on whitespace is moved to the word after it."""
    words = np.flatnonzero(is_space == 0)
    gold = np.where(is_space, -np.abs(starts), starts).astype(np.int8)
    following = words.searchsorted(np.flatnonzero(starts == 1))
    gold[words[following[following < len(words)]]] = 1
    return gold


def project_starts(reference: Doc, predicted: Doc) -> np.ndarray:
    """The reference's marks on other tokens of the same text. A start inside a token is lost."""
    gold, (gold_words, gold_offsets) = gold_starts(reference), _word_offsets(reference)
    words, offsets = _word_offsets(predicted)
    starts = np.zeros(len(predicted), np.int64)
    if len(gold_words) and gold[gold_words[1:]].any():
        covering = gold_offsets.searchsorted(offsets, "right") - 1
        starts[:] = -1
        starts[words] = np.where(gold_offsets[covering] == offsets, gold[gold_words[covering]], -1)
    return starts


def _word_offsets(doc: Doc) -> tuple[np.ndarray, np.ndarray]:
    """The words, and the characters before each. spaCy lets the two sides' whitespace differ."""
    lengths = np.array([sum(map(len, token.text.split())) for token in doc], np.int64)
    words = np.flatnonzero(lengths)
    return words, (lengths.cumsum() - lengths)[words]
