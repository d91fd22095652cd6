"""Fits on parts of the training texts, and the choice of the penalty by the rest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiled import map_threads
from ..loglinear import BinaryEvents, LinearModel, MulticlassEvents, Trainer
from .calibration import Blend, HeldOut, fit_blend
from .design import Layout
from .examples import Examples
from .features import CHARACTER_GROUPS

_FOLDS = 5
# Folds are held out in turn until they have this many texts, or have cost this many entries.
_HELD_OUT_TEXTS = 2000
_TUNING_ENTRIES = 2_500_000
# The search for `l2` starts here, for texts of length 1, and takes steps of this ratio.
_FIRST_L2, _L2_STEP, _MAX_STEPS = 0.05, 6.0, 2
_SHRUNK = 0.8
# A step must lower the held-out loss by this share, and its sum over the texts by this much.
_MIN_SHARE, _MIN_GAIN = 0.003, 2.0
# The usual sum of the factors of naive Bayes over the word templates, and over the characters.
_USUAL_BAYES = 0.5, 0.15


@dataclass(frozen=True)
class Settings:
    """The component's settings of these names."""

    trainer: Trainer
    l2: float | None
    l1: float
    max_features: int | None
    naive_bayes: bool
    class_weights: str | Mapping[str, float] | None

    @property
    def is_selective(self) -> bool:
        return bool(self.l1 or self.max_features)

    def first_l2(self, examples: Examples) -> float:
        if self.l2 is not None:
            return self.l2
        # An independent label has few texts of its own to set against the penalty.
        return _FIRST_L2 * _squared_length(examples) / (_L2_STEP if examples.multilabel else 1)


class Part:
    """The events of some of the texts."""

    def __init__(
        self, layout: Layout, rows: np.ndarray, weights: np.ndarray, settings: Settings
    ) -> None:
        self.layout, self.settings = layout, settings
        examples, design = layout.examples, layout.design(rows)
        truth = examples.truth[rows]
        options: dict[str, Any] = {"weights": weights[rows], "pairs": layout.pairs}
        self.events: BinaryEvents | MulticlassEvents
        if examples.multilabel:
            self.events = BinaryEvents(design, truth, **options)
        else:
            self.events = MulticlassEvents(design, truth.argmax(axis=1), truth.shape[1], **options)

    def penalties(self, l2: float) -> dict[str, Any]:
        """Our settings weigh against the sum of the texts' losses, a trainer's against the mean."""
        n_texts = self.events.shape[0]
        return {"l2": l2 / n_texts, "l1": self.settings.l1 / n_texts}


class _Fold(Part):
    """A fit on all but the texts in `held_out`, which it scores."""

    def __init__(
        self, examples: Examples, held_out: np.ndarray, weights: np.ndarray, settings: Settings
    ) -> None:
        rows = np.delete(np.arange(len(weights)), held_out)
        super().__init__(Layout(examples, rows, settings.is_selective), rows, weights, settings)
        self.fitted: np.ndarray | None = None
        self._design = self.layout.design(held_out)
        self._bayes = []
        if settings.naive_bayes:
            (bayes, groups), zeros = self.layout.naive_bayes(), np.zeros(len(examples.labels), "f4")
            for group in range(len(examples.features.groups()[1])):
                part = LinearModel(self.layout.pairs, bayes * (groups == group), zeros)
                self._bayes.append(part.scores(self._design))

    def parts(self, l2: float) -> np.ndarray:
        """Fit, from the last fit's weights. Gives the scores (parts, held-out texts, labels)."""
        options: dict[str, Any] = self.penalties(l2) | {"start": self.fitted, "warn": False}
        self.fitted = self.settings.trainer.fit(self.events, **options).weights
        return np.array([self.events.model(self.fitted).scores(self._design), *self._bayes])


class Tuning:
    """Chooses `l2` by the held-out loss after calibration."""

    def __init__(
        self,
        examples: Examples,
        held_out: list[np.ndarray],
        weights: np.ndarray,
        settings: Settings,
    ) -> None:
        self.examples, self.settings = examples, settings
        self.folds = map_threads(lambda rows: _Fold(examples, rows, weights, settings), held_out)
        rows = np.concatenate([np.empty(0, int), *held_out])
        self.held_out = HeldOut(examples.truth[rows], weights[rows], examples.multilabel)
        self.names = ["maxent", *(examples.features.groups()[1] if settings.naive_bayes else [])]
        self.losses: dict[float, float] = {}
        self.best: Any = None  # the first fold's weights under the chosen `l2`

    def search(self) -> tuple[float, Blend, np.ndarray]:
        l2 = self.settings.first_l2(self.examples)
        blend, parts = self._try(l2)
        if not self.folds:
            return l2, blend, parts
        self.best = self.folds[0].fitted
        # Scores that calibration had to shrink call for a stronger penalty, and the reverse.
        step = _L2_STEP if blend.factors[0] < _SHRUNK else 1 / _L2_STEP
        # Independent labels start weak already, and weaker fits of them are slow.
        is_settled = self.settings.l2 is not None or (self.examples.multilabel and step < 1)
        for _ in range(0 if is_settled else _MAX_STEPS):
            other, other_parts = self._try(l2 * step)
            gain, n_texts = blend.loss - other.loss, len(self.held_out.truth)
            if gain < max(_MIN_SHARE * blend.loss, _MIN_GAIN / min(n_texts, _HELD_OUT_TEXTS)):
                break
            l2, blend, parts, self.best = l2 * step, other, other_parts, self.folds[0].fitted
        return l2, blend, parts

    def record(self, l2: float, blend: Blend) -> dict[str, Any]:
        return {
            "texts": len(self.examples.truth),
            "label_counts": self.examples.truth.sum(axis=0).tolist(),
            "held_out_texts": len(self.held_out.truth),
            "l2": l2,
            "l2_search": [list(item) for item in sorted(self.losses.items())],
            "blend": dict(zip(self.names, blend.factors.tolist(), strict=True)),
        }

    def _try(self, l2: float) -> tuple[Blend, np.ndarray]:
        truth = self.examples.truth
        none = np.empty((len(self.names), 0, truth.shape[1]), np.float32)
        parts = np.concatenate([none, *map_threads(lambda fold: fold.parts(l2), self.folds)], 1)
        of_characters = np.array([name in CHARACTER_GROUPS for name in self.names[1:]], int)
        usual = np.take(_USUAL_BAYES, of_characters) / np.bincount(of_characters)[of_characters]
        blend = fit_blend(
            parts, np.append(1, usual), self.held_out, np.log(truth.sum(axis=0) + 1.0)
        )
        self.losses[l2] = blend.loss
        return blend, parts


def held_out_rows(examples: Examples) -> list[np.ndarray]:
    """Folds with even shares of each label. A label's only text is never held out."""
    truth = examples.truth
    sizes = truth.sum(axis=0)
    # A text stands for its rarest label.
    by_size = np.argsort(sizes, kind="stable")
    rarest = by_size[truth[:, by_size].argmax(axis=1)]
    groups = np.where(truth.any(axis=1), rarest, -1)
    order = np.random.default_rng(0).permutation(len(truth))
    order = order[np.argsort(groups[order], kind="stable")]
    order = order[np.bincount(groups + 1)[groups[order] + 1] > 1]
    entries = examples.words.matrix.nnz + examples.types.matrix.nnz
    wanted = min(math.ceil(_HELD_OUT_TEXTS * _FOLDS / len(truth)), _TUNING_ENTRIES // (entries + 1))
    # A large set can spare a smaller share, which brings the tuned fit closer to the last.
    folds = max(_FOLDS, len(truth) // (3 * _HELD_OUT_TEXTS))
    return [np.sort(order[fold::folds]) for fold in range(min(max(wanted, 1), folds, len(order)))]


def _squared_length(examples: Examples) -> float:
    """Roughly that of a text's values, to which a fitting penalty is proportional."""
    if examples.features.values == "tfidf":
        return 1.0
    of_types = examples.characters.matrix.power(2).sum(axis=1)
    total = examples.words.matrix.power(2).sum() + (examples.types.matrix.power(2) @ of_types).sum()
    return max(float(total) / len(examples.truth), 1.0)
