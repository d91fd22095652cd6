"""Counting n-grams, one order at a time, without sorting or hashing.

The places where an n-gram occurs are kept together, so the words that follow it are counted in
one short scan, which also groups the places of the next order.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..compiled import kernel, prefetch
from .corpus import BEGIN, END

_LOOKAHEAD = 24


@dataclass
class Counts:
    """The n-grams of one order, grouped by history: an n-gram of the order below. All int32.

    Unigrams are the whole vocabulary, in order, after one empty history.
    """

    bounds: np.ndarray  # (histories + 1) each history's range of n-grams
    words: np.ndarray  # (n-grams) the last word
    suffixes: np.ndarray  # (n-grams) the n-gram without its first word, in the order below
    counts: np.ndarray  # (n-grams)
    openers: int  # how many n-grams start with <s>; they come first
    watched: np.ndarray  # the n-gram that ends at each watched place, if its sentence has room


def count_ngrams(
    stream: np.ndarray, word_count: int, order: int, watch: slice = slice(0)
) -> Iterator[Counts]:
    """The counts of orders 1 to `order`. No n-gram crosses a sentence end."""
    # (tokens, 2): each word, and the latest n-gram that ends there. One cache miss reads both.
    text = np.zeros((len(stream), 2), np.int32)
    text[:, 0] = stream
    places = np.arange(len(stream), dtype=np.int32)
    followers = np.empty_like(places)
    # The empty history, whose places are all there are.
    last_words, counts = np.array([BEGIN], np.int32), np.array([len(stream)], np.int32)
    openers = 1
    for n in range(1, order + 1):
        bounds = np.empty(len(counts) + 1, np.int32)
        # Pages that are never written cost no memory.
        words, suffixes, new_counts = (
            np.zeros(max(len(stream), word_count), np.int32) for _ in range(3)
        )
        # Unigrams take their word's id; longer n-grams are numbered as they are met.
        known = word_count if n == 1 else 0
        words[:known] = np.arange(known)
        ngram_of_word = words[:known].copy() if known else np.full(word_count, -1, np.int32)
        size = _extend(
            text, places, followers, last_words, counts, known, ngram_of_word,
            np.empty(word_count, np.int32), np.empty(counts.max(initial=0), np.int32),
            bounds, words, suffixes, new_counts,
        )  # fmt: skip
        places, followers = followers, places
        last_words, counts = words[:size], new_counts[:size]
        openers = 1 if n == 1 else int(bounds[openers])
        yield Counts(bounds, last_words, suffixes[:size], counts, openers, text[watch, 1].copy())


@kernel
def _extend(
    text: np.ndarray,
    places: np.ndarray,
    followers: np.ndarray,
    last_words: np.ndarray,
    history_counts: np.ndarray,
    size: int,
    ngram_of_word: np.ndarray,
    cursors: np.ndarray,
    found: np.ndarray,
    bounds: np.ndarray,
    words: np.ndarray,
    suffixes: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Count the word at each of `places`, which are grouped by history; return the n-gram total.

    `followers` receives the places one step on, grouped by the new n-grams.
    """
    read = written = first = 0
    for history in range(len(history_counts)):
        bounds[history] = first
        occurrences = history_counts[history]
        if last_words[history] != END:
            for i in range(occurrences):
                if read + i + _LOOKAHEAD < len(places):
                    prefetch(text, 2 * places[read + i + _LOOKAHEAD])
                place = places[read + i]
                word = text[place, 0]
                ngram = ngram_of_word[word]
                if ngram < first:  # left over from an earlier history
                    ngram = size
                    size += 1
                    ngram_of_word[word] = ngram
                    words[ngram] = word
                    suffixes[ngram] = text[place, 1]
                counts[ngram] += 1
                text[place, 1] = ngram
                found[i] = ngram - first
            for ngram in range(first, size):
                cursors[ngram - first] = written
                written += counts[ngram]
            for i in range(occurrences):
                followers[cursors[found[i]]] = places[read + i] + 1
                cursors[found[i]] += 1
        read += occurrences
        first = size
    bounds[len(history_counts)] = size
    return size
