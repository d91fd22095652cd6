"""Splitting the tokens that hold a sentence boundary, in a batch and in its Docs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc, Token

from ..tokens import TokenBatch
from .kinds import Kind
from .model import SentenceModel
from .view import View
from .word_classes import INNER_STOP, KIND_BITS, MARKUP

# For each text's number, and each of its tokens that was split: where, in the token's characters.
type Splits = dict[int, dict[int, list[int]]]


def may_split(model: SentenceModel, batch: TokenBatch) -> bool:
    """Whether any token could hold a boundary. Most batches have none, and this is quick."""
    traits = model.classes.traits.values(batch.types, batch.ids)
    return bool(np.bitwise_or.reduce(traits.take(batch.ids)) & (INNER_STOP | MARKUP))


def split_at_boundaries(
    batch: TokenBatch, view: View, is_start: np.ndarray, traits: np.ndarray, overwrite: bool
) -> tuple[np.ndarray, Splits]:
    """Split the batch's tokens at the view's pieces that start a sentence, and before their stops.

    Returns which pieces start a token now, and the splits.
    """
    assert view.original is not None
    kept, inner = view.original.copy(), np.flatnonzero(is_start & ~view.original)
    splits: Splits = {}
    if not len(inner):
        return kept, splits
    owners, pieces = view.original.cumsum() - 1, view.batch
    kinds = traits[pieces.ids] & KIND_BITS
    is_mark = (kinds == 0) | (kinds >= Kind.DOT)
    texts = batch.bounds.searchsorted(owners[inner], "right") - 1
    for piece, token, text in zip(
        inner.tolist(), owners[inner].tolist(), texts.tolist(), strict=True
    ):
        if batch.sent_starts[token] and not overwrite and token != batch.bounds[text]:
            continue
        place = token - int(batch.bounds[text])
        if batch.docs is not None and _is_annotated(batch.docs[text][place]):
            continue
        while not kept[piece]:
            kept[piece] = True
            cut = int(pieces.offsets[piece] - batch.offsets[token])
            splits.setdefault(text, {}).setdefault(place, []).append(cut)
            piece -= int(is_mark[piece - 1])
    new = np.flatnonzero(kept & ~view.original)
    batch.split_tokens(owners[new], pieces.offsets[new] - batch.offsets[owners[new]])
    return kept, splits


def split_docs(docs: Sequence[Doc], splits: Splits) -> None:
    """Make the splits of a batch in its Docs too."""
    for text, tokens in splits.items():
        doc = docs[text]
        with doc.retokenize() as retokenizer:
            for place, cuts in tokens.items():
                token = doc[place]
                word = token.text
                pieces = [word[start:end] for start, end in pairwise([0, *sorted(cuts), len(word)])]
                retokenizer.split(token, pieces, [(token, i) for i in range(len(pieces))])


def _is_annotated(token: Token) -> bool:
    # Span groups and tensors count tokens, so a split anywhere would shift them.
    doc = token.doc
    has_own = (
        token.tag or token.pos or token.dep or token.ent_iob or token.lemma or token.has_morph()
    )
    return bool(has_own or doc.tensor.size or any(map(len, doc.spans.values())))
