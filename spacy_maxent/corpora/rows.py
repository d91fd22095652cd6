"""A worker's job in `annotate`: texts in, encoded rows out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..formats import Options, Record, make_docs
from ..formats.columns import listed, text_candidates
from ..formats.records import fault
from .checkpoint import Result
from .fields import Fields, Passage, sentences
from .filters import Rule
from .long_texts import run_pipeline, text_length
from .writing import Row, Writer, as_text

# A record's text, path, line and fields; its offset if the text is a stretch of its file; and
# itself if it is tokenized. Tuples pickle several times as fast as records.
Item = tuple[str, str, int, dict[str, Any], int | None, Record | None]


def as_item(record: Record) -> Item:
    """What is annotated. A file's own labels, sentences and tags take no part, as a rule."""
    text, path, line = record.text, record.path, record.line
    fields = record.fields or {"path": path, "line": line, "text": text}
    offset = None if record.fields or record.doc is not None else record.offset
    return text, path, line, fields, offset, record if record.tokenized else None


@dataclass(frozen=True)
class Annotator:
    groups: tuple[Fields, ...]  # all that is written or filtered by
    names: tuple[str, ...]  # the fields that are written
    rules: tuple[Rule, ...]
    per_sentence: bool
    text_column: str | tuple[str, ...] | None
    trained_columns: tuple[str, ...]
    kept: Writer
    rejected: Writer | None

    def __call__(self, nlp: Language, items: list[Item]) -> Result:
        kept: list[Row] = []
        rejected: list[Row] = []
        counts = Counter(rows=len(items))
        names = [name for group in self.groups for name in group.names]
        docs = run_pipeline(nlp, (_tokenize(nlp, item) for item in items))
        for item, doc in zip(items, docs, strict=True):
            counts["tokens"] += len(doc)
            counts["empty"] += not item[0] or item[0].isspace()
            for passage, row in self._passages(item, doc):
                found = [value for group in self.groups for value in group.read(passage)]
                values = dict(zip(names, found, strict=True))
                self._add_fields(row.fields, values, item)
                for rule in self.rules:
                    if objection := rule.objection(values):
                        counts[f"rejected:{objection}"] += 1
                        rejected.append(row)
                        break
                else:
                    kept.append(row)
        counts["kept"] = len(kept)
        rest = self.rejected.encode(rejected) if self.rejected else b""
        return self.kept.encode(kept), rest, dict(counts)

    def input_columns(self, fields: dict[str, Any]) -> list[str]:
        """Those of the input's fields that an output row has."""
        return list(self._for_sentences(fields)[0] if self.per_sentence else fields)

    def _passages(self, item: Item, doc: Doc) -> Iterator[tuple[Passage, Row]]:
        text, _, _, fields, offset, _ = item
        if not self.per_sentence:
            yield Passage(doc, text), Row(text, fields)
            return
        shared, column = self._for_sentences(fields)
        found, previous = list(sentences(doc, text)), 0
        # A filter accounts for every row, so an empty text goes to the rejected ones.
        for span, start, end in found or ([(doc[:0], 0, 0)] if self.rules else []):
            if offset is not None:
                shared["line"] += text.count("\n", previous, start)
            sentence, previous = text[start:end], start
            yield Passage(span, text, offset or 0), Row(sentence, shared | {column: sentence})

    def _for_sentences(self, fields: dict[str, Any]) -> tuple[dict[str, Any], str]:
        """The fields less copies of the whole text, and the one that holds a sentence."""
        first, *others = _text_columns(tuple(fields), self.text_column, self.trained_columns)
        return {k: v for k, v in fields.items() if k not in others and k != "sents"}, first

    def _add_fields(self, fields: dict[str, Any], values: dict[str, Any], item: Item) -> None:
        _, path, line, *_ = item
        for name in self.names:
            # An earlier run of the same model left the same value, so nothing is lost.
            if name in fields and as_text(fields[name]) != as_text(values[name]):
                message = (
                    f"the field {name!r} would be overwritten. Set `prefix`, such as new_, to "
                    "name ours differently, or leave it out of `fields`."
                )
                raise fault(path, line, message)
            fields[name] = values[name]
        for writer in (self.kept, self.rejected):
            if writer and writer.is_table and (new := fields.keys() - writer.columns):
                message = f"the table has no column for {listed(sorted(new))}. Write JSONL instead."
                raise fault(path, line, message)


def _tokenize(nlp: Language, item: Item) -> Doc:
    text, path, line, _, _, tokenized = item
    if tokenized is not None:
        # Its tokens and sentences are kept, as they are in training.
        return next(make_docs(nlp, [replace(tokenized, tags=None, pos=None, entities=None)]))
    doc = nlp.tokenizer(text)
    if text_length(doc) != len(text):
        raise fault(
            path, line, "the pipeline's tokenizer alters the text, so offsets would be off."
        )
    return doc


@lru_cache(256)
def _text_columns(
    names: tuple[str, ...], text_column: str | tuple[str, ...] | None, trained: tuple[str, ...]
) -> list[str]:
    options = Options(text_column=text_column, trained_columns=trained)
    return text_candidates(names, options) or ["text"]
