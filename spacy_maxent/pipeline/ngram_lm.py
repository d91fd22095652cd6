"""The `ngram_lm` component."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from .. import storage
from ..features.attributes import get_attribute
from ..ngram.corpus import END, Corpus, GrowingVocabulary, merge
from ..ngram.methods import get_smoothing
from ..ngram.table import MAX_ORDER
from ..settings import check_choice, check_int
from . import lm_scores
from .component import MODEL_FILE, NoLabelsError, batches
from .extensions import check_prefix
from .lm_fitted import FittedLM
from .lm_queries import QueryableLM
from .lm_units import UNITS, StreamReader, Units
from .lm_upstream import as_scored, has_untrained_network
from .upstream import shaping_components
lazy from ..ngram.arpa_reader import read_arpa
lazy from ..ngram.arpa_writer import write_arpa
lazy from ..ngram.mixture import Mixture


class NgramLM(QueryableLM):
    """Sets perplexity, log10 probability and unknown-word rate (docs/language-model.md).

    Train with `fit(docs)` or `fit_lines(lines)`. To spread the reading over processes or machines,
    call `encode_docs` or `encode_lines` on each shard, and `fit_shards` on their results.
    """

    factory = "ngram_lm"
    memory_mapped = True

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        order: int,
        smoothing: Any,
        attr: str,
        unit: str,
        min_count: int,
        max_words: int | None,
        prune: Sequence[int],
        prefix: str,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(nlp, name, scorer)
        self.order = check_int("order", order, 1, MAX_ORDER)
        self.smoothing = get_smoothing(smoothing)
        self.units = Units(get_attribute(attr), check_choice("unit", unit, UNITS))
        self.min_count = check_int("min_count", min_count, 1)
        self.max_words = None if max_words is None else check_int("max_words", max_words, 1)
        self.prune = _check_prune(prune, self.order)
        self.prefix = check_prefix(prefix)
        self.cfg = {"prefix": prefix}  # spaCy passes this to the scorer
        self._key = lm_scores.record_key(prefix)
        self.check_pipeline(nlp, name)
        lm_scores.register(prefix)

    def check_pipeline(self, nlp: Language, name: str) -> None:
        for other_name, other in nlp.components:
            if isinstance(other, NgramLM) and other.prefix == self.prefix and other_name != name:
                raise ValueError(
                    f"'{name}' would overwrite the scores of '{other_name}'. Give it another "
                    "`prefix` when it is made or loaded, as in config={'prefix': 'general_'}."
                )

    def fit(self, docs: Iterable[Doc]) -> NgramLM:
        """Train on Docs, read once and left unchanged. Earlier components cut their sentences."""
        return self.fit_shards([self.encode_docs(docs)])

    def fit_lines(self, lines: Iterable[str]) -> NgramLM:
        """Train on one sentence per string, with whitespace between tokens. No Docs are made."""
        return self.fit_shards(map(self.encode_lines, [lines]))

    def encode_docs(self, docs: Iterable[Doc]) -> Corpus:
        """One shard for `fit_shards`. It can be pickled, and this component is not changed."""
        vocabulary = GrowingVocabulary()
        reader = StreamReader(self.units, vocabulary.encode)
        stand_in = self._initializing and has_untrained_network(self)
        docs = as_scored(
            docs, [] if stand_in else shaping_components(self), self.units.attribute.source
        )
        stream = _concatenate(reader.read(batch).stream for batch in batches(docs))
        return Corpus(vocabulary.words, stream)

    def encode_lines(self, lines: Iterable[str]) -> Corpus:
        """As `encode_docs`, for the lines that `fit_lines` takes."""
        return self.units.encode_lines(lines)

    def fit_shards(self, shards: Iterable[Corpus]) -> NgramLM:
        """Train on encoded shards. In the text's order, they give the very model of one pass."""
        corpus = merge(shards, self.min_count, self.max_words)
        if not len(corpus.column):
            raise NoLabelsError(
                f"'{self.name}' was given no words to train on. Check that the data is not empty, "
                "and that it is not an iterator that was already read."
            )
        self.model = FittedLM(self.smoothing.estimate(corpus, self.order, self.prune), self.units)
        return self

    def training_doc(self, example: Example) -> Doc:
        # Gold annotations stand in for what a network will predict once it is trained.
        return example.reference if has_untrained_network(self) else example.predicted

    def annotate(self, docs: list[Doc]) -> None:
        fitted, key = self.fitted_model(), self._key
        records = lm_scores.records(fitted.ngrams, fitted.reader.read(docs))
        for doc, record in zip(docs, records, strict=True):
            doc.user_data[key] = record

    def set_percentiles(self, docs: Iterable[Doc]) -> dict[int, float]:
        """Score held-out Docs, and keep the percentiles of their perplexities with the model."""
        fitted = self.fitted_model()
        found = np.fromiter((totals[0] for totals in self._totals(docs) if totals[3]), float)
        if not len(found):
            raise ValueError("Percentiles need held-out Docs that have words.")
        fitted.percentiles = np.percentile(found, range(101), method="nearest")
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
        ngrams = self.fitted_model().ngrams
        if ngrams.word_counts is None:
            return {}
        return dict(zip(ngrams.words[3:], ngrams.word_counts[3:].tolist(), strict=True))

    def to_arpa(self, path: str | Path) -> None:
        """Write the model for KenLM or SRILM, compressed if the name ends in .gz, .bz2 or .xz."""
        write_arpa(self.fitted_model().ngrams, Path(path))

    def from_arpa(self, path: str | Path) -> NgramLM:
        """Read a model, whose words are taken to be values of this component's `attr`."""
        self.model = FittedLM(read_arpa(Path(path)), self.units)
        return self

    def mix(self, components: Sequence[NgramLM], docs: Iterable[Doc]) -> list[float]:
        """Become a mixture of fitted models, and return the weights that were tuned on `docs`."""
        parts = [component.fitted_model() for component in components]
        kinds = {(part.units.attribute.name, part.units.unit) for part in parts}
        if len(parts) < 2 or len(kinds) > 1:
            raise ValueError("Mix two or more models that have the same `attr` and `unit`.")
        mixture = Mixture.even([part.ngrams for part in parts])
        mixed = FittedLM(mixture, parts[0].units)
        weights = mixture.tune(_concatenate(batch.stream for batch in self._layouts(mixed, docs)))
        self.model = mixed
        return weights

    def restore(self, state: storage.State) -> FittedLM:
        return FittedLM.from_state(state)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> NgramLM:
        name = Path(path) / MODEL_FILE
        with name.open("rb") as file:
            super().from_disk(path, exclude=exclude)
            if self.model is not None and os.path.samestat(os.fstat(file.fileno()), name.stat()):
                self.model.share_file(file.fileno())
        return self


def _concatenate(streams: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.zeros(0, np.int32), *streams])


def _check_prune(prune: Any, order: int) -> list[int]:
    if isinstance(prune, list | tuple) and len(prune) <= order:
        counts = [check_int("prune", count, 0) for count in prune]
        if counts == sorted(counts) and counts[:1] in ([], [0]):
            return counts
    raise ValueError(
        f"Set `prune` to at most {order} counts that start at 0 and never fall, such as [0, 0, 1], "
        f"not {prune!r}. To drop rare words, set `min_count`."
    )
