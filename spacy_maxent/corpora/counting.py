"""Training a language model on text that workers tokenize, split and number."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..formats import Record, make_docs
from .cluster import Cluster
from .worker import pack
lazy from ..pipeline.ngram_lm import NgramLM

# Each batch returns a vocabulary of its own to be merged, so larger ones cost less.
_BATCH_SCALE = 4


def fit_language_model(
    lm: NgramLM, items: Iterable[Record] | Iterable[str], cluster: Cluster | None = None
) -> NgramLM:
    """Train as `lm.fit` does on the Docs of records, or as `lm.fit_lines` does on strings."""
    name = next((name for name, component in lm.nlp.components if component is lm), None)
    if name is None:
        raise ValueError(f"'{lm.name}' is in no pipeline. Add it with nlp.add_pipe('ngram_lm').")
    if isinstance(items, str):
        raise TypeError("Pass the lines as a list or an open file, not as one string.")
    batches = pack(map(_portable, items), _BATCH_SCALE)
    shards = (cluster or Cluster()).map(lm.nlp, partial(_encode, name), batches)
    with contextlib.closing(shards):
        return lm.fit_shards(shards)


def _portable(item: Record | str) -> Any:
    """A line, or a record and the bytes of its Doc, whose pickle would hold a whole vocabulary."""
    if isinstance(item, str):
        return item
    return replace(item, fields={}, doc=None), None if item.doc is None else item.doc.to_bytes()


def _encode(name: str, nlp: Language, items: list[Any]) -> Any:
    lm: Any = nlp.get_pipe(name)
    if isinstance(items[0], str):
        return lm.encode_lines(items)
    for record, stored in items:
        record.doc = None if stored is None else Doc(nlp.vocab).from_bytes(stored)
    return lm.encode_docs(make_docs(nlp, (record for record, _ in items)))
