"""Run a pipeline over a corpus, and keep or reject its rows.

Each row keeps its fields and gains the pipeline's answers. If a run is interrupted, the same
command continues it.
"""

import argparse
import dataclasses
from collections.abc import Iterator
from typing import Any

from .options import add_cluster_options, add_reader_options, add_settings_option, reader_options
from .terminal import table
lazy from ..corpora import Cluster, Filter, annotate
lazy from ..workflows.pipelines import load_pipeline

_LIMITS = {
    "min_perplexity": (float, "X", "reject lower perplexities, as of boilerplate"),
    "max_perplexity": (float, "X", "reject higher perplexities"),
    "min_percentile": (int, "P", "the lower limit, as a percentile of the model's held-out text"),
    "max_percentile": (int, "P", "the upper limit, likewise"),
    "max_oov_rate": (float, "X", "reject a higher share of unknown words, from 0 to 1"),
    "min_confidence": (float, "X", "reject less confident labels, from 0 to 1"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model", metavar="MODEL", help="a pipeline, or blank:en to split sentences with no training"
    )
    add("input", metavar="INPUT", help="a file, a folder, or - for standard input")
    add("output", metavar="OUTPUT", help="a .jsonl, .csv, .tsv or .txt file, also .gz; or -")
    add_settings_option(parser, "a setting of blank:en's sentencizer, such as max_tokens=64")

    add = parser.add_argument_group("writing rows").add_argument
    add("--per-sentence", action="store_true", help="write a row for each sentence")
    add("--fields", metavar="A,B", help="add only these fields (default: all)")
    add("--prefix", default="", metavar="TEXT", help="put this before the added fields' names")
    add("--output-format", metavar="FORMAT", help="jsonl, csv, tsv or lines (default: by suffix)")

    add = parser.add_argument_group("filtering").add_argument
    add("--rejected", metavar="FILE", help="where the rows that fail a filter go")
    for name, (kind, metavar, about) in _LIMITS.items():
        add(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=about)
    add("--keep-label", action="append", default=[], metavar="LABEL", help="can be repeated")
    add("--filter-by", action="append", default=[], metavar="NAME", help="which of two components")

    add_cluster_options(parser)
    add_reader_options(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    keep = Filter(**{field.name: getattr(args, field.name) for field in dataclasses.fields(Filter)})
    summary = annotate(
        load_pipeline(args.model, dict(args.set)),
        args.input,
        args.output,
        rejected=args.rejected,
        keep=keep,
        fields=None if args.fields is None else args.fields.replace(",", " ").split(),
        prefix=args.prefix,
        per_sentence=args.per_sentence,
        output_format=args.output_format,
        cluster=Cluster(args.jobs, args.scheduler),
        **reader_options(args),
    )
    return {"output": args.output, "rejected_output": args.rejected, **dataclasses.asdict(summary)}


def describe(result: dict[str, Any]) -> Iterator[str]:
    yield f"Read {result['rows']:,} texts with {result['tokens']:,} tokens."
    if result["empty"]:
        yield f"Empty texts: {result['empty']:,}."
    if result["resumed"]:
        yield f"An earlier run had done {result['resumed']:,} of the texts."
    added = f", adding {', '.join(result['fields'])}" if result["fields"] else ""
    yield f"Wrote {result['kept']:,} rows to {_place(result['output'])}{added}."
    if result["rejected_output"]:
        yield f"Wrote {result['rejected']:,} rejected rows to {_place(result['rejected_output'])}."
    elif result["rejected"]:
        yield f"Left out {result['rejected']:,} rows. To save them, add --rejected FILE."
    if result["reasons"]:
        rows = ([reason, f"{count:,}"] for reason, count in result["reasons"].items())
        yield from table(["reason", "rows"], rows)


def _place(output: str) -> str:
    return "standard output" if output == "-" else output
