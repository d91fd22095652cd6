"""Small trained pipelines, and every answer that a component leaves on a Doc."""

import json
from functools import cache

import spacy
from shared_data import ROOT
from spacy.tokens import Span

from spacy_maxent.features.boundaries import mark_sentence_starts

FACTORIES = ["maxent_sentencizer", "maxent_textcat", "ngram_lm", "maxent_tagger", "maxent_ner"]
TEXTS = [
    "The club won the cup on Monday. Fans sang until 2 a.m. Nobody went home!",
    "",
    " \n ",
    "Shares\n\nProfits rose 4.5% at Zyxxq Ltd. in March. The bank was pleased.",
    "één 猫 😀",
]


@cache
def rows(split="train"):
    lines = (ROOT / "corpus" / f"{split}.jsonl").read_text("utf8").splitlines()
    return [json.loads(line) for line in lines]


def gold_docs(nlp, split="train"):
    """The sample corpus, with tags and entities that follow simple rules."""
    labels = sorted({row["label"] for row in rows()})
    docs = []
    for row in rows(split):
        doc = mark_sentence_starts(nlp.make_doc(row["text"]), [start for start, _ in row["sents"]])
        doc.cats = {label: float(label == row["label"]) for label in labels}
        for token in doc:
            token.tag_ = "MARK" if token.is_punct else "FUNCTION" if token.is_stop else "CONTENT"
        days = [token.i for token in doc if token.is_title and token.text.endswith("day")]
        doc.ents = [Span(doc, i, i + 1, "WEEKDAY") for i in days]
        docs.append(doc)
    return docs


def training_docs(nlp, factory):
    """A language model with no sentencizer before it learns from the uncut text that it scores."""
    docs = gold_docs(nlp)
    return [nlp.make_doc(doc.text) for doc in docs] if factory == "ngram_lm" else docs


def unfitted(*factories):
    nlp = spacy.blank("en")
    for factory in factories:
        nlp.add_pipe(factory)
    return nlp


@cache
def _fitted_bytes(factory):
    nlp = unfitted(factory)
    nlp.get_pipe(factory).fit(training_docs(nlp, factory))
    return nlp.get_pipe(factory).to_bytes()


def fitted(*factories):
    """A new pipeline, each of whose components was fitted on its own."""
    nlp = unfitted(*factories)
    for factory in factories:
        nlp.get_pipe(factory).from_bytes(_fitted_bytes(factory))
    return nlp


def answers(doc, factories):
    read = {
        "maxent_sentencizer": lambda: [(t.is_sent_start, t._.sent_start_prob) for t in doc],
        "maxent_textcat": lambda: [doc.cats, list(doc._.maxent_labels)],
        "ngram_lm": lambda: [doc._.perplexity, doc[1:4]._.log10_prob, [t._.surprisal for t in doc]],
        "maxent_tagger": lambda: [token.tag_ for token in doc],
        "maxent_ner": lambda: [(token.ent_iob_, token.ent_type_) for token in doc],
    }
    return [read[factory]() for factory in factories]


def annotate(nlp, texts=TEXTS):
    return [answers(nlp(text), nlp.pipe_names) for text in texts]
