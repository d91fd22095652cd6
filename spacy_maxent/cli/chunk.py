"""Cut documents into chunks of a bounded size, for retrieval.

Each chunk is a row with its text, offsets and headings, and the other fields of its document. If a
run is interrupted, the same command continues it.
"""

import argparse
import dataclasses
from collections.abc import Iterator
from typing import Any

from .annotate import add_corpus_arguments, describe_run, run_options
from .options import input_paths
lazy from ..chunks import Chunker, TokenCount
lazy from ..corpora import chunk_corpus
lazy from ..corpora.outputs import check_outputs, is_folder
lazy from ..formats import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("chunks").add_argument
    add("--max-size", type=int, default=1000, metavar="N", help="of a chunk (default: 1000)")
    add("--overlap", type=int, default=0, metavar="N", help="repeat whole sentences, up to N")
    add("--tokenizer", metavar="FILE", help="count this tokenizer.json's tokens, not characters")
    add("--lang", default="en", metavar="CODE", help="the texts' language (default: en)")
    add("--markup", choices=("markdown", "none"), help="default: markdown for .md files")
    add_corpus_arguments(parser)


def run(args: argparse.Namespace) -> dict[str, Any]:
    length: Any = len
    if args.tokenizer is not None:
        length = TokenCount(args.tokenizer)
        files = [name for name in (args.output, args.bad_rows) if name and not is_folder(name)]
        check_outputs(files, [], [Source(args.tokenizer, "")])
    chunker = Chunker(args.max_size, args.overlap, length, args.lang)
    inputs = input_paths(args.input, args)
    summary = chunk_corpus(inputs, args.output, chunker, markup=args.markup, **run_options(args))
    return {"output": args.output, **dataclasses.asdict(summary)}


def describe(result: dict[str, Any]) -> Iterator[str]:
    return describe_run(result, "chunks", skips_empty=True)
