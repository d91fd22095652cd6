"""Events with their outcomes: one label out of several, or independent yes-or-no labels."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..compiled import vector_kernel
from ..settings import check_int
from .design import Design
from .linear import LinearObjective, per_score, shares
from .pairs import MAX_LABELS, Pairs
from .vectors import Array, dot

# Exponents stop here: far below rounding error, and above the subnormal numbers, which are slow.
LOWEST_EXPONENT = -45.0


class MulticlassEvents(LinearObjective):
    """Each event has one of `n_labels` labels, with p(y | x) the softmax of its scores.

    labels: [events], from 0 to `n_labels - 1`.
    weights: [events], how much each counts in the mean.
    pairs: which (feature, label) pairs get a weight: "all", those "seen" here, those
        "filled" (see `Pairs.filled`), or a `Pairs`.
    intercept: whether each label gets a weight of its own, free of the penalty.
    offsets: [events, labels], fixed scores to which the model's are added.
    """

    def __init__(
        self,
        design: Design,
        labels: ArrayLike,
        n_labels: int,
        *,
        weights: ArrayLike | None = None,
        pairs: str | Pairs = "all",
        intercept: bool = True,
        offsets: ArrayLike | None = None,
        dtype: DTypeLike = np.float32,
    ) -> None:
        n_labels = check_int("n_labels", n_labels, 1, MAX_LABELS)
        self.shares = shares(weights, (design.n_events, 1))
        labels = np.asarray(labels)
        is_whole = labels.shape == (design.n_events,) and labels.dtype.kind in "iub"
        if not is_whole or labels.min() < 0 or labels.max() >= n_labels:
            raise ValueError(f"Give each event one label, a whole number from 0 to {n_labels - 1}.")
        self.labels = labels.astype(np.uint16)
        super().__init__(
            design, n_labels, pairs=pairs, intercept=intercept, offsets=offsets, dtype=dtype
        )

    def targets(self) -> Array:
        targets = np.zeros(self.shape, self.dtype)
        targets[np.arange(len(targets)), self.labels] = self.shares[:, 0]
        return targets

    def _loss(self, step: float, start: int, stop: int) -> tuple[float, float]:
        change, residuals = self._change[start:stop], self._residuals[start:stop]
        outcomes = self.labels[start:stop], self.shares[start:stop, 0]
        scores = self._scores[start:stop]
        loss = _shift_scores(scores, self.dtype.type(step), change, *outcomes, residuals)
        np.exp(residuals, out=residuals)
        loss += _normalise(*outcomes, residuals)
        return loss, dot(residuals.reshape(-1), change.reshape(-1))


class BinaryEvents(LinearObjective):
    """Each label is true or false on its own, with p the logistic function of its score.

    The loss is the sum over labels, and the mean over events.

    outcomes: [events] for one label, or [events, labels]; from 0 to 1.
    known: like `outcomes`; where it is false, the label is missing and counts for nothing.
    weights: [events] or [events, labels].
    The other arguments are those of `MulticlassEvents`. One label always has all its pairs.
    """

    labels_compete = False

    def __init__(
        self,
        design: Design,
        outcomes: ArrayLike,
        *,
        known: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        pairs: str | Pairs = "all",
        intercept: bool = True,
        offsets: ArrayLike | None = None,
        dtype: DTypeLike = np.float32,
    ) -> None:
        outcomes = np.asarray(outcomes)
        n_labels = check_int("labels", outcomes.shape[1] if outcomes.ndim > 1 else 1, 1, MAX_LABELS)
        shape = (design.n_events, n_labels)
        self.shares = np.empty(shape, dtype)
        self.shares[:] = shares(weights, shape)
        if known is not None:
            self.shares *= per_score("known", known, shape) != 0
            outcomes = np.where(np.reshape(known, outcomes.shape), outcomes, 0)
        self.outcomes = np.array(per_score("outcomes", outcomes, shape), dtype, order="C")
        if self.outcomes.min() < 0 or self.outcomes.max() > 1:
            raise ValueError("Set `outcomes` to numbers from 0 to 1.")
        super().__init__(
            design, n_labels, pairs=pairs, intercept=intercept, offsets=offsets, dtype=dtype
        )

    def targets(self) -> Array:
        return self.outcomes * self.shares

    def _loss(self, step: float, start: int, stop: int) -> tuple[float, float]:
        scores, change, outcomes, shares, residuals = (
            array[start:stop].reshape(-1)
            for array in (self._scores, self._change, self.outcomes, self.shares, self._residuals)
        )
        moved = change * self.dtype.type(step)
        moved += scores
        # The odds of the less likely outcome, which cannot overflow.
        odds = np.maximum(-np.abs(moved), LOWEST_EXPONENT)
        np.exp(odds, out=odds)
        loss = _logistic(moved, odds, outcomes, shares, residuals)
        return loss + dot(np.log1p(odds, out=odds), shares), dot(residuals, change)


@vector_kernel
def _shift_scores(
    scores: Array, step: float, change: Array, labels: Array, shares: Array, out: Array
) -> float:
    """Write the moved scores less each event's best. Returns the true labels' part of the loss."""
    loss = 0.0
    lowest = np.float32(LOWEST_EXPONENT)
    for event in range(len(scores)):
        best = scores[event, 0] + step * change[event, 0]
        for label in range(scores.shape[1]):
            out[event, label] = scores[event, label] + step * change[event, label]
            best = max(best, out[event, label])
        loss += shares[event] * (best - out[event, labels[event]])
        for label in range(scores.shape[1]):
            out[event, label] = max(out[event, label] - best, lowest)
    return loss


@vector_kernel
def _normalise(labels: Array, shares: Array, out: Array) -> float:
    """Turn exponentials into residuals. Returns the normalisers' part of the loss."""
    loss = 0.0
    for event in range(len(out)):
        own = np.float64(out[event, labels[event]])
        out[event, labels[event]] = 0
        others = 0.0
        for label in range(out.shape[1]):
            others += out[event, label]
        scale = shares[event] / (own + others)
        for label in range(out.shape[1]):
            out[event, label] *= scale
        # Not p - 1, which would lose its digits as p nears 1.
        out[event, labels[event]] = -others * scale
        loss += shares[event] * np.log(own + others)
    return loss


@vector_kernel
def _logistic(scores: Array, odds: Array, outcomes: Array, shares: Array, out: Array) -> float:
    """Write the residuals. Returns the part of the loss that is linear in the scores."""
    loss = 0.0
    one = np.float32(1)
    for index in range(scores.size):
        unlikely = odds[index] / (one + odds[index])
        is_positive = scores[index] > 0
        miss = one - outcomes[index] if is_positive else -outcomes[index]
        out[index] = shares[index] * (miss - unlikely if is_positive else miss + unlikely)
        loss += shares[index] * miss * scores[index]
    return loss
