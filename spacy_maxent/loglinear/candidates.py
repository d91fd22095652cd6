"""Events that each bring their own candidates, described by any features f(x, y)."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .design import Design
from .events import LOWEST_EXPONENT
from .linear import LinearObjective, per_score, shares
from .vectors import Array, dot


class CandidateEvents(LinearObjective):
    """The design has a row for each candidate; event `i` owns the rows `starts[i]:starts[i + 1]`.

    outcomes: [candidates], 0 for a wrong one. An event's right ones share its weight in
        proportion to these numbers, which keeps the loss convex.
    weights: [events].
    offsets: [candidates], fixed scores to which the model's are added.
    """

    def __init__(
        self,
        design: Design,
        starts: ArrayLike,
        outcomes: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.starts = np.asarray(starts, np.int64)
        ends = self.starts[:1].tolist() + self.starts[-1:].tolist()
        if ends != [0, design.n_events] or (np.diff(self.starts) < 1).any():
            raise ValueError("`starts` must rise from 0 to the number of candidates, never by 0.")
        n_events = len(self.starts) - 1
        self.owners = np.repeat(np.arange(n_events), np.diff(self.starts))
        self.shares = shares(weights, (n_events, 1))[self.owners]
        outcomes = per_score("outcomes", outcomes, (design.n_events, 1))
        totals = np.add.reduceat(outcomes, self.starts[:-1])
        if outcomes.min() < 0 or not totals.all():
            raise ValueError("Each event needs a right candidate, and no outcome may be negative.")
        self._targets = (self.shares * outcomes / totals[self.owners]).astype(dtype)
        super().__init__(design, 1, pairs="all", intercept=False, offsets=offsets, dtype=dtype)

    def targets(self) -> Array:
        return self._targets

    def _owners(self) -> Array:
        return self.owners

    def _misses(self) -> Array:
        return np.abs(self.shares / np.diff(self.starts)[self.owners, None] - self._targets)

    def _probe(self, step: float) -> tuple[float, float]:
        # One task, because a range of rows could cut an event in two.
        return self._loss(step, 0, self.shape[0])

    def _loss(self, step: float, start: int, stop: int) -> tuple[float, float]:
        change, targets = self._change.reshape(-1), self._targets.reshape(-1)
        logs = log_softmax(self._scores.reshape(-1) + step * change, self.starts)
        expected = self.shares[:, 0] * np.exp(np.maximum(logs, LOWEST_EXPONENT))
        self._residuals[:, 0] = expected - targets
        return -dot(targets, logs), dot(self._residuals.reshape(-1), change)


def log_softmax(scores: Array, starts: Array) -> Array:
    """Log probabilities within each range of the scores."""
    firsts, counts = starts[:-1], np.diff(starts)
    shifted = scores - np.repeat(np.maximum.reduceat(scores, firsts), counts)
    return shifted - np.repeat(np.log(np.add.reduceat(np.exp(shifted), firsts)), counts)
