"""The categorizer's speed beside fastText, scikit-learn and stock spaCy.

Prediction is timed once, on test texts that the process has not met, after the training texts.
fastText only has its texts put in lower case and on one line, and trains for one epoch, which does
not change its speed. Both give each text's likeliest label and its probability.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import spacy

from .harness import OURS, Row, best_time, timed
from .textcat_peers import BOW, SETS, Split, fit_bow, fit_fasttext, fit_sklearn, new_textcat, read


def each(function: Callable[[Any], Any], items: list[Any]) -> None:
    for item in items:
        function(item)


def microseconds(systems: dict[str, Callable[[list[str]], Any]], texts: list[str]) -> dict:
    return {name: 1e6 * timed(partial(own, texts))[1] / len(texts) for name, own in systems.items()}


def from_strings(name: str, ours: Any, train: Split, test: Split) -> Iterator[Row]:
    peer = fit_fasttext(train, train.names, ours.multilabel, epochs=1)
    systems = {
        OURS: ours.predict,
        "fastText": lambda texts: peer.predict([text.lower().replace("\n", " ") for text in texts]),
    }
    table = "Prediction from strings, µs per text"
    yield Row(table, f"{name}, cold", microseconds(systems, train.texts[:1000]), is_cost=True)
    microseconds(systems, train.texts)
    yield Row(table, name, microseconds(systems, test.texts[::2]), is_cost=True)
    if name in ("banking77", "sst2"):
        stock = spacy.blank("en")
        stock.add_pipe("sentencizer")
        calls = {OURS: lambda text: ours.predict([text]), "blank with sentencizer": stock}
        systems = {system: partial(each, call) for system, call in calls.items()}
        microseconds(systems, train.texts)
        costs = microseconds(systems, test.texts[1::2])
        yield Row("One short string, µs per call", name, costs, is_cost=True)


def on_docs(name: str, ours: Any, train: Split, test: Split) -> Iterator[Row]:
    docs = test.take(range(min(len(test.texts), 1000))).docs(ours.nlp, [])
    bow = fit_bow(train.take(range(20)).docs(ours.nlp, train.names), ours.multilabel, 0)

    def annotate(component: Any) -> None:
        for doc in docs:
            doc.cats = {}
        list(component.pipe(docs))

    systems = {OURS: ours, BOW: bow}
    costs = {
        key: 1e6 * best_time(partial(annotate, own)) / len(docs) for key, own in systems.items()
    }
    yield Row("Prediction on Docs with `pipe`, µs per Doc", name, costs, is_cost=True)


def compare(name: str, limit: int | None) -> Iterator[Row]:
    from sklearn.svm import LinearSVC

    train, test = read(f"{name}-train", limit), read(f"{name}-test", limit)
    trained = new_textcat(name)
    fits = {
        OURS: partial(trained.fit, train.texts, train.labels),
        "TF-IDF with LinearSVC": partial(
            fit_sklearn, LinearSVC(), train, train.names, trained.multilabel
        ),
    }
    seconds = {system: timed(fit)[1] for system, fit in fits.items()}
    yield Row("Training from raw text, s", name, seconds, 2, is_cost=True)
    if name == "banking77":
        _, folds = timed(partial(new_textcat(name).cross_validate, train.texts, train.labels))
        times = {"one fit": seconds[OURS], "five folds": folds, "ratio": folds / seconds[OURS]}
        yield Row("Cross-validation, s", name, times, 2)
    ours = new_textcat(name).from_bytes(trained.to_bytes())
    yield from from_strings(name, ours, train, test)
    yield from on_docs(name, ours, train, test)


def run(size: str) -> Iterator[Row]:
    limit, sample = 100 if size == "smoke" else None, read("authors-test", 200)
    for name in ("authors", "reuters"):  # compiles
        textcat = new_textcat(name).fit(sample.texts, sample.labels)
        textcat.predict([*sample.texts, *sample.docs(textcat.nlp, [])])
    for name in ("banking77", "reuters") if limit else SETS:
        yield from compare(name, limit)
