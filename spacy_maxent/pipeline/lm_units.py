"""Docs and lines in, streams of word ids out: the one way text is cut, in training and scoring."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..compiled import kernel
from ..features.attributes import Attribute
from ..features.columns import ColumnReader
from ..features.type_cache import TypeCache
from ..ngram.corpus import BEGIN, END, MARKERS, Corpus, encode, spell

UNITS = ("token", "character")
# What whitespace tokens have in place of a word id.
_BLANK, _LINE_BREAK = -1, -2
_ORTH, _SENT_START = 0, 1


@dataclass(frozen=True)
class Units:
    """What a model counts: an attribute of each token, or the characters of that."""

    attribute: Attribute
    unit: str

    def encode_lines(self, lines: Iterable[str]) -> Corpus:
        if isinstance(lines, str):
            raise TypeError("Pass the lines as a list or an open file, not as one string.")
        if self.attribute.source != "ORTH":
            raise ValueError(
                f"Lines of text have no {self.attribute.source}. Train on Docs, or set `attr` to "
                "one that depends only on a token's text, such as ORTH or LOWER."
            )
        sentences, normalize = map(_split_line, lines), self.attribute.function
        if self.unit == "token":
            return encode(sentences, normalize)
        return encode(" ".join(normalize(w) or " " for w in words) for words in sentences)


def _split_line(line: str) -> list[str]:
    """Files made for other toolkits may have the sentence markers written out."""
    if not isinstance(line, str):
        raise TypeError(
            f"A line must be a string, not {type(line).__name__}. Open a file in text mode, join "
            "a list of words with spaces, and give Docs to `fit`."
        )
    words = line.split()
    return words[1:-1] if words and words[0] == "<s>" and words[-1] == "</s>" else words


class Layout(NamedTuple):
    """A batch of Docs as a stream."""

    stream: np.ndarray  # int32
    ranges: np.ndarray  # int64 (tokens, 2) each token's items, with the </s> that follows it
    orths: np.ndarray  # uint64 (tokens)
    bounds: np.ndarray  # int64 (docs + 1) each Doc's range of tokens


class StreamReader:
    """Reads Docs, given `number`, which turns a list of words into their ids."""

    def __init__(self, units: Units, number: Callable[[list[str]], list[int]]) -> None:
        self._units = units
        self._number = number
        source = units.attribute.source
        names = ["ORTH", "SENT_START", source, *["SPACY"] * (units.unit == "character")]
        self._columns = ColumnReader(list(dict.fromkeys(names)))
        self._source = self._columns.names.index(source)
        self._words = TypeCache(partial(_word_ids, units.attribute, number))
        self._blanks = TypeCache(_blank_kinds)

    def read(self, docs: Sequence[Doc]) -> Layout:
        columns, bounds = self._columns.read(docs)
        if self._units.unit == "character":
            return self._read_characters(docs, columns, bounds)
        ids = _look_up(self._words, columns, self._source, docs)
        if self._source != _ORTH:
            blanks = _look_up(self._blanks, columns, _ORTH, docs)
            ids = np.where(blanks, blanks, ids)
        return _lay_out(ids, columns, bounds)

    def _read_characters(
        self, docs: Sequence[Doc], columns: np.ndarray, bounds: np.ndarray
    ) -> Layout:
        """Lay out the words, then put each one's characters, and any space before it, in place."""
        blanks = _look_up(self._blanks, columns, _ORTH, docs)
        hashes, firsts, types = np.unique(
            columns[:, self._source], return_index=True, return_inverse=True
        )
        owners = np.searchsorted(bounds, firsts, "right") - 1
        texts = [
            " " + (self._units.attribute.function(docs[owner].vocab.strings[key]) or " ")
            for key, owner in zip(hashes.tolist(), owners.tolist(), strict=True)
        ]
        codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
        alphabet, letters = np.unique(codes, return_inverse=True)
        letter_ids = np.array(self._number([spell(chr(code)) for code in alphabet.tolist()]), int)
        pieces = np.r_[: len(MARKERS), letter_ids[letters]].astype(np.int32)
        lengths = np.array([1] * len(MARKERS) + [len(text) for text in texts])

        words = _lay_out(
            np.where(blanks, blanks, types + len(MARKERS)).astype(np.int32), columns, bounds
        )
        unspaced = words.stream >= len(MARKERS)
        after_space = np.roll((columns[:, -1] != 0) | (blanks != 0), 1) & (blanks == 0)
        places = words.ranges[after_space, 0]
        unspaced[places] = words.stream[places - 1] == BEGIN
        sizes = lengths[words.stream] - unspaced
        ends = np.r_[0, np.cumsum(sizes)]
        shifts = np.cumsum(lengths)[words.stream] - ends[1:]
        stream = pieces[np.arange(ends[-1]) + np.repeat(shifts, sizes)]
        return words._replace(stream=stream, ranges=ends[words.ranges])


def _look_up(cache: TypeCache, columns: np.ndarray, column: int, docs: Sequence[Doc]) -> np.ndarray:
    rows, values = cache.lookup(columns, column, docs)
    return values.take(rows)


def _blank_kinds(texts: list[str]) -> np.ndarray:
    kinds = [
        (_BLANK if text.splitlines() == [text] else _LINE_BREAK) if text.isspace() else 0
        for text in texts
    ]
    return np.array(kinds, np.int32)


def _word_ids(
    attribute: Attribute, number: Callable[[list[str]], list[int]], texts: list[str]
) -> np.ndarray:
    ids = _blank_kinds(texts) if attribute.source == "ORTH" else np.zeros(len(texts), np.int32)
    words = np.flatnonzero(ids == 0)
    ids[words] = number([spell(attribute.function(texts[i])) for i in words.tolist()])
    return ids


def _lay_out(ids: np.ndarray, columns: np.ndarray, bounds: np.ndarray) -> Layout:
    stream = np.empty(3 * len(ids), np.int32)
    ranges = np.empty((len(ids), 2), np.int64)
    size = _cut_sentences(ids, columns.view(np.int64), bounds, stream, ranges)
    return Layout(stream[:size], ranges, columns[:, _ORTH], bounds)


@kernel
def _cut_sentences(
    ids: np.ndarray, columns: np.ndarray, bounds: np.ndarray, stream: np.ndarray, ranges: np.ndarray
) -> int:
    """Write the stream and return its length. A line break ends a sentence where none is marked."""
    size = 0
    for doc in range(len(bounds) - 1):
        last_word, starts = -1, True
        for i in range(bounds[doc], bounds[doc + 1]):
            mark = columns[i, _SENT_START]
            starts |= mark == 1 or (mark == 0 and ids[i] == _LINE_BREAK)
            if ids[i] < 0:
                ranges[i, 0] = ranges[i, 1] = 0
                continue
            if starts:
                stream[size] = BEGIN
                size += 1
            else:  # take back the sentence end that follows each word
                size -= 1
                ranges[last_word, 1] = size
            stream[size], stream[size + 1] = ids[i], END
            ranges[i, 0], ranges[i, 1] = size, size + 2
            size += 2
            last_word, starts = i, False
    return size
