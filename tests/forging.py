"""Forge each field of a saved model in several ways, and print what comes of each forgery.

It runs in a process of its own, with NUMBA_BOUNDSCHECK=1: a kernel that leaves an array then raises
IndexError, where it would usually read other memory unnoticed.
"""

import faulthandler
import sys
import warnings

import numpy as np
import spacy
from components import TEXTS, annotate, rows

from spacy_maxent import storage
from spacy_maxent.compiled import kernel

_ENDLESS_SECONDS = 120
_OTHER_VALUES = [None, -1, 0, 1, 2**40, 1.5, float("nan"), "x", [], {}]


@kernel
def _past_the_end(values):
    return values[len(values)]


def fields(value, path=()):
    """Every value in nested dicts, and the first in each list."""
    items = value.items() if isinstance(value, dict) else [(0, value[0])]
    for key, item in list(items)[:30]:
        yield value, key, (*path, key)
        if isinstance(item, dict | list) and item:
            yield from fields(item, (*path, key))


def forgeries(value):
    if isinstance(value, np.ndarray) and value.size:
        yield from {"empty": value[:0], "short": value[:-1], "narrow": value[..., :-1]}.items()
        yield from {"reversed": value[::-1], "twice": np.concatenate([value, value])}.items()
        yield from {"retyped": value.astype(np.float16), "missing": None}.items()
        for byte in 0, 0x7F, 0xFF:
            yield (
                f"all bytes {byte}",
                np.full(value.nbytes, byte, np.uint8).view(value.dtype).reshape(value.shape),
            )
        for place in 0, value.size // 2, -1:
            for name, number in ("past the largest", np.max(value) + 1), ("negative", -1):
                changed = value.copy()
                changed.flat[place] = np.array(number).astype(value.dtype)
                yield f"item {place} {name}", changed
    elif isinstance(value, list) and value:
        yield from {"empty": [], "short": value[:-1], "twice": value * 2, "missing": None}.items()
        yield from {"all alike": value[:1] * len(value), "mixed": [*value, 3]}.items()
    else:
        near = [value - 1, value + 1] if type(value) is int and abs(value) < 2**62 else []
        yield from ((repr(other), other) for other in _OTHER_VALUES + near)


def outcome(nlp, data, texts):
    ((_, component),) = nlp.pipeline
    before = component.model
    try:
        component.from_bytes(data)
    except ValueError:  # not always damage: a token attribute may just not be registered
        return "refused" if component.model is before else "refused, but the model was replaced"
    if component.model is not None:
        annotate(nlp, texts)
        component.predict(texts)
    return "harmless"


def main(folder):
    try:
        _past_the_end(np.zeros(2)[:1])
        sys.exit("Bounds are not checked.")
    except IndexError:
        warnings.simplefilter("ignore")
    nlp, texts = spacy.load(folder), [*TEXTS, rows()[0]["text"], rows()[8]["text"]]
    ((_, component),) = nlp.pipeline
    state = storage.from_bytes(component.to_bytes(), component.factory)
    for owner, key, path in fields(state):
        genuine = owner[key]
        for name, owner[key] in forgeries(genuine):  # noqa: B020
            print(f"{'.'.join(map(str, path))}, {name}: ", end="", flush=True)
            faulthandler.dump_traceback_later(_ENDLESS_SECONDS, exit=True)
            try:
                print(outcome(nlp, storage.to_bytes(component.factory, state), texts))
            except Exception as error:
                print(f"{error!r:.150}")
        owner[key] = genuine


if __name__ == "__main__":
    main(sys.argv[1])
