"""Asking a language model about words and candidate texts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ..ngram.corpus import BEGIN, END, SPACE, UNKNOWN, spell
from ..settings import check_float, check_int
from . import lm_scores
from .component import Component, batches
from .lm_fitted import FittedLM
from .lm_units import Layout
from .lm_upstream import as_scored
from .upstream import shaping_components

# Text, which starts a sentence, or a list of words, in which "<s>" and "</s>" are the markers.
type History = str | Doc | Span | Sequence[str]


class QueryableLM(Component):
    def probability(self, word: str, history: History = ()) -> float:
        """p(word | history). With no history, the word's unigram probability."""
        ngrams = self.fitted_model().ngrams
        return float(10 ** ngrams.log10_probs(self._ids([word]), self._history(history))[0])

    def joint_probability(self, words: Sequence[str]) -> float:
        """The probability of an n-gram among all those of its length."""
        if isinstance(words, str):
            raise TypeError(f"Pass a list of words, such as {words.split()!r}.")
        return 10 ** self.fitted_model().ngrams.joint_log10_prob(self._ids(words))

    def next_words(self, history: History = "", n: int = 10) -> list[tuple[str, float]]:
        """The `n` likeliest known words, "</s>" among them, with their probabilities."""
        ngrams = self.fitted_model().ngrams
        probabilities = ngrams.distribution(self._history(history))
        probabilities[UNKNOWN] = 0
        best = np.argsort(-probabilities, kind="stable")[: check_int("n", n, 1)].tolist()
        return [(ngrams.words[i], float(probabilities[i])) for i in best if probabilities[i]]

    def sample(
        self, history: History = "", *, seed: int | None = None, max_length: int = 100
    ) -> list[str]:
        """Known words drawn from the model, up to the end of the sentence."""
        fitted = self.fitted_model()
        rng, limit = np.random.default_rng(seed), check_int("max_length", max_length, 1)
        words = [
            fitted.ngrams.words[i] for i in fitted.ngrams.sample(self._history(history), rng, limit)
        ]
        return [" " if word == SPACE else word for word in words]

    def rank[Candidate: (str, Doc)](
        self,
        candidates: Iterable[Candidate],
        channel: Sequence[float] | None = None,
        *,
        lm_weight: float = 1.0,
    ) -> list[tuple[Candidate, float]]:
        """Candidates, best first, by `lm_weight` * log10 p(candidate) + their `channel` score.

        A channel score is log10 p(what was observed | candidate).
        """
        check_float("lm_weight", lm_weight, 0)
        is_text, candidates = isinstance(candidates, str | Doc), list(candidates)
        channel = [0.0] * len(candidates) if channel is None else list(map(float, channel))
        if is_text or len(channel) != len(candidates):
            raise ValueError("Pass a list of candidates, and one channel score for each.")
        if any(map(math.isnan, channel)):
            raise ValueError("A channel score is NaN. Give an impossible candidate -math.inf.")
        # A candidate with no words is a sentence that ends at once, not a certainty.
        empty = float(self.fitted_model().ngrams.log10_probs([END], [BEGIN])[0])
        totals = self._totals(map(self._doc, candidates))
        scores = [
            score + (lm_weight and lm_weight * (found[1] if found[3] else empty))
            for found, score in zip(totals, channel, strict=True)
        ]
        return sorted(zip(candidates, scores, strict=True), key=lambda pair: -pair[1])

    def _doc(self, text: str | Doc | Span) -> Doc:
        if isinstance(text, str):
            return self.nlp.make_doc(text)
        return text.as_doc() if isinstance(text, Span) else text

    def _layouts(self, fitted: FittedLM, docs: Iterable[Doc]) -> Iterator[Layout]:
        docs = as_scored(docs, shaping_components(self), fitted.units.attribute.source)
        return map(fitted.reader.read, batches(docs))

    def _totals(self, docs: Iterable[Doc]) -> Iterator[tuple[Any, ...]]:
        fitted = self.fitted_model()
        for layout in self._layouts(fitted, docs):
            yield from lm_scores.records(fitted.ngrams, layout)

    def _history(self, history: History) -> list[int]:
        if not isinstance(history, str | Doc | Span):
            return self._ids(history)
        fitted, doc = self.fitted_model(), self._doc(history)
        ids = next(self._layouts(fitted, [doc])).stream[:-1].tolist()
        if ids and fitted.units.unit == "character" and doc.text[-1].isspace():
            ids += fitted.ngrams.encode([SPACE])
        return ids or [BEGIN]

    def _ids(self, words: Sequence[str]) -> list[int]:
        """A word that the model knows stands for itself, and any other is normalised first."""
        fitted = self.fitted_model()
        known, normalize = fitted.ngrams.ids, fitted.units.attribute.function
        return fitted.ngrams.encode(
            [word if word in known else spell(normalize(word)) for word in words]
        )
