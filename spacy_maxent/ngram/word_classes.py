"""Word classes under which a bigram model of classes fits best: the exchange algorithm."""

import math

import numpy as np

from ..compiled import inline_kernel, kernel
from .corpus import END, TrainingText
from .counting import count_ngrams

_SWEEPS = 8
_MIN_MEAN_SIZE = 4
_TOKENS_PER_PAIR = 25  # of classes, at least: a small text supports few of them
# Words this rare share a class with those never seen. Placed by their few neighbours, they would
# make the classes look far more predictable in training than they are in new text.
_RARE_COUNT = 3
_RARE = 1
_TABULATED = 1 << 15


def induce_classes(text: TrainingText, count: int) -> np.ndarray:
    """The int32 class of each word, from at most `count`. Of several, one is <s> with </s>."""
    size = len(text.words)
    count = min(count, size // _MIN_MEAN_SIZE, math.isqrt(len(text.column) // _TOKENS_PER_PAIR))
    if count < _RARE + 3:
        return np.zeros(size, np.int32)
    word_counts, bigrams = text.word_counts, count_ngrams(text, 2)[1]
    # Words are numbered by frequency, so this spreads the frequent ones over the classes.
    classes = (_RARE + 1 + np.arange(size) % (count - _RARE - 1)).astype(np.int32)
    classes[word_counts <= _RARE_COUNT] = _RARE
    classes[: END + 1] = 0
    followers = np.concatenate(list(map(np.diff, bigrams.bounds.chunks())))
    firsts, seconds = np.repeat(np.arange(size, dtype=np.int32), followers), bigrams.words.view()
    differ = firsts != seconds
    owners = np.r_[firsts[differ], seconds[differ]]
    order = np.argsort(owners, kind="stable")
    neighbours = np.r_[seconds[differ], firsts[differ]][order]
    sides = (order >= differ.sum()) * count  # 0 for a word that follows its owner
    counts = np.tile(bigrams.counts.view()[differ], 2)[order].astype(np.int64)
    bounds = np.searchsorted(owners[order], np.arange(size + 1))
    pairs = np.zeros((2 * count, count), np.int64)
    np.add.at(pairs, (sides + classes[neighbours], classes[owners[order]]), counts)
    sizes = np.bincount(classes, word_counts, count).astype(np.int64)
    values = np.arange(_TABULATED)
    table = values * np.log(np.maximum(values, 1))
    for _ in range(_SWEEPS):
        _exchange(
            bounds, neighbours, sides, counts, word_counts, table, classes, pairs, sizes,
            np.zeros(2 * count, np.int64), np.empty(count),
        )  # fmt: skip
    return np.unique(classes, return_inverse=True)[1].astype(np.int32)  # no class may be empty


@inline_kernel
def _x_log_x(table: np.ndarray, x: int) -> float:
    return table[x] if x < _TABULATED else x * math.log(x)


@kernel
def _exchange(
    bounds: np.ndarray,
    neighbours: np.ndarray,
    sides: np.ndarray,
    counts: np.ndarray,
    word_counts: np.ndarray,
    table: np.ndarray,
    classes: np.ndarray,
    pairs: np.ndarray,
    sizes: np.ndarray,
    around: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Move each word to its best class.

    `pairs[side + d, c]` counts class d on that side of class c, and `around` does so for one word.
    """
    count = len(sizes)
    for word in range(len(classes)):
        if classes[word] <= _RARE:
            continue
        around[:] = 0
        for i in range(bounds[word], bounds[word + 1]):
            around[sides[i] + classes[neighbours[i]]] += counts[i]
        _add(pairs, around, classes[word], -1)
        sizes[classes[word]] -= word_counts[word]
        for c in range(count):
            gains[c] = 2 * (
                _x_log_x(table, sizes[c]) - _x_log_x(table, sizes[c] + word_counts[word])
            )
        for row in range(2 * count):
            if around[row]:
                for c in range(count):
                    before = pairs[row, c]
                    gains[c] += _x_log_x(table, before + around[row]) - _x_log_x(table, before)
        for c in range(_RARE + 1, count):
            if gains[c] > gains[classes[word]]:
                classes[word] = c
        _add(pairs, around, classes[word], 1)
        sizes[classes[word]] += word_counts[word]


@inline_kernel
def _add(pairs: np.ndarray, around: np.ndarray, own: int, sign: int) -> None:
    count = pairs.shape[1]
    for other in range(count):
        if around[other] or around[count + other]:
            pairs[other, own] += sign * around[other]
            pairs[count + own, other] += sign * around[other]
            pairs[count + other, own] += sign * around[count + other]
            pairs[own, other] += sign * around[count + other]
