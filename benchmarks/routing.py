"""Finding wrong labels, meeting a precision, declining unknown text and using an encoder.

The encoder is all-MiniLM-L6-v2. It is slow, so all sets but Banking77 are cut to their first texts
for it, and a smoke run leaves it out.
"""

import random
import string
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import spacy

from spacy_maxent.textcat.encoder import SentenceTransformerEncoder
from spacy_maxent.textcat.precision import PrecisionWarning

from .harness import OURS, Row
from .textcat_peers import Split, new_textcat, quality, read

_TARGET = 0.95
# The numbers of training and test texts that are encoded.
_ENCODED = {
    "banking77": (None, None),
    "sst2": (2000, 1000),
    "langid": (1000, 500),
    "bbc": (300, 200),
    "reuters": (500, 300),
    "20news": (400, 300),
}
_minilm = SentenceTransformerEncoder("sentence-transformers/all-MiniLM-L6-v2")
VECTORS: dict[str, np.ndarray] = {}


def encode_once(texts: list[str]) -> np.ndarray:
    if new := [text for text in texts if text not in VECTORS]:
        VECTORS.update(zip(new, _minilm(new), strict=True))
    return np.array([VECTORS[text] for text in texts])


@spacy.registry.misc("benchmarks.MiniLM.v1")
def make_encoder() -> Callable[[list[str]], np.ndarray]:
    return encode_once


def wrong_labels(name: str, limit: int | None) -> Iterator[Row]:
    """3% of the labels are changed at random. cleanlab ranks by TF-IDF and logistic regression."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    train, rng = read(f"{name}-train", limit), random.Random(0)
    names, labels = train.names, [own[0] for own in train.labels]
    changed = set(rng.sample(range(len(labels)), round(0.03 * len(labels))))
    for row in sorted(changed):
        labels[row] = rng.choice([other for other in names if other != labels[row]])
    suspects = new_textcat(name).cross_validate(train.texts, labels).suspects
    numbers = np.unique(labels, return_inverse=True)[1]
    matrix = TfidfVectorizer(sublinear_tf=True).fit_transform(train.texts)
    learner = LogisticRegression(alpha=0.1)
    predicted = cross_val_predict(learner, matrix, numbers, method="predict_proba")
    orders = {
        OURS: [suspect.index for suspect in suspects],
        "cleanlab": get_label_quality_scores(numbers, predicted).argsort().tolist(),
    }
    found = {
        system: 100 * len(changed.intersection(order[: len(changed)])) / len(changed)
        for system, order in orders.items()
    }
    yield Row("Changed labels among as many top suspects, %", name, found)


def precision_target(name: str, sizes: tuple[int, ...], runs: int) -> Iterator[Row]:
    train, test = read(f"{name}-train"), read(f"{name}-test")
    textcat = new_textcat(name, target_precision=_TARGET)
    for size in sizes:
        claims = []
        for seed in range(runs):
            sample = train.take(random.Random(seed).sample(range(len(train.texts)), size))
            with warnings.catch_warnings(action="ignore", category=PrecisionWarning):
                routing = textcat.fit(sample.texts, sample.labels).routing
            if routing.confidence is not None:
                pairs = zip(textcat.predict(test.texts), test.labels, strict=True)
                right = [own.labels == labels for own, labels in pairs if own.labels]
                claims.append((np.mean(right), routing.share, len(right) / len(test.texts)))
        values = {"claims": len(claims), "met": sum(claim[0] >= _TARGET for claim in claims)}
        if claims:
            means = 100 * np.mean(claims, axis=0)
            values |= zip(["precision, %", "said to route, %", "routed, %"], means, strict=True)
        yield Row(f"A precision of {_TARGET:.0%}, {runs} samples", f"{name}, {size} texts", values)


def unknown_texts(limit: int | None, seed: int) -> Iterator[Row]:
    from sklearn.metrics import roc_auc_score

    train, test, rng = read("banking77-train", limit), read("banking77-test"), random.Random(seed)
    unseen = rng.sample(train.names, 20)
    train = train.take([row for row, own in enumerate(train.labels) if own[0] not in unseen])
    textcat = new_textcat("banking77").fit(train.texts, train.labels)
    predictions, is_seen = (
        textcat.predict(test.texts),
        [own[0] not in unseen for own in test.labels],
    )
    areas = {
        signal: 100 * roc_auc_score(is_seen, [getattr(own, signal) for own in predictions])
        for signal in ("familiarity", "confidence")
    }
    yield Row("Banking77 with 20 intents left out, AUROC", f"seed {seed}", areas)
    letters = string.ascii_lowercase + " " * 5
    groups = {
        "seen intents": [text for text, seen in zip(test.texts, is_seen, strict=True) if seen],
        "film reviews": read("sst2-test", 500).texts,
        "random letters": ["".join(rng.choices(letters, k=rng.randint(5, 80))) for _ in range(500)],
    }
    declined = {
        group: 100 * np.mean([not own.labels for own in textcat.predict(texts)])
        for group, texts in groups.items()
    }
    yield Row("Declined by that model, %", f"seed {seed}", declined)


def with_encoder(name: str, case: str, train: Split, test: Split) -> Row:
    """By the likeliest label. The encoder alone is logistic regression, with its best penalty."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    names, multilabel = train.names, name == "reuters"

    def score(found: list[list[str]]) -> float:
        return next(iter(quality(found, test, names, multilabel).values()))

    def of_ours(**config: Any) -> float:
        found = new_textcat(name, **config).fit(train.texts, train.labels).predict(test.texts)
        return score(
            [labels if multilabel else [max(cats, key=cats.get)] for cats, labels in found]
        )

    def of_encoder(alpha: float) -> float:
        learner, marks = LogisticRegression(alpha=alpha, max_iter=300), train.marks(names)
        learner = OneVsRestClassifier(learner) if multilabel else learner
        learner.fit(encode_once(train.texts), marks if multilabel else marks.argmax(axis=1))
        found = learner.predict(encode_once(test.texts))
        return score([np.array(names)[own > 0 if multilabel else [own]].tolist() for own in found])

    values = {
        "both": of_ours(encoder={"@misc": "benchmarks.MiniLM.v1"}),
        "n-grams": of_ours(),
        "encoder": max(map(of_encoder, (0.01, 0.1, 1.0))),
    }
    return Row("With the encoder, accuracy or micro F1, %", case, values)


def encoder_rows() -> Iterator[Row]:
    for name, (train_size, test_size) in _ENCODED.items():
        train, test = read(f"{name}-train", train_size), read(f"{name}-test", test_size)
        yield with_encoder(name, f"{name}, {len(train.texts):,} texts", train, test)
        if name == "banking77":
            seen: Counter[str] = Counter()
            first = [
                row
                for row, own in enumerate(train.labels)
                if seen.update(own) or seen[own[0]] <= 10
            ]
            yield with_encoder(name, f"{name}, ten texts a label", train.take(first), test)


def run(size: str) -> Iterator[Row]:
    if size == "smoke":
        yield from wrong_labels("bbc", 100)
        yield from precision_target("banking77", (300,), 1)
        yield from unknown_texts(300, 0)
        return
    for name in ("banking77", "bbc"):
        yield from wrong_labels(name, None)
    for name in ("banking77", "sst2"):
        yield from precision_target(name, (300, 1000, 5000), 20)
    for seed in (10, 11, 12):
        yield from unknown_texts(None, seed)
    yield from encoder_rows()
