"""Joining a file's separate sentences into running text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .records import Options, Record

# Chinese and Japanese characters and punctuation. Korean and Thai put spaces between sentences.
_UNSPACED = re.compile(
    "[\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
)
# A marked paragraph is cut here, since a file may have one mark at its top and no other.
_MAX_PARAGRAPH_SENTENCES = 1000


class Sentence(NamedTuple):
    record: Record
    space_after: str | None = None  # None where the file does not say
    opens_paragraph: bool = False


def join_sentences(sentences: Iterable[Sentence], options: Options) -> Iterator[Record]:
    """One record per paragraph, or per fixed number of sentences until a paragraph is marked."""
    group: list[Sentence] = []
    limit = options.sentences_per_record
    for sentence in sentences:
        opens = sentence.opens_paragraph and options.paragraphs
        if group and (opens or len(group) >= limit):
            yield _joined(group)
            group = []
        if opens:
            limit = _MAX_PARAGRAPH_SENTENCES
        group.append(sentence)
    if group:
        yield _joined(group)


def _joined(group: list[Sentence]) -> Record:
    first = group[0].record
    joined = Record("", first.path, first.line, tokenized=first.tokenized)
    joined.sents = []
    pieces: list[str] = []
    position, space = 0, None
    for record, space_after, _ in group:
        if pieces:
            if space is None:
                space = "" if _UNSPACED.search(pieces[-1][-1] + record.text[0]) else " "
            pieces.append(space)
            position += len(space)
        pieces.append(record.text)
        joined.sents.append((position, position + len(record.text)))
        if record.entities is not None:
            record.entities = [(position + s, position + e, kind) for s, e, kind in record.entities]
        position += len(record.text)
        space = space_after
    joined.text = "".join(pieces)
    for name in ("words", "tags", "pos", "entities"):
        parts = [getattr(sentence.record, name) for sentence in group]
        if None not in parts:
            setattr(joined, name, [item for part in parts for item in part])
    return joined


def word_offsets(text: str, words: list[str]) -> list[int] | None:
    """Where each word starts, if the text is just these words and whitespace."""
    offsets, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        offsets.append(start)
        position = start + len(word)
    return None if text[position:].strip() else offsets
