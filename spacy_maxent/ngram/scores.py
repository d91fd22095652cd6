"""A model's scores for a batch of tokens, and their sums over texts, spans and tokens."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from ..compiled import kernel
from .corpus import BEGIN, END, UNKNOWN, finite_log10
from .model import Model

# An item's mark holds its matched order and these bits. That of <s> is 0.
_IS_UNKNOWN, _IS_END, _ORDER = 32, 64, 31
_BITS = -1 / math.log10(2)


class LMAnswer(NamedTuple):
    """The scores of a text. With no words, it has no `perplexity` or `oov_rate`."""

    perplexity: float | None
    log10_prob: float
    oov_rate: float | None


@dataclass(slots=True)
class Totals:
    """Float64 (ranges) arrays. A ratio is NaN where a range has no words."""

    rows: np.ndarray  # (6, ranges)

    perplexity = property(lambda self: self.rows[0])
    log10_prob = property(lambda self: self.rows[1])
    oov_rate = property(lambda self: self.rows[2])
    predictions = property(lambda self: self.rows[3], doc="Units and sentence ends.")
    units = property(lambda self: self.rows[4], doc="Words, or their characters or subwords.")
    unknown = property(lambda self: self.rows[5])

    def answers(self) -> list[LMAnswer]:
        columns = self.rows[:3].tolist()
        if math.isnan(sum(columns[2])):
            columns = [[value if value == value else None for value in row] for row in columns]
        # Three times as fast as calling the class.
        return list(map(tuple.__new__, repeat(LMAnswer), zip(*columns)))  # noqa: B905, B912


def perplexity(log10_prob: float, predictions: float) -> float | None:
    with np.errstate(over="ignore"):
        return float(np.power(10.0, -log10_prob / predictions)) if predictions else None


class ScoredTokens:
    """`stream` and `edges` are a batch's TokenStream, and `bounds` its texts' ranges of tokens."""

    def __init__(
        self, model: Model, stream: np.ndarray, edges: np.ndarray, bounds: np.ndarray
    ) -> None:
        self._model, self._stream, self._edges, self._bounds = model, stream, edges, bounds
        self._values, self._marks = model.score(stream)
        _mark(stream, self._values, self._marks)

    def totals(self, starts: Any = None, ends: Any = None) -> Totals:
        """For each text, or for the ranges of tokens from `starts` to `ends`, in their context."""
        if starts is None:
            starts, ends = self._bounds[:-1], self._bounds[1:]
        else:
            starts, ends = (
                np.clip(side, 0, self._bounds[-1]).astype(int) for side in (starts, ends)
            )
        return _totals(self._values, self._marks, self._edges, starts, ends)

    def surprisals(self) -> np.ndarray:
        """Each token's -log2 probability; NaN for whitespace."""
        return np.where(self._by_token(1), _BITS * self._by_token(self._values), np.nan)

    def token_gains(self) -> np.ndarray:
        """By how much each token's history raises its log10 probability over its frequency.

        It is 0 for whitespace and for an unknown word, and the sum over a token's units.
        """
        return self._by_token(self._gains())

    def first_gains(self) -> np.ndarray:
        """As `token_gains`, for each token's first unit alone. Later ones gain from spelling."""
        is_first = np.zeros(len(self._stream) + 1, bool)
        is_first[self._edges] = True
        is_first[1:] |= self._stream == BEGIN
        return self._by_token(self._gains() * is_first[:-1])

    def _gains(self) -> np.ndarray:
        gains = finite_log10(self._values) - self._model.log10_frequencies.take(self._stream)
        return np.where(self._stream == UNKNOWN, 0, gains)

    def token_unknown(self) -> np.ndarray:
        """The share of each token's units that are unknown."""
        return self._by_token(self._stream == UNKNOWN) / np.maximum(self._by_token(1), 1)

    def _by_token(self, values: Any) -> np.ndarray:
        """The sum over each token's units, which leaves out the sentence markers."""
        owners = np.arange(self._bounds[-1]).repeat(np.diff(self._edges))
        return np.bincount(owners, np.where(self._stream > END, values, 0), self._bounds[-1])

    def records(self, stamps: bytes) -> Iterator[tuple[Any, ...]]:
        """The fields of each text's `ScoreRecord`. `stamps` has two bytes for each token."""
        values, marks = self._values.tobytes(), self._marks.tobytes()
        edges = self._edges.astype(np.uint32).tobytes()
        tokens, items = self._bounds.tolist(), self._edges[self._bounds].tolist()
        for answer, (start, end), (first, last) in zip(  # noqa: B905
            self.totals().answers(), pairwise(tokens), pairwise(items)
        ):
            yield (
                *answer,
                stamps[2 * start : 2 * end],
                edges[4 * start : 4 * end + 4],
                values[4 * first : 4 * last],
                marks[first:last],
            )


class ScoreRecord(NamedTuple):
    """One text's scores, in a form that msgpack can hold. A Doc keeps these as a plain tuple."""

    perplexity: float | None
    log10_prob: float
    oov_rate: float | None
    stamps: bytes
    edges: bytes  # uint32 (tokens + 1), counted from the start of the batch
    values: bytes  # float32 (items)
    marks: bytes  # uint8 (items)

    def totals(self, start: int, end: int) -> Totals:
        values, marks = (array.copy() for array in self._items(start, end))
        return _totals(values, marks, np.array([0, len(marks)]), np.array([0]), np.array([1]))

    def surprisal(self, token: int) -> float | None:
        values = self._units(token, token + 1)[0]
        return _BITS * float(values.sum(dtype=float)) + 0 if len(values) else None

    def matched_order(self, token: int) -> int | None:
        marks = self._units(token, token + 1)[1]
        return int((marks & _ORDER).min()) if len(marks) else None

    def history_start(self, start: int, end: int, length: int) -> int:
        """A token from which on there are `length` units before those of this range, or 0."""
        first = max(start - length, 0)
        while first and len(self._units(first, start)[0]) < length:
            if not len(self._items(start, end)[0]):  # whitespace has no history
                break
            first = max(2 * first - start, 0)  # and is no part of one: look further back
        return first

    def _items(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        edges = memoryview(self.edges).cast("I")
        items = slice(edges[start] - edges[0], edges[end] - edges[0])
        values, marks = np.frombuffer(self.values, np.float32), np.frombuffer(self.marks, np.uint8)
        return values[items], marks[items][: len(values[items])]

    def _units(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        values, marks = self._items(start, end)
        is_unit = (marks != 0) & (marks < _IS_END)
        return values[is_unit], marks[is_unit]


def _totals(
    values: np.ndarray, marks: np.ndarray, edges: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> Totals:
    rows = np.empty((6, min(len(starts), len(ends))))
    _add_up(values, marks, edges, starts, ends, rows)
    return Totals(rows)


@kernel
def _mark(stream: np.ndarray, values: np.ndarray, orders: np.ndarray) -> None:
    for item in range(len(stream)):
        word = stream[item]
        mark = orders[item] + _IS_UNKNOWN * (word == UNKNOWN) + _IS_END * (word == END)
        orders[item] = 0 if word == BEGIN else mark
        values[item] = np.float32(0) if word == BEGIN else values[item]


@kernel
def _add_up(
    values: np.ndarray,
    marks: np.ndarray,
    edges: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    rows: np.ndarray,
) -> None:
    for i in range(rows.shape[1]):
        log10_prob, predictions, units, unknown = 0.0, 0, 0, 0
        for item in range(np.uint64(edges[starts[i]]), np.uint64(edges[ends[i]])):
            log10_prob += values[item]
            predictions += marks[item] != 0
            units += (marks[item] != 0) & (marks[item] < _IS_END)
            unknown += (marks[item] & _IS_UNKNOWN) != 0
        rows[0, i] = math.exp(-math.log(10) * log10_prob / predictions)
        rows[1, i], rows[2, i] = log10_prob, unknown / units
        rows[3, i], rows[4, i], rows[5, i] = predictions, units, unknown
