"""Convert a file or folder to .spacy or JSONL, and optionally set a dev part aside."""

import argparse
from collections.abc import Iterator
from typing import Any

from ..report.wording import listed
from .options import add_reader_options, input_paths, reader_options
lazy from ..formats import describe_reading
lazy from ..workflows import convert


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, a folder, or - for standard input")
    add("output", metavar="OUTPUT", help="a .spacy or .jsonl file, or - for standard output")
    add("--dev-output", metavar="FILE", help="write a random share of the texts here instead")
    add("--held-out", metavar="SHARE", type=float, default=0.2, help="that share (default: 0.2)")
    add("--lang", default="en", help="the language of the tokenizer (default: en)")
    add("--gold-tokens", action="store_true", help="keep the file's tokens, for tags and entities")
    add("--no-labels", action="store_true", help="do not look for categories")
    add("--multilabel", action="store_true", help="a blank label means that none applies")
    add("--md5", metavar="CHECKSUM", help="stop unless the uncompressed input has this checksum")
    add_reader_options(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    return convert(
        input_paths(args.input, args),
        args.output,
        dev_output=args.dev_output,
        held_out=args.held_out,
        lang=args.lang,
        gold_tokens=args.gold_tokens,
        md5=args.md5,
        multilabel=args.multilabel,
        bad_rows=args.bad_rows,
        with_labels=not args.no_labels,
        **reader_options(args),
    )


def describe(result: dict[str, Any]) -> Iterator[str]:
    yield from describe_reading(result["reading"])
    for name, texts in result["outputs"].items():
        yield f"Wrote {texts:,} texts to {'standard output' if name == '-' else name}."
    if result["labels"]:
        yield f"Labels ({len(result['labels']):,}): {listed(result['labels'])}"
    for key in ("sentences", "tagged_words", "entities"):
        if result[key]:
            yield f"{key.replace('_', ' ').capitalize()}: {result[key]:,}"
