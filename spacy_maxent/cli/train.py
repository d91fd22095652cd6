"""Train one component, score it on unseen text, and save an ordinary spaCy pipeline."""

import argparse
from collections.abc import Iterator
from typing import Any

from .options import add_cluster_options, add_reader_options, add_settings_option, reader_options
from .results import add_file_options, check_files, write_files
from .scores import describe_scores
lazy from ..corpora import Cluster
lazy from ..workflows import train

TASKS = ("sentencizer", "textcat", "lm", "tagger", "ner")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", choices=TASKS)
    add("data", metavar="DATA", help="a file, a folder, or - for standard input; for lm, also ARPA")
    add("model_dir", metavar="MODEL_DIR", help="the folder to save the pipeline in")
    scoring = parser.add_mutually_exclusive_group()
    scoring.add_argument("--dev", metavar="DATA", help="score on this instead of a held-out part")
    scoring.add_argument(
        "--held-out",
        metavar="SHARE",
        type=float,
        default=0.2,
        help="the share of DATA to score on (default: 0.2); 0 trains once and scores nothing",
    )
    add_settings_option(parser, "a setting of the component, such as order=3")
    add("--lang", help="the language of a new pipeline (default: en)")
    add("--add-to", metavar="MODEL", help="start from this pipeline, which may be MODEL_DIR")
    add("--name", help="the component's name in the pipeline (default: its factory's)")
    add("--overwrite", action="store_true", help="drop MODEL_DIR's other components")
    add_file_options(parser)
    add_cluster_options(parser)
    add_reader_options(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    check_files(args, args.data, args.dev)
    result = train(
        args.task,
        args.data,
        args.model_dir,
        dev=args.dev,
        held_out=args.held_out,
        settings=dict(args.set),
        lang=args.lang,
        add_to=args.add_to,
        name=args.name,
        overwrite=args.overwrite,
        cluster=Cluster(args.jobs, args.scheduler),
        **reader_options(args),
    )
    write_files(args, result, f"Training of {args.model_dir}")
    return result


def describe(result: dict[str, Any]) -> Iterator[str]:
    yield from describe_scores(result["components"])
    name, texts = result["component"], result["texts"]
    if result["scored_on"] == "dev":
        yield f"These scores are on {result['data']}."
    elif result["scored_on"] and result["saved_model_saw_held_out"]:
        yield f"These scores are on a held-out part. {name} was then trained again, with that part."
    elif result["scored_on"]:
        yield "These scores are on a small held-out part, which the saved model has not seen."
    else:
        yield "Nothing was held out and scored. For a score, use more texts, --dev or `evaluate`."
    source = "ARPA" if texts is None else f"{texts:,} texts"
    yield f"Saved {name}, from {source}, in {result['output']} ({', '.join(result['pipeline'])})."
