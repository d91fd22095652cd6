"""Batches of tokens in, streams of ids out: the one way text is cut, in training and scoring."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, compress, count, pairwise
from operator import methodcaller, not_
from string import whitespace
from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..features.attributes import Attribute
from ..features.line_breaks import LINE_BREAK
from ..features.typography import plain_form
from ..tokens import TokenBatch, TokenReader, TypeColumn
from ..tokens.reader import as_iterable, in_groups
from ..tokens.types import code_points
from .corpus import BEGIN, END, UNKNOWN, Corpus, GrowingVocabulary, spell
from .subwords import Subwords

UNITS = ("token", "character", "subword")
# What whitespace tokens have in place of a word id.
_BLANK, _LINE_BREAK = -1, -2
_SHARD_ITEMS = 1 << 20
_LINES_AT_ONCE = 500
# Files made for other toolkits may have the sentence markers written out.
_MARKED = re.compile(r"\s*<s>(\s|\s.*\s)</s>\s*", re.ASCII | re.DOTALL)


@dataclass(frozen=True)
class Units:
    """What a model counts: an attribute of each token, or the characters or subwords of that."""

    attribute: Attribute
    unit: str
    subwords: Subwords | None = None
    # Whether curly quotes, decomposed accents and the like count as their plain form in a text.
    # Tokenized lines are always taken as they are written.
    is_plain: bool = True

    @cached_property
    def reads(self) -> tuple[str, ...]:
        return ("SENT_START",) + (self.attribute.source,) * (self.attribute.source != "ORTH")

    def line_batches(self, reader: TokenReader, lines: Iterable[str]) -> Iterator[TokenBatch]:
        if self.attribute.source != "ORTH":
            raise ValueError(
                f"Lines of text have no {self.attribute.source}. Use Docs, or set `attr` to one "
                "that depends only on a token's text, such as ORTH or LOWER."
            )
        return map(reader.read_lines, _line_groups(as_iterable(lines, "lines")))

    def shards(
        self, batches: Iterable[TokenBatch], are_lines: bool, size: float = _SHARD_ITEMS
    ) -> Iterator[Corpus]:
        """Number the units of a training text, in at least one shard, each of about `size`."""
        batches, held = iter(batches), size
        while held >= size:
            vocabulary, streams, held = GrowingVocabulary(), [np.zeros(0, np.int32)], 0
            reader = StreamReader(Spelling(self, vocabulary.encode, are_lines))
            while held < size and (batch := next(batches, None)) is not None:
                streams.append(reader.read(batch).stream)
                held += len(streams[-1])
            yield Corpus(list(vocabulary), np.concatenate(streams))


def _line_groups(lines: Iterable[str]) -> Iterator[Sequence[str]]:
    """Lines are checked many at a time: a step of Python for each would be a third of the work."""
    for group in batched(lines, _LINES_AT_ONCE):  # noqa: B911
        try:
            joined = "".join(group)
        except TypeError as error:
            raise TypeError(
                f"A line must be a string ({error}). Open a file in text mode, join a list of "
                "words with spaces, and give Docs to `fit` or `predict`."
            ) from None
        if "</s>" in joined:
            group = tuple(match[1] if (match := _MARKED.fullmatch(x)) else x for x in group)
        yield from in_groups(group) if len(joined) > _LINES_AT_ONCE * 500 else [group]


class TokenStream(NamedTuple):
    """A batch as a stream. A token's items include a <s> before it and a </s> after it."""

    stream: np.ndarray  # int32
    edges: np.ndarray  # int64 (tokens + 1) each token's range of items


@dataclass
class Spelling:
    """From token texts to a model's units, given `number`, which turns units into their ids.

    A unit that is `known` as it is written, as from tokenized lines, is not put in its plain form.
    """

    units: Units
    number: Callable[[list[str]], list[int]]
    are_lines: bool = False
    known: Container[str] = ()

    @cached_property
    def is_plain(self) -> bool:
        return self.units.is_plain and not self.are_lines

    def form(self, text: str) -> str:
        """The attribute of a token's text."""
        function = self.units.attribute.function
        if not self.is_plain or (plain := plain_form(text)) == text:
            return function(text)
        written = function(text)
        units = written if self.units.unit == "character" else [written]
        unusual = [unit for unit in units if plain_form(unit) != unit]
        if unusual and all(unit in self.known for unit in unusual):
            return written
        return function(plain) if plain else ""

    def blank_kinds(self, texts: list[str]) -> np.ndarray:
        """For each text, _BLANK, _LINE_BREAK, or 0 if it is a word."""
        if self.are_lines:
            visible: Iterable[str] = map(methodcaller("strip", whitespace), texts)
        else:
            visible = map(str.strip, map(plain_form, texts) if self.is_plain else texts)
        kinds = np.zeros(len(texts), np.int32)
        for i in compress(count(), map(not_, visible)):
            is_break = not self.are_lines and LINE_BREAK.search(texts[i])
            kinds[i] = _LINE_BREAK if is_break else _BLANK
        return kinds

    def word_ids(self, texts: list[str]) -> np.ndarray:
        is_text = self.units.attribute.source == "ORTH"
        ids = self.blank_kinds(texts) if is_text else np.zeros(len(texts), np.int32)
        is_word, form = ids == 0, self.form if self.is_plain else self.units.attribute.function
        ids[is_word] = self.number(spell(list(map(form, compress(texts, is_word.tolist())))))
        return ids


class StreamReader:
    """Reads batches, and remembers the spelling of each word type.

    It is in no reference cycle, so the reader of each shard is freed with its vocabulary at once.
    """

    def __init__(self, spelling: Spelling) -> None:
        self.spelling, self._units = spelling, spelling.units
        self._source = spelling.units.attribute.source
        self._blanks = TypeColumn(spelling.blank_kinds)
        self._words = TypeColumn(spelling.word_ids)
        self._forms = TypeColumn(lambda texts: np.array(list(map(spelling.form, texts)), object))

    def read(self, batch: TokenBatch) -> TokenStream:
        if self._units.unit != "token":
            return self._read_within_words(batch)
        if self._source == "ORTH":
            return _lay_out(batch, batch.ids, self._words.values(batch.types, batch.ids))
        blanks = _look_up(self._blanks, batch, batch.ids)
        words = np.flatnonzero(blanks == 0)
        blanks[words] = _look_up(self._words, batch, batch.column(self._source)[words])
        return _lay_out(batch, np.arange(len(blanks), dtype=np.int32), blanks)

    def sentences(self, batch: TokenBatch) -> list[str]:
        """The text of each sentence, as it is cut into subwords."""
        words, _, texts, _ = self._spell_out(batch)
        return _join_sentences(words.stream, texts)

    def _spell_out(
        self, batch: TokenBatch
    ) -> tuple[TokenStream, np.ndarray, list[str], np.ndarray]:
        """The words' layout, their places in its stream, and their texts with the lengths of those.

        A word's text starts with a space where it follows whitespace within its sentence.
        """
        blanks = _look_up(self._blanks, batch, batch.ids)
        tokens, marks = np.flatnonzero(blanks == 0), np.where(blanks, blanks, np.int32(UNKNOWN))
        words = _lay_out(batch, np.arange(len(marks), dtype=np.int32), marks)
        places = np.flatnonzero(words.stream == UNKNOWN)
        texts = _look_up(self._forms, batch, batch.column(self._source)[tokens])
        texts[texts == ""] = " "
        is_gap = (batch.spaces != 0) | batch.types.is_space.take(batch.ids)
        gaps_before = (is_gap.cumsum() - is_gap)[tokens]
        is_spaced = (np.diff(gaps_before, prepend=0) > 0) & (words.stream[places - 1] != BEGIN)
        texts[is_spaced] = " " + texts[is_spaced]
        return words, places, texts.tolist(), np.fromiter(map(len, texts), int, len(texts))

    def _read_within_words(self, batch: TokenBatch) -> TokenStream:
        """Lay out the words, then put each one's characters or subwords in its place."""
        words, places, texts, lengths = self._spell_out(batch)
        sizes = np.ones(len(words.stream), int)
        if self._units.subwords is None:
            codes, sizes[places] = code_points("".join(texts)), lengths
            id_of = np.bincount(codes)
            alphabet = np.flatnonzero(id_of)
            id_of[alphabet] = self.spelling.number(spell(list(map(chr, alphabet.tolist()))))
            ids = id_of.take(codes)
        else:
            pieces, starts = self._units.subwords.split(_join_sentences(words.stream, texts))
            sizes[places] = np.diff(starts.searchsorted(lengths.cumsum()), prepend=0)
            distinct = list(dict.fromkeys(pieces))
            known = dict(zip(distinct, self.spelling.number(spell(distinct)), strict=True))
            ids = np.fromiter(map(known.__getitem__, pieces), np.int32, len(pieces))
        stream = words.stream.repeat(sizes)
        stream[stream == UNKNOWN] = ids
        return TokenStream(stream, np.cumulative_sum(sizes, include_initial=True)[words.edges])


def _join_sentences(stream: np.ndarray, texts: list[str]) -> list[str]:
    ends = (stream == UNKNOWN).cumsum()[stream == END]
    return ["".join(texts[start:end]) for start, end in pairwise([0, *ends.tolist()])]


def _look_up(column: TypeColumn, batch: TokenBatch, ids: np.ndarray) -> np.ndarray:
    return column.values(batch.types, ids).take(ids)


def _lay_out(batch: TokenBatch, types: np.ndarray, words: np.ndarray) -> TokenStream:
    stream, edges = np.empty(3 * len(types), np.int32), np.empty(len(types) + 1, np.int64)
    size = _cut_sentences(types, words, batch.sent_starts, batch.bounds, stream, edges)
    return TokenStream(stream[:size], edges)


@kernel
def _cut_sentences(
    types: np.ndarray,
    words: np.ndarray,
    marks: np.ndarray,
    bounds: np.ndarray,
    stream: np.ndarray,
    edges: np.ndarray,
) -> np.int64:
    """Write the stream and return its length. A line break ends a sentence where none is marked."""
    size, one = np.uint64(0), np.uint64(1)  # unsigned indices need no test for a negative one
    for text in range(len(bounds) - 1):
        after_word, starts = np.uint64(0), True
        for i in range(np.uint64(bounds[text]), np.uint64(bounds[text + 1])):
            word = words[np.uint32(types[i])]
            starts |= (marks[i] == 1) | ((marks[i] == 0) & (word == _LINE_BREAK))
            edges[i] = size
            if word < 0:
                continue
            if starts:
                stream[size] = BEGIN
                size += one
            else:  # take back the sentence end that follows each word
                size -= one
                edges[i] = size
                while after_word < i:
                    edges[after_word] = size
                    after_word += one
            stream[size], stream[size + one] = word, END
            size += one + one
            after_word, starts = i + one, False
    edges[len(types)] = size
    return np.int64(size)
