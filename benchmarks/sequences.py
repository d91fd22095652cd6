"""The tagger and the entity recognizer beside spaCy's efficiency `tagger` and `ner`.

Both sides get the same Docs, with gold tokens and sentence starts, and both taggers learn UPOS.
spaCy trains with its own `init config` settings. It is scored on held-out Docs after each epoch,
keeps its best epoch, and stops after PATIENCE epochs with no gain or at the end of the epoch that
uses up its time. Only its updates up to the best epoch count as training time. Ours is timed with
compiled kernels.
"""

import random
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
import spacy
from spacy.cli.init_config import init_config
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, load_model_from_config, registry

from spacy_maxent.formats import read_docs

from .harness import DATA, OURS, Row, timed

PATIENCE = 8
SECONDS = {"tagger": 220, "ner": 80}
SCORES = {"tagger": "tag_acc", "ner": "ents_f"}
CASES = {"tagger": "EWT, UPOS accuracy", "ner": "Universal NER, entity F1"}


def run(size: str) -> Iterator[Row]:
    for task, case in CASES.items():
        train, dev, test = splits(task, 12 if size == "smoke" else None)
        fit_ours(task, train[:12])
        ours, our_seconds = timed(partial(fit_ours, task, train))
        theirs, seconds, epochs = fit_spacy(task, train, dev, SECONDS[task] * (size == "full"))
        systems = {OURS: ours, "spaCy": theirs}
        scores = {name: 100 * score(task, nlp, test) for name, nlp in systems.items()}
        yield Row("Tags and entities, %", case, scores, digits=2)
        times = {OURS: our_seconds, "spaCy": seconds}
        yield Row("Sequence training, s", f"{task} ({epochs})", times, digits=2, is_cost=True)
        for route in ("nlp.pipe", "nlp(doc)"):
            costs = {name: prediction_cost(nlp, test, route) for name, nlp in systems.items()}
            title = "Sequence prediction, µs per token"
            yield Row(title, f"{task}, {route}", costs, digits=2, is_cost=True)
        texts, tokens = [doc.text for doc in test], sum(map(len, test))
        ours.pipeline[0][1].predict([doc.text for doc in dev])
        costs = {
            OURS: timed(partial(ours.pipeline[0][1].predict, texts))[1] * 1e6 / tokens,
            "spaCy": timed(partial(list, theirs.pipe(texts)))[1] * 1e6 / tokens,
        }
        yield Row(title, f"{task}, new strings", costs, digits=2, is_cost=True)


def splits(task: str, limit: int | None) -> list[list[Doc]]:
    """Training, held-out and test Docs."""
    nlp = spacy.blank("en")

    def read(name: str) -> list[Doc]:
        return list(islice(read_docs(nlp, DATA / name, gold_tokens=True), limit))

    if task == "ner":
        docs, test = (read(f"ner/uner_en_ewt-{split}.iob2.xz") for split in ("dev", "test"))
        return [[doc for i, doc in enumerate(docs) if i % 5], docs[::5], test]
    parts = [read(f"ud/en_ewt-{split}.conllu.xz") for split in ("train", "dev", "test")]
    for doc in chain(*parts):
        upos = doc.to_array("POS")
        doc.from_array(["TAG", "POS"], np.column_stack([upos, np.zeros_like(upos)]))
    return parts


def unlabelled(nlp: Language, doc: Doc) -> Doc:
    words, spaces = [token.text for token in doc], doc.to_array("SPACY").tolist()
    return Doc(nlp.vocab, words, spaces).from_array(["SENT_START"], doc.to_array("SENT_START"))


def examples(nlp: Language, docs: list[Doc]) -> list[Example]:
    return [Example(unlabelled(nlp, doc), doc) for doc in docs]


def score(task: str, nlp: Language, docs: list[Doc]) -> float:
    return nlp.evaluate(examples(nlp, docs))[SCORES[task]] or 0.0


def fit_ours(task: str, docs: list[Doc]) -> Language:
    nlp = spacy.blank("en")
    nlp.add_pipe(f"maxent_{task}").fit(docs)
    return nlp


def fit_spacy(
    task: str, train: list[Doc], dev: list[Doc], limit: float
) -> tuple[Language, float, str]:
    """The best pipeline, the seconds of updates that led to it, and how training ended."""
    fix_random_seed(0)
    config = init_config(lang="en", pipeline=[task], optimize="efficiency")
    nlp = load_model_from_config(config, auto_fill=True)
    settings = nlp.config.interpolate()["training"]
    batcher = registry.resolve({"batcher": settings["batcher"]})["batcher"]
    data = examples(nlp, train)
    optimizer = nlp.initialize(lambda: data)

    def run_epoch() -> None:
        random.shuffle(data)
        for batch in batcher(data):
            nlp.update(batch, drop=settings["dropout"], sgd=optimizer)

    seconds, epoch, best_epoch, best_score = 0.0, 0, 0, -1.0
    while not epoch or (seconds < limit and epoch - best_epoch < PATIENCE):
        seconds += timed(run_epoch)[1]
        epoch += 1
        if (found := score(task, nlp, dev)) > best_score:
            best_score, best_epoch, best_seconds, saved = found, epoch, seconds, nlp.to_bytes()
    cause = "out of time" if seconds >= limit else "no more gain"
    return nlp.from_bytes(saved), best_seconds, f"spaCy: epoch {best_epoch} of {epoch}, {cause}"


def prediction_cost(nlp: Language, gold: list[Doc], route: str) -> float:
    """The best of two runs on new Docs, in microseconds per token."""

    def predict(docs: list[Doc]) -> list[Doc]:
        return list(nlp.pipe(docs) if route == "nlp.pipe" else map(nlp, docs))

    runs = [timed(partial(predict, [unlabelled(nlp, doc) for doc in gold]))[1] for _ in range(2)]
    return 1e6 * min(runs) / sum(map(len, gold))
