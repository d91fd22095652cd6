"""The categorizer beside scikit-learn, fastText and spaCy's bag of words, all untuned.

The slow peers are bounded. TextCatBOW trains for ten epochs or twenty seconds, whichever is less,
at ten times its usual learning rate, so its accuracy on the long texts is a lower bound.
Logistic regression skips langid, and no peer trains on authors.
scikit-learn and fastText start from raw text, and TextCatBOW from Docs.
"""

import json
import lzma
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

import spacy_maxent.factories  # noqa: F401 (registers the tokenizer)
from spacy_maxent.compiled import thread_count

from .harness import DATA, OURS, ROOT, Row, best_time, run_command, timed

SETS = ["bbc", "banking77", "sst2", "20news", "reuters", "langid"]
BOW = "TextCatBOW"
_BOW_EPOCHS, _BOW_SECONDS = 10, 20

# From test texts to each one's labels.
Predictor = Callable[[list[str]], list[list[str]]]


@dataclass
class Split:
    texts: list[str]
    labels: list[list[str]]

    def docs(self, nlp: Any, names: list[str]) -> list[Doc]:
        docs = list(nlp.tokenizer.pipe(self.texts))
        for doc, own in zip(docs, self.labels, strict=True):
            doc.cats = {name: float(name in own) for name in names}
        return docs

    def marks(self, names: list[str]) -> np.ndarray:
        return np.array([[name in own for name in names] for own in self.labels])


def read(name: str, limit: int | None) -> Split:
    with lzma.open(DATA / "textcat" / f"{name}.jsonl.xz", "rt", encoding="utf8") as file:
        rows = [json.loads(line) for line in islice(file, limit)]
    labels = [row["labels"] if "labels" in row else [row["label"]] for row in rows]
    return Split([row["text"] for row in rows], labels)


def blank(language: str = "en") -> Any:
    tokenizer = {"@tokenizers": "spacy_maxent.Tokenizer.v1"}
    return spacy.blank(language, config={"nlp": {"tokenizer": tokenizer}})


def fit_ours(nlp: Any, docs: list[Doc], **config: Any) -> Any:
    return nlp.create_pipe("maxent_textcat", config=config).fit(docs)


def fit_sklearn(
    learner: Any, train: Split, names: list[str], multilabel: bool, **ngrams: Any
) -> Predictor:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    vectorizer = TfidfVectorizer(sublinear_tf=True, **{"ngram_range": (1, 2), **ngrams})
    model = make_pipeline(vectorizer, OneVsRestClassifier(learner) if multilabel else learner)
    marks = train.marks(names)
    model.fit(train.texts, marks if multilabel else marks.argmax(axis=1))
    if multilabel:
        return lambda texts: [np.array(names)[row > 0].tolist() for row in model.predict(texts)]
    return lambda texts: [[names[best]] for best in model.predict(texts)]


def fit_fasttext(train: Split, names: list[str], multilabel: bool) -> Predictor:
    import fasttext

    def clean(text: str) -> str:
        return " ".join("".join(c if c.isalnum() else f" {c} " for c in text.lower()).split())

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        lines = (
            " ".join([*(f"__label__{names.index(name)}" for name in own), clean(text)])
            for text, own in zip(train.texts, train.labels, strict=True)
        )
        path.write_text("\n".join(lines) + "\n", "utf8")
        options = {"loss": "ova" if multilabel else "softmax", "thread": thread_count()}
        model, seconds = timed(
            lambda: fasttext.train_supervised(
                str(path), wordNgrams=2, epoch=25, lr=0.5, verbose=0, **options
            )
        )

    def predict(texts: list[str]) -> list[list[str]]:
        limits = {"k": -1, "threshold": 0.5} if multilabel else {}
        found, _ = model.predict(list(map(clean, texts)), **limits)
        return [[names[int(label.removeprefix("__label__"))] for label in own] for own in found]

    predict.seconds = seconds  # without our own slow cleaning of its input
    return predict


def fit_bow(docs: list[Doc], multilabel: bool, seconds: float) -> Any:
    fix_random_seed(0)
    nlp = spacy.blank(docs[0].vocab.lang, vocab=docs[0].vocab)
    model = {
        "@architectures": "spacy.TextCatBOW.v3",
        "exclusive_classes": not multilabel,
        "ngram_size": 2,
        "no_output_layer": False,
    }
    bow = nlp.add_pipe("textcat_multilabel" if multilabel else "textcat", config={"model": model})
    examples = [Example(doc, doc) for doc in docs]
    optimizer, end = nlp.initialize(lambda: examples), time.perf_counter() + seconds
    optimizer.learn_rate = 0.01  # so that it gets far in the time that it has
    for epoch in range(_BOW_EPOCHS):
        random.Random(epoch).shuffle(examples)
        for batch in minibatch(examples, 256):
            bow.update(batch, sgd=optimizer)
            if time.perf_counter() > end:
                return bow
    return bow


def quality(
    found: list[list[str]], test: Split, names: list[str], multilabel: bool
) -> dict[str, float]:
    if not multilabel:
        return {
            "accuracy": 100 * np.mean([a == b for a, b in zip(found, test.labels, strict=True)])
        }
    chosen, truth = Split([], found).marks(names), test.marks(names)
    hits, sizes = (chosen & truth).sum(axis=0), chosen.sum(axis=0) + truth.sum(axis=0)
    macro = np.mean(hits / np.maximum(sizes, 1))
    return {"micro F1": 200 * hits.sum() / sizes.sum(), "macro F1": 200 * macro}


def calibration_error(cats: list[dict[str, float]], test: Split) -> float:
    """Over 15 bins of equal width, by the probability of the likeliest label."""
    best = [max(own, key=own.get) for own in cats]
    confidence = np.array([own[label] for own, label in zip(cats, best, strict=True)])
    right = np.array([label in own for label, own in zip(best, test.labels, strict=True)])
    bins = np.minimum(confidence * 15, 14).astype(int)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(best))


def compare(name: str, limit: int | None) -> Iterator[Row]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    train, test = read(f"{name}-train", limit), read(f"{name}-test", limit)
    names, multilabel = sorted({label for own in train.labels for label in own}), name == "reuters"
    nlp = blank("xx" if name == "langid" else "en")
    docs, tokenizing = timed(lambda: train.docs(nlp, names))
    test_docs = test.docs(nlp, [])
    ours, seconds = timed(lambda: fit_ours(nlp, docs, multilabel=multilabel))
    predictions = ours.predict(test_docs)
    found, times = {OURS: [prediction.labels for prediction in predictions]}, {}

    peers = {"LinearSVC": partial(fit_sklearn, LinearSVC()), "fastText": fit_fasttext}
    if name == "langid":
        characters = {"analyzer": "char_wb", "ngram_range": (1, 3)}
        peers["LinearSVC, characters"] = partial(fit_sklearn, LinearSVC(), **characters)
    elif not (limit and multilabel):  # ninety fits are too slow for a smoke run
        peers["LogisticRegression"] = partial(fit_sklearn, LogisticRegression(alpha=0.1))
    for peer, fit in peers.items():
        predict, times[peer] = timed(partial(fit, train, names, multilabel))
        found[peer], times[peer] = predict(test.texts), getattr(predict, "seconds", times[peer])
    bow = fit_bow(docs, multilabel, 0.5 if limit else _BOW_SECONDS)
    found[BOW] = [
        [label for label, p in cats.items() if p >= 0.5]
        if multilabel
        else [max(cats, key=cats.get)]
        for cats in (doc.cats for doc in bow.pipe(test_docs))
    ]

    scores = {system: quality(own, test, names, multilabel) for system, own in found.items()}
    for measure in scores[OURS]:
        values = {system: own[measure] for system, own in scores.items()}
        yield Row("Quality, %", f"{name}, {measure}", values)
    if not multilabel:
        error = calibration_error([prediction.cats for prediction in predictions], test)
        yield Row("Expected calibration error", name, {OURS: error}, digits=3)
    own_times = {OURS: seconds, "from raw text": tokenizing + seconds}
    yield Row("Training, s", name, own_times | times, 2)
    ratios = {peer: taken / seconds for peer, taken in times.items()}
    yield Row("Training, the peer's time ÷ ours on Docs", name, ratios, 2)
    yield Row("Saved model, MB", name, {OURS: len(ours.to_bytes()) / 1e6})
    yield from prediction_speed(name, {OURS: ours, BOW: bow}, test_docs)
    if name in ("bbc", "banking77"):
        gis, gis_seconds = timed(lambda: fit_ours(nlp, docs, trainer="gis"))
        by_gis = quality([own.labels for own in gis.predict(test_docs)], test, names, False)
        accuracies = {"lbfgs": scores[OURS]["accuracy"], "gis": by_gis["accuracy"]}
        yield Row("Trainers", f"{name}, accuracy", accuracies)
        yield Row("Trainers", f"{name}, seconds", {"lbfgs": seconds, "gis": gis_seconds}, 2)


def prediction_speed(name: str, components: dict[str, Any], docs: list[Doc]) -> Iterator[Row]:
    def annotate(route: Callable[[list[Doc]], Any], some: list[Doc]) -> None:
        for doc in some:
            doc.cats = {}
        list(route(some))

    for case, some in (("pipe", docs), ("one at a time", docs[:500])):
        costs = {}
        for system, component in components.items():
            route = component.pipe if case == "pipe" else partial(map, component)
            costs[system] = 1e6 * best_time(partial(annotate, route, some)) / len(some)
        yield Row("Prediction, µs per Doc", f"{name}, {case}", costs, is_cost=True)


def select_earn(limit: int | None) -> Iterator[Row]:
    nlp = blank()
    train, test = (read(f"reuters-{split}", limit) for split in ("train", "test"))
    for split in (train, test):
        split.labels = [["earn" if "earn" in own else "other"] for own in split.labels]
    docs = train.docs(nlp, ["earn", "other"])
    ours, seconds = timed(lambda: fit_ours(nlp, docs, templates="classic", max_features=20))
    found = [prediction.labels for prediction in ours.predict(test.docs(nlp, []))]
    table = "Reuters earn, on at most 20 words"
    yield Row(table, "accuracy, %", {OURS: quality(found, test, [], False)["accuracy"]})
    yield Row(table, "words", {OURS: len(ours.model.features)}, 0)
    yield Row(table, "training, s", {OURS: seconds}, 2)


def stream_authors(limit: int | None, fits: bool) -> None:
    """For a process of its own. Without `fits` it only makes the Docs."""
    nlp, train = blank(), read("authors-train", limit)

    def docs() -> Iterator[Doc]:
        for doc, (label,) in zip(nlp.tokenizer.pipe(train.texts), train.labels, strict=True):
            doc.cats = {label: 1.0}
            yield doc

    if fits:
        nlp.add_pipe("maxent_textcat").fit(docs())
    else:
        sum(map(len, docs()))


def at_scale(limit: int | None) -> Iterator[Row]:
    code = "from benchmarks.textcat import stream_authors; stream_authors({}, {})"
    (base_seconds, base_peak), (seconds, peak) = (
        run_command([sys.executable, "-c", code.format(limit, fits)], cwd=ROOT)
        for fits in (False, True)
    )
    table = "Training on a stream of authors, beyond making the Docs"
    yield Row(table, "seconds", {OURS: seconds - base_seconds})
    yield Row(table, "peak memory, MB", {OURS: peak - base_peak}, 0)


def run(size: str) -> Iterator[Row]:
    limit, nlp = 100 if size == "smoke" else None, blank()
    sample = read("sst2-train", 50)
    for multilabel in (False, True):  # compiles
        docs = sample.docs(nlp, sorted({own[0] for own in sample.labels}))
        fit_ours(nlp, docs, multilabel=multilabel).predict(docs)
    for name in ("banking77", "reuters") if limit else SETS:
        yield from compare(name, limit)
    yield from select_earn(limit)
    yield from at_scale(limit)
