"""The maximum entropy language model against Kneser-Ney."""

from collections.abc import Iterator
from typing import Any

from .harness import OURS, Row, best_time, timed
from .lm import as_docs, new_lm, perplexity, read_lines

KNESER_NEY = "Kneser-Ney"
NO_CLASSES = {"@misc": "spacy_maxent.MaxEnt.v1", "classes": 0}


def run(size: str) -> Iterator[Row]:
    for name, order in [("ptb", 3), ("brown", 3), ("ptb", 5)]:
        train, dev, test = (read_lines(name, split, size) for split in ("train", "dev", "test"))
        case = f"{name} {order}-gram"
        models = {OURS: new_lm(order=order, smoothing="maxent"), KNESER_NEY: new_lm(order=order)}
        seconds = {key: timed(lambda: lm.fit_lines(train))[1] for key, lm in models.items()}  # noqa: B023
        yield Row("Training, s", case, seconds)
        yield from _quality_and_speed(case, models, test)
        if order == 5:
            mixed = new_lm()
            mixed.mix(list(models.values()), as_docs(mixed, dev))
            yield from _quality_and_speed(f"{case}, both mixed", {OURS: mixed}, test)
    yield from _klakow(train, dev, test)


def _quality_and_speed(case: str, models: dict[str, Any], test: list[str]) -> Iterator[Row]:
    yield Row("Perplexity", case, {key: perplexity(lm, test) for key, lm in models.items()}, 2)
    speeds = {}
    for key, lm in models.items():
        docs = as_docs(lm, test, 50)
        seconds = best_time(lambda: [doc._.perplexity for doc in lm.pipe(docs)])  # noqa: B023
        speeds[key] = seconds / sum(map(len, docs)) * 1e9
    yield Row("Scoring documents, ns per token", case, speeds, 0)


def _klakow(train: list[str], dev: list[str], test: list[str]) -> Iterator[Row]:
    """Two bigram constraints, joined linearly and by maximum entropy. No word classes."""
    bigram, trigram = (new_lm(order=order).fit_lines(train) for order in (2, 3))
    # Skip bigrams are features at any order, so order 1 has only them and order 2 has both.
    distant, joined = (new_lm(order=n, smoothing=NO_CLASSES).fit_lines(train) for n in (1, 2))
    mixed = new_lm()
    mixed.mix([bigram, distant], as_docs(mixed, dev))
    found = {
        "bigram": perplexity(bigram, test),
        "linear mix with the distance-two bigram": perplexity(mixed, test),
        "maximum entropy with both bigrams": perplexity(joined, test),
        "trigram": perplexity(trigram, test),
    }
    for case, value in found.items():
        closed = 100 * (found["bigram"] - value) / (found["bigram"] - found["trigram"])
        yield Row("Klakow's comparison on ptb", case, {"perplexity": value, "% of the way": closed})
