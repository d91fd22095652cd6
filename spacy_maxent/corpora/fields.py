"""What each kind of component adds to a row."""

import math
import sys
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, ClassVar, NamedTuple

import numpy as np
from spacy.language import Language

from ..pipeline.upstream import is_ours
from ..tokens import TokenBatch
lazy from ..sentences.boundaries import list_sentences
lazy from ..sequences.entities import entities_of
lazy from ..sequences.tags import tags_of

type FieldValues = Sequence[Sequence[Any]]  # for each field, its value in each row


class SentenceSpans(NamedTuple):
    """The sentences of a batch. Each array is int64 (sentences), but for `bounds`."""

    bounds: np.ndarray  # (texts + 1): text `i` has the sentences `bounds[i]:bounds[i + 1]`
    texts: np.ndarray
    first_tokens: np.ndarray  # in the batch, whitespace included
    end_tokens: np.ndarray
    starts: np.ndarray  # in the characters of its text, with no whitespace around it
    ends: np.ndarray


class Processed:
    """Texts after the pipeline: as Docs if it needed them, or else as each component's result."""

    def __init__(self, batch: TokenBatch, results: dict[str, Any], docs: Any = None) -> None:
        self.batch, self.results, self.docs = batch, results, docs

    @cached_property
    def sentences(self) -> SentenceSpans:
        """Those that have words."""
        batch, words = self.batch, self.batch.words.tokens
        is_edge = np.append(batch.sent_starts == 1, True)
        is_edge[batch.bounds] = True
        edges = is_edge.nonzero()[0]
        word_edges: Any = words.searchsorted(edges)
        kept = (word_edges[1:] > word_edges[:-1]).nonzero()[0]
        firsts, lasts = words[word_edges[kept]], words[word_edges[kept + 1] - 1]
        return SentenceSpans(
            edges[kept].searchsorted(batch.bounds),
            batch.bounds.searchsorted(firsts, "right") - 1,
            edges[kept],
            edges[kept + 1],
            batch.offsets[firsts],
            batch.offsets[lasts] + batch.types.lengths[batch.ids[lasts]],
        )


class Fields:
    """Values that one component gives together."""

    # Each field's name, with a value that shows its type.
    examples: ClassVar[dict[str, Any]]
    # Whether no other component depends on this one, so that it can be skipped.
    is_aside: ClassVar[bool] = True

    def __init__(self, name: str, component: Any, prefix: str) -> None:
        self.name, self.component = name, component
        self.names = [prefix + field for field in self.examples] if prefix else [*self.examples]

    def typed_examples(self) -> dict[str, Any]:
        return dict(zip(self.names, self.examples.values(), strict=True))

    def read(self, texts: Processed) -> FieldValues:
        """The values for each text."""
        raise NotImplementedError

    def read_sentences(self, texts: Processed) -> FieldValues:
        """The values for each sentence: by default, those of its text."""
        owners = texts.sentences.texts.tolist()
        return [[column[text] for text in owners] for column in self.read(texts)]

    def _answers(self, texts: Processed) -> list[Any]:
        return self.component.answers(texts.batch, texts.results[self.name])


class SentenceFields(Fields):
    examples = {"sentences": [[0, 0]]}
    is_aside = False

    def read(self, texts: Processed) -> FieldValues:
        return [[list(map(list, found.offsets)) for found in list_sentences(texts.batch)]]


class Position(Fields):
    examples = {"start": 0, "end": 0}
    is_aside = False

    def read(self, texts: Processed) -> FieldValues:
        return [[0] * len(texts.batch)] * 2

    def read_sentences(self, texts: Processed) -> FieldValues:
        return texts.sentences.starts.tolist(), texts.sentences.ends.tolist()

    def shifted(self, value: Any, shift: int) -> Any:
        return value + shift


class Perplexity(Fields):
    examples = {"perplexity": 0.0, "log10_prob": 0.0, "oov_rate": 0.0}

    def read(self, texts: Processed) -> FieldValues:
        return self._columns(self._answers(texts) if texts.docs is None else self._on(texts.docs))

    def read_sentences(self, texts: Processed) -> FieldValues:
        _, owners, firsts, ends, *_ = texts.sentences
        if texts.docs is None:
            return self._columns(texts.results[self.name].totals(firsts, ends).answers())
        shift = texts.batch.bounds[owners]
        spans = zip(
            owners.tolist(), (firsts - shift).tolist(), (ends - shift).tolist(), strict=True
        )
        return self._columns(self._on(texts.docs[text][first:end] for text, first, end in spans))

    def _on(self, passages: Any) -> list[list[Any]]:
        names = [self.component.prefix + name for name in self.examples]
        return [[passage._.get(name) for name in names] for passage in passages]

    def _columns(self, answers: Sequence[Any]) -> FieldValues:
        """JSON has no infinity, which a model with no smoothing can give."""
        largest = sys.float_info.max
        rows = [
            (None, None, None)
            if answer[0] is None
            else (largest, max(answer[1], -largest), answer[2])
            if answer[0] == math.inf
            else answer[:3]
            for answer in answers
        ]
        return list(zip(*rows, strict=True)) or [()] * 3


class Category(Fields):
    examples = {"predicted_label": "", "confidence": 0.0, "label_scores": {}}

    def typed_examples(self) -> dict[str, Any]:
        scores = dict.fromkeys(self.component.labels, 0.0)
        return super().typed_examples() | {self.names[2]: scores}

    def read(self, texts: Processed) -> FieldValues:
        if texts.docs is None:
            # Each answer's `cats` would take several times as long.
            labels, values = self.component.labels, texts.results[self.name].probabilities.tolist()
            scores = map(dict, map(zip, repeat(labels), values, strict=False))
            decided = [answer.labels for answer in self._answers(texts)]
            rows = list(map(self._row, scores, decided, strict=True))
        else:
            rows = list(map(self._on, texts.docs))
        # A classifier scores even an empty text, with its priors.
        if not getattr(self.component, "columns", None):
            for index, text in enumerate(texts.batch.texts):
                if not text or text.isspace():
                    rows[index] = None, None, None
        return list(zip(*rows, strict=True))

    def _on(self, doc: Any) -> tuple[Any, Any, Any]:
        # spaCy's own classifier leaves a batch of empty Docs unscored.
        scores = {label: float(doc.cats.get(label, 0)) for label in self.component.labels}
        if is_ours(self.component):  # categorizers with the same prefix share the extension
            decided = doc._.get(f"{self.component.prefix}maxent_labels") or ()
            chosen = [label for label in decided if label in scores]
        else:
            chosen = self._choose(scores)
        return self._row(scores, chosen)

    def _row(self, scores: dict[str, float], chosen: Sequence[str]) -> tuple[Any, Any, Any]:
        return chosen[0] if chosen else None, max(scores.values()), scores

    def _choose(self, scores: dict[str, float]) -> list[str]:
        return [max(scores, key=scores.__getitem__)]


class Categories(Category):
    examples = {"predicted_labels": [""], "confidence": 0.0, "label_scores": {}}

    def _row(self, scores: dict[str, float], chosen: Sequence[str]) -> tuple[Any, Any, Any]:
        """The confidence is the probability of the least likely yes or no."""
        confidence = min(p if label in chosen else 1 - p for label, p in scores.items())
        return list(chosen), confidence, scores

    def _choose(self, scores: dict[str, float]) -> list[str]:
        threshold = self.component.cfg["threshold"] or 0.5
        return [label for label, score in scores.items() if score >= threshold]


class Quality(Fields):
    examples = {"quality": {}}

    def typed_examples(self) -> dict[str, Any]:
        (signals,) = self.component.predict(["A text."])
        return {self.names[0]: dict.fromkeys(signals, 0.0)}

    def read(self, texts: Processed) -> FieldValues:
        return [self._answers(texts) if texts.docs is None else [d._.quality for d in texts.docs]]


class TagFields(Fields):
    examples = {"tokens": [""], "tags": [""], "pos": [""]}
    is_aside = False

    def read(self, texts: Processed) -> FieldValues:
        return _without_blanks(tags_of(texts.batch))

    def read_sentences(self, texts: Processed) -> FieldValues:
        by_text, found, (words, bounds) = tags_of(texts.batch), texts.sentences, texts.batch.words
        firsts, ends = (
            (words.searchsorted(tokens) - bounds[found.texts]).tolist()
            for tokens in (found.first_tokens, found.end_tokens)
        )
        spans = zip(found.texts.tolist(), firsts, ends, strict=True)
        return _without_blanks([[strings[a:b] for strings in by_text[i]] for i, a, b in spans])


class EntityFields(Fields):
    examples = {"entities": [{"start": 0, "end": 0, "label": "", "text": ""}]}
    is_aside = False

    def read(self, texts: Processed) -> FieldValues:
        return [[answer.entities for answer in entities_of(texts.batch)]]

    def read_sentences(self, texts: Processed) -> FieldValues:
        """Those that begin in each sentence."""
        (by_text,), found = self.read(texts), texts.sentences
        starts = [[entity["start"] for entity in entities] for entities in by_text]
        spans = zip(found.texts.tolist(), found.starts.tolist(), found.ends.tolist(), strict=True)
        return [
            [by_text[i][bisect_left(starts[i], a) : bisect_left(starts[i], b)] for i, a, b in spans]
        ]

    def shifted(self, value: Any, shift: int) -> Any:
        return [it | {"start": it["start"] + shift, "end": it["end"] + shift} for it in value]


_OWN: dict[str, type[Fields]] = {
    "maxent_sentencizer": SentenceFields,
    "maxent_tagger": TagFields,
    "maxent_ner": EntityFields,
    "maxent_textcat": Category,
    "ngram_lm": Perplexity,
    "text_quality": Quality,
}
_ASSIGNED: dict[str, type[Fields]] = {
    "doc.sents": SentenceFields,
    "token.is_sent_start": SentenceFields,
    "token.tag": TagFields,
    "token.pos": TagFields,
    "doc.ents": EntityFields,
    "doc.cats": Category,
}


def pipeline_fields(nlp: Language, prefix: str = "", per_sentence: bool = False) -> list[Fields]:
    """The fields of every component that says what it assigns."""
    shared: dict[type[Fields], Fields] = {}  # of which a Doc has one, whoever sets it
    own: list[Fields] = []
    category_prefix = None
    component: Any
    for name, component in nlp.pipeline:
        kind = _OWN.get(getattr(component, "factory", ""))
        kinds = [kind] if kind else map(_ASSIGNED.get, nlp.get_pipe_meta(name).assigns)
        for kind in kinds:
            if kind is Category:
                if getattr(component, "labels", None):
                    # The second is spaCy's textcat_multilabel.
                    flag = "multilabel" if is_ours(component) else "support_missing_values"
                    kind = Categories if getattr(component, flag, False) else Category
                    category_prefix = prefix if category_prefix is None else f"{prefix}{name}_"
                    own.append(kind(name, component, category_prefix))
            elif kind and kind.is_aside:
                own.append(kind(name, component, prefix + getattr(component, "prefix", "")))
            elif kind:
                kind = Position if per_sentence and kind is SentenceFields else kind
                shared[kind] = kind(name, component, prefix)
    if per_sentence and Position not in shared:
        raise ValueError("`per_sentence` needs a pipeline with a sentencizer, such as blank:en.")
    if not (shared or own):
        raise ValueError(
            "The pipeline has no trained component that sets sentences, categories, perplexity, "
            "tags or entities. To split sentences with no training, use the model blank:en."
        )
    return [*shared.values(), *own]


def _without_blanks(tags: Sequence[Any]) -> FieldValues:
    return [[row[field] if any(row[field]) else [] for row in tags] for field in range(3)]
