import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_maxent.features.boundaries import SentenceGuesser
from spacy_maxent.sequences.words import (
    list_table,
    outline,
    usual_values,
)
from spacy_maxent.tokens import reader_of

nlp = spacy.blank("en")


def first_words(*docs):
    words, bounds = SentenceGuesser().sentences(reader_of(nlp).read(docs))
    texts = [token.text for doc in docs for token in doc]
    return [texts[i] for i in words[bounds[:-1]]]


@pytest.mark.parametrize(
    ("text", "firsts"),
    [
        ("One came. Two left! ! Three", ["One", "Two", "Three"]),
        ("  One came.\nTwo\nLeft\n\nthree \n\n", ["One", "Two", "three"]),
        ("Really? she asked", ["Really"]),
        ('He said "Go." Two left', ["He", "Two"]),
        ("one\r\rtwo\r\nthree", ["one", "two"]),
        (" ", []),
    ],
)
def test_unmarked_sentences_are_guessed(text, firsts):
    assert first_words(nlp(""), nlp(text), nlp("last")) == [*firsts, "last"]


def test_marks_overrule_guesses():
    words = ["Yahoo", "!", "Inc", "\n\n", "won", " ", "it", "rose"]
    doc = Doc(nlp.vocab, words, sent_starts=[1, -1, -1, -1, -1, 1, -1, -1])
    assert first_words(doc) == ["Yahoo", "it"]


def test_outline():
    assert [outline(text) for text in ("Covid-19", "U.S.", "猫猫")] == ["Xx-d", "X.X.", "x"]


def test_usual_values_are_ranked_and_drop_the_rare():
    words, values = np.array([(0, 1)] * 30 + [(0, 0)] * 9 + [(0, 2), (1, 2)]).T
    assert usual_values(["run", "red", "x"], "NVA", words, values) == {"run": "V|N", "red": "A"}


def test_list_table():
    table = list_table(map(nlp, ["York", "New York", "Rio de Janeiro", ""]))
    assert table == dict(york="whole", new="first", rio="first", de="inner", janeiro="last")  # noqa: C408
