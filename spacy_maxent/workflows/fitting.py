"""Fitting one component on annotated texts, and scoring it on some that it has not seen."""

import contextlib
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from spacy.language import Language

from .. import progress
from ..formats import Account, Record, make_docs, read_records
from ..pipeline.component import NoLabelsError
from ..textcat.copies import copy_key
from .converting import read_whole
from .evaluating import needs, score_records, scores_of
from .held_out import HeldOutSample
from .history import Fingerprint
from .pipelines import add_component
from .score_categories import CategoryScorer, feature_cells, with_features
from .suspects import SuspectRow, for_report
from .tasks import has_annotation, reading_options

MAX_HELD_OUT_TEXTS = 2_000
_USUAL_SHARE = 0.2
_USUAL_FOLDS = 5
# Of such sets a fifth is under 1,000 texts, whose accuracy is uncertain by two or three points.
_CROSS_VALIDATED_SIZES = range(10, 5_001)
_MISSING = {
    "sentencizer": 'sentences. Give one a line, CoNLL-U, or JSONL with "sents"',
    "tagger": "tags. Give CoNLL-U, or a .spacy file with tags",
    "ner": "entities. Give an IOB file, JSONL with their offsets, or a .spacy file with entities",
    "textcat": "labels. Set `label_column`, or give one folder per label",
    "lm": "texts",
}


@dataclass
class TrainingRun:
    """What is to be trained and how it is to be scored, and afterwards how that went."""

    nlp: Language
    task: str
    name: str
    held_out: float | None
    folds: int | None
    wants_suspects: bool
    feature_columns: list[str]
    or_bundled: bool
    dev: list[Record] | None = None
    dev_account: Account | None = None

    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    inferred_settings: list[str] = field(default_factory=list)
    scores: dict[str, Any] | None = None
    not_scored_because: str = "there are too few texts to hold any out and score them"
    was_refitted: bool = False
    kept_bundled: bool = False
    suspects: list[SuspectRow] = field(default_factory=list)
    cleaning_limits: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.held_out == 0:
            self.not_scored_because = "the share to hold out is 0"

    @property
    def component(self) -> Any:
        return self.nlp.get_pipe(self.name)

    @property
    def scored_on(self) -> str | None:
        if self.scores is None:
            return None
        return "dev" if self.dev is not None else "folds" if self.folds else "held_out"

    @property
    def held_out_share(self) -> float:
        share = _USUAL_SHARE if self.held_out is None else self.held_out
        return share if self.dev is None else 0

    def score(
        self, records: Iterable[Record], account: Account | None = None
    ) -> dict[str, Any] | None:
        return score_records(self.nlp, {self.name: self.task}, records, account).get(self.name)

    def score_dev(self) -> None:
        if self.dev is not None:
            self.scores = self.score(self.dev, self.dev_account)
            if self.scores is None:
                raise ValueError(f"The dev set has no {needs(self.task)}.")


def check_annotations(task: str, records: list[Record], source: str) -> None:
    if not any(has_annotation(task, record) for record in records):
        raise NoLabelsError(f"{source} has no {_MISSING[task if records else 'lm']}.")


def read_annotations(
    run: TrainingRun,
    paths: list[str],
    account: Account,
    options: dict[str, Any],
    settings: dict[str, Any],
) -> list[Record]:
    """All the records. A categorizer becomes multi-label if they say so and `settings` do not."""
    options = reading_options({run.task}, paths, options)
    multilabel, is_named = bool(settings.get("multilabel")), "label_column" in options
    found = with_features(read_records(paths, account, **options), run.feature_columns, account)
    records, _ = read_whole(found, account, multilabel, is_named)
    account.finish()
    run.fingerprint = Fingerprint.of(records)
    check_annotations(run.task, records, ", ".join(paths))
    label_columns = set(map(str.casefold, records[0].label_columns))
    if leaking := [name for name in run.feature_columns if name.casefold() in label_columns]:
        raise ValueError(f"{leaking[0]!r} holds the labels, so it cannot be a `feature_column`.")
    if empty := [record for record in records if not record.text.strip()]:
        message = f"nothing is learned from an empty text ({len(empty):,} of {len(records):,})."
        warnings.warn(str(empty[0].fault(message)), stacklevel=2)
    if run.task == "textcat" and "multilabel" not in settings and _is_multilabel(records):
        add_component(run.nlp, run.task, run.name, settings | {"multilabel": True})
        run.inferred_settings.append("multilabel")
    return records


def fit_on_annotations(run: TrainingRun, records: list[Record]) -> None:
    """Leave the component trained on all the records, and its scores in `run`."""
    if run.task == "textcat" and _wants_folds(run, records):
        _cross_validate(run, records)
        run.score_dev()
        return
    component, start = run.component, run.component.model
    sample = HeldOutSample[Record](run.held_out_share, MAX_HELD_OUT_TEXTS)
    rest, unseen = list(sample.rest(records)), sample.items
    bundled = _score_bundled(run, unseen or run.dev or [])
    if unseen:
        # Very little data may have all of its annotations in the held-out part.
        with contextlib.suppress(NoLabelsError):
            _fit(run, rest)
            run.scores = run.score(unseen)
        component.model, run.was_refitted = start, True  # `start` is what `adapt` corrects
    _fit(run, records)
    run.score_dev()
    if run.or_bundled and not (bundled and run.scores and _is_clearly_better(run.scores, bundled)):
        component.model, run.scores = start, bundled
        run.kept_bundled, run.was_refitted = True, False
    elif bundled and run.scores and bundled["score"] > run.scores["score"]:
        warnings.warn(
            f"The bundled sentence model scores higher on these texts ({bundled['score']:.1%}). "
            "To correct it with your data instead of starting afresh, use --set adapt=true.",
            stacklevel=2,
        )


def _fit(run: TrainingRun, records: list[Record]) -> None:
    tracked = progress.track(records, "Training", total=len(records))
    if run.task == "textcat":
        run.component.fit((record.text for record in tracked), **_answers(run, records))
    else:
        run.component.fit(make_docs(run.nlp, tracked, gold_tokens=run.task != "sentencizer"))


def _answers(run: TrainingRun, records: list[Record]) -> dict[str, Any]:
    """The keywords of the categorizer's `fit`."""
    return {
        "labels": [record.labels if record.cats is None else record.cats for record in records],
        "columns": feature_cells(records, run.feature_columns),
    }


def _wants_folds(run: TrainingRun, records: list[Record]) -> bool:
    if run.folds is not None or run.wants_suspects:
        return True
    if run.dev is not None or run.held_out is not None:
        return False
    # An encoder costs more than the fits, and cross-validation encodes each text only once.
    has_encoder = run.nlp.get_pipe_config(run.name).get("encoder") is not None
    texts = len({copy_key(record.text) for record in records if record.labels is not None})
    return has_encoder or texts in _CROSS_VALIDATED_SIZES


def _cross_validate(run: TrainingRun, records: list[Record]) -> None:
    """Train on all the records, find the suspects and, without a dev set, score out of fold."""
    texts = (record.text for record in progress.track(records, "Training", total=len(records)))
    folds = _USUAL_FOLDS if run.folds is None else run.folds
    found = run.component.cross_validate(texts, **_answers(run, records), folds=folds, fit=True)
    run.suspects = [SuspectRow(records[suspect.index], suspect) for suspect in found.suspects]
    if run.dev is not None:
        return
    run.folds, run.was_refitted = found.folds, True
    # The trained model knows these texts, so it cannot explain the folds' mistakes.
    scorer = CategoryScorer(run.component, explains=False)
    for record, prediction in zip(records, found.predictions, strict=True):
        if prediction is not None:
            scorer.count(record, prediction)
    scorer.texts = found.texts
    if scores := scores_of(scorer):
        if not run.component.multilabel:
            scores["interval"] = found.interval  # in which copies count once
        overlaps = [overlap._asdict() for overlap in found.overlaps]
        run.scores = scores | for_report(run.suspects) | {"overlaps": overlaps}


def _is_multilabel(records: list[Record]) -> bool:
    labelled = (record for record in records if record.labels is not None and record.text.strip())
    return any(len(record.labels or ()) != 1 for record in labelled)


def _score_bundled(run: TrainingRun, records: list[Record]) -> dict[str, Any] | None:
    """A sentencizer that has not been fitted yet answers with its bundled model."""
    if run.task != "sentencizer" or (run.component.adapt and not run.or_bundled):
        return None
    has_bundled = run.nlp.get_pipe_config(run.name)["templates"] == "default"
    if run.or_bundled and not has_bundled:
        raise ValueError("No model is bundled for these `templates`, so leave `or_bundled` out.")
    return run.score(records) if has_bundled else None


def _is_clearly_better(scores: dict[str, Any], rival: dict[str, Any]) -> bool:
    """Whether it makes fewer mistakes by two standard deviations of their difference."""
    own, other = scores["mistake_count"], rival["mistake_count"]
    return other - own > 2 * math.sqrt(own + other)
