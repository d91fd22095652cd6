"""Why a text got its score for a label."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from spacy.tokens import Doc, Span

from ..loglinear.prediction import probabilities
from ..tokens import TokenBatch
from .bags import count
from .model import OtherInputs, TextcatModel
from .weights import SQUARES
lazy from ..report import explanation_html


@dataclass(frozen=True)
class Contribution:
    """What a word or a feature adds to a score."""

    name: str
    weight: float
    # The start and end of each place where it stands, as offsets into the text of the whole Doc.
    offsets: list[tuple[int, int]]


@dataclass(frozen=True)
class Explanation:
    """`score` is `intercept` plus the `features`, and also plus the `words` and `doc_features`.

    `words` are the tokens in order, less whitespace; `features` have the largest in size first.
    With exclusive labels, the scores of all labels sum to 0 and their softmax is `doc.cats`.
    Otherwise a score is the label's log odds.
    """

    label: str
    probability: float
    score: float
    intercept: float
    words: list[Contribution]
    features: list[Contribution]
    # The terms that belong to no word: named numbers, other columns and the encoder.
    doc_features: list[Contribution]
    encoder: float  # the encoder's term alone; 0 without one
    # The text that was classified, and its offset in the Doc: 0, unless it is a Span.
    text: str
    start_char: int

    def _repr_html_(self) -> str:
        return explanation_html(self)


def explain(
    model: TextcatModel,
    text: str | Doc | Span,
    batch: TokenBatch,
    inputs: OtherInputs,
    label: int | None,
) -> Explanation:
    """Explain the score of a label, by default the likeliest, for the one text of `batch`."""
    (scores,), (known,), sums = model.score(batch, inputs)
    label = int(scores.argmax()) if label is None else label

    def relative(per_label: np.ndarray) -> float:
        return float(per_label[label] - (0 if model.multilabel else per_label.mean(dtype=float)))

    start_char = text.start_char if isinstance(text, Span) and len(text) else 0
    ledger = _Ledger(model, batch, start_char, label)
    others, encoder = [], 0.0
    if known:
        for add, factor in zip(ledger.adders, sums[:, 0, SQUARES].tolist(), strict=True):
            add(factor)
    if known and inputs.numbers is not None:
        for place, value in zip(inputs.numbers.indices, inputs.numbers.data, strict=True):
            weight = float(value * relative(model.number_weights[place]))
            others.append(Contribution(model.numbers.names[place], weight, []))
    if known and model.encoder is not None:
        encoder = relative(model.encoder.scores(inputs.vectors)[0])
        others.append(Contribution("encoder", encoder, []))
    return Explanation(
        label=model.labels[label],
        probability=float(probabilities(scores[None], model.multilabel)[0, label]),
        score=relative(scores),
        intercept=relative(model.intercepts if known else scores),
        words=ledger.by_word(),
        features=sorted(ledger.by_feature() + others, key=lambda item: -abs(item.weight)),
        doc_features=others,
        encoder=encoder,
        text=text if isinstance(text, str) else text.text,
        start_char=start_char,
    )


def top_features(model: TextcatModel, label: int, n: int) -> list[tuple[str, float]]:
    """The features that speak most for a label, with what one occurrence adds to a usual text."""
    everything = np.arange(len(model.features))
    weights = model.weights.of_label(label, everything, not model.multilabel)
    weights *= model.usual_factors.repeat(
        [len(model.features.words), len(model.features.characters)]
    )
    of_numbers = model.number_weights - (not model.multilabel) * model.number_weights.mean(
        axis=1, keepdims=True
    )
    best = np.argsort(-weights, kind="stable")[:n].tolist()
    named = [(model.features.name(feature), float(weights[feature])) for feature in best]
    named += zip(model.numbers.names, of_numbers[:, label].tolist(), strict=True)
    return sorted((item for item in named if item[1] > 0), key=lambda item: -item[1])[:n]


class _Ledger:
    """Shares each feature's part of a score equally among its occurrences and their words."""

    def __init__(self, model: TextcatModel, batch: TokenBatch, start_char: int, label: int) -> None:
        self.model, self.label = model, label
        tokens = model.features.as_read(batch)
        self.ids, positions = model.features.word_ids(tokens)[0], tokens.words.tokens
        self.words, self.plain_words = (
            [batch.types.strings[word] for word in own.ids[positions]] for own in (batch, tokens)
        )
        starts = (batch.offsets[positions] + start_char).tolist()
        self.offsets = [(at, at + len(word)) for at, word in zip(starts, self.words, strict=True)]
        self.adders = list(compress((self.add_words, self.add_characters), model.has_blocks))
        self.word_weights = [0.0] * len(self.words)
        self.feature_weights: dict[int, float] = {}
        self.places: dict[int, list[tuple[int, int]]] = {}

    def add_words(self, factor: float) -> None:
        space = self.model.features.words
        known = self.ids[self.ids >= 0]
        bag = count(known, np.array([0, len(known)]), self.model.features.values)
        occurrences = np.bincount(known)[bag.ids]
        weights = self._weights(bag.ids) * bag.values * factor / occurrences
        each = dict(zip(bag.ids.tolist(), weights.tolist(), strict=True))
        reach = [sorted({int(part.place) for part in template}) for template in space.parsed]
        for word, template in np.argwhere(self.ids >= 0).tolist():
            inside = [word + step for step in reach[template] if 0 <= word + step < len(self.words)]
            feature = int(self.ids[word, template])
            self._book(feature, each[feature], inside or [word])

    def add_characters(self, factor: float) -> None:
        features = self.model.features
        numbers: dict[str, int] = {}
        types = np.array([numbers.setdefault(w, len(numbers)) for w in self.plain_words], "i4")
        # Types are numbered as they first appear, which is also their order in the bag.
        each = count(types, np.array([0, len(types)]), features.values).values / np.bincount(types)
        grams, _ = features.character_bags(list(numbers))
        ids = grams.ids + len(features.words)
        weights = self._weights(ids) * grams.values * factor * each.repeat(np.diff(grams.starts))
        entries = list(zip(ids.tolist(), weights.tolist(), strict=True))
        for word, row in enumerate(types.tolist()):
            for feature, weight in entries[grams.starts[row] : grams.starts[row + 1]]:
                self._book(feature, weight, [word])

    def by_word(self) -> list[Contribution]:
        parts = zip(self.words, self.word_weights, self.offsets, strict=True)
        return [Contribution(word, weight, [offsets]) for word, weight, offsets in parts]

    def by_feature(self) -> list[Contribution]:
        return [
            Contribution(self.model.features.name(feature), weight, self.places[feature])
            for feature, weight in self.feature_weights.items()
        ]

    def _weights(self, features: np.ndarray) -> np.ndarray:
        return self.model.weights.of_label(self.label, features, not self.model.multilabel)

    def _book(self, feature: int, weight: float, words: list[int]) -> None:
        self.feature_weights[feature] = self.feature_weights.get(feature, 0.0) + weight
        place = self.offsets[words[0]][0], self.offsets[words[-1]][1]
        self.places.setdefault(feature, []).append(place)
        for word in words:
            self.word_weights[word] += weight / len(words)
