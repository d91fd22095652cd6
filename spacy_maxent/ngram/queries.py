"""Asking a language model about itself, about words, and about candidate texts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ..settings import check_float, check_int
from ..tokens import TokenBatch
from ..tokens.reader import Text
from .corpus import BEGIN, END, MARKERS, SPACE, UNKNOWN, spell
from .fitted import FittedLM
from .scores import LMAnswer
from .units import Units

# Text, which starts a sentence, or a list of words, in which "<s>" and "</s>" are the markers.
type WordHistory = str | Doc | Span | Sequence[str]


class Queries:
    """For a component that provides `model`, `fitted_model` and `training_batches`."""

    model: FittedLM | None
    fitted_model: Any

    def training_batches(self, texts: Iterable[Text], units: Units) -> Iterator[TokenBatch]:
        raise NotImplementedError

    def set_percentiles(self, docs: Iterable[Text]) -> dict[int, float]:
        """Score held-out texts, and keep the percentiles of their perplexities with the model."""
        found = np.fromiter(filter(None, (one.perplexity for one in self._answers(docs))), float)
        if not len(found):
            raise ValueError("Percentiles need held-out texts that have words.")
        self.fitted_model().percentiles = np.percentile(found, range(101), method="nearest")
        return self.percentiles

    @property
    def percentiles(self) -> dict[int, float]:
        """The perplexity at each percentile from 0 to 100; empty before `set_percentiles`."""
        found = None if self.model is None else self.model.percentiles
        return {} if found is None else dict(enumerate(found.tolist()))

    def summary(self) -> dict[str, Any]:
        """What the model is, as plain data. `ngram_counts` runs from unigrams up."""
        fitted = self.fitted_model()
        ngrams, counts = fitted.ngrams, fitted.ngrams.word_counts
        return {
            "order": ngrams.order,
            "smoothing": ngrams.smoothing,
            "attr": fitted.units.attribute.name,
            "unit": fitted.units.unit,
            "vocabulary_size": len(ngrams.words),
            "ngram_counts": ngrams.ngram_counts(),
            "training_tokens": None if counts is None else int(counts[END + 1 :].sum()),
            "training_sentences": None if counts is None else int(counts[END]),
            "percentiles": self.percentiles,
        }

    def word_frequencies(self) -> dict[str, int]:
        """Training counts, highest first. Empty for a mixture or a model read from ARPA."""
        ngrams, first = self.fitted_model().ngrams, len(MARKERS)
        if ngrams.word_counts is None:
            return {}
        return dict(zip(ngrams.words[first:], ngrams.word_counts[first:].tolist(), strict=True))

    def probability(self, word: str, history: WordHistory = ()) -> float:
        """p(word | history). With no history, the word's unigram probability."""
        ngrams = self.fitted_model().ngrams
        return float(10 ** ngrams.log10_probs(self._ids([word]), self._history(history))[0])

    def joint_probability(self, words: Sequence[str]) -> float:
        """The probability of an n-gram among all those of its length."""
        if isinstance(words, str):
            raise TypeError(f"Pass a list of words, such as {words.split()!r}.")
        return 10 ** self.fitted_model().ngrams.joint_log10_prob(self._ids(words))

    def next_words(self, history: WordHistory = "", n: int = 10) -> list[tuple[str, float]]:
        """The `n` likeliest known words, "</s>" among them, with their probabilities."""
        ngrams = self.fitted_model().ngrams
        probabilities = ngrams.distribution(self._history(history))
        probabilities[UNKNOWN] = 0
        best = np.argsort(-probabilities, kind="stable")[: check_int("n", n, 1)].tolist()
        return [(ngrams.words[i], float(probabilities[i])) for i in best if probabilities[i]]

    def sample(
        self, history: WordHistory = "", *, seed: int | None = None, max_length: int = 100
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
        scores = [
            score + (lm_weight and lm_weight * (found.log10_prob if found.perplexity else empty))
            for found, score in zip(self._answers(candidates), channel, strict=True)
        ]
        return sorted(zip(candidates, scores, strict=True), key=lambda pair: -pair[1])

    def _answers(self, texts: Iterable[Text]) -> Iterator[LMAnswer]:
        fitted = self.fitted_model()
        for batch in self.training_batches(texts, fitted.units):
            yield from fitted.score(batch).totals().answers()

    def _history(self, history: WordHistory) -> list[int]:
        if not isinstance(history, str | Doc | Span):
            return self._ids(history)
        fitted = self.fitted_model()
        text = history.as_doc() if isinstance(history, Span) else history
        batch = next(self.training_batches([text], fitted.units))
        ids = fitted.reader.read(batch).stream[:-1].tolist()
        if ids and fitted.units.unit == "character" and str(text)[-1].isspace():
            ids += fitted.ngrams.encode([SPACE])
        return ids or [BEGIN]

    def _ids(self, words: Sequence[str]) -> list[int]:
        """A word that the model knows stands for itself, and any other is normalised first."""
        spelling = self.fitted_model().reader.spelling
        return spelling.number(
            [word if word in spelling.known else spell([spelling.form(word)])[0] for word in words]
        )
