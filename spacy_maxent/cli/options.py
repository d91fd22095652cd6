"""The options that several commands share."""

import argparse
from typing import Any


def _character(text: str) -> str:
    """A tab is hard to type in a shell."""
    return "\t" if text.lower() in ("tab", "\\t") else text


# For each field of `formats.Options`: its flag, and how argparse reads it.
_READER_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "format": (
        "--format",
        {
            "help": "csv, tsv, jsonl, fasttext, folders, conllu, iob, spacy, text, paragraphs, "
            "lines, sentences or tokens (default: from the file's suffix)"
        },
    ),
    "encoding": ("--encoding", {"help": "such as cp1251 (default: detected)"}),
    "text_column": (
        "--text-column",
        {"action": "append", "metavar": "NAME", "help": "repeat it to join several columns"},
    ),
    "label_column": (
        "--label-column",
        {"action": "append", "metavar": "NAME", "help": "repeat it for one 0/1 column per label"},
    ),
    "label_separator": (
        "--label-separator",
        {"metavar": "TEXT", "help": "what stands between several labels in one cell"},
    ),
    "delimiter": (
        "--delimiter",
        {"type": _character, "metavar": "CHARACTER", "help": "between cells (default: detected)"},
    ),
    "header": (
        "--no-header",
        {"action": "store_false", "help": "the table has no header; its columns are 1, 2, ..."},
    ),
    "quoted": (
        "--no-quotes",
        {"action": "store_false", "help": "quotation marks in the table are ordinary characters"},
    ),
    "paragraphs": (
        "--no-paragraphs",
        {"action": "store_false", "help": "ignore the paragraph and document marks of a treebank"},
    ),
    "sentences_per_record": (
        "--sentences-per-record",
        {"type": int, "metavar": "N", "help": "in each text, where no marks say (default: 10)"},
    ),
}


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    for name, (flag, settings) in _READER_OPTIONS.items():
        group.add_argument(flag, dest=name, default=None, **settings)


def reader_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for the readers in `formats`."""
    given = {name: getattr(args, name) for name in _READER_OPTIONS}
    return {name: value for name, value in given.items() if value is not None}


def add_report_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE", help="also write an HTML page")


def as_flags(message: str) -> str:
    """A message of the library, with each reader option named as the command line names it."""
    for name, (flag, _) in _READER_OPTIONS.items():
        message = message.replace(f"`{name}` to false", flag).replace(f"`{name}`", flag)
    return message
