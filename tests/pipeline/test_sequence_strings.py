"""The tagger and the entity recognizer on strings, and what they keep of their training data."""

import warnings

import pytest
import spacy
from components import TEXTS, fitted, rows
from spacy.tokens import Doc

ALL_TEXTS = [*TEXTS, "On  Monday\r\rTuesday", *(row["text"] for row in rows("dev"))]


@pytest.mark.parametrize("first", [None, "maxent_sentencizer", "sentencizer", "entity_ruler"])
def test_strings_get_the_answers_of_docs(first):
    nlp = fitted("maxent_tagger", "maxent_ner")
    if first:
        nlp.add_pipe(first, first=True)
    if first == "entity_ruler":
        nlp.get_pipe(first).add_patterns([{"label": "THING", "pattern": "the cup"}])
    docs = list(nlp.pipe(ALL_TEXTS))
    words = [[token for token in doc if not token.is_space] for doc in docs]
    assert nlp.get_pipe("maxent_tagger").predict(ALL_TEXTS) == [
        ([token.text for token in own], [token.tag_ for token in own], []) for own in words
    ]
    expected = [
        [
            {"start": e.start_char, "end": e.end_char, "label": e.label_, "text": e.text}
            for e in d.ents
        ]
        for d in docs
    ]
    assert {e["label"] for own in expected for e in own} - {"WEEKDAY"} == (
        {"THING"} if first == "entity_ruler" else set()
    )
    assert sum(map(len, expected)) > 3
    for texts in ALL_TEXTS, docs:
        assert [found.entities for found in nlp.get_pipe("maxent_ner").predict(texts)] == expected


def test_strings_go_through_the_tagger_that_the_templates_read():
    nlp = fitted("maxent_tagger")
    ner = nlp.add_pipe("maxent_ner", config={"templates": ["tag[0]"]})
    ner.fit([Doc(nlp.vocab, ["The", "club", "!"], ents=["O", "B-X", "O"])] * 5)
    assert [entity["text"] for entity in ner.predict(["A bank."])[0].entities] == ["bank"]


@pytest.mark.parametrize("factory", ["maxent_tagger", "maxent_ner"])
def test_an_identifier_of_one_text_is_not_saved(factory):
    nlp = spacy.blank("en")
    texts = ["Mail zq@example.org card 4929 ZQ@example.org"] * 2 + ["In 2020 we won", "In 2020 no"]
    docs = [
        Doc(
            nlp.vocab,
            words,
            tags=["A", *"B" * (len(words) - 1)],
            ents=["O", *["B-X"] * (len(words) - 1)],
        )
        for words in map(str.split, texts)
    ]
    saved = nlp.add_pipe(factory).fit(docs).to_bytes()
    assert [text in saved for text in (b"zq@", b"4929", b"2020", b"card")] == [0, 0, 1, 1]


def test_a_tagger_replaces_the_tags_of_the_japanese_tokenizer():
    pytest.importorskip("sudachipy")
    nlp = spacy.blank("ja")
    gold = Doc(nlp.vocab, ["猫", "が", "走る"], [False] * 3, tags=["N", "P", "V"])
    tagger = nlp.add_pipe("maxent_tagger").fit([gold] * 3)
    tagger.from_bytes(tagger.to_bytes())
    assert [token.tag_ for token in nlp("猫が走る")] == ["N", "P", "V"]
    assert tagger.predict(["猫が走る"])[0].tags == ["N", "P", "V"]


def test_a_tagger_with_nothing_to_do_says_so_once():
    nlp = fitted("maxent_tagger")
    tagger, doc = nlp.get_pipe("maxent_tagger"), Doc(nlp.vocab, ["The", "cup"], tags=["X", "X"])
    with pytest.warns(UserWarning, match="set `overwrite`"):
        tagger(doc)
    with warnings.catch_warnings(action="error"):
        assert [token.tag_ for token in tagger(doc)] == ["X", "X"]
    tagger.overwrite = True
    assert [token.tag_ for token in tagger(doc)] == ["FUNCTION", "CONTENT"]
    assert nlp.config["components"]["maxent_tagger"]["overwrite"] is True
