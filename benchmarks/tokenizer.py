"""Tokens from strings, and our tokenizer's Docs, beside spaCy's own on text that is new to all."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import spacy
from spacy.language import Language

from spacy_maxent.formats import read_docs, read_records
from spacy_maxent.tokens import reader_of
from spacy_maxent.tokens.reader import in_groups

from .harness import DATA, Row, timed

FAST = {"nlp": {"tokenizer": {"@tokenizers": "spacy_maxent.Tokenizer.v1"}}}
CASES = {"Novels": ["authors-train"], "News and newsgroups": ["reuters-train", "20news-train"]}


def run(size: str) -> Iterator[Row]:
    reader_of(nlp := spacy.blank("en")).read(
        ["Loads the kernels."] + [f"a{i}" for i in range(3000)]
    )
    for case, names in CASES.items():
        files = [DATA / "textcat" / f"{name}.jsonl.xz" for name in names]
        limit = 200 if size == "smoke" else 40_000
        texts = [row.text for file in files for row in islice(read_records(file), limit)]
        yield from measure(case, texts)
    for repeats in (20_000, 200_000):
        ways = {"strings": partial(reader_of(nlp).read, ["=" * repeats])}
        ways["our tokenizer"] = partial(spacy.blank("en", config=FAST), "=" * repeats)
        values = {name: timed(way)[1] for name, way in ways.items()}
        yield Row("A run of symbols, s", f"{repeats:,} equals signs", values, digits=2)


def trained_pipeline(limit: int | None) -> Language:
    nlp = spacy.blank("en", config=FAST)
    docs = list(islice(read_docs(nlp, DATA / "textcat" / "bbc-train.jsonl.xz"), limit))
    nlp.add_pipe("maxent_sentencizer")
    nlp.add_pipe("maxent_textcat").fit(docs)
    nlp.add_pipe("ngram_lm").fit(docs)
    return nlp


def measure(case: str, texts: list[str]) -> Iterator[Row]:
    """The first half is a cold pass, and the warm-up for the second."""
    strings, ours, stock = spacy.blank("en"), spacy.blank("en", config=FAST), spacy.blank("en")
    ways: dict[str, Callable[[list[str]], int]] = {
        "strings": lambda some: sum(len(reader_of(strings).read(g).ids) for g in in_groups(some)),
        "our tokenizer": lambda some: sum(map(len, ours.pipe(some))),
        "spaCy": lambda some: sum(map(len, stock.pipe(some))),
    }
    half = len(texts) // 2
    for state, some in ("cold", texts[:half]), ("new text after that", texts[half:]):
        passes = {name: timed(partial(way, some)) for name, way in ways.items()}
        values = {name: seconds / tokens * 1e9 for name, (tokens, seconds) in passes.items()}
        title = f"{case}, {state} ({passes['spaCy'][0] / 1e6:.1f}M tokens)"
        yield Row("Tokens alone, ns per token", title, values, digits=0)
