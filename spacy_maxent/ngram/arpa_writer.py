"""Writing a back-off model as an ARPA file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from smart_open.compression import compression_wrapper

from ..storage import replacing
from .backoff import BackoffModel
from .corpus import finite_log10
from .model import Model
from .table import Level, histories

_CHUNK = 50_000
_OBSTACLES = {
    "flat": "it gives all unseen words the same share instead of backing off to a lower order",
    "mixture": "a sum of models is not a back-off model (write each part on its own)",
    "maxent": "it is normalised over features that a list of n-grams cannot hold",
}


def write_arpa(model: Model, path: Path) -> None:
    if not isinstance(model, BackoffModel):
        raise ValueError(
            f"ARPA cannot express this '{model.smoothing}' model: {_OBSTACLES[model.kind]}. "
            "Use kneser_ney, witten_bell, katz, backoff or interpolation."
        )
    with (
        replacing(path) as temporary,
        temporary.open("wb") as raw,
        compression_wrapper(raw, "wb", filename=path.name.lower()) as file,
    ):
        for text in _pieces(model):
            file.write(text.encode())


def _pieces(model: BackoffModel) -> Iterator[str]:
    levels = list(model.table.levels())
    if len(levels) == 1:  # KenLM loads nothing below order 2
        size, none = len(model.words), np.zeros(0, np.int32)
        levels.append(Level(np.zeros(size + 1, np.int32), none, none, np.zeros(size, np.float32)))
    yield "\\data\\\n"
    yield from (f"ngram {n}={len(level.words)}\n" for n, level in enumerate(levels, 1))
    words = np.array(model.words, object)
    parents = [histories(level.bounds) for level in levels]
    for n, level in enumerate(levels, 1):
        yield f"\n\\{n}-grams:\n"
        has_backoff = n < len(levels)
        # Nine digits give back the very same float32.
        line = "%.9g\t" + " ".join(["%s"] * n) + "\t%.9g" * has_backoff + "\n"
        for start in range(0, len(level.words), _CHUNK):
            ngrams = np.arange(start, min(start + _CHUNK, len(level.words)))
            fields = np.empty((len(ngrams), 1 + n + has_backoff), object)
            fields[:, 0] = finite_log10(level.values[ngrams])
            if has_backoff:
                fields[:, -1] = finite_log10(levels[n].backoffs[ngrams])
            for column in range(n, 0, -1):
                fields[:, column] = words[levels[column - 1].words[ngrams]]
                ngrams = parents[column - 1][ngrams]
            yield line * len(fields) % tuple(fields.ravel().tolist())
    yield "\n\\end\\\n"
