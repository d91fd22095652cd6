"""Made-up tickets, in which a few words give the team away."""

import random

import spacy

TEAMS = {
    "billing": "invoice refund charge payment receipt",
    "delivery": "parcel courier tracking shipment address",
    "account": "password login profile username email",
}
_FILLER = "please help with my the a is not again today still why when hello thanks urgent"


def tickets(size, seed=0, vague=0.0):
    """Texts and labels. A share `vague` of the texts does not show its label."""
    rng, texts = random.Random(seed), []
    labels = rng.choices(list(TEAMS), k=size)
    for label in labels:
        words = rng.choices(_FILLER.split(), k=6)
        words += rng.choices(TEAMS[label].split(), k=2 * (rng.random() >= vague))
        texts.append(" ".join(rng.sample(words, len(words))))
    return texts, labels


def new_textcat(**config):
    return spacy.blank("en").add_pipe("maxent_textcat", config=config)


def reloaded(textcat, folder, **overrides):
    textcat.nlp.to_disk(folder)
    config = {"components": {"maxent_textcat": overrides}}
    return spacy.load(folder, config=config).get_pipe("maxent_textcat")
