"""The `ngram_lm` component."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example

from .. import storage
from ..features.attributes import get_attribute
from ..ngram.corpus import Corpus, GrowingVocabulary, merge
from ..ngram.fitted import KIND, FittedLM, map_saved
from ..ngram.memory import check_fits, check_size, to_bytes
from ..ngram.methods import METHODS, get_smoothing
from ..ngram.queries import Queries
from ..ngram.scores import LMAnswer, ScoredTokens, ScoreRecord, perplexity
from ..ngram.subwords import Subwords
from ..ngram.table import MAX_ORDER
from ..ngram.units import UNITS, Spelling, StreamReader, Units
from ..ngram.workspace import WorkerMap, Workspace
from ..settings import check_bool, check_choice, check_int
from ..tokens import TokenBatch, reader_of
from ..tokens.reader import Text, as_iterable, in_groups
from .component import MODEL_FILE, Component, NoLabelsError, Setting
from .extensions import check_prefix, is_stamped, register_getter, storage_key, token_stamps
from .upstream import Upstream
lazy from ..ngram import training
lazy from ..ngram.arpa_writer import write_arpa

_RECORD_FIELDS, _STAMPS = len(ScoreRecord._fields), ScoreRecord._fields.index("stamps")


def _check_prune(name: str, prune: Any) -> list[int]:
    if isinstance(prune, list | tuple):
        counts = [check_int(name, count, 0) for count in prune]
        if counts == sorted(counts) and counts[:1] in ([], [0]):
            return counts
    raise ValueError(
        f"Set `{name}` to counts that start at 0 and never fall, such as [0, 0, 1], "
        f"not {prune!r}. To drop rare words, set `min_count`."
    )


class NgramLM(Queries, Component):
    """Sets perplexity, log10 probability and unknown-word rate (docs/language-model.md).

    Train with `fit(texts)` or `fit_lines(lines)`. To spread the reading over processes or machines,
    call `encode_docs` or `encode_lines` on each shard, and `fit_shards` on their results.
    """

    factory = KIND
    order: Any = Setting(check_int, 1, MAX_ORDER)
    smoothing: Any = Setting(check_choice, METHODS)
    min_count: Any = Setting(check_int, 1)
    max_words: Any = Setting(check_int, 1, optional=True)
    prune: Any = Setting(_check_prune)
    pieces: Any = Setting(check_int, 4)
    sentencepiece: Any = Setting(lambda _, path: os.fspath(path), optional=True)
    memory: Any = Setting(check_size, optional=True)
    mapped: Any = Setting(check_bool)

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        smoothing: Any,
        attr: str,
        unit: str,
        prefix: str,
        scorer: Callable[..., Any] | None,
        **settings: Any,
    ) -> None:
        super().__init__(nlp, name, scorer)
        for setting, value in settings.items():
            setattr(self, setting, value)
        vars(self)["smoothing"] = get_smoothing(smoothing)  # a config can also hold a function
        self.units = Units(get_attribute(attr), check_choice("unit", unit, UNITS))
        self.prefix = check_prefix(prefix)
        self.cfg = {"prefix": prefix}  # spaCy passes this to the scorer
        self._key = _record_key(prefix)
        self.check_pipeline(nlp, name)
        _register_extensions(prefix)

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.model or self).units.reads

    @property
    def limits(self) -> dict[str, float]:
        """The limits for cleaning that are saved with the model. A new fit starts with none."""
        return {} if self.model is None else self.model.limits

    @limits.setter
    def limits(self, limits: dict[str, float]) -> None:
        self.fitted_model().limits = dict(limits)

    def check_pipeline(self, nlp: Language, name: str) -> None:
        for other_name, other in nlp.components:
            if isinstance(other, NgramLM) and other.prefix == self.prefix and other_name != name:
                raise ValueError(
                    f"'{name}' would overwrite the scores of '{other_name}'. Give it another "
                    "`prefix` when it is made or loaded, as in config={'prefix': 'general_'}."
                )

    def fit(self, texts: Iterable[Text]) -> NgramLM:
        """Train on strings or Docs, which are read once. Earlier components cut their sentences."""
        return self.fit_shards(self.shards(self.fit_subwords(texts)))

    def fit_lines(self, lines: Iterable[str]) -> NgramLM:
        """Train on one sentence for each string, with ASCII whitespace between its tokens."""
        return self.fit_shards(self.shards(self.fit_subwords(lines, True), True))

    def fit_subwords[Item](self, texts: Iterable[Item], are_lines: bool = False) -> Iterable[Item]:
        """If the unit is "subword", read `sentencepiece` or train one on the start of `texts`.

        Returns all the texts, since an iterator cannot be read again.
        """
        if self.units.unit != "subword":
            if self.sentencepiece is not None:
                raise ValueError("To count the pieces of `sentencepiece`, set `unit` to 'subword'.")
            return texts
        if self.sentencepiece is not None:
            subwords = training.read_subwords(self.sentencepiece)
        else:
            texts, sample = tee(as_iterable(texts))
            reader = StreamReader(Spelling(self.units, GrowingVocabulary().encode, are_lines))
            batches = self.training_batches(sample, self.units, are_lines)
            sentences = chain.from_iterable(map(reader.sentences, batches))
            subwords = Subwords.train(sentences, self.pieces)
        self.units = replace(self.units, subwords=subwords)
        return texts

    def shards(
        self, texts: Iterable[Any], are_lines: bool = False, **size: Any
    ) -> Iterator[Corpus]:
        """Texts or tokenized lines as a stream of shards for `fit_shards`."""
        if self.units.unit == "subword" and self.units.subwords is None:
            raise ValueError("All shards must share their subwords: call `fit_subwords` first.")
        batches = self.training_batches(texts, self.units, are_lines)
        return self.units.shards(batches, are_lines, **size)

    def encode_docs(self, docs: Iterable[Text]) -> Corpus:
        """One shard for `fit_shards`. It can be pickled, and this component is not changed."""
        return next(self.shards(docs, size=math.inf))

    def encode_lines(self, lines: Iterable[str]) -> Corpus:
        """As `encode_docs`, for the lines that `fit_lines` takes."""
        return next(self.shards(lines, True, size=math.inf))

    def fit_shards(
        self,
        shards: Iterable[Corpus],
        spill_folder: str | Path | None = None,
        workers: WorkerMap | None = None,
    ) -> NgramLM:
        """Train on encoded shards. In the text's order, they give the very model of one pass.

        spill_folder: Where the counts go if they do not fit in `memory`; by default, TMPDIR.
        workers: What counts the partitions, if not this process.
        """
        smoothing, order = get_smoothing(self.smoothing), self.order
        if len(self.prune) > order:
            raise ValueError(f"Set `prune` to at most {order} counts, one for each order.")
        with Workspace(self.memory and to_bytes(self.memory), spill_folder, workers) as workspace:
            shards = training.within_limit(shards, smoothing, order, workspace.memory)
            text = merge(shards, self.min_count, self.max_words, workspace)
            if not len(text.column):
                raise NoLabelsError(
                    f"'{self.name}' was given no words to train on. Check that the data is not "
                    "empty, and that it is not an iterator that was already read."
                )
            self.model = FittedLM(smoothing.estimate(text, order, self.prune), self.units)
        return self

    def training_batches(
        self, texts: Iterable[Any], units: Units, are_lines: bool = False
    ) -> Iterator[TokenBatch]:
        """Texts as they would be scored. The earlier components run on copies of any Docs."""
        if are_lines:
            return units.line_batches(reader_of(self.nlp), texts)
        return map(self._upstream_for(units).training_batch, in_groups(texts))

    def training_doc(self, example: Example) -> Doc:
        return self._upstream_for(self.units).source_doc(example)

    def _upstream_for(self, units: Units) -> Upstream:
        """A loaded model can count another attribute than the one that the next fit will."""
        return self.upstream() if units.reads == self.reads else Upstream(self, units.reads)

    def apply(self, batch: TokenBatch) -> ScoredTokens:
        return self.fitted_model().score(batch)

    def apply_lines(self, lines: Iterable[str]) -> Iterator[ScoredTokens]:
        """The scores of tokenized lines, a batch at a time."""
        fitted = self.fitted_model()
        for batch in fitted.units.line_batches(reader_of(self.nlp), lines):
            yield fitted.score(batch, are_lines=True)

    def answers(self, batch: TokenBatch, result: ScoredTokens) -> list[LMAnswer]:
        return result.totals().answers()

    def predict_lines(self, lines: Iterable[str]) -> list[LMAnswer]:
        """As `predict`, for the lines that `fit_lines` takes. Their words count as written."""
        return [
            answer for scored in self.apply_lines(lines) for answer in scored.totals().answers()
        ]

    def set_annotations(self, docs: list[Doc], batch: Any, result: ScoredTokens) -> None:
        records, key = result.records(token_stamps(batch.orths).tobytes()), self._key
        for doc, record in zip(docs, records):  # noqa: B905
            doc.user_data[key] = record

    def to_arpa(self, path: str | Path) -> None:
        """Write the model for KenLM or SRILM, compressed if the name ends in .gz, .bz2 or .xz."""
        write_arpa(self.fitted_model().ngrams, Path(path))

    def to_sentencepiece(self, path: str | Path) -> None:
        """Write the SentencePiece model that other programs need beside the ARPA file."""
        if (subwords := self.fitted_model().units.subwords) is None:
            raise ValueError(f"'{self.name}' has no SentencePiece model: its unit is not subword.")
        with storage.replacing(path) as temporary:
            temporary.write_bytes(subwords.model)

    def from_arpa(self, path: str | Path, sentencepiece: str | Path | None = None) -> NgramLM:
        """Read a model, whose words are taken to be values of this component's `attr`.

        sentencepiece: For a model of subwords, the .model file that made its pieces.
        """
        sentencepiece = sentencepiece or self.sentencepiece
        self.model = training.import_arpa(Path(path), self.units, sentencepiece)
        return self

    def mix(self, components: Sequence[NgramLM], docs: Iterable[Text]) -> list[float]:
        """Become a mixture of fitted models, and return the weights that were tuned on `docs`."""
        mixed, mixture = training.even_mixture([part.fitted_model() for part in components])
        streams = [mixed.reader.read(b).stream for b in self.training_batches(docs, mixed.units)]
        weights = mixture.tune(np.concatenate([np.zeros(0, np.int32), *streams]))
        self.model = mixed
        return weights

    def restore(self, state: storage.State) -> FittedLM:
        return FittedLM.from_state(state)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> NgramLM:
        name = Path(path) / MODEL_FILE
        if not self.mapped:
            check_fits(name, self.name)
            # NumPy asks for huge pages, in which a lookup is a quarter faster than in `bytes`.
            content: Any = np.fromfile(name, np.uint8).data.toreadonly()
            return self._load(storage.from_bytes(content, KIND))
        with name.open("rb") as file:
            self._load(map_saved(file.fileno()))
            if self.model is not None:
                self.model.share(file)
        return self


def corpus_scores(docs: Iterable[Doc], prefix: str) -> dict[str, float | None]:
    """Of all the scored Docs as one text. spaCy saves scores as JSON, which has no infinity."""
    key, sums = _record_key(prefix), np.zeros((6, 1))
    for doc in docs:
        if record := _record(key, doc, 0, len(doc)):
            sums += record.totals(0, len(doc)).rows
    _, log10_prob, _, predictions, units, unknown = sums[:, 0].tolist()
    found = perplexity(log10_prob, predictions)
    return {
        f"{prefix}perplexity": None if found == math.inf else found,
        f"{prefix}oov_rate": unknown / units if units else None,
    }


def _record_key(prefix: str) -> Any:
    return storage_key(f"{prefix}ngram_lm_scores")


def _register_extensions(prefix: str) -> None:
    key = _record_key(prefix)
    for field, name in enumerate(LMAnswer._fields):
        register_getter(Doc, prefix + name, partial(_doc_score, key, field))
        register_getter(Span, prefix + name, partial(_span_score, key, field))
    for name in ("surprisal", "matched_order"):
        register_getter(Token, prefix + name, partial(_token_score, key, name))


def _doc_score(key: Any, field: int, doc: Doc) -> float | None:
    fields = doc.user_data.get(key, ())
    is_current = len(fields) == _RECORD_FIELDS and is_stamped(fields[_STAMPS], doc, 0, len(doc))
    return fields[field] if is_current else None


def _span_score(key: Any, field: int, span: Span) -> float | None:
    record = _record(key, span.doc, span.start, span.end)
    return record and record.totals(span.start, span.end).answers()[0][field]


def _token_score(key: Any, name: str, token: Token) -> float | None:
    record = _record(key, token.doc, token.i, token.i + 1)
    return record and getattr(record, name)(token.i)


def _record(key: Any, doc: Doc, start: int, end: int) -> ScoreRecord | None:
    """A Doc's scores, unless these tokens or the words in their histories have changed.

    Checking the whole Doc would make reading every token's score quadratic.
    """
    fields = doc.user_data.get(key, ())
    if len(fields) != _RECORD_FIELDS or len(fields[_STAMPS]) != 2 * len(doc):
        return None
    record = ScoreRecord(*fields)
    first = record.history_start(start, end, MAX_ORDER - 1)
    return record if is_stamped(record.stamps, doc, first, end) else None
