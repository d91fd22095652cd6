"""The five kinds of component, and how each reads a file."""

import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..corpora.outputs import check_outputs
from ..formats import Account, Record, Source, list_files
from ..formats.decoding import split_lines
from ..formats.sources import Paths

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


def as_paths(data: Paths) -> list[str]:
    return [str(data)] if isinstance(data, str | os.PathLike) else list(map(str, data))


def check_side_files(files: Iterable[str | Path | None], inputs: Sequence[str]) -> None:
    """Refuse, before any work, a file that cannot be written or that would harm the inputs."""
    sources = [Source(path, "") for path in inputs]
    check_outputs([str(file) for file in files if file is not None], inputs, sources)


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


def reading_options(tasks: set[str], data: Paths, options: dict[str, Any]) -> dict[str, Any]:
    """The user's reader options, with the defaults that suit these tasks."""
    annotations = ["sents"] * bool(tasks - {"textcat"}) + ["entities"] * ("ner" in tasks)
    options = {"with_labels": "textcat" in tasks, "annotations": tuple(annotations), **options}
    if options.get("format") not in (None, "folders"):
        return options
    files = list_files(data, Account(), **options)
    plain = [file for file in files if file.format == "text" and file.label is None]
    if not plain:
        return options
    first, is_in_folder = plain[0], plain[0].path not in as_paths(data)
    if plain == files and len(tasks) == 1 and (format := _ANNOTATED_FORMATS.get(min(tasks))):
        return options | {"format": "folders" if format == "tsv" and is_in_folder else format}
    if "lm" not in tasks:
        return {"plain_text": "sentences"} | options
    # Wrapped prose has blank lines between its paragraphs. Without any, each line is a text.
    lines = list(islice(split_lines(first.path, options.get("encoding")), _PROBED_LINES))
    has_blank_line = any(not line.strip() for line in "".join(lines).strip().splitlines())
    is_short_document = is_in_folder and len(lines) < _PROBED_LINES
    return {
        "plain_text": "paragraphs" if has_blank_line or is_short_document else "lines"
    } | options
