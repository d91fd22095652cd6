"""Exact search for the likeliest path through a locally normalised model.

p(y | previous) is proportional to exp(score(y)) times the factors of the transition features that
hold for `previous`. So a word needs one exponential per label, not one per pair of labels.
"""

from typing import NamedTuple

import numpy as np

from ..compiled import inline_kernel, vector_kernel
from ..loglinear import LinearModel

# Exponents stop here, so that no product of a word's factors leaves the range of float64.
_LOWEST_SCORE, _LARGEST_WEIGHT = -250.0, 60.0


class Transitions(NamedTuple):
    """A row for each pair of a feature and a previous label. The edge is one more label."""

    first_rows: np.ndarray  # int64 (features + 1)
    previous: np.ndarray  # int64 (rows)
    starts: np.ndarray  # int64 (rows + 1), in `labels` and `factors`
    labels: np.ndarray  # uint16
    factors: np.ndarray  # float64: exp(weight)
    spreads: np.ndarray  # float64 (rows): the largest factor over the smallest, 1 included

    @classmethod
    def of(cls, linear: LinearModel, keys: np.ndarray) -> Transitions:
        """From a model's last rows, whose rising `keys` are feature * (labels + 1) + previous."""
        pairs = linear.pairs
        n_features = pairs.n_features - len(keys)
        features, previous = np.divmod(keys, pairs.n_labels + 1)
        first = pairs.starts[n_features]
        starts = pairs.starts[n_features:] - first
        weights = linear.weights[first:].astype(np.float64)
        factors = np.exp(weights.clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT))
        rows = np.repeat(np.arange(len(keys)), np.diff(starts))
        largest, smallest = np.ones((2, len(keys)))
        np.maximum.at(largest, rows, factors)
        np.minimum.at(smallest, rows, factors)
        first_rows = features.searchsorted(np.arange(n_features + 1))
        return cls(first_rows, previous, starts, pairs.labels[first:], factors, largest / smallest)


class Limits(NamedTuple):
    """Which paths may be chosen. Limits rule paths out, and change no probability."""

    follows: np.ndarray  # bool (labels + 1, labels): what may come after each label, and the edge
    masks: np.ndarray  # bool (masks, labels)
    choices: np.ndarray  # int64 (words): each word's mask


def best_path(
    scores: np.ndarray,
    features: np.ndarray,
    opens: np.ndarray,
    transitions: Transitions,
    limits: Limits,
) -> np.ndarray:
    """The int64 label of each word.

    scores: (words, labels), from the features that ignore the previous label.
    features: int32 (words, templates), the others. Negative ids are absent.
    opens: bool (words), true for the first word of each sequence.
    """
    n_words, n_labels = scores.shape
    odds = np.subtract(scores, scores.max(axis=1, keepdims=True), dtype=np.float64)
    np.exp(np.maximum(odds, _LOWEST_SCORE, out=odds), out=odds)
    path = np.empty(n_words, np.int64)
    rows = np.empty((features.shape[1], n_labels + 1), np.int64)
    scratch = np.empty((4, n_labels + 1)), rows, np.empty(scores.shape, np.uint16)
    _search(odds, np.ascontiguousarray(features), opens, *transitions, *limits, *scratch, path)
    return path


@inline_kernel
def _multiply(
    local: np.ndarray, first: int, stop: int, labels: np.ndarray, factors: np.ndarray
) -> None:
    if stop - first == len(local) - 1:
        for label in range(np.uint64(stop - first)):
            local[label] *= factors[np.uint64(first) + label]
    else:
        for pair in range(np.uint64(first), np.uint64(stop)):
            local[labels[pair]] *= factors[pair]


@vector_kernel
def _search(
    odds: np.ndarray,
    features: np.ndarray,
    opens: np.ndarray,
    first_rows: np.ndarray,
    row_previous: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    factors: np.ndarray,
    spreads: np.ndarray,
    follows: np.ndarray,
    masks: np.ndarray,
    choices: np.ndarray,
    work: np.ndarray,
    rows: np.ndarray,
    back: np.ndarray,
    path: np.ndarray,
) -> None:
    n_words, edge = odds.shape
    # The probabilities of the best paths to each label, at the last word and at this one.
    before, after, local, bounds = work[0], work[1], work[2], work[3]
    best = 0
    for word in range(n_words):
        mask, total = choices[word], 0.0
        for label in range(edge):
            total += odds[word, label]
            after[label] = 0.0
            back[word, label] = best
            bounds[label] = before[label]
        before[edge] = 1.0
        for template in range(len(rows)):
            for previous in range(edge + 1):
                rows[template, previous] = -1
            feature = features[word, template]
            if feature >= 0:
                for row in range(first_rows[feature], first_rows[feature + 1]):
                    rows[template, row_previous[row]] = row
                    bounds[row_previous[row]] *= spreads[row]

        # The best previous label goes first. No other gives label y more than bound * odds(y) /
        # total, so one whose bound is under the floor that the first has set improves no path.
        leader, floor = (edge if opens[word] else best), 0.0
        for turn in range(-1, 0 if opens[word] else edge):
            previous = leader if turn < 0 else turn
            if turn >= 0 and (previous == leader or bounds[previous] <= floor):
                continue
            for label in range(edge):
                local[label] = odds[word, label]
            for template in range(len(rows)):
                row = rows[template, previous]
                if row >= 0:
                    _multiply(local, starts[row], starts[row + 1], labels, factors)
            normaliser = 0.0
            for label in range(edge):
                normaliser += local[label]
            scale = before[previous] / normaliser
            source = best if turn < 0 else previous
            for label in range(edge):
                reached = local[label] * scale * (follows[previous, label] & masks[mask, label])
                back[word, label] = source if reached > after[label] else back[word, label]
                after[label] = max(reached, after[label])
            if turn < 0:
                floor = np.inf
                for label in range(edge):
                    if masks[mask, label]:
                        floor = min(floor, total * after[label] / odds[word, label])

        best = 0
        for label in range(edge):
            if after[label] > after[best]:
                best = label
        for label in range(edge):
            before[label] = after[label] / after[best]
    for word in range(n_words - 1, -1, -1):
        path[word] = best
        best = back[word, best]
