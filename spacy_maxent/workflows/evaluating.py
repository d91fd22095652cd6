"""A pipeline's scores and mistakes on annotated data."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training.batchers import minibatch_by_words

from .. import progress
from ..corpora.bad_rows import open_account
from ..formats import Account, Record, read_records
from ..formats.columns import TRAINED_COLUMNS, as_list
from ..formats.sources import Paths
from .history import Fingerprint, bundled_components, history_of, training_report
from .score_categories import CategoryScorer, with_features
from .score_perplexity import PerplexityScorer
from .score_sentences import SentenceScorer
from .score_tokens import EntityScorer, TagScorer
from .scoring import Scorer
from .tasks import as_paths, check_side_files, reading_options, tasks_of

_SCORERS: dict[str, type[Scorer]] = {
    scorer.task: scorer
    for scorer in (SentenceScorer, TagScorer, EntityScorer, CategoryScorer, PerplexityScorer)
}
_BATCH_CHARACTERS = 200_000


def evaluate(
    nlp: Language,
    data: Paths,
    *,
    components: Sequence[str] = (),
    bad_rows: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score each of our components for which `data` has answers.

    Args:
        nlp: The pipeline.
        data: A file or folder, several of them, or "-" for standard input.
        components: Only these, each named as in the pipeline or by its task.
        bad_rows: A file for the rows that cannot be read. Without it, the first is an error.
        options: The reader options of `spacy_maxent.formats`.

    Returns:
        What was read and each component's scores, as `evaluate --json` prints them.
    """
    paths, tasks = as_paths(data), tasks_of(nlp, components)
    check_side_files([bad_rows], paths)
    if not components:  # a splitter that `train` added only to serve the others is not of interest
        served = {name: tasks[name] for name in tasks if name not in bundled_components(nlp.meta)}
        tasks = served or tasks
    options = reading_options(set(tasks.values()), paths, _trained_options(nlp, tasks) | options)
    textcats: list[Any] = [nlp.get_pipe(name) for name in tasks if tasks[name] == "textcat"]
    features = [column for textcat in textcats for column in textcat.columns]
    fingerprint = Fingerprint()
    with open_account(bad_rows) as account:
        records = with_features(read_records(paths, account, **options), features, account)
        results = score_records(nlp, tasks, fingerprint.reading(records), account)
    skipped = {
        name: f"the data has no {needs(task)}"
        for name, task in tasks.items()
        if name not in results
    }
    if not results:
        reasons = "; ".join(f"for {name}, {reason}" for name, reason in skipped.items())
        raise ValueError(f"There is nothing to score in {', '.join(paths)}: {reasons}.")
    for name in results:
        warn_if_learned(nlp, name, fingerprint)
    return {
        "data": ", ".join(paths),
        "reading": account.summary(),
        "components": results,
        "skipped": skipped,
    }


def needs(task: str) -> str:
    """What data must hold to be scored on."""
    return _SCORERS[task].needs


def warn_if_learned(nlp: Language, name: str, scored: Fingerprint) -> None:
    if history_of(nlp.meta, name).get("fingerprint") == scored.value:
        warnings.warn(
            f"{name} was trained on these very texts, so its scores and confidences are too "
            "good. Evaluate on other texts.",
            stacklevel=3,
        )


def score_records(
    nlp: Language, tasks: dict[str, str], records: Iterable[Record], account: Account | None = None
) -> dict[str, dict[str, Any]]:
    """The scores of each of these components that had anything to be scored on."""
    scorers = {name: _SCORERS[task](nlp.get_pipe(name)) for name, task in tasks.items()}
    for batch in minibatch_by_words(
        progress.track(records, "Evaluating"),
        _BATCH_CHARACTERS,
        get_length=lambda record: len(record.text) + 100,  # so that short texts fill a batch too
    ):
        for scorer in scorers.values():
            if wanted := list(filter(scorer.has_answer, batch)):
                scorer.add(wanted)
                scorer.texts += len(wanted)
        unused = sum(not any(s.has_answer(record) for s in scorers.values()) for record in batch)
        if account and unused:
            account.skip("with no answer to score", unused)
    return {name: scores for name, scorer in scorers.items() if (scores := scores_of(scorer))}


def scores_of(scorer: Scorer) -> dict[str, Any] | None:
    """What a scorer has counted, with the component's training curve."""
    if (scores := scorer.scores()) is None:
        return None
    curve = training_report(scorer.component)["objectives"]
    return {"task": scorer.task, "texts": scorer.texts} | scores | {"objectives": curve}


def _trained_options(nlp: Language, tasks: dict[str, str]) -> dict[str, Any]:
    """Reader options that find the columns which the pipeline's categorizer was trained on."""
    name = next((name for name, task in tasks.items() if task == "textcat"), "")
    columns = history_of(nlp.meta, name).get("columns", {})
    return {
        "trained_columns": nlp.meta.get(TRAINED_COLUMNS, ()),
        "trained_label_columns": as_list(columns.get("label_column", ())),
        "label_separator": columns.get("label_separator"),
    }
