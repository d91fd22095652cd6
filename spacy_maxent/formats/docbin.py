"""spaCy's own .spacy files."""

import zlib
from collections.abc import Iterator

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from .account import Account
from .decoding import open_bytes
from .records import Options, Record, Source, fault


def read_docbin(
    source: Source, options: Options, _: Account, vocab: Vocab | None
) -> Iterator[Record]:
    with open_bytes(source.path) as file:
        data = file.read()
    try:
        docs = DocBin(store_user_data=True).from_bytes(data)
    except ValueError, LookupError, TypeError, AssertionError, zlib.error:
        raise fault(source.path, 0, "it is not a whole .spacy file. Convert it again.") from None
    for number, doc in enumerate(docs.get_docs(Vocab() if vocab is None else vocab), 1):
        record = _record(doc, source.path, number)
        if options.with_labels and doc.cats:
            record.cats = dict(doc.cats)
            record.labels = [label for label, value in doc.cats.items() if value >= 0.5]
        yield record


def _record(doc: Doc, path: str, number: int) -> Record:
    tokens = [token for token in doc if not token.text.isspace()]
    record = Record(doc.text, path, number, words=[token.text for token in tokens], doc=doc)
    if doc.has_annotation("SENT_START"):
        record.sents = [(sentence.start_char, sentence.end_char) for sentence in doc.sents]
    if doc.has_annotation("TAG"):
        record.tags = [token.tag_ for token in tokens]
    if doc.has_annotation("POS"):
        record.pos = [token.pos_ for token in tokens]
    if doc.has_annotation("ENT_IOB", require_complete=True):
        record.entities = [(span.start_char, span.end_char, span.label_) for span in doc.ents]
    return record
