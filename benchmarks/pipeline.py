"""A whole three-component pipeline beside stock spaCy: start-up, raw text, saving and memory."""

import json
import lzma
import os
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from spacy_maxent.corpora import predict
from spacy_maxent.formats import read_records
from spacy_maxent.splitting import blank_pipeline
from spacy_maxent.tokens import reader_of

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
import collections, spacy, spacy_maxent, sys
# Each text has 1,000 tokens, and ten words that no earlier one had.
common = " the bank." * 330
texts = (" ".join(f"w{n}y{i}" for i in range(10)) + common for n in range(int(sys.argv[2]) // 1000))
collections.deque(spacy_maxent.predict(spacy.load(sys.argv[1]), texts), 0)
"""


def start_up(ours: Path, stock: Path, scratch: Path, repeats: int) -> Iterator[Row]:
    def load(path: Path, **options: object) -> tuple[float, float]:
        return run_command([sys.executable, "-c", ANNOTATE, path], **options)

    runs = {
        name: min(load(path) for _ in range(repeats))
        for name, path in [(OURS, ours), (STOCK, stock)]
    }
    cold, _ = load(ours, env=os.environ | {"NUMBA_CACHE_DIR": str(scratch / "empty-cache")})
    table = "New process"
    yield Row(table, "Load and annotate one text, s", {n: run[0] for n, run in runs.items()}, 2)
    yield Row(table, "The same, first time after installing, s", {OURS: cold}, 2)
    yield Row(table, "Peak memory, MB", {name: run[1] for name, run in runs.items()}, 0)
    imports = []
    for _ in range(repeats):
        run_command([sys.executable, "-c", IMPORT, scratch / "seconds"])
        imports.append(float((scratch / "seconds").read_text()))
    yield Row(table, "Importing the plugin, ms", {OURS: 1e3 * min(imports)}, 0)


def texts_of(name: str, count: int | None) -> list[str]:
    return [row.text for row in islice(read_records(DATA / name, with_labels=False), count)]


def stock_pipeline(lang: str) -> Language:
    nlp = spacy.blank(lang)
    nlp.add_pipe("sentencizer")
    return nlp


def raw_text(
    case: str, folder: Path, warm_up: list[str], texts: list[str], ways: Any
) -> Iterator[Row]:
    """Each system starts new. The pass that warms it up is reported for the first way."""

    def costs(nlp: Language, way: Any) -> tuple[float, float]:
        way(nlp, ["Loads the kernels. And these."] * 2)
        cold, warm = (timed(partial(way, nlp, some))[1] for some in (warm_up, texts))
        return 1e9 * cold / sizes[0], 1e9 * warm / sizes[1]

    blank = spacy.blank(lang := spacy.util.load_meta(folder / "meta.json")["lang"])
    sizes = [len(reader_of(blank).read(some).ids) for some in (warm_up, texts)]
    stock_costs: dict[Any, tuple[float, float]] = {}
    for name in ways:
        ours, stock = WAYS[name]
        if stock not in stock_costs:
            stock_costs[stock] = costs(stock_pipeline(lang), stock)
        found = costs(spacy.load(folder), ours)
        for index, state in enumerate(("cold first pass", "after a warm-up on other text")):
            if index or name == ways[0]:
                values = {
                    OURS: found[index],
                    f"{STOCK} with sentencizer": stock_costs[stock][index],
                }
                title = f"{case}, {name} ({sizes[index] / 1e6:.2f}M tokens)"
                yield Row(f"Raw text, {state}, ns per token", title, values, 0, is_cost=True)


def _pipe(nlp: Language, texts: list[str], **options: Any) -> None:
    deque(nlp.pipe(texts, **options), 0)


def _call(nlp: Language, texts: list[str]) -> None:
    deque(map(nlp, texts), 0)


def _predict(nlp: Language, texts: list[str]) -> None:
    deque(predict(nlp, texts), 0)


def _predict_each(nlp: Language, texts: list[str]) -> None:
    for text in texts:
        list(predict(nlp, [text]))


_in_two_processes = partial(_pipe, n_process=2, batch_size=200)
# Our call, and stock spaCy's for the same job.
WAYS = {
    "predict": (_predict, _pipe),
    "nlp.pipe": (_pipe, _pipe),
    "n_process=2": (_in_two_processes, _in_two_processes),
    "predict, one call each": (_predict_each, _call),
    "nlp(text)": (_call, _call),
}


def portuguese(folder: Path, step: int) -> Iterator[Row]:
    """Trained on translated news, with each article's publisher as its label."""
    with lzma.open(DATA / "sbd/ntrex/pt.jsonl.xz") as file:
        articles = list(map(json.loads, file))
    texts = [" ".join(article["segments"]) for article in articles]
    labels = ["bbc" if article["doc"].startswith("bbc") else "other" for article in articles]
    nlp: Any = blank_pipeline("pt")
    nlp.add_pipe("maxent_sentencizer")
    nlp.add_pipe("maxent_textcat").fit(texts, labels=labels)
    nlp.add_pipe("ngram_lm").fit(texts)
    nlp.to_disk(folder)
    news = texts_of("ud/pt_bosque-train.conllu.xz", 10_000 // step)
    half = len(news) // 2
    yield from raw_text(
        "Portuguese news", folder, news[:half], news[half:], ["predict", "nlp.pipe"]
    )


def run(size: str) -> Iterator[Row]:
    step = 1 if size == "full" else 100
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        ours, stock = scratch / "ours", scratch / "stock"
        saved = {
            OURS: (trained_pipeline(None if size == "full" else 100), ours),
            STOCK: (spacy.blank("en"), stock),
        }
        for case, measure in {
            "Save, s": lambda nlp, path: best_time(partial(nlp.to_disk, path)),
            "Load, s": lambda _, path: best_time(partial(spacy.load, path)),
            "Size, MB": lambda _, path: sum(file.stat().st_size for file in path.rglob("*")) / 1e6,
        }.items():
            values = {name: measure(*pair) for name, pair in saved.items()}
            yield Row("In a running process", case, values, 2)
        for case, name, count, ways in [
            ("Passages of novels", "authors", 10_000, ["predict", "nlp.pipe", "n_process=2"]),
            ("Newswire", "reuters", 3000, ["predict", "nlp.pipe"]),
            (
                "Short queries",
                "banking77",
                3000,
                ["predict, one call each", "nlp(text)", "predict"],
            ),
        ]:
            warm_up, texts = (
                texts_of(f"textcat/{name}-{part}.jsonl.xz", count // step)
                for part in ("train", "test")
            )
            yield from raw_text(case, ours, warm_up, texts, ways)
        yield from portuguese(scratch / "pt", step)
        yield from start_up(ours, stock, scratch, 3 if size == "full" else 1)
        for tokens in (20_000_000 // step, 50_000_000 // step):
            _, peak = run_command([sys.executable, "-c", STREAM, ours, tokens], cwd=ROOT)
            case = f"{tokens / 1e6:g}M tokens"
            yield Row("Peak memory on ever-new words, MB", case, {OURS: peak}, 0)
