"""What the benchmarks share: the data folder, the result rows and the clocks."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SPACY_MAXENT_DATA", ROOT.parent / "shared" / "data"))
OURS = "spacy_maxent"


@dataclass
class Row:
    """One measurement of every system. Rows with the same `table` print together."""

    table: str  # with the unit, as in "Accuracy, %"
    case: str
    values: dict[str, float]  # by system, ours under OURS
    digits: int = 1
    # For a time or a size: also print the best peer's value divided by ours.
    is_cost: bool = False


def timed[Result](function: Callable[[], Result]) -> tuple[Result, float]:
    """The result of one call, and its wall time in seconds."""
    gc.collect()
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


def best_time(function: Callable[[], Any], repeats: int = 3) -> float:
    return min(timed(function)[1] for _ in range(repeats))


def run_command(command: Sequence[Any], **options: Any) -> tuple[float, float]:
    """Run a command; give its wall time in seconds and its largest process's peak memory in MB."""
    # A child starts with its parent's peak, so a small process does the starting.
    measure = (
        "import resource, subprocess, sys, time\n"
        "start = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-S", "-c", measure, *map(str, command)]
    finished = subprocess.run(arguments, capture_output=True, text=True, **options)
    if finished.returncode:
        raise RuntimeError(f"{command} failed:\n{finished.stderr}")
    seconds, peak = map(float, finished.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
