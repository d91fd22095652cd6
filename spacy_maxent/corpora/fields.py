"""What each kind of component adds to a row."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from spacy.attrs import ENT_IOB, IS_SPACE, ORTH, POS, TAG
from spacy.language import Language
from spacy.tokens import Doc, Span

_INSIDE, _BEGINS = 1, 3  # values of ENT_IOB


class Passage(NamedTuple):
    """What one output row is about: a whole text, or one of its sentences."""

    tokens: Any  # a Doc or a Span
    text: str  # of the whole Doc
    shift: int = 0  # added to the offsets that are written


@dataclass(frozen=True)
class Fields:
    """Values that are read from a Doc together."""

    component: str
    prefix: str  # of the fields' names
    base_names: ClassVar[tuple[str, ...]]

    @property
    def names(self) -> list[str]:
        return [self.prefix + name for name in self.base_names]

    def read(self, passage: Passage) -> tuple[Any, ...]:
        raise NotImplementedError


class Sentences(Fields):
    base_names = ("sentences",)

    def read(self, passage: Passage) -> tuple[Any, ...]:
        return ([(start, end) for _, start, end in sentences(passage.tokens.doc, passage.text)],)


class Position(Fields):
    base_names = ("start", "end")

    def read(self, passage: Passage) -> tuple[Any, ...]:
        start, end = _trimmed(passage.tokens[:], passage.text)
        return passage.shift + start, passage.shift + end


@dataclass(frozen=True)
class Scores(Fields):
    extension_prefix: str
    base_names = ("perplexity", "log10_prob", "oov_rate")

    def read(self, passage: Passage) -> tuple[Any, ...]:
        get = passage.tokens._.get
        values = [get(self.extension_prefix + name) for name in self.base_names]
        return (None, None, None) if values[0] is None else tuple(map(_finite, values))


@dataclass(frozen=True)
class Category(Fields):
    labels: tuple[str, ...]
    decision: str | None  # the extension that holds our classifier's answer, which can be none
    base_names = ("predicted_label", "confidence", "label_scores")

    def read(self, passage: Passage) -> tuple[Any, ...]:
        # A classifier scores even an empty text, with its priors.
        if not passage.text or passage.text.isspace():
            return None, None, None
        doc = passage.tokens.doc
        scores = {label: float(doc.cats[label]) for label in self.labels}
        chosen = doc._.get(self.decision) if self.decision else None
        # Categorizers with the same prefix share the extension.
        return *self._decide(scores, chosen and [name for name in chosen if name in scores]), scores

    def _decide(self, scores: dict[str, float], chosen: list[str] | None) -> tuple[Any, float]:
        best = max(scores, key=scores.__getitem__)
        return None if chosen == [] else best, scores[best]


@dataclass(frozen=True)
class Categories(Category):
    threshold: float | None  # of spaCy's own classifier
    base_names = ("predicted_labels", "confidence", "label_scores")

    def _decide(self, scores: dict[str, float], chosen: list[str] | None) -> tuple[Any, float]:
        """The labels that apply, and the probability of the least likely yes or no."""
        if chosen is None:
            chosen = [label for label, score in scores.items() if score >= (self.threshold or 0.5)]
        return chosen, min(p if label in chosen else 1 - p for label, p in scores.items())


class Tags(Fields):
    base_names = ("tokens", "tags", "pos")

    def read(self, passage: Passage) -> tuple[Any, ...]:
        strings = passage.tokens.vocab.strings
        rows = passage.tokens.to_array([int(ORTH), int(TAG), int(POS), int(IS_SPACE)])
        columns = rows[rows[:, 3] == 0, :3].T.tolist()
        return tuple([*map(strings.__getitem__, c)] if any(c) else [] for c in columns)


class Entities(Fields):
    base_names = ("entities",)

    def read(self, passage: Passage) -> tuple[Any, ...]:
        """Those that begin in the passage. `Span.ents` would search the whole Doc each time."""
        tokens, text, shift = passage
        doc, span, found = tokens.doc, tokens[:], []
        for index in (span.to_array([int(ENT_IOB)]).ravel() == _BEGINS).nonzero()[0].tolist():
            first = last = span[index]
            while last.i + 1 < len(doc) and last.nbor().ent_iob == _INSIDE:
                last = last.nbor()
            start, end, kind = first.idx, last.idx + len(last), first.ent_type_
            found.append(
                {"start": shift + start, "end": shift + end, "label": kind, "text": text[start:end]}
            )
        return (found,)


def pipeline_fields(nlp: Language, prefix: str, per_sentence: bool) -> list[Fields]:
    """The fields of every component that says what it assigns."""
    shared: dict[type[Fields], Fields] = {}
    own: list[Fields] = []
    component: Any
    for name, component in nlp.pipeline:
        assigns = set(nlp.get_pipe_meta(name).assigns)
        for kind, attributes in (
            (Position if per_sentence else Sentences, {"doc.sents", "token.is_sent_start"}),
            (Tags, {"token.tag", "token.pos"}),
            (Entities, {"doc.ents"}),
        ):
            if assigns & attributes:
                shared[kind] = kind(name, prefix)
        if nlp.get_pipe_meta(name).factory == "ngram_lm":
            own.append(Scores(name, prefix + component.prefix, component.prefix))
        elif "doc.cats" in assigns and getattr(component, "labels", None):
            is_first = not any(isinstance(fields, Category) for fields in own)
            own.append(
                _category_fields(name, component, prefix if is_first else f"{prefix}{name}_")
            )
    if per_sentence and Position not in shared:
        raise ValueError("`per_sentence` needs a pipeline with a sentencizer, such as blank:en.")
    return [*shared.values(), *own]


def _category_fields(name: str, component: Any, prefix: str) -> Category:
    labels = tuple(component.labels)
    is_ours = getattr(component, "factory", None) == "maxent_textcat"
    decision = f"{component.prefix}maxent_labels" if is_ours else None
    if is_ours and component.multilabel:
        return Categories(name, prefix, labels, decision, None)
    if getattr(component, "support_missing_values", False):  # spaCy's textcat_multilabel
        return Categories(name, prefix, labels, None, component.cfg["threshold"])
    return Category(name, prefix, labels, decision)


def sentences(doc: Doc, text: str) -> Iterator[tuple[Span, int, int]]:
    """Each sentence that has words, with its offsets less any whitespace around it."""
    for span in doc.sents:
        start, end = _trimmed(span, text)
        if start < end:
            yield span, start, end


def _trimmed(span: Span, text: str) -> tuple[int, int]:
    start = span.start_char
    words = text[start : span.end_char].rstrip()
    return start + len(words) - len(words.lstrip()), start + len(words)


def _finite(value: float) -> float:
    """JSON has no infinity, which a model with no smoothing can give."""
    return value if math.isfinite(value) else math.copysign(sys.float_info.max, value)
