"""The categorizer's accuracy beside that of scikit-learn, fastText and spaCy's bag of words.

A text that the categorizer declines counts as wrong. The slow peers are bounded: TextCatBOW trains
for ten epochs or twenty seconds, whichever is less, at ten times its usual learning rate, so its
accuracy on the long texts is a lower bound. Logistic regression skips langid.
"""

import sys
import unicodedata
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .harness import OURS, ROOT, Row, run_command
from .textcat_peers import (
    BOW,
    SETS,
    Split,
    fasttext_line,
    fit_bow,
    fit_fasttext,
    fit_sklearn,
    new_textcat,
    quality,
    read,
)

_BOW_SECONDS = 20
_TYPOGRAPHY = {
    "decomposed accents": partial(unicodedata.normalize, "NFD"),
    "curly quotes": lambda text: text.replace("'", "’").replace(' "', " “").replace('"', "”"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "a zero-width space after each word": lambda text: text.replace(" ", "\u200b "),
}


def calibration_error(cats: list[dict[str, float]], test: Split) -> float:
    """Over 15 bins of equal width, by the probability of the likeliest label."""
    best = [max(own, key=own.get) for own in cats]
    confidence = np.array([own[label] for own, label in zip(cats, best, strict=True)])
    right = np.array([label in own for label, own in zip(best, test.labels, strict=True)])
    bins = np.minimum(confidence * 15, 14).astype(int)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(best))


def of_ours(name: str, textcat: Any, test: Split) -> Iterator[Row]:
    """What no peer is asked for."""
    predictions = textcat.predict(test.texts)
    if not textcat.multilabel:
        error = calibration_error([prediction.cats for prediction in predictions], test)
        yield Row("Expected calibration error", name, {OURS: error}, digits=3)
    limit = textcat.model.router.limit
    declined = np.mean([prediction.familiarity <= limit for prediction in predictions])
    yield Row("Test texts declined as unfamiliar, %", name, {OURS: 100 * declined}, 2)
    yield Row("Saved model, MB", name, {OURS: len(textcat.to_bytes()) / 1e6})
    changes = {}
    for case, retype in _TYPOGRAPHY.items():
        pairs = zip(predictions, textcat.predict(map(retype, test.texts)), strict=True)
        changes[case] = 100 * np.mean([set(a.labels) != set(b.labels) for a, b in pairs])
    yield Row("Decisions that other typography changes, %", name, changes, 2)


def of_peers(name: str, train: Split, test: Split, is_smoke: bool) -> dict[str, list[list[str]]]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    names, multilabel = train.names, name == "reuters"
    peers = {"LinearSVC": partial(fit_sklearn, LinearSVC())}
    if name == "langid":
        characters = {"analyzer": "char_wb", "ngram_range": (1, 3)}
        peers["LinearSVC, characters"] = partial(fit_sklearn, LinearSVC(), **characters)
    elif not (is_smoke and multilabel):  # ninety fits are too slow for a smoke run
        peers["LogisticRegression"] = partial(fit_sklearn, LogisticRegression(alpha=0.1))
    found = {peer: fit(train, names, multilabel)(test.texts) for peer, fit in peers.items()}

    limits = {"k": -1, "threshold": 0.5} if multilabel else {}
    lines = list(map(fasttext_line, test.texts))
    found["fastText"] = [
        [names[int(label.removeprefix("__label__"))] for label in own]
        for own in fit_fasttext(train, names, multilabel).predict(lines, **limits)[0]
    ]
    nlp = new_textcat(name).nlp
    bow = fit_bow(train.docs(nlp, names), multilabel, 0.5 if is_smoke else _BOW_SECONDS)
    found[BOW] = [
        [label for label, p in cats.items() if p >= 0.5]
        if multilabel
        else [max(cats, key=cats.get)]
        for cats in (doc.cats for doc in bow.pipe(test.docs(nlp, [])))
    ]
    return found


def compare(name: str, limit: int | None) -> Iterator[Row]:
    train, test = read(f"{name}-train", limit), read(f"{name}-test", limit)
    ours = new_textcat(name).fit(train.texts, train.labels)
    found = {OURS: _decisions(ours, test)} | of_peers(name, train, test, bool(limit))
    if name in ("bbc", "banking77"):
        gis = new_textcat(name, trainer="gis").fit(train.texts, train.labels)
        found["ours with gis"] = _decisions(gis, test)
    scores = {
        system: quality(own, test, train.names, ours.multilabel) for system, own in found.items()
    }
    for measure in scores[OURS]:
        values = {system: own[measure] for system, own in scores.items()}
        yield Row("Quality, %", f"{name}, {measure}", values)
    yield from of_ours(name, ours, test)


def select_earn(limit: int | None) -> Iterator[Row]:
    train, test = (read(f"reuters-{split}", limit) for split in ("train", "test"))
    for split in (train, test):
        split.labels = [["earn" if "earn" in own else "other"] for own in split.labels]
    ours = new_textcat("earn", templates="classic", max_features=20).fit(train.texts, train.labels)
    table = "Reuters earn, on at most 20 words"
    yield Row(
        table, "accuracy, %", {OURS: quality(_decisions(ours, test), test, [], False)["accuracy"]}
    )
    yield Row(table, "words", {OURS: len(ours.model.features)}, 0)


def fit_authors(limit: int | None, fits: bool) -> None:
    """For a process of its own. Without `fits` it only reads the texts."""
    textcat, train = new_textcat("authors"), read("authors-train", limit)
    if fits:
        textcat.fit(train.texts, train.labels)


def at_scale(limit: int | None) -> Iterator[Row]:
    code = "from benchmarks.textcat_accuracy import fit_authors; fit_authors({}, {})"
    (base_seconds, base_peak), (seconds, peak) = (
        run_command([sys.executable, "-c", code.format(limit, fits)], cwd=ROOT)
        for fits in (False, True)
    )
    table = "Training on authors, beyond reading the texts"
    yield Row(table, "seconds", {OURS: seconds - base_seconds})
    yield Row(table, "peak memory, MB", {OURS: peak - base_peak}, 0)


def run(size: str) -> Iterator[Row]:
    limit = 100 if size == "smoke" else None
    for name in ("banking77", "reuters") if limit else SETS:
        yield from compare(name, limit)
    yield from select_earn(limit)
    yield from at_scale(limit)


def _decisions(textcat: Any, test: Split) -> list[list[str]]:
    return [prediction.labels for prediction in textcat.predict(test.texts)]
