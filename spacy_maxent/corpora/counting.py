"""Training a language model on text that workers tokenize, split and count."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..formats import Record, make_docs
from .cluster import Cluster, Workers
from .worker import pack
lazy from ..pipeline.ngram_lm import NgramLM
lazy from ..tokens.reader import as_iterable

# Each batch returns a vocabulary of its own to be merged, so larger ones cost less.
_BATCH_SCALE = 8


def fit_language_model(
    lm: NgramLM,
    items: Iterable[Record] | Iterable[str],
    cluster: Cluster | None = None,
    spill_folder: str | Path | None = None,
) -> NgramLM:
    """Train as `lm.fit` does on the Docs of records, or as `lm.fit_lines` does on strings.

    cluster: The workers that read the text and count its n-grams.
    spill_folder: Where the counts go if they do not fit in `lm.memory`; by default, TMPDIR.
    """
    name = next((name for name, component in lm.nlp.components if component is lm), None)
    if name is None:
        raise ValueError(f"'{lm.name}' is in no pipeline. Add it with nlp.add_pipe('ngram_lm').")
    cluster, remaining = cluster or Cluster(), iter(as_iterable(items, "items"))
    first = next(remaining, "")
    are_lines, is_alone = isinstance(first, str), cluster == Cluster()
    texts: Iterator[Any]
    texts, sample = tee(chain([first], remaining))
    lm.fit_subwords(sample if are_lines else map(partial(_text, lm.nlp), sample), are_lines)
    del sample  # or `tee` would keep the whole text for it
    if are_lines and is_alone:
        return lm.fit_shards(lm.shards(texts, are_lines), spill_folder)
    with cluster.start(lm.nlp) as workers:
        batches = pack(texts if are_lines else map(_portable, texts), _BATCH_SCALE)
        shards = workers.map(partial(_encode, name, are_lines), batches)
        return lm.fit_shards(shards, spill_folder, None if is_alone else partial(_map, workers))


def _is_bare(record: Record) -> bool:
    """Whether it has nothing that a language model reads but its text."""
    return all(part is None for part in (record.doc, record.words, record.sents, record.entities))


def _text(nlp: Language, record: Record) -> str | Doc:
    return record.text if _is_bare(record) else next(make_docs(nlp, [record]))


def _portable(record: Record) -> Any:
    """A text, or a record and the bytes of its Doc, whose pickle would hold a whole vocabulary."""
    if _is_bare(record):
        return record.text
    stored = None if record.doc is None else record.doc.to_bytes()
    return replace(record, fields={}, doc=None), stored


def _restored(nlp: Language, item: Any) -> str | Doc:
    if isinstance(item, str):
        return item
    record, stored = item
    record.doc = None if stored is None else Doc(nlp.vocab).from_bytes(stored)
    return _text(nlp, record)


def _encode(name: str, are_lines: bool, nlp: Language, items: list[Any]) -> Any:
    lm: Any = nlp.get_pipe(name)
    if are_lines:
        return lm.encode_lines(items)
    return lm.encode_docs(map(partial(_restored, nlp), items))


def _map(
    workers: Workers, function: Callable[[Any], Any], items: Iterable[Any], ahead: int
) -> Iterator[Any]:
    return workers.map(partial(_call, function), items, ahead)


def _call(function: Callable[[Any], Any], nlp: Language, item: Any) -> Any:
    return function(item)
