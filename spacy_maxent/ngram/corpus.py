"""Text as one array of word ids, `<s> w w </s> <s> w </s>`, which is called a stream."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

BEGIN, END, UNKNOWN = 0, 1, 2
MARKERS = ["<s>", "</s>", "<unk>"]
# In a stream that is scored: what follows has no history, not even a sentence start.
NO_HISTORY = -1
LOG10_ZERO = -99  # what ARPA files have for an impossible word
MISSING_UNKNOWN = -100  # what KenLM gives unknown words where a file has no <unk>
SPACE = "\u2581"
# Positions are int32, and a table has up to one and a half slots for each.
MAX_TOKENS = 1_400_000_000

# KenLM takes <UNK> for the unknown word too.
_ESCAPES = {"<s>": "&lt;s&gt;", "</s>": "&lt;/s&gt;", "<UNK>": "<unk>", "": SPACE}
_SEPARATORS = re.compile("[ \t\n\r\f\v\0]")


def spell(text: str) -> str:
    """The word that stands for a text: never a sentence marker, and one field in an ARPA file."""
    return _ESCAPES.get(text) or _SEPARATORS.sub(SPACE, text)


@dataclass
class Corpus:
    """Whole sentences, with their own vocabulary. It can be pickled, at four bytes a token."""

    words: list[str]  # starts with MARKERS
    stream: np.ndarray  # int32


class GrowingVocabulary(dict[str, int]):
    """Maps a text to the id of its normalised spelling, and numbers new words as they come."""

    def __init__(self, normalize: Callable[[str], str] = str) -> None:
        self._normalize = normalize
        self._ids = {word: id_ for id_, word in enumerate(MARKERS)}

    def __missing__(self, text: str) -> int:
        id_ = self[text] = self._ids.setdefault(spell(self._normalize(text)), len(self._ids))
        return id_

    def encode(self, texts: Iterable[str]) -> list[int]:
        return list(map(self.__getitem__, texts))

    @property
    def words(self) -> list[str]:
        return list(self._ids)


def encode(sentences: Iterable[Sequence[str]], normalize: Callable[[str], str] = str) -> Corpus:
    """Number the words of each sentence that has any."""
    vocabulary = GrowingVocabulary(normalize)
    find = vocabulary.__getitem__
    stream = array("i")
    for sentence in sentences:
        if sentence:
            stream.fromlist([BEGIN, *map(find, sentence), END])
            _check_size(len(stream))
    return Corpus(vocabulary.words, np.frombuffer(stream, np.int32))


def merge(parts: Iterable[Corpus], min_count: int = 1, max_words: int | None = None) -> Corpus:
    """Join corpora, turn rare words into the unknown word, and number the rest by frequency.

    The result depends only on the text, not on where it was cut into parts.
    """
    ids = {word: id_ for id_, word in enumerate(MARKERS)}
    stream = concatenate(
        np.array([ids.setdefault(word, len(ids)) for word in part.words], np.int32)[part.stream]
        for part in parts
    )
    words = list(ids)
    counts = np.bincount(stream, minlength=len(words))
    alphabetical = np.array(sorted(range(len(MARKERS), len(words)), key=words.__getitem__), int)
    ranked = alphabetical[np.argsort(-counts[alphabetical], kind="stable")]
    kept = np.r_[: len(MARKERS), ranked[counts[ranked] >= min_count][:max_words]]
    final = np.full(len(words), UNKNOWN, np.int32)
    final[kept] = np.arange(len(kept))
    return Corpus([words[id_] for id_ in kept.tolist()], final[stream])


def concatenate(streams: Iterable[np.ndarray]) -> np.ndarray:
    """Join streams as they come, without keeping them."""
    joined = array("i")
    for stream in streams:
        _check_size(len(joined) + len(stream))
        joined.frombytes(stream.view(np.uint8).data)
    return np.frombuffer(joined, np.int32)


def depths(stream: np.ndarray) -> np.ndarray:
    """How many items of its sentence, `<s>` included, come before each item."""
    positions = np.arange(len(stream))
    return positions - np.maximum.accumulate(np.where(stream <= BEGIN, positions, 0))


def finite_log10(values: np.ndarray) -> np.ndarray:
    """With LOG10_ZERO for whatever is as good as impossible, so that perplexities stay finite."""
    return np.where(values < MISSING_UNKNOWN, LOG10_ZERO, values)


def _check_size(tokens: int) -> None:
    if tokens > MAX_TOKENS:
        raise ValueError(
            f"A language model is trained on at most {MAX_TOKENS:,} tokens, sentence markers "
            "included. Train on a sample of the text."
        )
