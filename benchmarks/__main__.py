"""Run the benchmarks and print Markdown tables."""

import argparse
import importlib
import pkgutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from .harness import OURS, Row


def markdown(title: str, rows: list[Row]) -> Iterator[str]:
    systems = list(dict.fromkeys(name for row in rows for name in row.values))
    compared = any(row.is_cost and OURS in row.values and len(row.values) > 1 for row in rows)
    header = [title, *systems, *["best peer ÷ ours"] * compared]
    yield f"| {' | '.join(header)} |"
    yield "|---" + "|--:" * (len(header) - 1) + "|"
    for row in rows:
        cells = [f"{row.values[s]:,.{row.digits}f}" if s in row.values else "" for s in systems]
        peers = [value for name, value in row.values.items() if name != OURS]
        if compared:
            has_ratio = row.is_cost and peers and OURS in row.values
            cells.append(f"{min(peers) / row.values[OURS]:.2f}" if has_ratio else "")
        yield f"| {' | '.join([row.case, *cells])} |"


def main() -> None:
    folder = Path(__file__).parent
    modules = [module.name for module in pkgutil.iter_modules([str(folder)]) if not module.ispkg]
    names = [name for name in modules if name not in ("__main__", "harness")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--size", choices=["smoke", "full"], default="full")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no benchmark named {', '.join(unknown)}")
    for name in arguments.names or names:
        rows = list(importlib.import_module(f"benchmarks.{name}").run(arguments.size))
        titles = list(dict.fromkeys(row.table for row in rows))
        rows.sort(key=lambda row: titles.index(row.table))
        print(f"## {name}\n")
        for title, table in groupby(rows, lambda row: row.table):
            print(*markdown(title, list(table)), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
