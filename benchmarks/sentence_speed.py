"""The sentencizer's speed from raw strings, on Docs and on streams, beside the fastest peers.

Each system is warmed up on other text, and then timed on text that the process has not met.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import blingfire
import sentencex
import spacy

from spacy_maxent.formats import read_records
from spacy_maxent.splitting import blank_pipeline, split, split_stream

from .harness import DATA, OURS, Row, best_time, timed


def texts_of(name: str) -> list[str]:
    return [row.text for row in read_records(DATA / "textcat" / f"{name}.jsonl.xz")]


def each(function: Callable[[Any], Any]) -> Callable[[list[Any]], Any]:
    return lambda items: list(map(function, items))


def run(size: str) -> Iterator[Row]:
    step = 1 if size == "full" else 20
    news, queries = texts_of("bbc-train")[::step], texts_of("banking77-train")[::step]
    novels = texts_of("authors-train")[:: 4 * step]
    stock = spacy.blank("en")
    rule = stock.add_pipe("sentencizer")
    split("It compiles. <b>It loads.</b>\n1. One\n2. Two")

    for case, texts in [("News articles", news), ("Passages of novels", novels)]:
        sentencizer = blank_pipeline("en").add_pipe("maxent_sentencizer")
        sentencizer.predict(["It loads."])
        systems = {
            OURS: sentencizer.predict,
            "blingfire": each(lambda text: blingfire.text_to_sentences(text).split("\n")),
            "sentencex": each(partial(sentencex.segment, "en")),
        }
        half = len(texts) // 2
        passes = {"cold": texts[:half], "unseen text": texts[half:], "again": texts[half:]}
        for name, own in passes.items():
            seconds = {key: timed(partial(run_all, own))[1] for key, run_all in systems.items()}
            tokens = sum(len(batch.ids) for batch in sentencizer.batches(own))
            costs = {key: value * 1e9 / tokens for key, value in seconds.items()}
            yield Row("Sentences from strings, ns per token", f"{case}, {name}", costs, 0, True)

    calls = {OURS: each(split), "sentencizer": each(lambda text: list(stock(text).sents))}
    half = len(queries) // 2
    for call in calls.values():
        call(queries[:half])
    costs = {
        key: timed(partial(call, queries[half:]))[1] * 1e6 / half for key, call in calls.items()
    }
    yield Row("Sentences of one short string, µs", "Queries", costs, 1, True)

    for case, texts, in_pipe in [("News, pipe", news[:800], True), ("One query", queries, False)]:
        costs = {}
        for key, component in {OURS: sentencizer, "sentencizer": rule}.items():
            annotate = (
                (lambda docs, c=component: list(c.pipe(docs))) if in_pipe else each(component)
            )
            docs = list(map(stock.make_doc, texts))
            half = len(docs) // 2
            annotate(docs[:half])
            costs[key] = timed(partial(annotate, docs[half:]))[1] * 1e9 / sum(map(len, docs[half:]))
        yield Row("Sentences on Docs, ns per token", case, costs, 0, True)

    words = [f"{word} " for word in " ".join(news[:40]).split(" ")]
    seconds = best_time(lambda: list(split_stream(words)), 2)
    yield Row("Streams, µs per word", "A word a fragment", {OURS: seconds * 1e6 / len(words)})
