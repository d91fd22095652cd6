"""The five kinds of component, and how each reads a file."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..formats import Record, list_files
from ..formats.decoding import split_lines

# In pipeline order: each may use what those before it set.
FACTORIES = {
    "sentencizer": "maxent_sentencizer",
    "tagger": "maxent_tagger",
    "ner": "maxent_ner",
    "textcat": "maxent_textcat",
    "lm": "ngram_lm",
}
_PROBED_LINES = 200
# Plain text holds no answers for these tasks, so their .txt files are in the task's usual format.
_ANNOTATED_FORMATS = {"textcat": "tsv", "tagger": "conllu", "ner": "iob"}


def tasks_of(nlp: Language, wanted: Sequence[str] = ()) -> dict[str, str]:
    """The task of each of our components, or of those wanted by name or task, in pipeline order."""
    by_factory = {factory: task for task, factory in FACTORIES.items()}
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    tasks = {name: by_factory[f] for name, f in factories.items() if f in by_factory}
    if not tasks:
        raise ValueError(f"The pipeline has none of {', '.join(by_factory)}. Add one with `train`.")
    for name in wanted:
        if name not in tasks and name not in tasks.values():
            raise ValueError(f"There is no component {name!r}. Choose from {', '.join(tasks)}.")
    return {name: task for name, task in tasks.items() if not wanted or {name, task} & {*wanted}}


def has_annotation(task: str, record: Record) -> bool:
    """Whether a record holds answers of the kind that a task gives."""
    if task == "textcat":
        return record.labels is not None
    if task == "sentencizer":
        return bool(record.sents)
    if task == "tagger":
        return any(record.pos or ()) or any(record.tags or ())
    if task == "ner" and record.doc is not None:  # which may be annotated only in part
        return bool(record.words) and record.doc.has_annotation("ENT_IOB")
    return task == "lm" or record.entities is not None


def reading_options(tasks: set[str], path: str | Path, options: dict[str, Any]) -> dict[str, Any]:
    """The user's reader options, with the defaults that suit these tasks."""
    options = {"with_labels": "textcat" in tasks} | options
    if options.get("format") not in (None, "folders"):
        return options
    first = list_files(path, **options)[0]
    if first.format != "text" or first.label is not None:
        return options
    if len(tasks) == 1 and (format := _ANNOTATED_FORMATS.get(min(tasks))):
        is_folder = format == "tsv" and Path(path).is_dir()
        return options | {"format": "folders" if is_folder else format}
    if "lm" not in tasks:
        return {"plain_text": "sentences"} | options
    # Wrapped prose has blank lines between its paragraphs. Without any, each line is a text.
    lines = list(islice(split_lines(first.path, options.get("encoding")), _PROBED_LINES))
    has_blank_line = any(not line.strip() for line in "".join(lines).strip().splitlines())
    is_short_document = Path(path).is_dir() and len(lines) < _PROBED_LINES
    return {
        "plain_text": "paragraphs" if has_blank_line or is_short_document else "lines"
    } | options
