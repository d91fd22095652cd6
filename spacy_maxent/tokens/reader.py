"""A pipeline's one table of word types, and the way to it from strings or from Docs."""

import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, Span

from .batch import DocBatch, TokenBatch
from .rules import Rules
from .strings import BATCH_CHARACTERS, ChunkSplitter, ChunkTable, space_table
from .types import WordTypes

type Text = str | Doc | Span

# Subclasses that are known to make the very tokens of spaCy's class add themselves.
RULE_BASED: set[type] = {Tokenizer}
# A batch's Docs should stay in the processor's cache, and be gone before they count as long-lived
# and set off full garbage collections.
_BATCH_TOKENS = 5000
_BATCH_TEXTS = 2000
_LINE_SPACES = " \t\n\r\v\f"
_SUDACHI_BYTES = 49_149  # it refuses more, which 12,000 characters never are
_SUDACHI_PIECE = re.compile(r".{1,12000}\Z|.{1,11999}[\n。](?!\s)|.{12000}", re.DOTALL)

_readers: weakref.WeakKeyDictionary[Language, TokenReader] = weakref.WeakKeyDictionary()


def reader_of(nlp: Language) -> TokenReader:
    """The reader that all components of this pipeline share."""
    return _readers.get(nlp) or _readers.setdefault(nlp, TokenReader(nlp))


class TokenReader:
    """Makes batches of tokens. Its tables are bounded: once one is full, all start afresh."""

    def __init__(self, nlp: Language) -> None:
        self._nlp: Any = weakref.ref(nlp)
        self._lock = threading.Lock()
        self._splitter: ChunkSplitter | None = None
        self._start_afresh()

    def read(self, texts: Sequence[Any], positions: bool = True) -> TokenBatch:
        """The tokens of a list of strings, or of a list of Docs and Spans.

        With `positions` false, Docs' offsets, spaces and sentence starts are read only on demand.
        """
        if self.types.is_full:
            self._start_afresh()
        if not (texts and isinstance(texts[0], str)):
            return DocBatch(self.types, texts, positions)
        tokenizer = self._nlp().tokenizer
        if type(tokenizer) not in RULE_BASED:
            return self._through_docs(texts, tokenizer)
        while (batch := self._read_strings(None, texts, tokenizer)) is None:
            self._splitter = None
            self._start_afresh()
        return batch

    def read_lines(self, lines: Sequence[str], spaces: str = _LINE_SPACES) -> TokenBatch:
        """The tokens of lines that are tokenized already, with any of `spaces` between them."""
        if self.types.is_full:
            self._start_afresh()
        return self._read_strings(spaces, lines, None)

    def _read_strings(self, spaces: str | None, texts: Any, tokenizer: Any) -> Any:
        with self._lock:
            tables = self._tables
            try:
                if spaces not in tables:
                    tables[spaces] = self._new_table(spaces, tokenizer)
                return tables[spaces].read(texts, tokenizer)
            except BaseException:  # or a table could point at rows that were never filled
                self._splitter = None
                self._start_afresh()
                raise

    def _new_table(self, spaces: str | None, tokenizer: Tokenizer) -> ChunkTable:
        if spaces is not None:
            return ChunkTable(self.types, None, space_table(spaces))
        self._splitter = self._splitter or ChunkSplitter(Rules(tokenizer))
        return ChunkTable(self.types, self._splitter)

    def _start_afresh(self) -> None:
        self.types = WordTypes()
        self._tables: dict[str | None, ChunkTable] = {}

    def _through_docs(self, texts: Sequence[str], tokenizer: Any) -> TokenBatch:
        return with_texts(
            DocBatch(self.types, [make_doc(tokenizer, t) for t in texts], True), texts
        )


def with_texts(batch: TokenBatch, texts: Sequence[str]) -> TokenBatch:
    """Make a batch's offsets point into the strings that its Docs were made of.

    Some tokenizers, such as the Korean one, do not keep whitespace as it was.
    """
    strings, lengths = batch.types.strings, batch.types.lengths
    for text, first, end in zip(texts, batch.bounds, batch.bounds[1:], strict=False):
        last = end - 1
        if first == end or len(text) == (
            batch.offsets[last] + lengths[batch.ids[last]] + batch.spaces[last]
        ):
            continue
        offset = 0
        for token in range(first, end):
            word = strings[batch.ids[token]]
            if not word.isspace() and (offset := text.find(word, offset)) < 0:
                raise ValueError(
                    f"The pipeline's tokenizer alters the text {text[:40]!r}, so offsets into it "
                    "would be wrong. Pass Docs instead of strings."
                )
            batch.offsets[token] = offset
            offset += len(word) * (not word.isspace())
    batch.texts = texts
    return batch


def make_doc(tokenizer: Callable[[str], Doc], text: str) -> Doc:
    """The Doc of a text of any length."""
    return in_pieces(tokenizer, text) if hasattr(tokenizer, "split_mode") else tokenizer(text)


def in_pieces(tokenizer: Callable[[str], Doc], text: str) -> Doc:
    """Tokenize Japanese in pieces that Sudachi takes, cut between sentences where possible."""
    if len(text.encode()) <= _SUDACHI_BYTES:
        return tokenizer(text)
    docs = list(map(tokenizer, _SUDACHI_PIECE.findall(text)))
    for doc in docs[1:]:
        doc[0].is_sent_start = None
    return Doc.from_docs(docs, ensure_whitespace=False)


def as_iterable(items: Any, name: str = "texts") -> Iterable[Any]:
    """The Python values of any iterable, a pandas or Arrow column included."""
    if isinstance(items, str | bytes | Doc | Span):
        kind = "string" if isinstance(items, str | bytes) else type(items).__name__
        raise TypeError(f"`{name}` must be a list, not one {kind}. For just one, put it in [...].")
    if len(getattr(items, "shape", ())) > 1:
        raise TypeError(f"`{name}` is a table. Pass one of its columns, as in table['text'].")
    return items.to_pylist() if hasattr(items, "to_pylist") else items


def in_groups(texts: Iterable[Any], max_texts: int = _BATCH_TEXTS) -> Iterator[list[Any]]:
    """Consecutive strings, or consecutive Docs and Spans, in lists of a good size for a batch."""
    group: list[Any] = []
    size = limit = done = 0
    for text in texts if type(texts) is list else as_iterable(texts):
        own = BATCH_CHARACTERS if isinstance(text, str) else _BATCH_TOKENS
        if own != limit and group:
            yield group
            group, size, done = [], 0, done + len(group)
        if own == _BATCH_TOKENS and not isinstance(text, Doc | Span):
            raise TypeError(
                f"Text {done + len(group)} is {text!r:.40}, not a string, Doc or Span. "
                "Replace missing values with '', and decode bytes."
            )
        group.append(text)
        size, limit = size + len(text), own
        if size >= limit or len(group) >= max_texts:
            yield group
            group, size, done = [], 0, done + len(group)
    if group:
        yield group
