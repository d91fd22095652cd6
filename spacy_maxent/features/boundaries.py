"""Sentence boundaries given as character offsets, placed on a Doc's own tokens."""

from collections.abc import Sequence

import numpy as np
from spacy.attrs import IDX, IS_SPACE, LENGTH, SENT_START
from spacy.tokens import Doc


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
