"""What is learnt from held-out texts: how to blend scores into probabilities, and thresholds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..loglinear import Objective, get_trainer
from ..loglinear.prediction import probabilities

# Every number of a blend has a normal prior, which decides where few texts are held out.
# These are the spreads of the log of a factor: of the trained weights, and of each other term.
_MAIN_SPREAD, _TERM_SPREAD = 0.5, 1.2
# The spreads of the shifts: by the log of a label's share, for all labels, and for each alone.
_PRIOR_SPREAD, _SHARED_SPREAD, _LABEL_SPREAD = 1.0, 1.0, 0.15
# A label's own best threshold counts as much as the shared one when it has this many texts.
_THRESHOLD_PRIOR = 20
_CANDIDATES = np.linspace(0.05, 0.9, 35)


@dataclass(frozen=True)
class HeldOutLabels:
    truth: np.ndarray  # bool (texts, labels)
    # float32: (texts, 1) for exclusive labels; otherwise (texts, labels), with 0 where missing.
    weights: np.ndarray
    multilabel: bool

    def take(self, texts: np.ndarray | slice) -> HeldOutLabels:
        return HeldOutLabels(self.truth[texts], self.weights[texts], self.multilabel)


class Blend(NamedTuple):
    """Calibrated scores are the sum of each term times its factor, plus the shifts."""

    factors: np.ndarray  # (terms)
    shifts: np.ndarray  # (labels)
    loss: float

    def scores(self, terms: np.ndarray) -> np.ndarray:
        return np.einsum("p,ptl->tl", self.factors, terms) + self.shifts


def fit_blend(
    terms: np.ndarray, usual: np.ndarray, held_out: HeldOutLabels, log_priors: np.ndarray
) -> Blend:
    """The likeliest blend of `terms`, float32 (terms, texts, labels), with factors near `usual`."""
    objective = _BlendObjective(terms, usual, held_out, log_priors)
    trainer = get_trainer("lbfgs", tolerance=1e-4, max_iterations=40)
    weights, report = trainer.fit(objective, l2=1 / objective.n_texts, warn=False)
    return objective.blend(weights)._replace(loss=report.objective)


def tune_thresholds(predicted: np.ndarray, held_out: HeldOutLabels) -> np.ndarray:
    """Each label's threshold of best F1, drawn towards the one that is best for all labels."""
    positive = held_out.weights * held_out.truth
    support = positive.sum(axis=0)
    if not support.any():
        return np.full(len(support), 0.5)
    # The F1 that calibrated probabilities lead one to expect is far steadier than that observed.
    blurred = (positive + held_out.weights * predicted) / 2
    hits, sizes = np.empty((2, len(_CANDIDATES), len(support)))
    for row, threshold in enumerate(_CANDIDATES):
        chosen = predicted >= threshold
        hits[row] = (blurred * chosen).sum(axis=0)
        sizes[row] = (held_out.weights * chosen).sum(axis=0) + blurred.sum(axis=0) + 1e-9
    each = hits / sizes
    # The shared threshold is mostly that of the rare labels, so each label has an equal say in it.
    shared = _middle_of_best(each[:, support > 0].mean(axis=1))
    own = np.array([_middle_of_best(column) for column in each.T])
    texts = np.count_nonzero(positive, axis=0)
    return (texts * own + _THRESHOLD_PRIOR * shared) / (texts + _THRESHOLD_PRIOR)


def _middle_of_best(f1: np.ndarray) -> float:
    return float(_CANDIDATES[f1 >= 0.995 * f1.max()].mean())


class _BlendObjective(Objective):
    """The held-out loss. Weights are in units of their priors' spreads, so one penalty fits all."""

    dtype = np.dtype(np.float64)

    def __init__(
        self, terms: np.ndarray, usual: np.ndarray, held_out: HeldOutLabels, log_priors: np.ndarray
    ) -> None:
        self.terms, self.usual, self.held_out = terms, usual, held_out
        self.spreads = np.array([_MAIN_SPREAD, *[_TERM_SPREAD] * (len(terms) - 1)])
        self.n_texts = max(len(held_out.truth), 1)
        self.log_priors = log_priors - log_priors.mean()
        self.size = len(terms) + 2 + len(log_priors)

    def blend(self, weights: np.ndarray) -> Blend:
        n_terms = len(self.terms)
        logs, (by_prior, shared), own = np.split(weights, [n_terms, n_terms + 2])
        factors = self.usual * np.exp(np.clip(logs * self.spreads, -10, 10))
        shifts = _PRIOR_SPREAD * by_prior * self.log_priors + _SHARED_SPREAD * shared
        shifts += _LABEL_SPREAD * own
        return Blend(factors.astype(np.float32), shifts.astype(np.float32), 0.0)

    def evaluate(self, weights: np.ndarray, gradient: np.ndarray) -> float:
        held_out, blend = self.held_out, self.blend(weights)
        scores = blend.scores(self.terms)
        predicted = probabilities(scores, held_out.multilabel)
        if held_out.multilabel:
            losses = np.log1p(np.exp(-np.abs(scores))) + np.maximum(scores, 0)
            losses -= scores * held_out.truth
        else:
            losses = (scores.max(axis=1) - np.log(predicted.max(axis=1)))[:, None]
            losses -= scores[held_out.truth][:, None]
        residuals = (predicted - held_out.truth) * held_out.weights
        of_labels = residuals.sum(axis=0, dtype=float)
        of_terms = np.einsum("ptl,tl->p", self.terms, residuals) * blend.factors
        gradient[:] = [
            *of_terms * self.spreads,
            _PRIOR_SPREAD * of_labels @ self.log_priors,
            _SHARED_SPREAD * of_labels.sum(),
            *_LABEL_SPREAD * of_labels,
        ]
        gradient /= self.n_texts
        return float((losses * held_out.weights).sum(dtype=float)) / self.n_texts
