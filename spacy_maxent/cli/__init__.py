"""The `spacy-maxent` command. docs/command-line.md is the manual.

Each command is a module whose docstring is its help, with three functions:

    add_arguments(parser)   declares its arguments; `--json` and `--quiet` are added for it
    run(args) -> dict       calls the library, and returns the result as plain data
    describe(result) -> Iterable[str]   the lines that show that result to a person

Modules import spaCy and the library inside `run`, so that help and usage errors are instant.
A command reports a mistake by raising ValueError or OSError.
"""

import argparse
import contextlib
import functools
import importlib
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn, TextIO

from .. import __version__, progress
from .options import as_flags
from .results import as_json
from .terminal import printable

PROGRAM = "spacy-maxent"
COMMANDS = ("convert", "train", "evaluate", "annotate", "chunk", "inspect")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See `{self.prog} --help`.\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    args = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        result = _run(args)
        # Standard output holds the data itself when a command is told to write there.
        outputs = [getattr(args, name, None) for name in ("output", "rejected", "dev_output")]
        stream = sys.stderr if "-" in outputs else sys.stdout
        if args.json:
            print(as_json(result), file=stream, flush=True)
        else:
            print(*map(printable, args.command.describe(result)), sep="\n", file=stream, flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        _say("Error", "interrupted.", args, sys.stderr)
        return 128 + signal.SIGINT
    except (ValueError, OSError, ImportError, MemoryError) as error:
        if args.traceback:
            raise
        _say("Error", _reason(error), args, sys.stderr)
        return 1
    return 0


def _run(args: argparse.Namespace) -> dict[str, Any]:
    errors = sys.stderr
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        # A path is listed several times in one command, and would warn each time.
        warn_once = functools.cache(lambda message: _say("Warning", message, args, errors))
        warnings.showwarning = lambda message, *_: warn_once(str(message))
        stack.enter_context(progress.shown(not args.quiet))
        if args.quiet:  # the trainers show their own progress
            stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        return args.command.run(args)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog=PROGRAM,
        description="Train and run sentence splitters, classifiers and language models for spaCy.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        about = module.__doc__ or ""
        command = commands.add_parser(
            name, help=about.partition("\n")[0], description=about, allow_abbrev=False
        )
        module.add_arguments(command)
        group = command.add_argument_group("output")
        group.add_argument("--json", action="store_true", help="print the result as JSON")
        group.add_argument("--quiet", action="store_true", help="show no progress")
        group.add_argument("--traceback", action="store_true", help="show where an error arose")
        command.set_defaults(command=module)
    return parser


def _reason(error: Exception) -> str:
    # Python's own has no message, and NumPy's subclass speaks of arrays.
    if isinstance(error, MemoryError) and not (type(error) is MemoryError and error.args):
        return "there is not enough memory. Use less data or a smaller model."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def _say(kind: str, message: object, args: argparse.Namespace, stream: TextIO) -> None:
    line = as_flags(" ".join(str(message).split()), args)
    print(f"{kind}: {printable(line)}", file=stream)
