"""Show a pipeline's components, their settings and what they have learned."""

import argparse
from collections.abc import Iterator
from typing import Any

from ..report.wording import comparison, description
from .options import add_model_arguments, add_settings_option
from .results import add_file_options, check_files, write_files
from .terminal import table
lazy from ..workflows import inspect, load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--top", metavar="N", type=int, default=10, help="features or words to list (default: 10)"
    )
    add_settings_option(parser, "a setting to load with, such as mapped=true")
    add_file_options(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    check_files(args)
    nlp = load_pipeline(args.model, dict(args.set))
    result = inspect(nlp, components=args.component, top=args.top)
    write_files(args, result, f"Contents of {args.model}")
    return result


def describe(result: dict[str, Any]) -> Iterator[str]:
    yield f"Pipeline ({result['lang']}): {', '.join(result['pipeline'])}"
    for name, found in result["components"].items():
        yield from ("", name)
        yield from (f"  {heading}: {text}" for heading, text in description(found))
        if scores := found["held_out"]:
            how = f", in {scores['folds']} folds" if scores.get("folds") else ""
            yield f"  On {scores['texts']:,} unseen texts{how}: {comparison(scores)}"
        for label, features in found.get("features", {}).items():
            yield ""
            yield from table(["weight", label], ([f"{w:+.2f}", name] for name, w in features))
        if percentiles := found.get("percentiles"):
            yield ""
            rows = ([str(p), f"{percentiles[p]:,.1f}"] for p in (5, 25, 50, 75, 90, 95, 99))
            yield from table(["percentile", "held-out perplexity"], rows)
