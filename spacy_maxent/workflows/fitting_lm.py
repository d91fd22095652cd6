"""Fitting a language model on a stream of text, or importing one, and scoring it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import progress
from ..corpora import Cluster, fit_language_model
from ..formats import Account, Record, list_files, read_lines, read_records
from ..pipeline.cleaning import fit_limits
from .fitting import MAX_HELD_OUT_TEXTS, TrainingRun
from .held_out import HeldOutSample
from .tasks import FACTORIES, reading_options

_MAX_HELD_OUT_CHARACTERS = 1_000_000
# Beyond this the held-out part is at most 2% of the text, and not worth a second fit.
_MAX_REFIT_CHARACTERS = 50 * _MAX_HELD_OUT_CHARACTERS


def fit_on_text(
    run: TrainingRun,
    paths: list[str],
    account: Account,
    options: dict[str, Any],
    cluster: Cluster | None,
    output: Path,
) -> None:
    """Score a model that lacks a held-out part and, unless the text is large, train on it all."""
    lm = run.component
    column = lm.units.attribute.source
    earlier = {getattr(component, "factory", None) for component in lm.upstream().components}
    if column not in ("ORTH", "NORM") and earlier <= {FACTORIES["sentencizer"]}:
        raise ValueError(f"Nothing in the pipeline sets {column}. Name one that does in `add_to`.")
    options = reading_options({run.task}, paths, options)
    files = list_files(paths, Account(), **options)
    are_lines = column == "ORTH" and all(file.format == "tokens" for file in files)
    # A pipe cannot be read again, so its text is kept for the second fit.
    is_pipe = not all(Path(file.path).is_file() for file in files)
    piped: list[Any] = []

    def read(account: Account) -> Iterable[Any]:
        if are_lines:
            return read_lines(paths, encoding=options.get("encoding"), account=account)
        return read_records(paths, account, **options)

    def first_pass() -> Iterator[Any]:
        for item in run.fingerprint.reading(progress.track(read(account), "Reading")):
            if is_pipe and run.held_out_share:
                if run.fingerprint.characters <= _MAX_REFIT_CHARACTERS:
                    piped.append(item)
                else:
                    piped.clear()
            yield item
        account.finish()
        if not run.fingerprint.characters:
            raise ValueError(f"{', '.join(paths)} has no texts.")

    # The system's temporary folder may be in memory, so spill to the model's own disk.
    disk = next(parent for parent in output.resolve().parents if parent.exists())
    sample = HeldOutSample[Any](run.held_out_share, MAX_HELD_OUT_TEXTS, _MAX_HELD_OUT_CHARACTERS)
    fit_language_model(lm, sample.rest(first_pass()), cluster, spill_folder=disk)
    unseen = list(map(_as_record, sample.items))
    _score(run, unseen)
    if unseen and run.fingerprint.characters <= _MAX_REFIT_CHARACTERS:
        # The saved model has learned the held-out text, so it keeps the first one's figures.
        percentiles, lm.model = lm.model.percentiles, None
        again = piped if is_pipe else read(account.another())
        fit_language_model(lm, progress.track(again, "Training"), cluster, spill_folder=disk)
        lm.model.percentiles, lm.limits = percentiles, run.cleaning_limits
        run.was_refitted = True


def import_arpa(run: TrainingRun, path: str) -> None:
    run.component.from_arpa(path)
    run.not_scored_because = "an ARPA file has no text to hold out"
    _score(run, [])


def _score(run: TrainingRun, held_out: list[Record]) -> None:
    """Score on the dev or held-out texts, and keep what filters need to know of trusted text."""
    run.scores = run.score(held_out)
    run.score_dev()
    if run.scores:
        run.component.model.percentiles = np.array(run.scores["percentiles"])
        texts = (record.text for record in run.dev or held_out)
        run.cleaning_limits = fit_limits(run.component, texts)


def _as_record(item: Record | str) -> Record:
    if isinstance(item, Record):
        return item
    words = [word.decode() for word in item.encode().split()]  # at ASCII whitespace only
    return Record(" ".join(words), words=words, tokenized=True)
