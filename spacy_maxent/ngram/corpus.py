"""Text as one array of word ids, `<s> w w </s> <s> w </s>`, which is called a stream."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, repeat

import numpy as np

from ..features.typography import plain_form
from .memory import describe, free_memory
from .workspace import BYTES_PER_WORD, Column, Workspace

BEGIN, END, UNKNOWN = 0, 1, 2
MARKERS = ["<s>", "</s>", "<unk>"]
# In a stream that is scored: what follows has no history, not even a sentence start.
NO_HISTORY = -1
LOG10_ZERO = -99  # what ARPA files have for an impossible word
MISSING_UNKNOWN = -100  # what KenLM gives unknown words where a file has no <unk>
SPACE = "\u2581"

# KenLM takes <UNK> for the unknown word too.
_ESCAPES = {"<s>": "&lt;s&gt;", "</s>": "&lt;/s&gt;", "<UNK>": "<unk>", "": SPACE}
_SEPARATORS = re.compile("[ \t\n\r\f\v\0]")


def spell(texts: Sequence[str]) -> list[str]:
    """The word that stands for each text: never a sentence marker, and one field in ARPA."""
    if _SEPARATORS.search("".join(texts)):
        texts = [_SEPARATORS.sub(SPACE, text) for text in texts]
    return list(map(_ESCAPES.get, texts, texts))  # noqa: B912


@dataclass
class Corpus:
    """Whole sentences, with their own vocabulary. It can be pickled, at four bytes a token."""

    words: list[str]  # starts with MARKERS
    stream: np.ndarray  # int32


@dataclass
class TrainingText:
    """All the text of a model, with its final vocabulary. It may be far larger than memory."""

    words: list[str]  # MARKERS, and then by falling frequency
    counts: np.ndarray  # int64 (words)
    column: Column  # the stream
    workspace: Workspace

    @property
    def stream(self) -> np.ndarray:
        return self.column.read(0, len(self.column))

    @property
    def word_counts(self) -> np.ndarray:
        """How often each word is predicted, which <s> never is."""
        return np.where(np.arange(len(self.counts)) == BEGIN, 0, self.counts)


class Vocabulary:
    """A model's words. Any other is the unknown word."""

    def __init__(self, words: list[str]) -> None:
        self._words = words

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def encode(self, words: Sequence[str]) -> list[int]:
        return list(map(self._ids.get, words, repeat(UNKNOWN)))

    def encode_plain(self, words: Sequence[str]) -> list[int]:
        """Tokenized lines may have taught the model only another typographic form of a word."""
        find, find_variant = self._ids.get, self._variants.get
        return [find(word, find_variant(word, UNKNOWN)) for word in words]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self._words, range(len(self._words)), strict=True))

    @cached_property
    def _variants(self) -> dict[str, int]:
        """By its plain form, the most frequent word that is not written so."""
        others = list(filterfalse(str.isascii, self._words))
        return {plain_form(word): self._ids[word] for word in reversed(others)}


class GrowingVocabulary(dict[str, int]):
    """Maps a word to its id, and numbers new words as they come."""

    def __init__(self) -> None:
        super().__init__({word: id_ for id_, word in enumerate(MARKERS)})

    def __missing__(self, word: str) -> int:
        return self.setdefault(word, len(self))

    def encode(self, words: Iterable[str]) -> list[int]:
        return list(map(self.__getitem__, words))


def encode(sentences: Iterable[Sequence[str]]) -> Corpus:
    """Number the words of each sentence that has any."""
    vocabulary, stream = GrowingVocabulary(), list[int]()
    for sentence in filter(None, sentences):
        stream += BEGIN, *vocabulary.encode(spell(sentence)), END
    return Corpus(list(vocabulary), np.array(stream, np.int32))


def merge(
    shards: Iterable[Corpus],
    min_count: int = 1,
    max_words: int | None = None,
    workspace: Workspace | None = None,
) -> TrainingText:
    """Join corpora, turn rare words into the unknown word, and number the rest by frequency.

    The result depends only on the text, not on where it was cut into shards.
    """
    workspace = workspace or Workspace()
    words, counts, unranked = _gather(shards, workspace)
    alphabetical = np.array(sorted(range(len(MARKERS), len(words)), key=words.__getitem__), int)
    ranked = alphabetical[np.argsort(-counts[alphabetical], kind="stable")]
    kept = np.r_[: len(MARKERS), ranked[counts[ranked] >= min_count][:max_words]]
    final = np.full(len(words), UNKNOWN, np.int32)
    final[kept] = np.arange(len(kept))
    column = workspace.growing_column(np.int32)
    for stream in unranked.chunks():
        column.append(final.take(stream))
    counts[UNKNOWN] += len(column) - counts[kept].sum()
    return TrainingText([words[id_] for id_ in kept.tolist()], counts[kept], column, workspace)


def _gather(shards: Iterable[Corpus], workspace: Workspace) -> tuple[list[str], np.ndarray, Column]:
    """The words as they come, their counts, and the stream of their numbers."""
    ids = GrowingVocabulary()
    counts, column = np.zeros(len(ids), np.int64), workspace.growing_column(np.int32)
    room = free_memory() // 2
    for shard in shards:
        numbers = np.array(ids.encode(shard.words), np.int32)
        if len(ids) * BYTES_PER_WORD > room:
            raise MemoryError(
                f"The text has over {len(ids):,} distinct words, which need more than the "
                f"{describe(room)} that is free for them. Set `unit` to 'subword', which has a "
                "small vocabulary, or train on less text."
            )
        if len(ids) > len(counts):
            counts = np.pad(counts, (0, len(ids)))
        counts[numbers] += np.bincount(shard.stream, minlength=len(numbers))
        column.append(numbers.take(shard.stream))
    return list(ids), counts[: len(ids)], column


def depths(stream: np.ndarray) -> np.ndarray:
    """How many items of its sentence, `<s>` included, come before each item."""
    positions = np.arange(len(stream))
    return positions - np.maximum.accumulate(np.where(stream <= BEGIN, positions, 0))


def finite_log10(values: np.ndarray) -> np.ndarray:
    """With LOG10_ZERO for whatever is as good as impossible, so that perplexities stay finite."""
    return np.where(values < MISSING_UNKNOWN, LOG10_ZERO, values)
