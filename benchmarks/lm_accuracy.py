"""Perplexities of the language models, which do not depend on the machine's load."""

import lzma
import re
import tempfile
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import srsly
lazy import kenlm

from .harness import DATA, OURS, Row
from .lm import KENLM, as_docs, has_kenlm, new_lm, perplexity, read_lines, train_kenlm, write_lines

NO_CLASSES = {"@misc": "spacy_maxent.MaxEnt.v1", "classes": 0}


def run(size: str) -> Iterator[Row]:
    train, dev, test = (read_lines("ptb", split, size) for split in ("train", "dev", "test"))
    yield from _typography(size)
    yield from _methods(train, test)
    for name in ("ptb", "brown") if has_kenlm() else ():
        yield from _against_kenlm(name, size)
    yield from _klakow(train, dev, test)


def _typography(size: str) -> Iterator[Row]:
    """What is left of a difference in typography, where spaCy cuts the two forms differently."""
    with lzma.open(DATA / "sbd" / "en_craft-train.jsonl.xz", "rt") as rows:
        science = [srsly.json_loads(row)["text"] for row in rows]
    with lzma.open(DATA / "ud" / "en_ewt-train.conllu.xz", "rt") as rows:
        web = [row.removeprefix("# text = ").strip() for row in rows if row.startswith("# text = ")]
    changes = {
        "curly quotes": lambda text: re.sub('"', "”", re.sub(r'(?<!\S)"', "“", text)).replace(
            "'", "’"
        ),
        "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
        "no-break spaces": lambda text: re.sub(r"(?<=\d) ", "\xa0", text),
        "soft hyphens": lambda text: re.sub(r"(?<=[a-z]{4})(?=[a-z]{4})", "\xad", text),
        "a zero-width space after each comma": lambda text: text.replace(", ", ",\u200b "),
    }
    texts = (web + science)[: 2000 if size == "smoke" else None]
    lm = new_lm(order=3).fit(text for i, text in enumerate(texts) if i % 4)
    for case, change in changes.items():
        pairs = [(text, change(text)) for text in texts[::4] if change(text) != text]
        if pairs:
            plain, changed = (
                np.array([answer.perplexity for answer in lm.predict(side)])
                for side in zip(*pairs, strict=True)
            )
            values = {
                "texts": len(pairs),
                "same perplexity, %": 100 * np.mean(plain == changed),
                "mean change, %": 100 * np.expm1(np.abs(np.log(changed / plain)).mean()),
            }
            yield Row("Typography, on held-out web and science text", case, values)


def _methods(train: list[str], test: list[str]) -> Iterator[Row]:
    table = "ptb 3-gram perplexity by smoothing"
    for name in ("kneser_ney", "katz", "interpolation", "witten_bell", "backoff", "lidstone"):
        lm = new_lm(order=3, smoothing=name).fit_lines(train)
        yield Row(table, name, {OURS: perplexity(lm, test)}, 2)
    lm = new_lm(order=3, smoothing="katz", prune=[0, 0, 1]).fit_lines(train)
    yield Row(table, "katz, without 3-grams seen once", {OURS: perplexity(lm, test)}, 2)


def _against_kenlm(name: str, size: str) -> Iterator[Row]:
    train, test = (read_lines(name, split, size) for split in ("train", "test"))
    with tempfile.TemporaryDirectory() as folder:
        text = write_lines(Path(folder) / "train.txt", train)
        arpa = text.with_suffix(".arpa")
        for order in (3, 5):
            case, lm = f"{name} {order}-gram", new_lm(order=order).fit_lines(train)
            train_kenlm(text, order)
            own = {OURS: lm, KENLM: kenlm.Model(str(text.with_suffix(".bin")))}
            imported = new_lm().from_arpa(arpa)
            lm.to_arpa(arpa)
            swapped = {OURS: imported, KENLM: kenlm.Model(str(arpa))}
            for table, models in {"Perplexity": own, "From the other's ARPA file": swapped}.items():
                yield Row(table, case, {key: perplexity(m, test) for key, m in models.items()}, 3)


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
