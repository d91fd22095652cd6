"""Sentence boundaries that come from no model: given as offsets, or guessed by a simple rule."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from spacy.attrs import IDX, IS_SPACE, LENGTH, SENT_START
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from ..tokens import TokenBatch, TypeColumn
from ..tokens.batch import Words
from .line_breaks import count_line_breaks

_FINAL_MARKS = frozenset(Sentencizer.default_punct_chars)
_CLOSING_MARKS = "\"')]»”’」』）"
_FINAL, _CLOSING, _LOWER, _BLANK_LINE = range(4)


class SentenceGuesser:
    """Where SENT_START is unset, a sentence ends at a blank line, or at a final mark.

    So a model that was trained on sentences also works with no sentencizer before it.
    """

    def __init__(self, count_breaks: Callable[[str], int] = count_line_breaks) -> None:
        self._measures = TypeColumn(partial(_measure, count_breaks))

    def sentences(self, batch: TokenBatch) -> Words:
        """The words of a batch, bounded by sentences in place of texts."""
        positions, text_bounds = batch.words
        marks = batch.sent_starts
        opens = np.zeros(len(positions) + 1, bool)
        if not marks.all():
            measures = self._measures.values(batch.types, batch.ids).take(batch.ids, axis=0)
            kinds = measures.take(positions, axis=0)
            ends = kinds[:, _FINAL].copy()
            ends[1:] |= kinds[:-1, _FINAL] & kinds[1:, _CLOSING]
            opens[1:-1] = ends[:-1] & ~ends[1:] & ~kinds[1:, _LOWER]
            opens[positions.searchsorted(measures[:, _BLANK_LINE].nonzero()[0])] = True
            opens[:-1] &= marks[positions] == 0
        opens[text_bounds] = opens[positions.searchsorted((marks == 1).nonzero()[0])] = True
        return Words(positions, opens.nonzero()[0])


def _measure(count_breaks: Callable[[str], int], texts: list[str]) -> np.ndarray:
    rows = [
        (
            _FINAL_MARKS.issuperset(text),
            not text.strip(_CLOSING_MARKS),
            text[:1].islower(),
            not text.isalpha() and count_breaks(text) > 1,
        )
        for text in texts
    ]
    return np.array(rows, bool).reshape(-1, _BLANK_LINE + 1)


def mark_sentence_starts(doc: Doc, char_offsets: Sequence[int] | np.ndarray) -> Doc:
    """Set SENT_START on every token: 1 where a sentence starts at one of the offsets, else -1.

    Whitespace trails the earlier sentence, so an offset in whitespace marks the next word.
    An offset inside a word marks nothing.
    """
    if not len(doc):
        return doc
    starts, lengths, is_space = doc.to_array([IDX, LENGTH, IS_SPACE]).view(np.int64).T
    words = np.flatnonzero(is_space == 0)
    offsets = np.asarray(char_offsets, np.int64)
    following = np.searchsorted((starts + lengths)[words], offsets, side="right")
    # The first word belongs to the sentence that the first token opens, even after whitespace.
    within = (following > 0) & (following < len(words))
    tokens = words[following[within]]
    marks = np.full(len(doc), -1, np.int64)
    marks[tokens[starts[tokens] >= offsets[within]]] = 1
    marks[0] = 1
    return doc.from_array([SENT_START], marks.view(np.uint64))  # type: ignore[arg-type]
