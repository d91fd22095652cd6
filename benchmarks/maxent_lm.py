"""The maximum entropy language model against Kneser-Ney."""

from collections.abc import Iterator

from .harness import OURS, Row, best_time, timed
from .lm import as_docs, new_lm, perplexity, read_lines

KNESER_NEY = "Kneser-Ney"


def run(size: str) -> Iterator[Row]:
    for name, order in [("ptb", 3), ("brown", 3), ("ptb", 5)]:
        train, dev, test = (read_lines(name, split, size) for split in ("train", "dev", "test"))
        case = f"{name} {order}-gram"
        models = {OURS: new_lm(order=order, smoothing="maxent"), KNESER_NEY: new_lm(order=order)}
        seconds = {key: timed(lambda: lm.fit_lines(train))[1] for key, lm in models.items()}  # noqa: B023
        yield Row("Training, s", case, seconds)
        if order == 5:
            mixed = new_lm()
            mixed.mix(list(models.values()), as_docs(mixed, dev))
            models["both mixed"] = mixed
        yield Row("Perplexity", case, {key: perplexity(lm, test) for key, lm in models.items()}, 2)
        tokens = sum(len(line.split()) for line in test)
        speeds = {
            key: best_time(lambda: lm.predict_lines(test)) / tokens * 1e9  # noqa: B023
            for key, lm in models.items()
        }
        yield Row("Scoring tokenized lines, ns per token", case, speeds, 0)
