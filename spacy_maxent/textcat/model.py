"""A fitted categorizer: texts in, scores, probabilities and decisions out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ..features.space import Tokens
from ..features.type_cache import TypeCache
from ..storage import State, checked_array, checked_strings, require
from .bags import count
from .features import DocFeatures, TextFeatures
from .numbers import Numbers
from .scores import add_block
from .weights import KNOWN, Weights, add_types


class Prediction(NamedTuple):
    """The answer for one text: what `doc.cats` and `doc._.maxent_labels` hold."""

    cats: dict[str, float]
    labels: list[str]


class Scores(NamedTuple):
    scores: np.ndarray  # float32 (texts, labels)
    has_evidence: np.ndarray  # bool (texts)
    # float32 (blocks, texts): what the sums of the word and character blocks were multiplied by.
    factors: np.ndarray


@dataclass
class TextcatModel:
    labels: list[str]
    multilabel: bool
    features: TextFeatures
    weights: Weights
    numbers: Numbers
    number_weights: np.ndarray  # float32 (numbers, labels)
    intercepts: np.ndarray  # float32 (labels)
    thresholds: np.ndarray  # float64 (labels); zeros where the labels are exclusive
    # A model that was cut down to a few features has learnt what their absence means.
    is_selective: bool
    usual_factors: np.ndarray  # float64 (2): `Scores.factors` of the median training text
    training: dict[str, Any]
    types: TypeCache = field(init=False)

    def __post_init__(self) -> None:
        self.types = TypeCache(partial(_fold_characters, self.features, self.weights))
        # Decisions are shared, as a new list for each text keeps the garbage collector busy.
        self._alone = [(label,) for label in self.labels]

    def score(self, texts: Sequence[Doc | Span], doc_features: DocFeatures | None) -> Scores:
        tokens = self.features.words.read(texts)
        bags = self.features.word_bags(tokens)
        blocks = [self.weights.sums(bags)]
        if len(self.features.characters):
            blocks.append(self._character_sums(tokens, texts))
        scores = self.intercepts[None].repeat(len(texts), axis=0)
        factors = np.empty((len(blocks), len(texts)), np.float32)
        has_evidence = np.zeros(len(texts), bool)
        for block, sums in enumerate(blocks):
            add_block(sums, self.features.block_length, scores, factors[block], has_evidence)
        if self.is_selective:
            has_evidence |= bags.unknown > 0
        for row, text in enumerate(texts if self.numbers.names else ()):
            entries = self.number_entries(text, doc_features)
            scores[row] += np.array(list(entries.values())) @ self.number_weights[list(entries)]
            has_evidence[row] |= bool(entries) and bool(text.text.strip())
        if np.count_nonzero(has_evidence) < len(texts):
            scores[~has_evidence] = self.undecided_scores()
        return Scores(scores, has_evidence, factors)

    def number_entries(self, text: Doc | Span, function: DocFeatures | None) -> dict[int, float]:
        if function is None:
            raise ValueError(
                f"The model was trained with the document features {self.numbers.names[:5]}. Set "
                "`doc_features` to the function that it was trained with."
            )
        return self.numbers.entries(function, text)

    def undecided_scores(self) -> np.ndarray:
        """The scores of a text with no known feature, under which no label is likely."""
        if self.multilabel:
            return np.minimum(self.intercepts, -np.log(len(self.labels) + 1, dtype=np.float32))
        return np.zeros_like(self.intercepts)

    def decide(
        self, probabilities: np.ndarray, has_evidence: np.ndarray, min_confidence: float
    ) -> list[tuple[str, ...]]:
        """Each text's labels, the likeliest first."""
        if not self.multilabel:
            if min_confidence:
                has_evidence = has_evidence & (probabilities.max(1) >= np.float64(min_confidence))
            alone = self._alone
            pairs = zip(probabilities.argmax(1).tolist(), has_evidence.tolist(), strict=True)
            return [alone[best] if is_sure else () for best, is_sure in pairs]
        over = probabilities >= np.maximum(self.thresholds, min_confidence)
        rows, columns = (over & has_evidence[:, None]).nonzero()
        order = (-probabilities[rows, columns]).argsort(kind="stable")
        decisions: list[tuple[str, ...]] = [()] * len(over)
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            decisions[row] += self._alone[column]
        return decisions

    def to_state(self) -> State:
        return {
            "labels": self.labels,
            "multilabel": self.multilabel,
            "features": self.features.to_state(),
            "weights": self.weights.to_state(),
            "numbers": self.numbers.names,
            "origins": self.numbers.origins,
            "units": self.numbers.units,
            "number_weights": self.number_weights,
            "intercepts": self.intercepts,
            "thresholds": self.thresholds,
            "is_selective": self.is_selective,
            "usual_factors": self.usual_factors,
            "training": self.training,
        }

    @classmethod
    def from_state(cls, state: State) -> TextcatModel:
        labels, names = checked_strings(state, "labels"), checked_strings(state, "numbers")
        require(0 < len(labels) == len(set(labels)), "its labels are not distinct")
        require(isinstance(state["training"], dict), "its record of training is missing")
        features = TextFeatures.from_state(state["features"])
        per_name, per_label = (len(names),), (len(labels),)
        return cls(
            labels,
            bool(state["multilabel"]),
            features,
            Weights.from_state(state["weights"], len(features), len(labels)),
            Numbers(
                names,
                checked_array(state, "origins", np.float64, per_name),
                checked_array(state, "units", np.float64, per_name, (1e-300, np.inf)),
            ),
            checked_array(state, "number_weights", np.float32, per_name + per_label),
            checked_array(state, "intercepts", np.float32, per_label),
            checked_array(state, "thresholds", np.float64, per_label, (0, np.nextafter(1, 2))),
            bool(state["is_selective"]),
            checked_array(state, "usual_factors", np.float64, (2,)),
            state["training"],
        )

    def _character_sums(self, tokens: Tokens, texts: Sequence[Doc | Span]) -> np.ndarray:
        rows, types = self.types.lookup(tokens.columns, 0, texts)
        bags = count(rows, tokens.bounds, self.features.values)
        sums = np.zeros((len(texts), types.shape[1]), np.float32)
        add_types(bags.starts, bags.ids, bags.values, types, sums)
        return sums


def _fold_characters(features: TextFeatures, weights: Weights, types: list[str]) -> np.ndarray:
    """A word type's character n-grams as one row of sums."""
    bags = features.character_bags(types)
    sums = weights.sums(bags, len(features.words))
    before = features.characters.telling[bags.ids].nonzero()[0].searchsorted(bags.starts)
    sums[:, KNOWN] = before[1:] - before[:-1]
    return sums
