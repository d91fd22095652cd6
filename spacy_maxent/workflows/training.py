"""From a user's files to a saved pipeline: read once, then fit, then score, then save."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..corpora import Cluster
from ..corpora.bad_rows import open_account
from ..formats import PLAIN_FORMATS, Account, read_records
from ..formats.columns import TRAINED_COLUMNS, as_list
from ..formats.records import STANDARD_INPUT
from ..formats.sources import Paths, format_by_suffix
from ..settings import check_choice
from .evaluating import warn_if_learned
from .fitting import TrainingRun, check_annotations, fit_on_annotations, read_annotations
from .fitting_lm import fit_on_text, import_arpa
from .history import Fingerprint, set_history
from .pipelines import save_pipeline
from .saving import needed_strings
from .score_categories import declining_rules, with_features
from .starting import start_training
from .suspects import suspects_writer, write_suspects
from .tasks import FACTORIES, as_paths, check_side_files, reading_options

_HEADLINE = ("texts", "metric", "score", "interval", "baseline", "baseline_name")
_COLUMN_OPTIONS = ("text_column", "label_column", "label_separator", "feature_column")


def train(
    task: str,
    data: Paths,
    output: str | Path,
    *,
    dev: str | Path | None = None,
    held_out: float | None = None,
    folds: int | None = None,
    suspects: str | Path | None = None,
    feature_column: str | Sequence[str] | None = None,
    or_bundled: bool = False,
    settings: dict[str, Any] | None = None,
    lang: str | None = None,
    add_to: str | Path | None = None,
    name: str | None = None,
    overwrite: bool = False,
    cluster: Cluster | None = None,
    bad_rows: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Train one component, score it on text that it has not seen, and save the pipeline.

    Args:
        task: "sentencizer", "textcat", "lm", "tagger" or "ner".
        data: A file or folder, several of them, or "-" for standard input. For "lm", also ARPA.
        output: The pipeline's folder. A component that is replaced there passes on its settings
            and columns, unless they are given anew.
        dev: Data to score on.
        held_out: The share of `data` to score on. With none of `dev`, `held_out` and `folds`, a
            small set of categories is cross-validated, and any other has a fifth held out.
        folds: For "textcat": score every text by cross-validation in this many folds.
        suspects: For "textcat": a file for the likeliest wrong labels.
        feature_column: For "textcat": other columns to learn from.
        or_bundled: For "sentencizer": save the bundled model unless the new one is clearly better.
        settings: The component's config.
        lang: The language of a new pipeline.
        add_to: A pipeline to add the component to.
        name: The component's name in the pipeline; by default its factory's.
        overwrite: Keep nothing of the pipeline in `output`.
        cluster: For "lm": the workers that read and count.
        bad_rows: A file for the rows that cannot be read. Without it, the first is an error.
        options: The reader options of `spacy_maxent.formats`.

    Returns:
        What was read, the scores and what was saved, as `train --json` prints them.
    """
    check_choice("task", task, FACTORIES)
    paths, name, settings = as_paths(data), name or FACTORIES[task], settings or {}
    _check_scoring(paths, dev, held_out, folds, suspects, or_bundled)
    if task != "lm" and cluster not in (None, Cluster()):
        raise ValueError("`jobs` and `scheduler` are for language models. Leave them out.")
    if task != "textcat" and (folds is not None or suspects or feature_column):
        raise ValueError("`folds`, `suspects` and `feature_column` are for textcat.")
    if task != "sentencizer" and or_bundled:
        raise ValueError("`or_bundled` is for the sentencizer, which alone has a bundled model.")
    check_side_files([suspects, bad_rows], paths + as_paths(dev or []))
    writer = suspects_writer(suspects) if suspects else None
    is_arpa = task == "lm" and _is_arpa(paths, options)

    options["feature_column"] = feature_column
    given = {key: value for key in _COLUMN_OPTIONS if (value := options.pop(key, None))}
    nlp, kept = start_training(task, name, output, settings, given, lang, add_to, overwrite)
    strings, columns = needed_strings(nlp), kept.columns | given
    options |= columns
    if "text_column" in kept.columns:  # under this name, they ask nothing of a file with no columns
        options["trained_columns"] = as_list(options.pop("text_column"))
    features = as_list(options.pop("feature_column", ()))

    run = TrainingRun(nlp, task, name, held_out, folds, bool(suspects), features, or_bundled)
    with open_account(bad_rows) as account:
        if dev is not None:  # read first, so that a fault in it shows before the long work
            _read_dev(run, dev, account.another(shared=True), _dev_options(paths[0], dev, options))
        if is_arpa:
            import_arpa(run, paths[0])
        elif task == "lm":
            fit_on_text(run, paths, account, options, cluster, Path(output))
        else:
            records = read_annotations(run, paths, account, options, kept.settings | settings)
            fit_on_annotations(run, records)

    _note_history(run, columns, account.summary())
    save_pipeline(nlp, output, strings)
    if writer:
        write_suspects(run.suspects, writer, str(suspects))
    return {
        "output": str(output),
        "pipeline": nlp.pipe_names,
        "component": name,
        "texts": None if is_arpa else run.fingerprint.texts,
        "reading": None if is_arpa else account.summary(),
        "dev_reading": run.dev_account and run.dev_account.summary(),
        "kept": kept.settings | kept.columns,
        "data": ", ".join(paths) if dev is None else str(dev),
        "scored_on": run.scored_on,
        "folds": run.folds,
        "not_scored_because": None if run.scores else run.not_scored_because,
        "saved_model_saw_held_out": run.was_refitted,
        "saved_bundled_model": run.kept_bundled,
        **(declining_rules(run.component) if task == "textcat" else {}),
        "cleaning_limits": run.cleaning_limits,
        "suspects_file": suspects and str(suspects),
        "suspect_count": len(run.suspects),
        "components": {name: run.scores} if run.scores else {},
    }


def _note_history(run: TrainingRun, columns: dict[str, Any], read: dict[str, Any]) -> None:
    history = {
        "texts": run.fingerprint.texts,
        "fingerprint": run.fingerprint.value,
        "columns": columns,
        "inferred": run.inferred_settings,
    }
    if run.scores and math.isfinite(run.scores["score"]):  # JSON has no infinite perplexity
        headline = {key: run.scores[key] for key in _HEADLINE if key in run.scores}
        history["held_out"] = headline | {"folds": run.folds if run.dev is None else None}
    set_history(run.nlp, run.name, history)
    if run.dev is not None:
        warn_if_learned(run.nlp, run.name, Fingerprint.of(run.dev))
    if run.task == "textcat":
        run.nlp.meta[TRAINED_COLUMNS] = _text_columns(read, columns)


def _check_scoring(
    paths: list[str],
    dev: str | Path | None,
    held_out: float | None,
    folds: int | None,
    suspects: str | Path | None,
    or_bundled: bool,
) -> None:
    if str(dev) == STANDARD_INPUT and STANDARD_INPUT in paths:
        raise ValueError("Standard input can be read only once. Give the dev set as a file.")
    if held_out is not None and dev is None and (folds is not None or suspects):
        raise ValueError("Cross-validation scores every text, so leave `held_out` out.")
    if or_bundled and dev is None and held_out == 0:
        raise ValueError("`or_bundled` needs texts to compare on. Give `dev`, or hold some out.")


def _read_dev(run: TrainingRun, dev: str | Path, account: Account, options: dict[str, Any]) -> None:
    records = read_records(dev, account, **reading_options({run.task}, dev, options))
    run.dev, run.dev_account = list(with_features(records, run.feature_columns, account)), account
    account.finish()
    check_annotations(run.task, run.dev, str(dev))


def _dev_options(data: str, dev: str | Path, options: dict[str, Any]) -> dict[str, Any]:
    """The reader options, less those that a dev file of another kind would be misread by."""
    kind = format_by_suffix(dev)
    if kind in (None, format_by_suffix(data)):
        return options
    is_text = kind == "text"
    if is_text and options.get("format") in (None, *PLAIN_FORMATS):
        return options | {"text_column": None}
    return options if is_text else options | {"format": None}


def _is_arpa(paths: list[str], options: dict[str, Any]) -> bool:
    """Takes the format out of `options`, since the dev set is in another."""
    is_named = options.get("format") == "arpa"
    if is_named:
        del options["format"]
    is_arpa = is_named or any(".arpa" in Path(path.lower()).suffixes[-2:] for path in paths)
    if is_arpa and len(paths) > 1:
        raise ValueError("An ARPA file is imported on its own. Leave `input` out.")
    return is_arpa


def _text_columns(read: dict[str, Any], chosen: dict[str, Any]) -> list[str]:
    """The columns that later files must have. One called "text" tells nothing about them."""
    if "text_column" in chosen:
        return as_list(chosen["text_column"])
    found = {tuple(file.get("text_columns") or ()) for file in read["files"]}
    return list(found.pop()) if len(found) == 1 and found != {("text",)} else []
