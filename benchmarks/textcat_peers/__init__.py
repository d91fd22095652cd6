"""The categorizer's data sets and its peers, all untuned, for the benchmarks that compare them."""

import json
import lzma
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

import spacy_maxent.factories  # noqa: F401 (registers the components)
from spacy_maxent.compiled import thread_count

from ..harness import DATA

SETS = ["bbc", "banking77", "sst2", "20news", "reuters", "langid"]
BOW = "TextCatBOW"
_BOW_EPOCHS = 10

# From test texts to each one's labels.
Predictor = Callable[[list[str]], list[list[str]]]


@dataclass
class Split:
    texts: list[str]
    labels: list[list[str]]

    @property
    def names(self) -> list[str]:
        return sorted({label for own in self.labels for label in own})

    def take(self, rows: Sequence[int]) -> Split:
        return Split(*([column[row] for row in rows] for column in (self.texts, self.labels)))

    def docs(self, nlp: Any, names: list[str]) -> list[Doc]:
        docs = list(nlp.tokenizer.pipe(self.texts))
        for doc, own in zip(docs, self.labels, strict=True):
            doc.cats = {name: float(name in own) for name in names}
        return docs

    def marks(self, names: list[str]) -> np.ndarray:
        return np.array([[name in own for name in names] for own in self.labels])


def read(name: str, limit: int | None = None) -> Split:
    with lzma.open(DATA / "textcat" / f"{name}.jsonl.xz", "rt", encoding="utf8") as file:
        rows = [json.loads(line) for line in islice(file, limit)]
    labels = [row["labels"] if "labels" in row else [row["label"]] for row in rows]
    return Split([row["text"] for row in rows], labels)


def new_textcat(name: str, **config: Any) -> Any:
    """An untrained categorizer for the data set `name`, in a pipeline of its own."""
    nlp = spacy.blank("xx" if name == "langid" else "en")
    return nlp.add_pipe("maxent_textcat", config={"multilabel": name == "reuters"} | config)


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


def fasttext_line(text: str) -> str:
    """With punctuation set apart, as fastText's tutorial advises."""
    return " ".join("".join(c if c.isalnum() else f" {c} " for c in text.lower()).split())


def fit_fasttext(train: Split, names: list[str], multilabel: bool, epochs: int = 25) -> Any:
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        lines = (
            " ".join([*(f"__label__{names.index(name)}" for name in own), fasttext_line(text)])
            for text, own in zip(train.texts, train.labels, strict=True)
        )
        path.write_text("\n".join(lines) + "\n", "utf8")
        options = {"loss": "ova" if multilabel else "softmax", "thread": thread_count()}
        return fasttext.train_supervised(
            str(path), wordNgrams=2, epoch=epochs, lr=0.5, verbose=0, **options
        )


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
