"""Counting n-grams, one order at a time and one partition of their histories at a time.

Each place in the text knows the n-gram of the latest order that ends there. With the next word,
that makes an occurrence of the next order. Occurrences are shuffled into partitions by history and
counted there, and each gets back the number of its n-gram. N-grams are numbered in the order of
their slots in the table, so every later step reads and writes in sequence.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..compiled import kernel, prefetch
from .corpus import BEGIN, TrainingText
from .shuffle import Shuffle
from .table import place_ngrams
from .workspace import Column, Workspace

# The fields of an occurrence. A suffix is an n-gram without its first word, in the order below.
_HISTORY, _WORD, _SUFFIX = range(3)
_LOOKAHEAD = 16


class CountedOrder:
    """The n-grams of one order, grouped by history: an n-gram of the order below.

    Each column has one chunk for each partition. Unigrams are the whole vocabulary, in order, after
    one empty history.
    """

    def __init__(self, workspace: Workspace, history_cuts: list[int]) -> None:
        self.history_cuts = history_cuts  # (partitions + 1) each partition's range of histories
        self.slot_cuts = [0]  # (partitions + 1) and its range of slots
        self.bounds = workspace.column(np.int32)  # (histories + 1) ranges within the partition
        self.first_slots = workspace.column(workspace.index_type)  # (histories), and then the total
        self.words = workspace.column(np.int32)  # (n-grams) the last word
        self.suffixes = workspace.column(workspace.index_type, 1)
        self.counts = workspace.column(workspace.index_type)
        self.places = workspace.column(np.int32)  # slots within the partition; -1 where pruned
        self.openers = 1  # how many n-grams start with <s>; they come first
        self.watched = np.zeros(0, int)  # the n-gram that ends at each watched place, or -1

    @property
    def partitions(self) -> range:
        return range(len(self.history_cuts) - 1)

    def openers_in(self, partition: int) -> int:
        return max(self.openers - self.counts.cuts[partition], 0)


class _Tally(NamedTuple):
    """The distinct n-grams among some occurrences: by history, and then as they were met."""

    bounds: np.ndarray  # int32 (histories + 1)
    ngrams: np.ndarray  # (n-grams, 3) the first occurrence of each
    counts: np.ndarray  # (n-grams)
    found: Any  # int32 (occurrences) their n-grams; None where tallies were joined


def thresholds(prune: Sequence[int], order: int) -> list[int]:
    """One for each order. `prune` starts at 0 and never falls; its last serves higher orders."""
    return [*prune, *list(prune[-1:] or [0]) * order][:order]


def count_ngrams(
    text: TrainingText, order: int, prune: Sequence[int] = (), watch: int = 0
) -> list[CountedOrder]:
    """The n-grams of orders 1 to `order`. None crosses a sentence end.

    prune: From unigrams up, the count at or below which an n-gram gets no slot.
    watch: How many places at the end of the text to fill `watched` for.
    """
    workspace, size = text.workspace, len(text.column)
    workspace.plan(size, len(text.words), order)
    blocks = list(pairwise([*range(0, size, workspace.rows), size]))
    orders, latest = [_unigrams(text)], text.column
    orders[0].watched = latest.read(size - watch, size)
    for n, threshold in enumerate(thresholds(prune, order)[1:], 2):
        counts = orders[-1].counts.chunks() if n > 2 else [text.counts]
        counted = CountedOrder(workspace, _history_cuts(counts, workspace.rows))
        occurrences = (_occurrences(text, latest, *block) for block in blocks)
        shuffle = Shuffle(workspace, counted.history_cuts, occurrences, 3, workspace.index_type)
        _count(text, shuffle, counted, threshold, orders[-1].openers)
        if n < order or watch:
            latest = workspace.column(workspace.index_type)
            for block in range(len(blocks)):
                latest.append(shuffle.answers(block))
            counted.watched = latest.read(size - watch, size)
        orders.append(counted)
        del shuffle  # before the next one takes as much room
    return orders


def _unigrams(text: TrainingText) -> CountedOrder:
    unigrams, words = CountedOrder(text.workspace, [0, 1]), np.arange(len(text.words))
    unigrams.slot_cuts.append(len(words))
    unigrams.bounds.append(np.array([0, len(words)]))
    unigrams.words.append(words)
    unigrams.counts.append(text.word_counts)
    unigrams.places.append(words)
    return unigrams


def _history_cuts(counts: Iterable[np.ndarray], rows: int) -> list[int]:
    """Ranges of histories that occur at most `rows` times in all, or hold only one history."""
    cuts, start, total, limit = [0], 0, 0, rows
    for chunk in counts:
        totals = np.cumulative_sum(chunk, dtype=np.int64, include_initial=True) + total
        while (fitting := int(np.searchsorted(totals, limit, "right")) - 1) < len(chunk):
            fitting += start + fitting == cuts[-1]
            cuts.append(start + fitting)
            limit = totals[fitting] + rows
        start, total = start + len(chunk), totals[-1]
    return [*cuts, start]


def _occurrences(text: TrainingText, latest: Column, start: int, stop: int) -> np.ndarray:
    """(places, 3), with a history of -1 where the sentence has no room for the n-gram."""
    occurrences = np.empty((stop - start, 3), text.workspace.index_type)
    ngrams, words = latest.read(max(start - 1, 0), stop), text.column.read(start, stop)
    occurrences[:, _WORD], occurrences[:, _SUFFIX] = words, ngrams[-len(words) :]
    occurrences[start == 0 :, _HISTORY] = ngrams[:-1]
    occurrences[words == BEGIN, _HISTORY] = -1
    return occurrences


def _count(
    text: TrainingText, shuffle: Shuffle, counted: CountedOrder, threshold: int, openers: int
) -> None:
    """Fill `counted`, and answer each occurrence with its n-gram's number."""
    cuts, word_count = counted.history_cuts, len(text.words)
    jobs = (
        (partition, piece, *cuts[partition : partition + 2], word_count)
        for partition in counted.partitions
        for piece in shuffle.pieces(partition)
    )
    for partition, results in groupby(text.workspace.map(_tally_piece, jobs), itemgetter(0)):
        first, first_slot = len(counted.words), counted.slot_cuts[-1]
        tally = reduce(partial(_joined, word_count), map(itemgetter(1), results))
        bounds, words = tally.bounds, tally.ngrams[:, _WORD].astype(np.int32)
        ranked, places, slots = place_ngrams(
            bounds[:-1], bounds[1:], words, tally.counts > threshold
        )
        numbers = np.empty(len(ranked), text.workspace.index_type)
        numbers[ranked] = np.arange(first, first + len(ranked), dtype=numbers.dtype)
        if tally.found is not None:
            shuffle.answer(numbers.take(tally.found))
        else:  # after a single history, the last word tells the n-gram
            by_word = np.empty(word_count, numbers.dtype)
            by_word[words] = numbers
            for piece in shuffle.pieces(partition):
                shuffle.answer(by_word.take(piece[:, _WORD]))
        counted.bounds.append(bounds)
        counted.words.append(words.take(ranked))
        counted.suffixes.append(tally.ngrams[:, _SUFFIX].take(ranked))
        counted.counts.append(tally.counts.take(ranked))
        counted.places.append(places)
        counted.first_slots.append(first_slot + slots[:-1])
        counted.slot_cuts.append(first_slot + int(slots[-1]))
        if cuts[partition] <= openers <= cuts[partition + 1]:
            counted.openers = first + int(bounds[openers - cuts[partition]])
        del tally, bounds, words, ranked, places, slots, numbers  # before the next is counted
    counted.first_slots.append(np.array(counted.slot_cuts[-1:]))


def _tally_piece(job: tuple[Any, ...]) -> tuple[int, _Tally]:
    partition, *arguments = job
    return partition, _tally(*arguments)


def _tally(occurrences: np.ndarray, first_history: int, end: int, word_count: int) -> _Tally:
    bounds = np.zeros(end - first_history + 1, np.int32)
    firsts, counts, found = (np.zeros(len(occurrences), np.int32) for _ in range(3))
    size = _count_words(
        occurrences, first_history, np.empty((len(occurrences), 2), np.int32),
        np.full(word_count, -1, np.int32), bounds, firsts, counts, found,
    )  # fmt: skip
    return _Tally(bounds, occurrences.take(firsts[:size], axis=0), counts[:size], found)


def _joined(word_count: int, earlier: _Tally, later: _Tally) -> _Tally:
    """For a history that occurs too often to be counted in one piece."""
    ngrams = np.concatenate([earlier.ngrams, later.ngrams])
    history = int(ngrams[0, _HISTORY])
    both = _tally(ngrams, history, history + 1, word_count)
    counts = np.zeros(len(both.ngrams), np.int64)
    np.add.at(counts, both.found, np.concatenate([earlier.counts, later.counts]))
    return both._replace(counts=counts, found=None)


@kernel
def _count_words(
    occurrences: np.ndarray,
    first_history: int,
    grouped: np.ndarray,
    ngram_of_word: np.ndarray,
    bounds: np.ndarray,
    firsts: np.ndarray,
    counts: np.ndarray,
    found: np.ndarray,
) -> int:
    """Group the occurrences by history, count the words after each, and return the n-gram total."""
    total = len(occurrences)
    for row in range(total):
        bounds[occurrences[row, _HISTORY] - first_history + 1] += 1
    for history in range(1, len(bounds)):
        bounds[history] += bounds[history - 1]
    for row in range(total):
        if row + _LOOKAHEAD < total:
            prefetch(grouped, 2 * bounds[occurrences[row + _LOOKAHEAD, _HISTORY] - first_history])
        history = occurrences[row, _HISTORY] - first_history
        grouped[bounds[history], 0], grouped[bounds[history], 1] = occurrences[row, _WORD], row
        bounds[history] += 1
    size = read = 0
    for history in range(len(bounds) - 1):
        end, first = bounds[history], size
        bounds[history] = first
        for i in range(read, end):
            word, row = grouped[i, 0], grouped[i, 1]
            if ngram_of_word[word] < first:  # left over from an earlier history
                ngram_of_word[word], firsts[size] = size, row
                size += 1
            found[row] = ngram_of_word[word]
            counts[ngram_of_word[word]] += 1
        read = end
    bounds[len(bounds) - 1] = size
    return size
