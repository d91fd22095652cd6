"""Picking the confidence that meets a precision, from how held-out texts fared."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..storage import State, checked_array
from .intervals import lower_bound

# The confidences to choose from, evenly spaced in log odds. Saved models count by them.
_LEVELS = np.append(0, (1 / (1 + np.exp(-np.arange(-24, 73) / 8))).round(5))
# The chance, at one level, that the true precision is under its bound.
_RISK = 0.05


class PrecisionWarning(UserWarning):
    """The training data cannot show `target_precision`, so every text is declined."""


class Routing(NamedTuple):
    """What held-out texts say of a precision target."""

    target: float
    confidence: float | None  # the least that is routed; None if the target cannot be shown
    share: float  # of the texts, that are routed
    precision: float | None  # of what was routed
    texts: int  # how many were held out

    def __str__(self) -> str:
        target = f"a precision of {100 * self.target:g}%"
        if self.confidence is None:
            return (
                f"The {self.texts:,} held-out texts cannot show {target}, so every text is "
                "declined. Add texts, mend wrong labels or lower `target_precision`."
            )
        return (
            f"For {target}, texts need a confidence of {self.confidence:g}. That routes about "
            f"{self.share:.0%} of them, going by {self.texts:,} held-out texts."
        )


@dataclass(frozen=True)
class Outcomes:
    """How often each label was given to held-out texts at each level of confidence."""

    texts: int
    # How many texts of equal weight they are worth, which is the unit of `counts`.
    size: float
    labels: np.ndarray  # int32 (rows)
    levels: np.ndarray  # int32 (rows): the highest of the levels that was reached
    counts: np.ndarray  # float32 (rows, 3): given, right, and given as a text's first label

    def routing(self, target: float, is_routed: np.ndarray) -> Routing:
        """The lowest confidence whose precision is surely `target`, over the labels in a mask."""
        kept = is_routed[self.labels]
        at_level = np.zeros((len(_LEVELS), 3))
        np.add.at(at_level, self.levels[kept], self.counts[kept])
        given, right, texts = at_level[::-1].cumsum(axis=0)[::-1].T
        (safe,) = np.nonzero((given > 0) & (lower_bound(right, given, _RISK) >= target))
        if not len(safe):
            return Routing(target, None, 0.0, None, self.texts)
        # Of the levels that route the same texts, the highest is the one that was tested.
        level = np.flatnonzero(given == given[safe[0]])[-1]
        share, precision = min(texts[level] / self.size, 1), right[level] / given[level]
        return Routing(target, float(_LEVELS[level]), float(share), float(precision), self.texts)

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State, n_labels: int) -> Outcomes:
        labels = checked_array(state, "labels", np.int32, (None,), (0, n_labels))
        levels = checked_array(state, "levels", np.int32, labels.shape, (0, len(_LEVELS)))
        counts = checked_array(state, "counts", np.float32, (len(labels), 3), (0, np.inf))
        return cls(int(state["texts"]), float(state["size"]), labels, levels, counts)


def count_outcomes(
    chosen: np.ndarray,
    probabilities: np.ndarray,
    truth: np.ndarray,
    stated: np.ndarray | None,
    weights: np.ndarray,
) -> Outcomes:
    """From masks (texts, labels) of the labels that were `chosen`, are true and have a value."""
    # Kish's effective size, since a few heavy texts show no more than a few texts do.
    weights = weights * (weights.sum() / max(weights @ weights, 1e-300))
    texts, labels = chosen.nonzero()
    levels = _LEVELS.searchsorted(probabilities[texts, labels], "right") - 1
    cells, places = np.unique(labels * len(_LEVELS) + levels, return_inverse=True)
    is_stated = np.ones(len(texts), bool) if stated is None else stated[texts, labels]
    is_first = labels == (probabilities * chosen).argmax(axis=1)[texts]
    marks = is_stated, truth[texts, labels], is_first
    counts = [np.bincount(places, weights[texts] * mark, len(cells)) for mark in marks]
    labels, levels = np.divmod(cells.astype(np.int32), len(_LEVELS))
    return Outcomes(
        len(truth), float(weights.sum()), labels, levels, np.stack(counts, 1, dtype="f4")
    )
