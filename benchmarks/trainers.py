"""The six trainers on text, beside scikit-learn, OpenNLP and NLTK; and the two examples.

Against a peer, both sides get the same features and penalty, and ours is timed from the matrix
until it reaches the objective at which the peer stopped. A full run draws docs/trainers.png.
"""

import json
import lzma
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from spacy_maxent.compiled import thread_count
from spacy_maxent.loglinear import (
    TRAINERS,
    BinaryEvents,
    MulticlassEvents,
    Report,
    SparseDesign,
    get_trainer,
    select_features,
)

from .harness import DATA, OURS, ROOT, Row, timed

ALPHA = 0.1


def run(size: str) -> Iterator[Row]:
    is_full = size == "full"
    limit = None if is_full else 200
    for name in TRAINERS:  # compiles the kernels
        get_trainer(name).fit(MulticlassEvents(SparseDesign.from_matrix(np.eye(3)), [0, 1, 2], 3))
    reports = {}
    for name in ("bbc", "banking77"):
        reports[name] = yield from six_trainers(name, limit)
    with tempfile.TemporaryDirectory() as folder:
        plot(reports, (ROOT / "docs" if is_full else Path(folder)) / "trainers.png")
    for name in ("bbc", "banking77", "20news") if is_full else ("bbc",):
        yield against_scikit_learn(name, limit)
        if shutil.which("opennlp"):
            yield from against_opennlp(name, limit)
        else:
            print("Skipping OpenNLP: install Debian's opennlp.", file=sys.stderr)
    yield from against_nltk(100 if is_full else 10)
    yield from selection(limit)
    yield from examples("train" if is_full else "dev")


def read(name: str, split: str, limit: int | None) -> tuple[list[str], list[Any]]:
    with lzma.open(DATA / "textcat" / f"{name}-{split}.jsonl.xz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file][:limit]
    return [row["text"] for row in rows], [row.get("label", row.get("labels")) for row in rows]


def tfidf() -> Any:
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32)


def make_events(matrix: Any, labels: list[str], **options: Any) -> MulticlassEvents:
    names, numbers = np.unique(labels, return_inverse=True)
    return MulticlassEvents(SparseDesign.from_matrix(matrix), numbers, len(names), **options)


def six_trainers(name: str, limit: int | None) -> Any:
    (texts, labels), (test_texts, truth) = read(name, "train", limit), read(name, "test", limit)
    vectorizer = tfidf()
    matrix = vectorizer.fit_transform(texts)
    test = SparseDesign.from_matrix(vectorizer.transform(test_texts))
    reports, accuracies = {}, {}
    for trainer in TRAINERS:
        events = make_events(matrix, labels, pairs="filled")
        weights, reports[trainer] = get_trainer(trainer).fit(events, l2=ALPHA / len(texts))
        answers = np.unique(labels)[events.model(weights).scores(test).argmax(axis=1)]
        accuracies[trainer] = 100 * np.mean(answers == truth)
    yield Row("Default stopping rule: accuracy, %", name, accuracies)
    for title, digits in [("iterations", 0), ("seconds", 2), ("objective", 5)]:
        values = {trainer: getattr(report, title) for trainer, report in reports.items()}
        yield Row(f"Default stopping rule: {title}", name, values, digits)
    return reports


def plot(reports: dict[str, dict[str, Report]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    for axes, (name, by_trainer) in zip(figure.subplots(1, 2), reports.items(), strict=True):
        for trainer, report in by_trainer.items():
            axes.loglog(report.times, report.objectives, label=trainer)
        axes.set(title=name, xlabel="seconds", ylabel="objective")
        axes.legend()
    figure.savefig(path, dpi=100)


def seconds_to(target: float, trainer: str, make: Any, l2: float = 0.0) -> float:
    """Building the events counts. The result is NaN if the objective is never reached."""
    events, setup = timed(make)
    report = get_trainer(trainer, tolerance=1e-6, max_iterations=60).fit(events, l2=l2, warn=False)[
        1
    ]
    reached = np.flatnonzero(np.array(report.objectives) <= target)
    return setup + report.times[reached[0]] if reached.size else np.nan


def against_scikit_learn(name: str, limit: int | None) -> Row:
    texts, labels = read(name, "train", limit)
    matrix = tfidf().set_params(min_df=2).fit_transform(texts)
    peer, seconds = timed(
        lambda: LogisticRegression(alpha=ALPHA, max_iter=1000).fit(matrix, labels)
    )
    l2 = ALPHA / len(texts)
    target = log_loss(labels, peer.predict_proba(matrix)) + l2 / 2 * np.square(peer.coef_).sum()
    ours = seconds_to(target, "lbfgs", partial(make_events, matrix, labels), l2)
    values = {OURS: ours, "scikit-learn": seconds}
    return Row("L-BFGS to the same objective, s", name, values, 3, is_cost=True)


def word_sets(name: str, limit: int | None) -> tuple[list[Any], list[str], Any]:
    """Each text's words, its label, and the classic model: a binary feature for each seen pair."""
    texts, labels = read(name, "train", limit)
    words = [sorted(set(re.findall(r"[a-z0-9]+", text.lower()))) for text in texts]
    matrix = CountVectorizer(analyzer=list, dtype=np.float32).fit_transform(words)
    return words, labels, partial(make_events, matrix, labels, pairs="seen", intercept=False)


def against_opennlp(name: str, limit: int | None, iterations: int = 100) -> Iterator[Row]:
    """OpenNLP is timed on its iterations alone, without starting Java or reading and indexing."""
    words, labels, make = word_sets(name, limit)
    with tempfile.TemporaryDirectory() as folder:
        lines = (f"{label} {' '.join(own)}\n" for label, own in zip(labels, words, strict=True))
        Path(folder, "data").write_text("".join(lines))
        settings = f"Algorithm=MAXENT\nIterations={iterations}\nCutoff=0\nThreads={thread_count()}"
        Path(folder, "params").write_text(settings)
        command = [
            "opennlp",
            "DoccatTrainer",
            "-lang",
            "en",
            "-model",
            "model",
            "-data",
            "data",
            "-params",
            "params",
        ]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            log = [(time.perf_counter(), line) for line in process.stdout or ()]
    steps = [(at, line) for at, line in log if "loglikelihood=" in line]
    if process.returncode or not steps:
        raise RuntimeError("OpenNLP failed:\n" + "".join(line for _, line in log))
    seconds = steps[-1][0] - next(at for at, line in log if line.startswith("Performing"))
    target = -float(steps[-1][1].split("=")[1].split()[0]) / len(labels)
    values = {OURS: seconds_to(target, "gis", make), "OpenNLP": seconds}
    yield Row("GIS to the same objective, s", name, values, 3, is_cost=True)
    textbook = get_trainer("gis", accelerate=False, tolerance=0, max_iterations=len(steps))
    values = {OURS: timed(lambda: textbook.fit(make(), warn=False))[1], "OpenNLP": seconds}
    yield Row("GIS with accelerate=False, as many iterations, s", name, values, 3, is_cost=True)


def against_nltk(limit: int) -> Iterator[Row]:
    from nltk.classify import MaxentClassifier

    words, labels, make = word_sets("bbc", limit)
    data = [(dict.fromkeys(own, True), label) for own, label in zip(words, labels, strict=True)]
    for name in ("gis", "iis"):
        peer, seconds = timed(partial(MaxentClassifier.train, data, name, trace=0, max_iter=10))
        target = -np.mean([np.log(peer.prob_classify(own).prob(label)) for own, label in data])
        values = {OURS: seconds_to(target, name, make), "NLTK": seconds}
        case = f"{name}, {limit} texts of bbc"
        yield Row("To the objective of 10 NLTK iterations, s", case, values, 3, is_cost=True)


def selection(limit: int | None) -> Iterator[Row]:
    (texts, labels), (test_texts, truth) = (read("reuters", s, limit) for s in ("train", "test"))
    vectorizer = CountVectorizer(binary=True, dtype=np.float32)
    matrix, outcomes = vectorizer.fit_transform(texts), ["earn" in own for own in labels]
    events, l2 = BinaryEvents(SparseDesign.from_matrix(matrix), outcomes), 1 / len(texts)
    chosen, seconds = timed(lambda: select_features(events, 20, l2=l2))
    events = BinaryEvents(SparseDesign.from_matrix(matrix[:, chosen]), outcomes)
    model = events.model(get_trainer("lbfgs").fit(events, l2=l2).weights)
    scores = model.scores(SparseDesign.from_matrix(vectorizer.transform(test_texts)[:, chosen]))
    accuracy = 100 * np.mean((scores[:, 0] > 0) == ["earn" in own for own in truth])
    values = {"accuracy, %": accuracy, "seconds": seconds}
    yield Row("Feature selection", "reuters earn, 20 words", values, 2)


def examples(split: str) -> Iterator[Row]:
    for name, title, digits, pattern in [
        ("answer_selection", "Answer selection, MRR", 3, "qa/trecqa-{}.csv.xz"),
        ("prepositions", "Prepositions, accuracy, %", 1, "ud/en_ewt-{}.conllu.xz"),
    ]:
        evaluate = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["evaluate"]
        _, scores = evaluate(DATA / pattern.format(split), DATA / pattern.format("test"))
        yield Row(title, "test", {OURS: scores.pop("maximum entropy"), **scores}, digits)
