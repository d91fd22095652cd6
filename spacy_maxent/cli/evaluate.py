"""Score a pipeline on annotated data, and show its mistakes."""

import argparse
from collections.abc import Iterator
from typing import Any

from .options import (
    add_model_arguments,
    add_reader_options,
    add_settings_option,
    input_paths,
    reader_options,
)
from .results import add_file_options, check_files, write_files
from .scores import describe_scores
lazy from ..formats import describe_reading
lazy from ..workflows import evaluate, load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("data", metavar="DATA", help="a file, a folder, or - for standard input")
    add_settings_option(parser, "a setting to try, such as min_confidence=0.8")
    add_file_options(parser)
    add_reader_options(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    paths = input_paths(args.data, args)
    check_files(args, *paths)
    nlp = load_pipeline(args.model, dict(args.set))
    result = evaluate(
        nlp, paths, components=args.component, bad_rows=args.bad_rows, **reader_options(args)
    )
    write_files(args, result, f"Evaluation of {args.model}")
    return result


def describe(result: dict[str, Any]) -> Iterator[str]:
    yield from describe_reading(result["reading"])
    yield ""
    yield from describe_scores(result["components"])
    for name, reason in result["skipped"].items():
        yield f"{name} was not scored: {reason}."
