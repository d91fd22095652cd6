"""Annotated text as lists of sentences, each with the whitespace that follows it."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_maxent.features.boundaries import mark_sentence_starts
from spacy_maxent.formats import read_records

Passage = list[str]
OWN_TEXT = Path(__file__).parents[2] / "corpus" / "sentences"


def read_passages(path: Path, **options: Any) -> list[Passage]:
    """From a CoNLL-U or JSONL file."""
    passages = []
    for record in read_records(path, with_labels=False, **options):
        cuts = [0, *(start for start, _ in record.sents[1:]), len(record.text)]
        passages.append([record.text[start:end] for start, end in pairwise(cuts)])
    return passages


def own_passages(name: str) -> list[Passage]:
    """From corpus/sentences, whose README gives the format."""
    lines = (OWN_TEXT / f"{name}.txt").read_text("utf8").split("\n")
    return [line.replace("\\n", "\n").replace("\\t", "\t").split("¦") for line in lines if line]


def blank(lang: str) -> Language:
    """Japanese and Thai tokenizers need other packages, so characters and phrases stand in."""
    return spacy.blank({"ja": "zh", "th": "xx"}.get(lang, lang))


def make_docs(nlp: Language, passages: Iterable[Passage]) -> list[Doc]:
    return [
        mark_sentence_starts(nlp.make_doc("".join(passage)), list(accumulate(map(len, passage))))
        for passage in passages
    ]
