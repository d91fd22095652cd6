"""Counts of words and of repeated n-grams, over the tokens that are not whitespace."""

from typing import NamedTuple

import numpy as np

from ..compiled import kernel
from ..tokens import TokenBatch
from .characters import BREAK, CAPITAL, LETTER, PUNCTUATION, SPACE, STOP, UNSPACED, Characters
from .tally import add, clear, extend, new_tally

# Tokens that have a letter: with no space before, as "n't"; after a space; of an unspaced script.
JOINED, SPACED, CONTINUOUS = 1, 2, 3
TOP_ORDERS, DUPLICATE_ORDERS = range(2, 5), range(5, 11)
_FIRST_DUPLICATE_ORDER, _LAST_ORDER = DUPLICATE_ORDERS[0], DUPLICATE_ORDERS[-1]


class WordCounts(NamedTuple):
    """Each is int64 (texts), but for the last three."""

    tokens: np.ndarray
    words: np.ndarray  # tokens that are not only punctuation and symbols
    word_characters: np.ndarray
    alphabetic: np.ndarray  # tokens that have a letter
    capitalized: np.ndarray
    stop_words: np.ndarray
    keyword_pairs: np.ndarray  # pairs of equal tokens, among the alphabetic less the stop words
    ngram_characters: np.ndarray  # (orders, texts) in the top or the duplicate n-grams, from 2 up
    roles: np.ndarray  # uint8 (tokens) one of the three above, or 0
    sent_starts: np.ndarray  # int32 (tokens) 1 or -1, by punctuation and line breaks alone


def count_words(batch: TokenBatch, characters: Characters, is_stop: np.ndarray) -> WordCounts:
    """`is_stop` is indexed by word type."""
    texts, longest = len(batch), np.diff(batch.bounds).max(initial=0)
    counts = np.empty((7, texts), np.int64)
    ngrams = np.zeros((_LAST_ORDER - 1, texts), np.int64)
    roles, sent_starts = np.zeros(len(batch.ids), np.uint8), np.full(len(batch.ids), -1, np.int32)
    _count(
        batch.ids, batch.bounds, batch.offsets, batch.types.lengths, batch.types.is_space, is_stop,
        characters.classes, characters.edges, new_tally(batch.bounds),
        np.empty((3, longest + 1), np.int64), counts, ngrams, roles, sent_starts,
    )  # fmt: skip
    return WordCounts(*counts, ngrams, roles, sent_starts)  # type: ignore[call-arg]


@kernel
def _count(
    ids: np.ndarray,
    bounds: np.ndarray,
    offsets: np.ndarray,
    lengths: np.ndarray,
    is_space: np.ndarray,
    is_stop: np.ndarray,
    classes: np.ndarray,
    edges: np.ndarray,
    tally: np.ndarray,
    scratch: np.ndarray,
    counts: np.ndarray,
    ngrams: np.ndarray,
    roles: np.ndarray,
    sent_starts: np.ndarray,
) -> None:
    # For the text's tokens: their types, the characters before each, and the n-gram from each.
    types, before, keys = scratch[0], scratch[1], scratch[2]
    before[0] = 0
    for text in range(len(bounds) - 1):
        mask = clear(tally, bounds[text + 1] - bounds[text])
        tokens = words = word_size = alphabetic = capitalized = stop_words = pairs = 0
        since_stop, after_break = 0, False  # closing marks since a stop, or -1 after a word
        for token in range(bounds[text], bounds[text + 1]):
            word, start = np.int64(ids[token]), edges[text] + offsets[token]
            in_any, in_all = 0, -1
            for i in range(start, min(start + lengths[word], edges[text + 1])):
                in_any |= classes[i]
                in_all &= classes[i]
            if is_space[word]:
                after_break = in_any & BREAK != 0
                continue
            preceding = classes[start - 1] if offsets[token] else SPACE
            is_free = preceding & SPACE | in_any & UNSPACED != 0
            is_capital = classes[start] & CAPITAL != 0
            if is_free and (since_stop == 0 or (is_capital and (since_stop > 0 or after_break))):
                sent_starts[token] = 1
            is_closer = since_stop >= 0 and not is_free and in_all & PUNCTUATION != 0
            since_stop = 0 if in_all & STOP else since_stop + 1 if is_closer else -1
            after_break = False

            types[tokens], keys[tokens] = word, extend(0, word)
            before[tokens + 1] = before[tokens] + lengths[word]
            tokens += 1
            if not in_all & PUNCTUATION:
                words, word_size = words + 1, word_size + lengths[word]
            if in_any & LETTER:
                alphabetic += 1
                roles[token] = CONTINUOUS if in_any & UNSPACED else SPACED if is_free else JOINED
                capitalized += is_capital
                if is_stop[word]:
                    stop_words += 1
                else:
                    pairs += add(tally, mask, word)
        found = tokens, words, word_size, alphabetic, capitalized, stop_words, pairs
        for row, value in enumerate(found):
            counts[row, text] = value

        for n in range(2, _LAST_ORDER + 1):
            starts = tokens - n + 1
            for i in range(starts):
                keys[i] = extend(keys[i], types[i + n - 1])
            mask, size = clear(tally, starts), 0
            if n < _FIRST_DUPLICATE_ORDER:
                # Backwards, so that of equally frequent n-grams the earliest wins.
                most = 0
                for i in range(starts - 1, -1, -1):
                    count = add(tally, mask, keys[i]) + 1
                    if count >= most:
                        most, size = count, count * (before[i + n] - before[i] + n - 1)
            else:
                i = 0
                while i < starts:
                    if add(tally, mask, keys[i]):
                        size += before[i + n] - before[i]
                        i += n
                    else:
                        i += 1
            ngrams[n - 2, text] = size
            if not size:  # with no duplicates of one length, there are no longer ones
                break
