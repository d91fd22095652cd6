"""What the tests of whole-corpus runs share."""

import json
import os
from functools import cache

import spacy
from shared_data import ROOT

from spacy_maxent.formats import read_docs

TOKENIZER = "spacy_maxent.Tokenizer.v1"
TRAIN, DEV = ROOT / "corpus" / "train.jsonl", ROOT / "corpus" / "dev.jsonl"


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


# Jobs stand here so that a new process can import them.
def echo(nlp, batch):
    return batch


def die(nlp, batch):
    os._exit(1)


def die_once(mark, number):
    if number == 3 and not mark.exists():
        mark.touch()
        os._exit(1)
    return number


def blank():
    return spacy.blank("en", config={"nlp": {"tokenizer": {"@tokenizers": TOKENIZER}}})


def splitter(**config):
    nlp = blank()
    nlp.add_pipe("maxent_sentencizer", config=config)
    return nlp


@cache
def trained():
    """All three components. Tests must leave it as it is."""
    nlp = splitter()
    docs = list(read_docs(nlp, TRAIN))
    nlp.add_pipe("maxent_textcat").fit(docs)
    nlp.add_pipe("ngram_lm", config={"order": 3}).fit(docs).set_percentiles(read_docs(nlp, DEV))
    return nlp
