"""A whole three-component pipeline beside stock spaCy: start-up, raw text, saving and memory."""

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_maxent.formats import read_records

from .harness import DATA, OURS, ROOT, Row, best_time, run_command, timed
from .tokenizer import trained_pipeline

STOCK = "spacy.blank"
ANNOTATE = "import spacy, sys; spacy.load(sys.argv[1])('It rained. Dr. Lowe stayed in.')"
IMPORT = """
import spacy, sys, time
start = time.perf_counter()
import spacy_maxent.factories
open(sys.argv[1], "w").write(str(time.perf_counter() - start))
"""
STREAM = """
import spacy, sys
from spacy.tokens import Doc
nlp = spacy.load(sys.argv[1])
for batch in range(int(sys.argv[2]) // 100_000):
    with nlp.memory_zone():
        # Each text has ten words that no earlier one had.
        texts = ([f"w{batch}x{text}y{i}" for i in range(10)] + ["the", "bank", "."] * 330
                 for text in range(100))
        for doc in nlp.pipe(Doc(nlp.vocab, words=words) for words in texts):
            doc._.perplexity
"""


def start_up(ours: Path, stock: Path, scratch: Path, repeats: int) -> Iterator[Row]:
    def load(path: Path, **options: object) -> tuple[float, float]:
        return run_command([sys.executable, "-c", ANNOTATE, path], **options)

    runs = {
        name: min(load(path) for _ in range(repeats))
        for name, path in [(OURS, ours), (STOCK, stock)]
    }
    caches = (str(scratch / f"empty-cache-{number}") for number in range(repeats))
    cold, _ = min(load(ours, env=os.environ | {"NUMBA_CACHE_DIR": cache}) for cache in caches)
    table = "New process"
    yield Row(table, "Load and annotate one text, s", {n: run[0] for n, run in runs.items()}, 2)
    yield Row(table, "The same, first time after installing, s", {OURS: cold}, 2)
    yield Row(table, "Peak memory, MB", {name: run[1] for name, run in runs.items()}, 0)
    imports = []
    for _ in range(repeats):
        run_command([sys.executable, "-c", IMPORT, scratch / "seconds"])
        imports.append(float((scratch / "seconds").read_text()))
    yield Row(table, "Importing the plugin, ms", {OURS: 1e3 * min(imports)}, 0)


def raw_text(ours: Path, stock: Path, step: int) -> Iterator[Row]:
    def texts(name: str, count: int) -> list[str]:
        records = read_records(DATA / f"textcat/{name}.jsonl.xz", with_labels=False)
        return [record.text for record in islice(records, count // step)]

    def in_two_processes(nlp: Language, inputs: list[str]) -> int:
        return sum(map(len, nlp.pipe(inputs, n_process=2, batch_size=200)))

    def one_by_one(nlp: Language, inputs: list[str]) -> int:
        return sum(len(nlp(text)) for text in inputs)

    passages, queries = texts("authors-train", 25_000), texts("banking77-train", 10_000)
    for case, function in [
        ("Passages of novels, n_process=2", partial(in_two_processes, inputs=passages)),
        ("Short queries, one call each", partial(one_by_one, inputs=queries)),
    ]:
        costs = {}
        for name, path in [(OURS, ours), (STOCK, stock)]:
            nlp = spacy.load(path)
            if name == STOCK:
                nlp.add_pipe("sentencizer")
            nlp("Loads the kernels.")
            tokens, seconds = timed(partial(function, nlp))
            costs[name if name == OURS else f"{STOCK} with sentencizer"] = 1e9 * seconds / tokens
        table = "Raw text, first pass, ns per token"
        yield Row(table, f"{case} ({tokens / 1e6:.1f}M tokens)", costs, 0, is_cost=True)


def run(size: str) -> Iterator[Row]:
    step = 1 if size == "full" else 100
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours, stock = scratch / "ours", scratch / "stock"
        saved = {OURS: (trained_pipeline(None), ours), STOCK: (spacy.blank("en"), stock)}
        for case, measure in {
            "Save, s": lambda nlp, path: best_time(partial(nlp.to_disk, path)),
            "Load, s": lambda _, path: best_time(partial(spacy.load, path)),
            "Size, MB": lambda _, path: sum(file.stat().st_size for file in path.rglob("*")) / 1e6,
        }.items():
            values = {name: measure(*pair) for name, pair in saved.items()}
            yield Row("In a running process", case, values, 2)
        yield from start_up(ours, stock, scratch, 5 if size == "full" else 1)
        yield from raw_text(ours, stock, step)
        for tokens in (20_000_000 // step, 50_000_000 // step):
            _, peak = run_command([sys.executable, "-c", STREAM, ours, tokens], cwd=ROOT)
            case = f"{tokens / 1e6:g}M tokens"
            yield Row("Peak memory on ever-new words, MB", case, {OURS: peak}, 0)
