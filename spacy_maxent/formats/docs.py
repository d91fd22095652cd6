"""Records as annotated Docs."""

import pickle
import tempfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import ORTH, POS, SPACY, TAG
from spacy.language import Language
from spacy.parts_of_speech import IDS as PARTS_OF_SPEECH
from spacy.tokens import Doc
from spacy.util import get_words_and_spaces

from ..features.boundaries import mark_sentence_starts
from .account import Account
from .labels import collect_labels
from .records import ROW_FORMATS, STANDARD_INPUT, Options, Record
from .running_text import word_offsets
from .sources import Paths, list_files, records_of


def read_docs(
    nlp: Language,
    path: Paths,
    *,
    gold_tokens: bool = False,
    labels: Sequence[str] | None = None,
    account: Account | None = None,
    **options: Any,
) -> Iterator[Doc]:
    """Annotated Docs from a file, a folder or standard input ("-"). See `Options`.

    Each Doc's `cats` has every label of the data, which takes a first pass over it. Giving
    `labels` saves that pass, with its checks.
    """
    settings, sources = Options(**options), list_files(path, account, **options)
    records = records_of(sources, settings, nlp.vocab, account)
    labelled = [s for s in sources if s.label is not None or s.format in ROW_FORMATS]
    if labels is None and settings.with_labels and labelled:
        if any(s.path == STANDARD_INPUT or not Path(s.path).is_file() for s in labelled):
            return _spooled_docs(nlp, records, gold_tokens)
        first_pass = records_of(sources, settings, None, (account or Account()).another())
        labels = collect_labels(first_pass, named=bool(settings.label_column))
    return make_docs(nlp, records, gold_tokens=gold_tokens, labels=labels or ())


def _spooled_docs(nlp: Language, records: Iterable[Record], gold_tokens: bool) -> Iterator[Doc]:
    """A pipe can be read only once, so its records wait in a private, nameless file."""
    with tempfile.TemporaryFile() as spool:
        count = 0

        def saved() -> Iterator[Record]:
            nonlocal count
            for record in records:
                pickle.dump(record, spool)
                count += 1
                yield record

        labels = collect_labels(saved())
        spool.seek(0)
        restored = (pickle.load(spool) for _ in range(count))
        yield from make_docs(nlp, restored, gold_tokens=gold_tokens, labels=labels)


def make_docs(
    nlp: Language,
    records: Iterable[Record],
    *,
    gold_tokens: bool = False,
    labels: Sequence[str] = (),
) -> Iterator[Doc]:
    """One Doc per record. Those of `labels` that a labelled record lacks get 0 in its `cats`.

    With `gold_tokens`, a record's own words are the tokens, where it has them.
    """
    absent = dict.fromkeys(labels, 0.0)
    for record in records:
        doc = _annotated(nlp, record, gold_tokens or record.tokenized)
        if record.cats is not None:
            doc.cats = dict(record.cats)
        elif record.labels is not None:
            doc.cats = absent | dict.fromkeys(record.labels, 1.0)
        yield doc


def _annotated(nlp: Language, record: Record, gold_tokens: bool) -> Doc:
    stored = record.doc
    if gold_tokens and stored is not None:
        return _in_vocab(nlp, stored)
    if gold_tokens and record.words is not None:
        words, spaces = get_words_and_spaces(record.words, record.text)
        doc = Doc(nlp.vocab, words, spaces)
    else:
        # Not `make_doc`, whose limit on length is there for the parser's memory.
        doc = nlp.tokenizer(record.text)
    if stored is not None and _same_tokens(doc, stored):
        return _in_vocab(nlp, stored)
    if (record.sents or record.words or record.entities) and _length(doc) != len(record.text):
        record = _respaced(record, doc.text)
    if record.sents:
        mark_sentence_starts(doc, [start for start, _ in record.sents])
    if record.words and (record.tags or record.pos):
        _set_tags(doc, record, record.words)
    if record.entities is not None:
        _set_entities(doc, record.entities)
    return doc


def _length(doc: Doc) -> int:
    return doc[-1].idx + len(doc[-1].text_with_ws) if doc else 0


def _respaced(record: Record, text: str) -> Record:
    """The record with its offsets in `text`, since some tokenizers collapse whitespace."""
    if "".join(text.split()) != "".join(record.text.split()):
        raise record.fault("the tokenizer alters the text, so its annotations cannot be placed.")
    old, new = ([i for i, c in enumerate(t + ".") if not c.isspace()] for t in (record.text, text))

    def moved(spans: Any) -> Any:
        return spans and [
            (new[bisect_left(old, start)], new[bisect_left(old, end) - 1] + 1, *kind)
            for start, end, *kind in spans
        ]

    return replace(record, text=text, sents=moved(record.sents), entities=moved(record.entities))


def _same_tokens(one: Doc, other: Doc) -> bool:
    return np.array_equal(one.to_array([ORTH, SPACY]), other.to_array([ORTH, SPACY]))


def _in_vocab(nlp: Language, doc: Doc) -> Doc:
    return doc if doc.vocab is nlp.vocab else Doc(nlp.vocab).from_bytes(doc.to_bytes())


def _set_tags(doc: Doc, record: Record, words: list[str]) -> None:
    """Tag the tokens that are exactly a gold word. The others stay unannotated."""
    gold = {start: index for index, start in enumerate(word_offsets(record.text, words) or ())}
    values = np.zeros((len(doc), 2), np.uint64)
    for token in doc:
        index = gold.get(token.idx)
        if index is not None and len(token) == len(words[index]):
            tag = record.tags[index] if record.tags else ""
            pos = record.pos[index] if record.pos else ""
            values[token.i] = doc.vocab.strings.add(tag), int(PARTS_OF_SPEECH[pos])
    doc.from_array([TAG, POS], values)  # type: ignore[arg-type]


def _set_entities(doc: Doc, entities: list[tuple[int, int, str]]) -> None:
    """Tokens that hold only part of an entity are unannotated, rather than outside."""
    spans, unknown = [], set[int]()
    for start, end, kind in entities:
        if (span := doc.char_span(start, end, kind)) is not None:
            spans.append(span)
        elif (span := doc.char_span(start, end, alignment_mode="expand")) is not None:
            unknown.update(range(span.start, span.end))
    unknown.difference_update(token.i for span in spans for token in span)
    doc.set_ents(spans, missing=[doc[i : i + 1] for i in unknown], default="outside")
