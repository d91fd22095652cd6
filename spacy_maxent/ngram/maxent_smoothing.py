"""Training the maximum entropy language model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..settings import check_bool, check_float, check_int
from .corpus import BEGIN, TrainingText
from .counting import thresholds
from .maxent import MaxEntModel
from .maxent_features import context_keys, templates
from .model import Model
from .smoothing import Smoothing
lazy from ..loglinear import get_trainer
lazy from .maxent_objective import ChoiceObjective
lazy from .word_classes import induce_classes

_BYTES_PER_FEATURE = 100  # at training's peak, for each template at each token
_OWN_VARIANCE = 2.0
# With no classes to share the evidence, fewer features must each carry more of it.
_VARIANCE_WITHOUT_CLASSES = 2.5


@dataclass
class MaxEnt(Smoothing):
    """n-grams, skip bigrams and n-grams of induced word classes, under a Gaussian prior."""

    name = "maxent"
    skip: bool = True
    classes: int = 100
    variance: float = 1.0
    trainer: Any = "lbfgs"

    def __post_init__(self) -> None:
        check_bool("skip", self.skip)
        check_int("classes", self.classes, 0, 1000)
        check_float("variance", self.variance, 1e-3, 100)
        if self.trainer != "lbfgs":  # loading a pipeline need not import the trainers
            self._trainer()

    def _trainer(self) -> Any:
        return get_trainer(self.trainer)

    def max_tokens(self, memory: int, order: int) -> int:
        return memory // (
            _BYTES_PER_FEATURE * (1 + len(templates(order, self.skip, self.classes > 0)))
        )

    def estimate(self, text: TrainingText, order: int, prune: Sequence[int] = ()) -> Model:
        classes, stream = induce_classes(text, self.classes), text.stream
        count = classes.max() + 1
        chosen = templates(order, self.skip, count > 1)
        keys = context_keys(stream, classes, chosen)
        words = stream[stream > BEGIN]
        scale = self.variance * (1 if count > 1 else _VARIANCE_WITHOUT_CLASSES)
        variances = [_OWN_VARIANCE, *(scale * template.variance for template in chosen)]
        limits = thresholds(prune, order + 1)
        cutoffs = [limits[len(template.distances)] for template in chosen]
        class_cutoffs = cutoffs if count > 1 else [math.inf] * len(chosen)
        choices = {
            "of_class": (np.zeros(count, np.int32), np.ones(count), classes[words], class_cutoffs),
            "of_word": (classes, np.arange(len(classes)) != BEGIN, words, cutoffs),
        }
        state: dict[str, Any] = {"skip": self.skip, "classes": classes}
        for name, (groups, possible, outcomes, minima) in choices.items():
            objective = ChoiceObjective(groups, possible, outcomes, keys, variances, minima)
            fit = self._trainer().fit(objective, l2=1 / len(words), start=objective.start())
            state[name] = objective.choice_state(fit.weights)
        state["ngram_counts"] = np.array(objective.feature_counts[:order], np.int64)
        return MaxEntModel(text.words, state, self.name, text.word_counts)
