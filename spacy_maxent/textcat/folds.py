"""Fits on some of the training texts, which score the others."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..loglinear import (
    BinaryEvents,
    Design,
    LinearModel,
    MulticlassEvents,
    Trainer,
    get_trainer,
    select_features,
)
from .dense import DenseDesign
from .design import FeatureLayout
from .examples import Examples

_FOLDS = 5
# Folds help to choose the penalty until they have this many texts, or have cost this many entries.
TUNING_TEXTS = 2000
_TUNING_ENTRIES = 2_500_000
# The search for `l2` starts here, for texts of length 1, and takes steps of this ratio.
FIRST_L2, L2_STEP = 0.05, 6.0
# Embeddings have negative values, which iterative scaling refuses.
_ENCODER_TRAINER = get_trainer("lbfgs", tolerance=0.005)


@dataclass(frozen=True)
class TrainingSettings:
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
        return FIRST_L2 * _squared_length(examples) / (L2_STEP if examples.multilabel else 1)


class Regression:
    """A logistic regression on the texts in `rows`, whose fits each start from the last."""

    def __init__(
        self,
        design: Design,
        examples: Examples,
        rows: np.ndarray,
        trainer: Trainer,
        l1: float = 0.0,
        pairs: Any = "all",
    ) -> None:
        self.trainer, self.l1 = trainer, l1
        self.weights: Any = None
        truth = examples.truth[rows]
        options = {"weights": examples.loss_weights[rows], "pairs": pairs}
        self.events: BinaryEvents | MulticlassEvents
        if examples.multilabel:
            self.events = BinaryEvents(design, truth, **options)
        else:
            self.events = MulticlassEvents(design, truth.argmax(axis=1), truth.shape[1], **options)

    @classmethod
    def of_ngrams(
        cls, layout: FeatureLayout, rows: np.ndarray, settings: TrainingSettings
    ) -> Regression:
        design = layout.design(rows)
        return cls(design, layout.examples, rows, settings.trainer, settings.l1, layout.pairs)

    @classmethod
    def of_vectors(cls, examples: Examples, rows: np.ndarray) -> Regression:
        return cls(DenseDesign(examples.vectors[rows]), examples, rows, _ENCODER_TRAINER)

    def fit(self, l2: float, warn: bool = False) -> LinearModel:
        """Our penalties weigh against the texts' summed loss, a trainer's against the mean."""
        n_texts = self.events.shape[0]
        self.weights, self.report = self.trainer.fit(
            self.events, l2=l2 / n_texts, l1=self.l1 / n_texts, start=self.weights, warn=warn
        )
        return self.events.model(self.weights)


class Fold:
    """The models of all texts but those in `held_out`, and their scores for those."""

    def __init__(
        self, examples: Examples, held_out: np.ndarray, settings: TrainingSettings
    ) -> None:
        rows = np.delete(np.arange(len(examples.truth)), held_out)
        if settings.is_selective:
            examples = with_selected_features(examples, held_out, settings)
        self.layout = layout = FeatureLayout(examples, rows, settings.is_selective)
        self.known = layout.known_shares(held_out)
        # The n-grams' regression, then any encoder's, each with the held-out texts' design.
        self.regressions = [Regression.of_ngrams(layout, rows, settings)]
        self._designs = [layout.design(held_out)]
        if examples.vectors.size:
            self.regressions.append(Regression.of_vectors(examples, rows))
            self._designs.append(DenseDesign(examples.vectors[held_out]))
        self._scores: dict[tuple[int, float], np.ndarray] = {}
        self._bayes = []
        if settings.naive_bayes:
            (bayes, groups), zeros = layout.naive_bayes(), np.zeros(len(examples.labels), "f4")
            for group in range(len(examples.features.groups[1])):
                model = LinearModel(layout.pairs, bayes * (groups == group), zeros)
                self._bayes.append(model.scores(self._designs[0]))

    def terms(self, penalties: list[float]) -> np.ndarray:
        """The scores (terms, held-out texts, labels) of each regression, then of naive Bayes."""
        for number, l2 in enumerate(penalties):
            if (number, l2) not in self._scores:
                model = self.regressions[number].fit(l2)
                self._scores[number, l2] = model.scores(self._designs[number])
        return np.array([*(self._scores[key] for key in enumerate(penalties)), *self._bayes])


def make_folds(examples: Examples, count: int | None, every_text: bool) -> list[np.ndarray]:
    """The rows of each fold, with even shares of each label and all copies of a text together.

    A label's only text is in no fold, unless `every_text` is set.
    """
    truth, originals = examples.truth, examples.originals
    # A large set can spare a smaller share, which brings the tuned fit closer to the last.
    count = count or max(_FOLDS, len(truth) // (3 * TUNING_TEXTS))
    order = np.random.default_rng(0).permutation(len(truth))
    order = order[np.argsort(examples.strata[order], kind="stable")]
    order = order[every_text | ~examples.is_alone[order]]
    if every_text:  # so that no fold is empty
        order = order[originals[order] == order]
    numbers = np.full(len(truth), -1)
    numbers[order] = np.arange(len(order)) % count
    folds = (np.flatnonzero(numbers[originals] == fold) for fold in range(min(count, len(order))))
    return [rows for rows in folds if 0 < len(rows) < len(truth)]


def tuning_fold_count(examples: Examples) -> int:
    """How many folds are worth fitting under each penalty."""
    entries = examples.words.matrix.nnz + examples.types.matrix.nnz
    wanted = math.ceil(TUNING_TEXTS * _FOLDS / len(examples.truth))
    return max(min(wanted, _TUNING_ENTRIES // (entries + 1)), 1)


def with_selected_features(
    examples: Examples, held_out: np.ndarray, settings: TrainingSettings
) -> Examples:
    """With only the n-grams that fit in `max_features` or, without that, survive `l1`."""
    rows = np.delete(np.arange(len(examples.truth)), held_out)
    layout, l2 = FeatureLayout(examples, rows), settings.first_l2(examples)
    regression = Regression.of_ngrams(layout, rows, settings)
    if settings.max_features:
        others = Regression.of_ngrams(layout, held_out, settings).events if len(held_out) else None
        chosen = select_features(
            regression.events,
            settings.max_features,
            held_out=others,
            trainer=settings.trainer,
            l2=l2 / len(rows),
        )
    else:
        chosen = layout.owners[regression.fit(l2).weights != 0]
    if not len(chosen):
        raise ValueError("No feature is worth its penalty. Lower `l1` or `l2`, or add texts.")
    mask = np.zeros(layout.pairs.n_features, bool)
    mask[chosen] = True
    return examples.keep(mask[layout.is_gram])


def _squared_length(examples: Examples) -> float:
    """Roughly that of a text's values, to which a fitting penalty is proportional."""
    if examples.features.values == "tfidf":
        return 1.0
    of_types = examples.characters.matrix.power(2).sum(axis=1)
    total = examples.words.matrix.power(2).sum() + (examples.types.matrix.power(2) @ of_types).sum()
    return max(float(total) / len(examples.truth), 1.0)
