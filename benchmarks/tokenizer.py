"""The tokenizer beside spaCy's own, on text that neither has seen: alone, and with components."""

import tempfile
import zlib
from collections.abc import Iterator
from itertools import islice

import spacy
from spacy.language import Language

from spacy_maxent.formats import read_docs, read_records

from .harness import DATA, OURS, Row, timed

FAST = {"nlp": {"tokenizer": {"@tokenizers": "spacy_maxent.Tokenizer.v1"}}}
CASES = {"Novels": ["authors-train"], "News and newsgroups": ["reuters-train", "20news-train"]}


def run(size: str) -> Iterator[Row]:
    limit = 200 if size == "smoke" else None
    with tempfile.TemporaryDirectory() as folder:
        trained_pipeline(limit).to_disk(folder)
        # Compile the kernels on another instance, so that the timed one starts with empty caches.
        list(spacy.load(folder).pipe(["One short text. Then another."] * 2))
        for case, names in CASES.items():
            files = [DATA / "textcat" / f"{name}.jsonl.xz" for name in names]
            texts = [row.text for file in files for row in islice(read_records(file), limit)]
            yield from measure(case, texts, folder)


def trained_pipeline(limit: int | None) -> Language:
    nlp = spacy.blank("en", config=FAST)
    docs = list(islice(read_docs(nlp, DATA / "textcat" / "bbc-train.jsonl.xz"), limit))
    nlp.add_pipe("maxent_sentencizer")
    nlp.add_pipe("maxent_textcat").fit(docs)
    nlp.add_pipe("ngram_lm").fit(docs)
    return nlp


def measure(case: str, texts: list[str], folder: str) -> Iterator[Row]:
    ours, stock = spacy.blank("en", config=FAST), spacy.blank("en")
    first = {OURS: first_pass(ours, texts), "spaCy": first_pass(stock, texts)}
    tokens = first[OURS][0]
    case = f"{case}, {tokens / 1e6:.1f}M tokens"

    def row(table: str, passes: dict[str, tuple[int, float]]) -> Row:
        values = {name: seconds / tokens * 1e9 for name, (_, seconds) in passes.items()}
        return Row(f"{table}, ns per token", case, values, digits=0, is_cost=True)

    yield row("Tokenizer alone, first pass", first)
    if checksum(ours, texts) != checksum(stock, texts):
        raise AssertionError(f"The two tokenizers disagree on {case}.")
    baseline = spacy.blank("en")
    baseline.add_pipe("sentencizer")
    pipelines = {OURS: spacy.load(folder), "spaCy, sentencizer only": baseline}
    passes = {name: first_pass(nlp, texts) for name, nlp in pipelines.items()}
    yield row("Raw text through all three components", passes)


def first_pass(nlp: Language, texts: list[str]) -> tuple[int, float]:
    return timed(lambda: sum(map(len, nlp.pipe(texts))))


def checksum(nlp: Language, texts: list[str]) -> int:
    value = 0
    for doc in nlp.pipe(texts):
        value = zlib.crc32(doc.to_array(["ORTH", "SPACY", "NORM"]).tobytes(), value)
    return value
