"""A fitted categorizer: a batch of tokens in, scores and verdicts out."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..storage import State, checked_array, require
from ..tokens import TokenBatch, TypeColumn
from .bags import VALUES, scratch
from .columns import cells_of, column_numbers
from .encoder import Encoder, EncoderWeights, encode
from .features import TextFeatures
from .numbers import DocFeatures, Numbers, read_numbers
from .router import Router, Verdicts, judge
from .weights import KNOWN, SQUARES, TOTAL, Weights, add_types, combine, sum_weights
from .word_lookup import WordLookup


class OtherInputs(NamedTuple):
    """What a model reads of its texts beside their tokens, or None where it needs nothing."""

    numbers: Any = None  # csr_array (texts, named numbers)
    vectors: Any = None  # float32 (texts, dimensions)


class TextScores(NamedTuple):
    scores: np.ndarray  # float32 (texts, labels)
    known: np.ndarray  # float32 (texts): the share of each that the model knows
    sums: np.ndarray  # as `combine` leaves them


NO_INPUTS = OtherInputs()


@dataclass
class TextcatModel:
    features: TextFeatures
    weights: Weights
    numbers: Numbers
    number_weights: np.ndarray  # float32 (numbers, labels)
    encoder: EncoderWeights | None
    intercepts: np.ndarray  # float32 (labels)
    router: Router
    # A model that was cut down to a few features has learnt what their absence means.
    is_selective: bool
    usual_factors: np.ndarray  # float64 (2): those of the median training text's two blocks
    training: dict[str, Any]

    def __post_init__(self) -> None:
        features = self.features
        self.labels, self.multilabel = self.router.labels, self.router.multilabel
        self.has_blocks = len(features.words) > 0, len(features.characters) > 0
        self._kind = VALUES.index(features.values)
        self._least_known = least_known(self.is_selective, self.numbers, self.encoder)
        self._lookup = WordLookup(
            features, TypeColumn(partial(_sum_characters, features, self.weights))
        )

    def other_inputs(
        self, batch: TokenBatch, doc_features: DocFeatures | None, encoder: Encoder | None
    ) -> OtherInputs:
        numbers, columns = self.numbers, self.numbers.columns
        if not (numbers.names or columns or self.encoder):
            return NO_INPUTS
        named: list[dict[str, float]] = [{} for _ in range(len(batch))]
        if numbers.need_doc_features:
            if doc_features is None:
                raise ValueError(
                    f"The model was trained with the document features {numbers.names[:5]}. Set "
                    "`doc_features` to the function that it was trained with."
                )
            named = [dict(read_numbers(doc_features, doc)) for doc in batch.docs or ()]
        if columns:
            of_docs = list(map(cells_of, batch.docs)) if batch.docs and not batch.rows else None
            rows = batch.rows or of_docs or [None for _ in named]
            for own, cells in zip(named, rows, strict=True):
                own |= column_numbers(cells, columns)
        vectors = encode(encoder, batch.texts) if self.encoder and encoder else None
        return OtherInputs(numbers.matrix(named) if numbers.names else None, vectors)

    def score(self, batch: TokenBatch, inputs: OtherInputs = NO_INPUTS) -> TextScores:
        tokens, ids, bounds, types = self._lookup.read(batch)
        size, n_labels = len(bounds) - 1, len(self.labels)
        (has_words, has_characters), kind = self.has_blocks, self._kind
        sums = np.empty((has_words + has_characters, size, n_labels - SQUARES), np.float32)
        room = scratch(max(ids.size, len(tokens.ids)))
        if has_words:
            sum_weights(
                ids.ravel(), bounds, ids.shape[1], kind, *self.weights.arrays, *room, sums[0]
            )
        if has_characters:
            add_types(tokens.ids, tokens.bounds, kind, types, *room, sums[-1])
        scores, known = np.empty((size, n_labels), np.float32), np.empty(size, np.float32)
        combine(sums, self.features.block_length, self.intercepts, scores, known)
        if self._least_known:
            speaks = np.diff(bounds) > 0
            if inputs.numbers is not None:
                scores += inputs.numbers @ self.number_weights
                if not (self.is_selective or self.encoder):
                    speaks &= np.diff(inputs.numbers.indptr) > 0
            if self.encoder is not None:
                scores += self.encoder.scores(inputs.vectors)
            known[speaks] = known[speaks].clip(self._least_known)
        if np.count_nonzero(known) < size:
            scores[known == 0] = self._undecided_scores()
        return TextScores(scores, known, sums)

    def judge(self, batch: TokenBatch, inputs: OtherInputs) -> Verdicts:
        scores, known, _ = self.score(batch, inputs)
        return judge(scores, known, self.multilabel)

    def to_state(self) -> State:
        return {
            **self.router.to_state(),
            **self.numbers.to_state(),
            "features": self.features.to_state(),
            "weights": self.weights.to_state(),
            "number_weights": self.number_weights,
            "encoder": self.encoder and self.encoder.to_state(),
            "intercepts": self.intercepts,
            "is_selective": self.is_selective,
            "usual_factors": self.usual_factors,
            "training": self.training,
        }

    @classmethod
    def from_state(cls, state: State) -> TextcatModel:
        require(isinstance(state["training"], dict), "its record of training is missing")
        router, numbers = Router.from_state(state), Numbers.from_state(state)
        features, n_labels = TextFeatures.from_state(state["features"]), len(router.labels)
        encoder = state.get("encoder")
        return cls(
            features,
            Weights.from_state(state["weights"], len(features), n_labels),
            numbers,
            checked_array(state, "number_weights", np.float32, (len(numbers.names), n_labels)),
            EncoderWeights.from_state(encoder, n_labels) if encoder else None,
            checked_array(state, "intercepts", np.float32, (n_labels,)).copy(),
            router,
            bool(state["is_selective"]),
            checked_array(state, "usual_factors", np.float64, (2,)),
            state["training"],
        )

    def _undecided_scores(self) -> np.ndarray:
        """The scores of a text with no known feature, under which no label is likely."""
        if self.multilabel:
            return np.minimum(self.intercepts, -np.log(len(self.labels) + 1, dtype=np.float32))
        return np.zeros_like(self.intercepts)


def least_known(is_selective: bool, numbers: Numbers, encoder: EncoderWeights | None) -> float:
    """The share that counts as known of a text with words, none of whose n-grams is."""
    # An encoder knows words that training did not have.
    return 0.1 if encoder else 0.001 * (is_selective or bool(numbers.names))


def _sum_characters(features: TextFeatures, weights: Weights, types: list[str]) -> np.ndarray:
    """Each word type's character n-grams as one row of sums."""
    if not len(features.characters):
        return np.empty((len(types), 0), np.float32)
    ids, bounds, telling = grams = features.characters.feature_ids(types)
    sums, first = (
        np.empty((len(types), weights.n_labels - SQUARES), np.float32),
        len(features.words),
    )
    arrays = weights.starts[first:], weights.scales[first:], weights.labels, weights.weights
    sum_weights(ids, bounds, 1, VALUES.index(features.values), *arrays, *scratch(len(ids)), sums)
    sums[:, KNOWN], sums[:, TOTAL] = features.characters.known_telling(grams), telling
    return sums
