"""Run a pipeline over a corpus, and keep or reject its rows.

Each row keeps its fields and gains the pipeline's answers. If a run is interrupted, the same
command continues it.
"""

import argparse
import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import Any

from .options import (
    add_cluster_options,
    add_reader_options,
    add_settings_option,
    input_paths,
    reader_options,
)
from .results import add_file_options, check_files, write_files
from .terminal import one_line, table
lazy from ..corpora import Cluster, Filter, annotate
lazy from ..corpora.outputs import check_distinct
lazy from ..formats import describe_reading
lazy from ..workflows.pipelines import load_pipeline

_LIMITS = {
    "min_perplexity": (float, "X", "reject lower perplexities, as of boilerplate"),
    "max_perplexity": (float, "X", "reject higher perplexities"),
    "min_percentile": (int, "P", "the lower limit, as a percentile of the model's held-out text"),
    "max_percentile": (int, "P", "the upper limit, likewise"),
    "max_oov_rate": (float, "X", "reject a higher share of unknown words, from 0 to 1"),
    "min_confidence": (float, "X", "reject less confident labels, from 0 to 1"),
}


_SHOWN_SAMPLES = 2
_FILTERING = (
    "rows",
    "kept",
    "rejected",
    "reasons",
    "samples",
    "limits",
    "dropped_lines",
    "buckets",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a pipeline, or blank:en to split sentences with no training"
    )
    add_settings_option(parser, "a component's setting, such as max_tokens=64 or mapped=true")
    add = add_corpus_arguments(parser)
    add("--per-sentence", action="store_true", help="write a row for each sentence")
    add("--fields", metavar="A,B", help="add only these fields (default: all)")
    add("--buckets", action="store_true", help="label head, middle and tail by perplexity")

    add = parser.add_argument_group("filtering").add_argument
    add("--rejected", metavar="FILE", help="where the rows that fail a filter go")
    add("--clean", action="store_true", help="reject junk: repetition, menus, code, word salad")
    add(
        "--limit",
        type=_limit,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a limit of --clean, such as min_words=50, or min_words=off; may be repeated",
    )
    add("--drop-lines", action="store_true", help="as --clean, but remove junk lines first")
    for name, (kind, metavar, about) in _LIMITS.items():
        add(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=about)
    add("--keep-label", action="append", default=[], metavar="LABEL", help="can be repeated")
    add("--filter-by", action="append", default=[], metavar="NAME", help="which of two components")
    add_file_options(parser)


def add_corpus_arguments(parser: argparse.ArgumentParser) -> Callable[..., Any]:
    """Add what `annotate` and `chunk` share, and return a way to add more about the output."""
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, a folder, or - for standard input")
    add(
        "output",
        metavar="OUTPUT",
        help="a .jsonl, .json, .csv, .tsv, .txt (also .gz, .zst) or .parquet file; a folder/; or -",
    )
    add_cluster_options(parser)
    add_reader_options(parser)
    add = parser.add_argument_group("writing rows").add_argument
    add("--prefix", default="", metavar="TEXT", help="put this before the added fields' names")
    formats = "jsonl, json, csv, tsv, parquet or lines (default: by suffix)"
    add("--output-format", metavar="FORMAT", help=formats)
    return add


def run_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that `add_corpus_arguments` stands for."""
    shared = {name: getattr(args, name) for name in ("prefix", "output_format", "bad_rows")}
    return shared | reader_options(args) | {"cluster": Cluster(args.jobs, args.scheduler)}


def _limit(text: str) -> tuple[str, float | None]:
    name, _, value = (part.strip() for part in text.partition("="))
    try:
        return name.replace("-", "_"), None if value.lower() == "off" else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write NAME=NUMBER or NAME=off, not {text!r}") from None


def run(args: argparse.Namespace) -> dict[str, Any]:
    conditions = {field.name: getattr(args, field.name) for field in dataclasses.fields(Filter)}
    conditions["limit"] = dict(args.limit)
    keep, inputs = Filter(**conditions), input_paths(args.input, args)
    check_files(args, *inputs)
    outputs = [args.output, args.rejected, args.bad_rows, args.report, args.metrics]
    check_distinct([name for name in outputs if name is not None])
    summary = annotate(
        load_pipeline(args.model, dict(args.set)),
        inputs,
        args.output,
        rejected=args.rejected,
        keep=keep,
        buckets=args.buckets,
        fields=None if args.fields is None else args.fields.replace(",", " ").split(),
        per_sentence=args.per_sentence,
        **run_options(args),
    )
    result = {"output": args.output, "rejected_output": args.rejected} | dataclasses.asdict(summary)
    filtering = {name: result[name] for name in _FILTERING}
    page = {"components": {}, "data": args.input, "filtering": filtering}
    write_files(args, result | page, f"Annotating {args.input}")
    return result | {"per_sentence": args.per_sentence}


def describe(result: dict[str, Any]) -> Iterator[str]:
    is_split = result["per_sentence"]
    yield from describe_run(result, "rows", is_split and not result["rejected"])
    if result["rejected_output"]:
        yield f"Wrote {result['rejected']:,} rejected rows to {_place(result['rejected_output'])}."
    elif result["rejected"]:
        yield f"Left out {result['rejected']:,} rows. To save them, add --rejected FILE."
    if result["reasons"]:
        yield from table(["reason", "rows", "samples"], _reason_rows(result, "reasons", ""))
    if result["dropped_lines"]:
        yield f"Dropped {sum(result['dropped_lines'].values()):,} lines."
        rows = _reason_rows(result, "dropped_lines", "line: ")
        yield from table(["reason", "lines", "samples"], rows)
    if result["buckets"]:
        rows = (
            [name, f"{found['rows']:,}", f"{found['max_perplexity'] or math.inf:,.1f}"]
            for name, found in result["buckets"].items()
        )
        yield from table(["bucket", "rows", "perplexity up to"], rows)


def describe_run(result: dict[str, Any], noun: str, skips_empty: bool) -> Iterator[str]:
    """The lines that `annotate` and `chunk` share."""
    yield from describe_reading(result["reading"])
    tokens = f" with {result['tokens']:,} tokens" if "tokens" in result else ""
    yield f"Read {result['rows']:,} texts{tokens}."
    if result["empty"]:
        yield f"Empty texts{', which give no row' * skips_empty}: {result['empty']:,}."
    if result["resumed"]:
        yield f"An earlier run had done {result['resumed']:,} of the texts."
    added = f", adding {', '.join(result['fields'])}" if result["fields"] else ""
    yield f"Wrote {result['kept']:,} {noun} to {_place(result['output'])}{added}."
    if result["guarded"]:
        yield (
            f"Cells that got a ' before them, so that no spreadsheet runs them: "
            f"{result['guarded']:,}. Offsets leave it out. JSONL and Parquet hold the exact text."
        )


def _reason_rows(result: dict[str, Any], key: str, kind: str) -> Iterator[list[str]]:
    for reason, count in result[key].items():
        limit = None if kind else result["limits"].get(reason)
        cells = [reason if limit is None else f"{reason}={limit:.3g}", f"{count:,}"]
        for sample in result["samples"][kind + reason][:_SHOWN_SAMPLES]:
            yield [*cells, one_line(sample["text"], 60)]
            cells = ["", ""]


def _place(output: str) -> str:
    return "standard output" if output == "-" else output
