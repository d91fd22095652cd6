"""A command's result as JSON, and as files beside what is printed."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

lazy from ..corpora.outputs import open_output
lazy from ..report import write_report
lazy from ..workflows.tasks import check_side_files


def add_file_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="also write the result as a page")
    parser.add_argument("--metrics", metavar="FILE.json", help="also write the result as JSON")


def check_files(args: argparse.Namespace, *inputs: str | None) -> None:
    """Refuse, before any work, a file that cannot be written or that looks like someone's data."""
    paths = [path for path in inputs if path]
    for name, suffixes in (args.report, (".html", ".htm")), (args.metrics, (".json",)):
        if name is not None and Path(name).suffix.lower() not in suffixes:
            raise ValueError(f"Name a file that ends in {suffixes[0]}, unlike {name}.")
    # Unlike the others, a page may stand in a folder of data, where it is not read as data.
    check_side_files([args.report], [path for path in paths if not Path(path).is_dir()])
    check_side_files(
        [getattr(args, key, None) for key in ("metrics", "suspects", "bad_rows")], paths
    )


def write_files(args: argparse.Namespace, result: dict[str, Any], title: str) -> None:
    if args.report:
        write_report(result, args.report, title)
    if args.metrics:
        with open_output(args.metrics) as file:
            file.write(f"{as_json(result)}\n".encode())


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(_finite(result), indent=2)


def _finite(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
