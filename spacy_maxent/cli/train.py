"""Train one component, score it on unseen text, and save an ordinary spaCy pipeline."""

import argparse
from collections.abc import Iterator
from typing import Any

from ..report import wording
from .options import (
    add_cluster_options,
    add_reader_options,
    add_settings_option,
    input_paths,
    reader_options,
)
from .results import add_file_options, check_files, write_files
from .scores import describe_scores
lazy from ..corpora import Cluster
lazy from ..formats import describe_reading
lazy from ..workflows import train

TASKS = ("sentencizer", "textcat", "lm", "tagger", "ner")
_ENCODER = "spacy_maxent.SentenceTransformer.v1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", choices=TASKS)
    add("data", metavar="DATA", help="a file, a folder, or - for standard input; for lm, also ARPA")
    add("model_dir", metavar="MODEL_DIR", help="the folder to save the pipeline in")
    add_settings_option(parser, "a setting of the component, such as order=3")
    add("--lang", help="the language of a new pipeline (default: en)")
    add("--add-to", metavar="MODEL", help="start from this pipeline, which may be MODEL_DIR")
    add("--name", help="the component's name in the pipeline (default: its factory's)")
    add("--overwrite", action="store_true", help="drop MODEL_DIR's components and settings")
    add_file_options(parser)

    about = "By default a fifth of DATA is held out; a small set of categories is cross-validated."
    add = parser.add_argument_group("scoring", about).add_mutually_exclusive_group().add_argument
    add("--dev", metavar="DATA", help="score on this")
    add("--held-out", metavar="SHARE", type=float, help="score on this share; 0 scores nothing")
    add("--folds", metavar="N", type=int, help="for textcat: score every text, in N folds")

    add = parser.add_argument_group("textcat").add_argument
    add("--suspects", metavar="FILE.csv", help="list the likeliest wrong labels, with their rows")
    add("--encoder", metavar="NAME", help="also learn from this sentence-transformers model")
    add("--feature-column", metavar="NAME", action="append", help="also learn from this column")

    add = parser.add_argument_group("lm").add_argument
    add(
        "--memory", metavar="SIZE", help="spill to disk beyond this (default: half of what is free)"
    )
    add("--sentencepiece", metavar="FILE", help="count this model's pieces, or read ARPA over them")

    add = parser.add_argument_group("sentencizer").add_argument
    about = "save the bundled model unless the new one is clearly better"
    add("--or-bundled", action="store_true", help=about)
    add_cluster_options(parser)
    add_reader_options(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    paths = input_paths(args.data, args)
    check_files(args, *paths, args.dev)
    result = train(
        args.task,
        paths,
        args.model_dir,
        dev=args.dev,
        held_out=args.held_out,
        folds=args.folds,
        suspects=args.suspects,
        feature_column=args.feature_column,
        or_bundled=args.or_bundled,
        settings=_settings(args),
        lang=args.lang,
        add_to=args.add_to,
        name=args.name,
        overwrite=args.overwrite,
        cluster=Cluster(args.jobs, args.scheduler),
        bad_rows=args.bad_rows,
        **reader_options(args),
    )
    write_files(args, result, f"Training of {args.model_dir}")
    return result


def _settings(args: argparse.Namespace) -> dict[str, Any]:
    """Those of `--set`, and those that have a flag of their own."""
    settings: dict[str, Any] = {}
    for flag, task, meaning in (
        ("encoder", "textcat", {"encoder": {"@misc": _ENCODER, "name": args.encoder}}),
        ("memory", "lm", {"memory": args.memory}),
        ("sentencepiece", "lm", {"unit": "subword", "sentencepiece": args.sentencepiece}),
    ):
        if getattr(args, flag) is not None:
            if args.task != task:
                raise ValueError(f"`{flag}` is for {task}. Leave it out.")
            settings |= meaning
    return settings | dict(args.set)


def describe(result: dict[str, Any]) -> Iterator[str]:
    for reading in filter(None, (result["reading"], result["dev_reading"])):
        yield from describe_reading(reading)
    if result["kept"]:
        yield f"Kept from the earlier model: {wording.assignments(result['kept'])}."
    yield ""
    yield from describe_scores(result["components"])
    yield wording.scored_on(result)
    if result.get("precision_target") and not result["components"]:
        yield result["precision_target"]["message"]
    if limits := result["cleaning_limits"]:
        yield f"Limits for `annotate --clean`: {wording.assignments(limits)}."
    if result["suspects_file"]:
        yield f"Wrote {result['suspect_count']:,} suspect label(s) to {result['suspects_file']}."
    name, texts = result["component"], result["texts"]
    source = "from ARPA" if texts is None else f"from {texts:,} texts"
    if result["saved_bundled_model"]:
        yield f"The model {source} was not clearly better than the bundled one."
        source = "with the bundled model"
    yield f"Saved {name}, {source}, in {result['output']} ({', '.join(result['pipeline'])})."
