"""Strings against Docs on all the public text: the tokens, and the three components' answers.

Each language with a rule-based tokenizer gets the files in that language. English also gets the
sets for categories and language models, and `xx` the languages that have no such tokenizer.
"""

import json
import lzma
from collections import defaultdict
from collections.abc import Iterator
from itertools import batched, islice
from pathlib import Path

import numpy as np
import spacy
from spacy.tokenizer import Tokenizer

from spacy_maxent.formats import read_records
from spacy_maxent.tokens import reader_of
from spacy_maxent.tokens.reader import in_groups

from .harness import DATA, Row
from .tokenizer import trained_pipeline


def run(size: str) -> Iterator[Row]:
    trained, totals = trained_pipeline(100), np.zeros(4, int)
    files = files_by_language()
    for lang in list(files)[: 2 if size == "smoke" else None]:
        nlp = spacy.blank(lang)
        nlp.add_pipe("maxent_sentencizer")
        for name in ("maxent_textcat", "ngram_lm"):
            nlp.add_pipe(name).from_bytes(trained.get_pipe(name).to_bytes())
        for path in files[lang]:
            for texts in in_groups(islice(texts_of(path), 5 if size == "smoke" else None)):
                totals += compare(nlp, texts)
    names = "texts", "tokens", "batches with other tokens", "texts with other answers"
    values = dict(zip(names, totals.tolist(), strict=True))
    yield Row("Strings against Docs", f"{len(files)} tokenizers", values, digits=0)


def files_by_language() -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in sorted([*DATA.glob("sbd/ntrex/*.xz"), *DATA.glob("ud/*.xz")]):
        lang = path.name.partition(".")[0].partition("_")[0]
        try:
            is_rule_based = (
                type(spacy.blank(lang).tokenizer) is Tokenizer if lang not in files else True
            )
        except ImportError:
            is_rule_based = False
        files[lang if is_rule_based else "xx"].append(path)
    for pattern in ("sbd/en_*.xz", "textcat/*.jsonl.xz", "lm/*.xz", "chunks/*.xz"):
        files["en"] += sorted(DATA.glob(pattern))
    return files


def texts_of(path: Path) -> Iterator[str]:
    with lzma.open(path, "rt", encoding="utf8") as file:
        if path.parent.name == "ntrex":
            yield from (" ".join(json.loads(line)["segments"]) for line in file)
        elif path.parent.name == "lm":
            yield from map("".join, batched(file, 20, strict=False))
        else:
            yield from (record.text for record in read_records(path, with_labels=False))


def compare(nlp: spacy.Language, texts: list[str]) -> tuple[int, int, int, int]:
    docs, reader = list(nlp.tokenizer.pipe(texts)), reader_of(nlp)
    ours, theirs = reader.read(texts), reader.read(docs)
    is_same = np.array_equal(ours.offsets, theirs.offsets) and np.array_equal(
        ours.types.lengths[ours.ids], theirs.types.lengths[theirs.ids]
    )
    components = [component for _, component in nlp.pipeline]
    docs = list(nlp.pipe(docs))
    answers = (zip(*(c.predict(given) for c in components), strict=True) for given in (texts, docs))
    different = sum(one != other for one, other in zip(*answers, strict=True))
    return len(texts), len(ours.ids), not is_same, different
