"""Running a pipeline on texts of any length.

`nlp.max_length` protects the memory of neural components. Ours take a long Doc whole, so their
answers are the same as with no limit. Only trainable components are given it in pieces.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span

from ..features.boundaries import SentenceGuesser
from ..tokens.reader import TokenReader, reader_of

# spaCy's parser and entity recognizer need about 1 GB for 100,000 characters.
_PIECE_CHARACTERS = 50_000


def run_pipeline(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """Each tokenized Doc after the pipeline's components, in order."""
    for is_long, run in groupby(docs, lambda doc: text_length(doc) > nlp.max_length):
        if is_long:
            yield from (_run_long(nlp, doc) for doc in run)
        else:
            yield from nlp.pipe(run)


def text_length(doc: Doc) -> int:
    """`len(doc.text)`, without building the text."""
    if not len(doc):
        return 0
    last = doc[-1]
    return last.idx + len(last) + len(last.whitespace_)


def _run_long(nlp: Language, doc: Doc) -> Doc:
    components = [component for _, component in nlp.pipeline]
    for is_neural, run in groupby(components, lambda c: getattr(c, "is_trainable", False)):
        if is_neural:
            doc = _run_in_pieces(nlp, list(run), doc)
        else:
            for component in run:
                doc = component(doc)
    return doc


def _run_in_pieces(nlp: Language, components: list[Any], doc: Doc) -> Doc:
    """Categories are the mean of the pieces', weighted by their tokens."""
    pieces, size = [], min(_PIECE_CHARACTERS, nlp.max_length)
    cats: dict[str, float] = defaultdict(float)
    for span in _pieces(reader_of(nlp), doc, size):
        piece = span.as_doc()
        for component in components:
            piece = component(piece)
        for label, score in piece.cats.items():
            cats[label] += score * len(piece) / len(doc)
        pieces.append(piece)
        piece.user_data = {}  # the whole Doc's is put back
    joined = Doc.from_docs(pieces, ensure_whitespace=False)
    joined.user_data, joined.cats = doc.user_data, doc.cats | cats
    return joined


def _pieces(reader: TokenReader, doc: Doc, size: int) -> Iterator[Span]:
    """Spans of about `size` characters at most, cut at the last likely sentence start."""
    batch = reader.read([doc])
    words, sentence_bounds = SentenceGuesser().sentences(batch)
    offsets, starts_sentence = batch.offsets, np.zeros(len(doc), bool)
    starts_sentence[words[sentence_bounds[:-1]]] = True
    start = 0
    while (limit := int(np.searchsorted(offsets, offsets[start] + size, "right"))) < len(doc):
        window = starts_sentence[(start + limit) // 2 + 1 : limit]
        end = limit - 1 - int(window[::-1].argmax()) if len(window) else limit
        yield doc[start:end]
        start = end
    yield doc[start:]
