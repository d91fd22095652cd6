"""Greedy feature selection by gain in likelihood (Berger, Della Pietra and Della Pietra)."""

from typing import Any

import numpy as np

from ..settings import check_int
from .design import SparseDesign
from .linear import LinearObjective
from .trainers import get_trainer
from .vectors import Array, take_ranges

# Rounds without a better held-out likelihood before the search ends; one can be bad luck.
_PATIENCE = 5
# Features join one at a time at first. Later each round adds this share of their number.
_GROWTH = 0.08
# For each feature to add, how many of the best estimates are worked out exactly.
_SHORTLIST = 16


def select_features(
    events: LinearObjective,
    budget: int,
    *,
    held_out: LinearObjective | None = None,
    trainer: Any = "lbfgs",
    l2: float = 0.0,
) -> Array:
    """The ids of at most `budget` features, in the order in which they were chosen.

    Each round adds the features that would lower the penalised loss most with the other weights
    fixed, and refits. A feature brings all its pairs, and gains the sum of their gains. With
    `held_out` events, over the same features, the answer ends where their likelihood was highest.
    """
    budget, trainer = check_int("budget", budget, 1), get_trainer(trainer)
    _check_alike(events, held_out)
    gains = _Gains(events, l2)
    held_columns = held_out.design.explicit().transposed if held_out else None
    chosen, weights, losses = np.zeros(0, np.int64), np.zeros(events.n_intercepts), []
    while True:
        pairs = events.pairs.take(chosen)
        current = events.with_features(gains.columns.take(chosen).transposed, pairs)
        new_zeros = np.zeros(current.size - len(weights))
        start = np.insert(weights, len(weights) - events.n_intercepts, new_zeros)
        weights = trainer.fit(current, l2=l2, start=start, warn=False).weights
        if held_out and held_columns and chosen.size:
            held = held_out.with_features(held_columns.take(chosen).transposed, pairs)
            losses.append((held.evaluate(weights, np.empty_like(weights)), len(chosen)))
            if losses.index(min(losses)) < len(losses) - _PATIENCE:
                break
        count = min(max(1, int(_GROWTH * len(chosen))), budget - len(chosen))
        if not count or not (best := gains.best(current, weights, chosen, count)).size:
            break
        chosen = np.concatenate([chosen, best])
    return chosen[: min(losses)[1]] if losses else chosen


def _check_alike(events: LinearObjective, held_out: LinearObjective | None) -> None:
    def kind(events: LinearObjective) -> tuple[Any, ...]:
        return events.design.n_features, events.shape[1], events.n_intercepts, events.dtype

    if held_out and kind(held_out) != kind(events):
        raise ValueError("`held_out` needs the features, labels, intercept and dtype of `events`.")


class _Gains:
    """What each pair would gain if its weight alone moved from 0 to its best value."""

    def __init__(self, events: LinearObjective, l2: float) -> None:
        self.design: SparseDesign = events.design.explicit()
        self.columns, self.squared = self.design.transposed, self.design.mapped(np.square)
        self.pairs, self.features, self.l2 = events.pairs, events.pairs.features(), l2
        self.targets = events.targets()
        self.shares = np.broadcast_to(events.shares.astype(events.dtype), events.shape)
        largest = np.full(self.design.n_features, 0 if self.design.values.size else 1, np.float32)
        if self.design.values.size:
            np.maximum.at(largest, self.design.ids, np.abs(self.design.values))
        self.largest = largest[self.features]

    def best(self, current: LinearObjective, weights: Array, chosen: Array, count: int) -> Array:
        current.evaluate(weights, np.empty_like(weights))
        expected, probabilities = current.expected(), current.probabilities()
        slopes, curvatures = np.empty((2, len(self.pairs)), expected.dtype)
        self.design.gradient(self.pairs, expected - self.targets, slopes)
        self.squared.gradient(self.pairs, expected * (1 - probabilities), curvatures)
        # Newton's estimate, slope² / 2 curvature, is far too high where the model is sure and
        # wrong. With Bernstein's term it is close to the gain of a rare feature as well.
        curvatures += np.abs(slopes) * self.largest / 3 + (self.l2 + 1e-30)
        gains = slopes * slopes / curvatures / 2
        gains[take_ranges(self.pairs.starts, chosen)[1]] = 0
        shortlist = _highest(gains, _SHORTLIST * count)
        steps = -slopes[shortlist] / curvatures[shortlist].astype(np.float64)
        gains[shortlist] = self._exact(shortlist, steps, probabilities)
        return _highest(np.bincount(self.features, gains), count)

    def _exact(self, shortlist: Array, steps: Array, probabilities: Array) -> Array:
        """Newton's method from `steps`, in every shortlisted pair's own one dimension."""
        columns = self.columns.take(self.features[shortlist])
        owners = np.repeat(np.arange(len(shortlist)), np.diff(columns.starts))
        cells = columns.ids, self.pairs.labels[shortlist][owners]
        values = columns.values if columns.values.size else 1.0
        before, shares, targets = probabilities[cells], self.shares[cells], self.targets[cells]
        limit, gains = 2 / self.largest[shortlist], np.zeros(len(shortlist))

        def total(terms: Array) -> Array:
            return np.bincount(owners, terms, len(shortlist))

        for _ in range(5):
            moves = np.clip(steps[owners] * values, -30, 30)
            growth = np.exp(moves)
            normalisers = 1 - before + before * growth
            gain = total(targets * moves - shares * np.log(normalisers)) - self.l2 / 2 * steps**2
            gains = np.maximum(gains, gain)
            after = before * growth / normalisers
            slopes = total(values * (shares * after - targets)) + self.l2 * steps
            curvatures = total(values * values * shares * after * (1 - after)) + self.l2 + 1e-30
            steps = steps - np.clip(slopes / curvatures, -limit, limit)
        return gains


def _highest(gains: Array, count: int) -> Array:
    """The places of the highest gains above rounding error, best first; ties go to the first."""
    lowest = np.partition(gains, -count)[-count] if len(gains) > count else 0
    places = np.flatnonzero(gains >= max(lowest, 1e-9))
    return places[np.argsort(-gains[places], kind="stable")[:count]]
