"""Choosing the penalties and the blend by held-out texts, and scoring texts out of fold."""

from typing import Any, NamedTuple

import numpy as np

from ..compiled import map_threads
from .calibration import Blend, HeldOutLabels, fit_blend
from .examples import Examples
from .features import CHARACTER_GROUPS
from .folds import FIRST_L2, L2_STEP, TUNING_TEXTS, Fold, TrainingSettings, tuning_fold_count

_MAX_STEPS = 2
_SHRUNK = 0.8
# A step must lower the held-out loss by this share, and its sum over the texts by this much.
_MIN_SHARE, _MIN_GAIN = 0.003, 2.0
# The usual sum of the factors of naive Bayes over the word templates, and over the characters.
_USUAL_BAYES = 0.5, 0.15
# The usual factors of the n-grams' terms, and of the encoder's, where there is one.
_USUAL_WITH_ENCODER = 0.5, 0.7
_CROSS_FITS = 4


class OutOfFold(NamedTuple):
    """The texts in `rows`, as models that were not trained on them see them."""

    rows: np.ndarray
    scores: np.ndarray  # float32 (rows, labels), calibrated
    known: np.ndarray  # float32 (rows): the share of each text that its model knows


class Tuning:
    """Chooses each regression's penalty by the loss, after calibration, on the first folds."""

    def __init__(
        self, examples: Examples, held_out: list[np.ndarray], settings: TrainingSettings
    ) -> None:
        self.examples, self.settings = examples, settings
        # The model keeps the features that the first fold selects, so only that one can judge them.
        count = 1 if settings.is_selective else tuning_fold_count(examples)
        self._first, self._others = held_out[:count], held_out[count:]
        self.folds = map_threads(lambda rows: Fold(examples, rows, settings), self._first)
        rows = np.concatenate([np.empty(0, int), *self._first])
        weights = examples.loss_weights[rows] * ~examples.is_alone[rows, None]
        self._labels = HeldOutLabels(examples.truth[rows], weights, examples.multilabel)

        groups = examples.features.groups[1] if settings.naive_bayes else []
        of_characters = np.array([name in CHARACTER_GROUPS for name in groups], int)
        bayes = np.take(_USUAL_BAYES, of_characters) / np.bincount(of_characters)[of_characters]
        self.penalties = [settings.first_l2(examples)]
        self._names, self._usual = ["maxent", *groups], np.append(1, bayes)
        if examples.vectors.size:
            self.penalties.append(FIRST_L2)
            self._names.insert(1, "encoder")
            self._usual = np.insert(self._usual * _USUAL_WITH_ENCODER[0], 1, _USUAL_WITH_ENCODER[1])
        self._losses: dict[float, float] = {}
        self.blend = self._try(self.penalties)
        # The first fold's weights under the chosen penalties.
        self.starts = [own.weights for fold in self.folds[:1] for own in fold.regressions]
        if self.folds:
            self._search()

    def out_of_fold(self, thorough: bool) -> OutOfFold:
        """The texts of the first folds. If `thorough`, those of all, and none whose own label has
        had a say in its blend."""
        terms, known = self._terms(self.penalties), [fold.known for fold in self.folds]
        scores, rows = [self.blend.scores(terms)], list(self._first)
        if thorough:
            for part in range(_CROSS_FITS):
                own = np.arange(terms.shape[1]) % _CROSS_FITS == part
                scores[0][own] = self._fit_blend(terms, ~own).scores(terms[:, own])
            for own_scores, own_known in map_threads(self._score_fold, self._others):
                scores.append(own_scores)
                known.append(own_known)
            rows += self._others
        return OutOfFold(
            np.concatenate([np.empty(0, int), *rows]),
            np.concatenate(scores),
            np.concatenate([np.empty(0, np.float32), *known]),
        )

    def record(self) -> dict[str, Any]:
        return {
            "texts": len(self.examples.truth),
            "label_counts": self.examples.truth.sum(axis=0).tolist(),
            "held_out_texts": len(self._labels.truth),
            **dict(zip(["l2", "encoder_l2"], self.penalties, strict=False)),
            "l2_search": [list(item) for item in sorted(self._losses.items())],
            "blend": dict(zip(self._names, self.blend.factors.tolist(), strict=True)),
        }

    def _search(self) -> None:
        # Scores that calibration had to shrink call for a stronger penalty, and the reverse.
        step = L2_STEP if self.blend.factors[0] < _SHRUNK * self._usual[0] else 1 / L2_STEP
        # Independent labels start weak already, and weaker fits of them are slow.
        if self.settings.l2 is None and not (self.examples.multilabel and step < 1):
            self._walk(0, step)
        if len(self.penalties) > 1 and not self._walk(1, L2_STEP):
            self._walk(1, 1 / L2_STEP)

    def _walk(self, regression: int, step: float) -> int:
        """Multiply a penalty by `step` for as long as that gains, and count the steps."""
        for steps in range(_MAX_STEPS):
            penalties = self.penalties.copy()
            penalties[regression] *= step
            blend = self._try(penalties, is_recorded=not regression)
            least = _MIN_GAIN / min(len(self._labels.truth), TUNING_TEXTS)
            if self.blend.loss - blend.loss < max(_MIN_SHARE * self.blend.loss, least):
                return steps
            self.penalties, self.blend = penalties, blend
            self.starts[regression] = self.folds[0].regressions[regression].weights
        return _MAX_STEPS

    def _try(self, penalties: list[float], is_recorded: bool = True) -> Blend:
        blend = self._fit_blend(self._terms(penalties), slice(None))
        if is_recorded:
            self._losses[penalties[0]] = blend.loss
        return blend

    def _terms(self, penalties: list[float]) -> np.ndarray:
        none = np.empty((len(self._names), 0, len(self.examples.labels)), np.float32)
        return np.concatenate([none, *map_threads(lambda f: f.terms(penalties), self.folds)], 1)

    def _fit_blend(self, terms: np.ndarray, texts: np.ndarray | slice) -> Blend:
        log_priors = np.log(self.examples.truth.sum(axis=0) + 1.0)
        return fit_blend(terms[:, texts], self._usual, self._labels.take(texts), log_priors)

    def _score_fold(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fold = Fold(self.examples, rows, self.settings)
        return self.blend.scores(fold.terms(self.penalties)), fold.known
