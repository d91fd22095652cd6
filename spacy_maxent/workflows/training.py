"""From a user's files to a saved pipeline."""

import math
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..corpora import Cluster
from ..formats import PLAIN_FORMATS, read_records
from ..formats.columns import TRAINED_COLUMNS, as_list
from ..formats.records import STANDARD_INPUT
from ..formats.sources import format_by_suffix
from ..settings import check_choice
from .evaluating import warn_if_learned
from .fitting import Fitting, check_annotations, fit_on_annotations, fit_on_text, import_arpa
from .history import Fingerprint, set_history
from .pipelines import add_component, blank_pipeline, load_pipeline
from .saving import check_destination, needed_strings, save_pipeline
from .scoring import Result
from .tasks import FACTORIES, reading_options

_HEADLINE = ("texts", "metric", "score", "baseline", "baseline_name")


def train(
    task: str,
    data: str | Path,
    output: str | Path,
    *,
    dev: str | Path | None = None,
    held_out: float = 0.2,
    settings: dict[str, Any] | None = None,
    lang: str | None = None,
    add_to: str | Path | None = None,
    name: str | None = None,
    overwrite: bool = False,
    cluster: Cluster | None = None,
    **options: Any,
) -> Result:
    """Train one component, score it on `dev` or on a held-out share, and save the pipeline.

    The pipeline is a new one for `lang`, or `add_to` with the component added.
    """
    check_choice("task", task, FACTORIES)
    if task != "lm" and cluster not in (None, Cluster()):
        raise ValueError("`jobs` and `scheduler` are for language models. Leave them out.")
    if str(data) == str(dev) == STANDARD_INPUT:
        raise ValueError("Standard input can be read only once. Give the dev set as a file.")
    is_arpa = task == "lm" and _is_arpa(data, options)
    name, settings = name or FACTORIES[task], settings or {}
    nlp = _starting_pipeline(task, lang, add_to)
    replaced: Any = dict(nlp.components).get(name)
    component = add_component(nlp, task, name, settings)
    if replaced is not None and settings.get("adapt"):
        component.from_bytes(replaced.to_bytes())
    kept = [name] if add_to is None else nlp.component_names
    check_destination(output, None if overwrite else kept)

    strings = needed_strings(nlp)
    dev_records, dev_read = None, Fingerprint()
    if dev is not None:  # read first, so that a fault in it shows before the long work
        dev_options = reading_options({task}, dev, _dev_options(data, dev, options))
        dev_records = list(dev_read.reading(read_records(dev, **dev_options)))
        check_annotations(task, dev_records, dev)
    fitting = Fitting(nlp, task, name, dev_records, held_out if dev is None else 0)
    if is_arpa:
        import_arpa(fitting, data)
    elif task == "lm":
        fit_on_text(fitting, data, reading_options({task}, data, options), cluster)
    else:
        fit_on_annotations(fitting, data, reading_options({task}, data, options), settings)

    scores, read = fitting.scores, fitting.fingerprint
    history = {"texts": read.texts, "fingerprint": read.value}
    if scores and math.isfinite(scores["score"]):  # meta.json cannot hold an infinite perplexity
        history["held_out"] = {key: scores[key] for key in _HEADLINE}
    set_history(nlp, name, history)
    if dev is not None:
        warn_if_learned(nlp, name, dev_read)
    if task == "textcat":
        nlp.meta[TRAINED_COLUMNS] = as_list(options.get("text_column") or ())
    save_pipeline(nlp, output, strings)
    return {
        "output": str(output),
        "pipeline": nlp.pipe_names,
        "component": name,
        "texts": None if is_arpa else read.texts,
        "data": str(data if dev is None else dev),
        "scored_on": scores and ("held_out" if dev is None else "dev"),
        "saved_model_saw_held_out": fitting.was_refitted,
        "components": {name: scores} if scores else {},
    }


def _dev_options(data: str | Path, dev: str | Path, options: dict[str, Any]) -> dict[str, Any]:
    """The reader options, less those that a dev file of another kind would be misread by."""
    kind = format_by_suffix(dev)
    if kind in (None, format_by_suffix(data)):
        return options
    is_text = kind == "text"
    if is_text and options.get("format") in (None, *PLAIN_FORMATS):
        return options | {"text_column": None}
    return options if is_text else options | {"format": None}


def _is_arpa(data: str | Path, options: dict[str, Any]) -> bool:
    """Takes the format out of `options`, since the dev set is in another."""
    if options.get("format") == "arpa":
        del options["format"]
        return True
    return ".arpa" in Path(str(data).lower()).suffixes[-2:]


def _starting_pipeline(task: str, lang: str | None, add_to: str | Path | None) -> Language:
    if add_to is not None:
        nlp = load_pipeline(add_to)
        if lang not in (None, nlp.lang):
            raise ValueError(f"{add_to} is a pipeline for {nlp.lang!r}, so leave `lang` out.")
        return nlp
    nlp = blank_pipeline(lang or "en")
    if task in ("lm", "tagger", "ner"):  # these read a sentence at a time
        nlp.add_pipe(FACTORIES["sentencizer"])
        set_history(nlp, FACTORIES["sentencizer"], {"bundled": True})
    return nlp
