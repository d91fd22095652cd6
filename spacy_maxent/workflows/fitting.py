"""Fitting one component of a pipeline, and scoring it on text that it has not seen."""

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from .. import progress
from ..corpora import Cluster, fit_language_model
from ..formats import Record, list_files, make_docs, read_lines, read_records
from ..formats.records import fault
from ..pipeline.component import NoLabelsError
from .converting import read_whole
from .evaluating import needs, score_records
from .held_out import HeldOut
from .history import Fingerprint
from .pipelines import add_component
from .scoring import Result
from .tasks import FACTORIES, has_annotation

_MAX_HELD_OUT_TEXTS = 2_000
_MAX_HELD_OUT_CHARACTERS = 1_000_000  # for a language model
# A language model's text is kept for a second fit only up to here. Beyond it, the held-out part is
# at most 2% of the whole.
_MAX_REFIT_CHARACTERS = 50 * _MAX_HELD_OUT_CHARACTERS
_MISSING = {
    "sentencizer": 'sentences. Give one a line, CoNLL-U, or JSONL with "sents"',
    "tagger": "tags. Give CoNLL-U, or a .spacy file with tags",
    "ner": "entities. Give an IOB file, or a .spacy file with entities",
    "textcat": "labels. Set `label_column`, or give one folder per label",
    "lm": "texts",
}


@dataclass
class Fitting:
    """What is to be trained, and afterwards how that went."""

    nlp: Language
    task: str
    name: str
    dev: list[Record] | None
    held_out: float
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    scores: Result | None = None
    was_refitted: bool = False

    @property
    def component(self) -> Any:
        return self.nlp.get_pipe(self.name)

    def score(self, records: Iterable[Record]) -> Result | None:
        return score_records(self.nlp, {self.name: self.task}, records).get(self.name)

    def score_dev(self) -> None:
        if self.dev is not None:
            self.scores = self.score(self.dev)
            if self.scores is None:
                raise ValueError(f"The dev set has no {needs(self.task)}.")


def check_annotations(task: str, records: list[Record], path: str | Path) -> None:
    if not any(has_annotation(task, record) for record in records):
        raise NoLabelsError(f"{path} has no {_MISSING[task if records else 'lm']}.")


def fit_on_annotations(
    fitting: Fitting, data: str | Path, options: dict[str, Any], settings: dict[str, Any]
) -> None:
    """Score a model that was trained without the held-out part, then train on everything."""
    nlp, task = fitting.nlp, fitting.task
    held_out = HeldOut[Record](fitting.held_out, _MAX_HELD_OUT_TEXTS)
    records, labels = read_whole(fitting.fingerprint.reading(read_records(data, **options)))
    check_annotations(task, records, data)
    if empty := [record for record in records if not record.text.strip()]:
        message = f"nothing is learned from an empty text ({len(empty):,} of {len(records):,})."
        warnings.warn(str(fault(empty[0].path, empty[0].line, message)), stacklevel=2)
    if task == "textcat" and "multilabel" not in settings and _is_multilabel(records):
        add_component(nlp, task, fitting.name, settings | {"multilabel": True})
    component, start = fitting.component, fitting.component.model

    def fit(part: list[Record]) -> None:
        component.model = start  # what `adapt` corrects
        docs = make_docs(nlp, part, gold_tokens=task in ("tagger", "ner"), labels=labels)
        component.fit(progress.track(docs, "Training", total=len(part)))

    rest = list(held_out.rest(records))
    if unseen := held_out.items:
        bundled = _score_bundled(fitting, unseen)
        # Very little data may have all of its annotations in the held-out part.
        with contextlib.suppress(NoLabelsError):
            fit(rest)
            fitting.scores = fitting.score(unseen)
        fitting.was_refitted = True
    else:
        bundled = _score_bundled(fitting, fitting.dev or [])
    fit(records)
    fitting.score_dev()
    if bundled and fitting.scores and bundled["score"] > fitting.scores["score"]:
        warnings.warn(
            f"The bundled sentence model scores higher on these texts ({bundled['score']:.1%}). "
            "To correct it with your data instead of starting afresh, use --set adapt=true.",
            stacklevel=2,
        )


def _is_multilabel(records: list[Record]) -> bool:
    labelled = (record for record in records if record.labels is not None and record.text.strip())
    return any(len(record.labels or ()) != 1 for record in labelled)


def _score_bundled(fitting: Fitting, records: list[Record]) -> Result | None:
    """A sentencizer that has not been fitted yet answers with its bundled model."""
    if fitting.task != "sentencizer" or fitting.component.adapt:
        return None
    has_bundled = fitting.nlp.get_pipe_config(fitting.name)["templates"] == "default"
    return fitting.score(records) if has_bundled else None


def fit_on_text(
    fitting: Fitting, data: str | Path, options: dict[str, Any], cluster: Cluster | None
) -> None:
    """Train a language model on a stream."""
    lm = fitting.component
    source = lm.units.attribute.source
    earlier = {getattr(component, "factory", None) for component in lm.earlier_components()}
    if source not in ("ORTH", "NORM") and earlier <= {FACTORIES["sentencizer"]}:
        raise ValueError(f"Nothing in the pipeline sets {source}. Name one that does in `add_to`.")
    items: Iterable[Any]
    if source == "ORTH" and all(file.format == "tokens" for file in list_files(data, **options)):
        items = read_lines(data, encoding=options.get("encoding"))
    else:
        items = read_records(data, **options)
    held_out = HeldOut[Any](fitting.held_out, _MAX_HELD_OUT_TEXTS, _MAX_HELD_OUT_CHARACTERS)
    everything: list[Any] = []

    def remembered(items: Iterable[Any]) -> Iterator[Any]:
        for item in fitting.fingerprint.reading(items):
            if fitting.held_out and fitting.fingerprint.characters <= _MAX_REFIT_CHARACTERS:
                everything.append(item)
            elif everything:
                everything.clear()
            yield item
        if not fitting.fingerprint.characters:
            raise ValueError(f"{data} has no texts.")

    fit_language_model(lm, held_out.rest(remembered(progress.track(items, "Reading"))), cluster)
    if unseen := held_out.items:
        fitting.scores = fitting.score(map(_as_record, unseen))
        if everything:
            fit_language_model(lm, progress.track(everything, "Training"), cluster)
            fitting.was_refitted = True
    fitting.score_dev()
    _keep_percentiles(fitting)


def import_arpa(fitting: Fitting, path: str | Path) -> None:
    fitting.component.from_arpa(path)
    fitting.score_dev()
    _keep_percentiles(fitting)


def _as_record(item: Record | str) -> Record:
    if isinstance(item, Record):
        return item
    words = item.split()
    return Record(" ".join(words), words=words, tokenized=True)


def _keep_percentiles(fitting: Fitting) -> None:
    """They come from the scored model: the saved one may have learned the held-out text."""
    if fitting.scores:
        fitting.component.model.percentiles = np.array(fitting.scores["percentiles"])
