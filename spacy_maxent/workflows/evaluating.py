"""A pipeline's scores and mistakes on annotated data."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language

from .. import progress
from ..corpora.long_texts import run_pipeline
from ..features.boundaries import mark_sentence_starts
from ..formats import Record, make_docs, read_records
from ..formats.columns import TRAINED_COLUMNS
from ..pipeline.upstream import bare_copy
from .history import Fingerprint, bundled_components, history_of, training_report
from .score_categories import CategoryScorer
from .score_perplexity import PerplexityScorer
from .score_sentences import SentenceScorer
from .score_tokens import EntityScorer, TagScorer
from .scoring import Case, Result, Scorer, View
from .tasks import reading_options, tasks_of

_SCORERS: dict[str, type[Scorer]] = {
    "sentencizer": SentenceScorer,
    "tagger": TagScorer,
    "ner": EntityScorer,
    "textcat": CategoryScorer,
    "lm": PerplexityScorer,
}
_BATCH_TEXTS = 500
_BATCH_CHARACTERS = 200_000


def evaluate(
    nlp: Language, data: str | Path, *, components: Sequence[str] = (), **options: Any
) -> Result:
    """Score each of our components, or those named, for which `data` has answers.

    A component is named as in the pipeline, or by its task.
    """
    tasks = tasks_of(nlp, components)
    if not components:  # a splitter that `train` added only to serve the others is not of interest
        served = {name: tasks[name] for name in tasks if name not in bundled_components(nlp.meta)}
        tasks = served or tasks
    options = {"trained_columns": nlp.meta.get(TRAINED_COLUMNS, ())} | options
    records = read_records(data, **reading_options(set(tasks.values()), data, options))
    fingerprint = Fingerprint()
    results = score_records(nlp, tasks, fingerprint.reading(records))
    skipped = {
        name: f"the data has no {needs(task)}"
        for name, task in tasks.items()
        if name not in results
    }
    if not results:
        reasons = "; ".join(f"for {name}, {reason}" for name, reason in skipped.items())
        raise ValueError(f"There is nothing to score in {data}: {reasons}.")
    for name in results:
        warn_if_learned(nlp, name, fingerprint)
    return {"data": str(data), "components": results, "skipped": skipped}


def needs(task: str) -> str:
    """What data must hold to be scored on."""
    return _SCORERS[task].needs


def warn_if_learned(nlp: Language, name: str, scored: Fingerprint) -> None:
    if history_of(nlp, name).get("fingerprint") == scored.value:
        warnings.warn(
            f"{name} was trained on these very texts, so its scores and confidences are too "
            "good. Evaluate on other texts.",
            stacklevel=3,
        )


def score_records(
    nlp: Language, tasks: dict[str, str], records: Iterable[Record]
) -> dict[str, Result]:
    """The result of each of these components that had anything to be scored on."""
    scorers = {name: _SCORERS[task](nlp.get_pipe(name)) for name, task in tasks.items()}
    last = max(map(nlp.pipe_names.index, tasks))
    with nlp.select_pipes(disable=nlp.pipe_names[last + 1 :]):
        for batch in _batches(progress.track(records, "Evaluating")):
            cases: dict[tuple[View, int], Case] = {}  # scorers with the same view share a run
            for scorer in scorers.values():
                keys = [
                    (view, i) for i, record in enumerate(batch) if (view := scorer.view(record))
                ]
                new = [key for key in keys if key not in cases]
                cases.update(zip(new, _run(nlp, [(v, batch[i]) for v, i in new]), strict=True))
                scorer.texts += len(keys)
                for key in keys:
                    scorer.add(cases[key])
    return {
        name: {"task": tasks[name], "texts": scorer.texts}
        | result
        | {"objectives": training_report(scorer.component)["objectives"]}
        for name, scorer in scorers.items()
        if (result := scorer.result()) is not None
    }


def _run(nlp: Language, wanted: list[tuple[View, Record]]) -> Iterator[Case]:
    docs, golds = [], []
    for view, record in wanted:
        gold = None if view == "text" else next(make_docs(nlp, [record], gold_tokens=True))
        doc = nlp.tokenizer(record.text) if gold is None else bare_copy(gold)
        if view == "sentences":
            mark_sentence_starts(doc, [start for start, _ in record.sents or ()])
        docs.append(doc)
        golds.append(gold)
    return map(Case, (record for _, record in wanted), run_pipeline(nlp, docs), golds, strict=True)


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.text)
        if len(batch) == _BATCH_TEXTS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch
