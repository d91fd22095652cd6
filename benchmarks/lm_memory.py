"""`train lm --memory 200MB` against lmplz, and on ten times the text. It needs 20 GB of disk."""

import contextlib
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import numpy as np
import psutil

from .harness import OURS, Row
from .lm import KENLM, has_kenlm, kenlm_commands, read_lines, write_lines

COPIES = 10
# Where PyTorch is installed, as for other benchmarks, spaCy imports it, which takes 270 MB.
COMMAND_LINE = (
    "import runpy, sys; sys.modules['torch'] = None; "
    "runpy.run_module('spacy_maxent', run_name='__main__')"
)
SECONDS = "5-gram in 200 MB: tokenized file to saved model, in a new process, s"
PEAK = "Peak memory of that process without mapped files, MB"


def run(size: str) -> Iterator[Row]:
    lines = read_lines("novels", "train", size)
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder) / "train.txt"
        _train(write_lines(text, lines[:100]))  # compiles
        seconds, peaks = {}, {}
        seconds[OURS], peaks[OURS] = _train(write_lines(text, lines))
        if has_kenlm():
            steps = list(map(_measure, kenlm_commands(text, 5, "200M")))
            seconds[KENLM], peaks[KENLM] = sum(s for s, _ in steps), max(peak for _, peak in steps)
        yield Row(SECONDS, "novels", seconds, 1, True)
        yield Row(PEAK, "novels", peaks, 0, True)
        _write_copies(text, lines)
        longer, peak = _train(text)
        yield Row(SECONDS, f"{COPIES} times as much, with new n-grams", {OURS: longer}, 1)
        yield Row(PEAK, f"{COPIES} times as much, with new n-grams", {OURS: peak}, 0)


def _train(text: Path) -> tuple[float, float]:
    output = text.with_name("pipeline")
    options = ["--format", "tokens", "--held-out", "0", "--memory", "200MB"]
    found = _measure([sys.executable, "-c", COMMAND_LINE, "train", "lm", text, output, *options])
    shutil.rmtree(output)
    return found


def _measure(command: list[Any]) -> tuple[float, float]:
    """Seconds, and the most MB that were resident and not backed by a file, sampled every 10 ms."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=DEVNULL, stderr=DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"{command} failed.")
    return time.perf_counter() - start, peak / 1e6


def _write_copies(text: Path, lines: list[str]) -> None:
    """Each copy swaps every word for another of about its frequency, so its n-grams are new."""
    tokens = " \n ".join([*lines, ""]).split(" ")[:-1]
    words = [word for word, _ in Counter(tokens).most_common() if word != "\n"]
    ranks = np.array(list(map({w: i for i, w in enumerate([*words, "\n"])}.get, tokens)))
    swapped = len(words) // COPIES * COPIES
    with text.open("w", encoding="utf-8") as file:
        for copy in range(COPIES):
            spelled = np.array([*words, "\n"], object)
            spelled[:swapped] = np.roll(spelled[:swapped].reshape(-1, COPIES), copy, 1).ravel()
            file.write(" ".join(spelled[ranks].tolist()))
