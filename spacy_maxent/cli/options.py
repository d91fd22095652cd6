"""The options that several commands share."""

import argparse
import json
from typing import Any


def _character(text: str) -> str:
    """A tab is hard to type in a shell."""
    return "\t" if text.lower() in ("tab", "\\t") else text


# For each field of `formats.Options`: its flag, and how argparse reads it.
_READER_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "format": (
        "--format",
        {
            "help": "csv, tsv, sheet, parquet, jsonl, fasttext, folders, conllu, iob, spacy, text, "
            "paragraphs, lines, sentences or tokens (default: from the file's suffix)"
        },
    ),
    "encoding": ("--encoding", {"help": "such as cp1252 (default: UTF-8)"}),
    "sheet": ("--sheet", {"metavar": "NAME", "help": "the sheet of a workbook that has several"}),
    "text_column": (
        "--text-column",
        {
            "action": "append",
            "metavar": "NAME",
            "help": "a column, or a nested key such as meta.body; repeat it to join several",
        },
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
    group.add_argument(
        "--input",
        dest="more_inputs",
        metavar="PATH",
        nargs="+",
        action="extend",
        default=[],
        help="further files or folders to read, such as part-*.csv",
    )
    group.add_argument(
        "--bad-rows", metavar="FILE", help="set rows that cannot be used aside here, and go on"
    )
    for name, (flag, settings) in _READER_OPTIONS.items():
        group.add_argument(flag, dest=name, default=None, **settings)


def reader_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for the readers in `formats`."""
    given = {name: getattr(args, name) for name in _READER_OPTIONS}
    return {name: value for name, value in given.items() if value is not None}


def input_paths(first: str, args: argparse.Namespace) -> list[str]:
    """A command's own input, and those given with --input."""
    return [first, *args.more_inputs]


def add_settings_option(parser: argparse.ArgumentParser, about: str) -> None:
    """`dict(args.set)` is then a component's config."""
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        type=_setting,
        action="append",
        default=[],
        help=f"{about}; may be repeated",
    )


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, such as order=3, not {text!r}")
    # People who know the settings from Python spell these as Python does.
    literal = {"True": "true", "False": "false", "None": "null"}.get(value, value)
    try:
        return name.strip(), json.loads(literal)
    except ValueError:
        return name.strip(), value


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("spreading the work").add_argument
    add("--jobs", metavar="N", type=int, default=1, help="processes on this machine (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://127.0.0.1:8786")


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a pipeline's folder or package name, or blank:en"
    )
    parser.add_argument(
        "--component",
        metavar="NAME",
        action="append",
        default=[],
        help="only this component, by its name or its task; may be repeated",
    )


def as_flags(message: str, args: argparse.Namespace) -> str:
    """A message of the library, with each of the command's options named as its flag."""
    if hasattr(args, "set"):  # here it is a setting of the component, and has no flag
        message = message.replace("set `multilabel`.", "add --set multilabel=true.")
    for name in vars(args).keys() - dict(getattr(args, "set", ())).keys():
        flag = (
            _READER_OPTIONS[name][0] if name in _READER_OPTIONS else f"--{name.replace('_', '-')}"
        )
        message = message.replace(f"`{name}` to false", flag).replace(f"`{name}`", flag)
    return message
