import random

import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example

SENTENCES = [
    "we met Ann/B-PER Lee/I-PER today",
    "we saw New/B-LOC York/I-LOC today",
    "we met Bob/B-PER in Rome/B-LOC",
] * 8


def annotated(nlp, text):
    items = [item.partition("/") for item in text.split(" ")]
    labels = [None if label == "?" else label or "O" for _, _, label in items]
    return Doc(nlp.vocab, [word for word, _, _ in items], ents=labels)


def trained(texts=SENTENCES, **config):
    nlp = spacy.blank("en")
    ner = nlp.add_pipe("maxent_ner", config=config)
    return nlp, ner.fit(annotated(nlp, text) for text in texts)


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


@pytest.fixture(scope="module")
def nlp():
    return trained()[0]


def test_it_finds_entities_and_marks_the_rest_as_outside(nlp):
    doc = nlp("we met Ann Lee in Rome")
    assert entities(doc) == [("Ann Lee", "PER"), ("Rome", "LOC")]
    assert [token.ent_iob_ for token in doc] == list("OOBIOB")
    assert nlp.get_pipe("maxent_ner").labels == ("LOC", "PER")


def test_whitespace_is_inside_an_entity_but_never_at_its_ends(nlp):
    assert entities(nlp("we met  Ann\nLee \n today")) == [("Ann\nLee", "PER")]


def test_a_rulers_entities_stay_and_others_are_found():
    nlp, _ = trained()
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "SHOP", "pattern": "Ann Lee", "id": "shop-1"}])
    doc = nlp("we met Ann Lee in Rome")
    assert entities(doc) == [("Ann Lee", "SHOP"), ("Rome", "LOC")]
    assert doc.ents[0].id_ == "shop-1"
    with pytest.raises(ValueError, match="did not give"):
        nlp.get_pipe("maxent_ner").explain(doc[2])


def test_random_docs_get_valid_spans_around_what_was_set(nlp):
    rng, found = random.Random(0), 0
    choices = ["Ann", "Lee", "New", "York", "met", "we", "\n", "."]
    for _ in range(400):
        words = rng.choices(choices, k=10)
        starts = [1, *rng.choices([1, -1], [1, 5], k=9)]
        doc = Doc(nlp.vocab, words, sent_starts=starts)
        at, block = rng.randrange(4), rng.randrange(6, 10)
        preset = Span(doc, at, at + rng.randint(1, 3), rng.choice(["PER", "OTHER"]))
        doc.set_ents([preset], blocked=[doc[block : block + 1]], default="missing")
        new = [entity for entity in nlp(doc).ents if entity != preset]
        assert len(new) == len(doc.ents) - 1
        assert (doc[block].ent_iob_, doc[block].ent_type_) == ("B", "")
        inside = {token.i for entity in doc.ents for token in entity}
        assert all(token.ent_iob_ == "O" for token in doc if token.i not in {*inside, block})
        for entity in new:
            assert not entity[0].is_space and not entity[-1].is_space
            assert 1 not in starts[entity.start + 1 : entity.end]
            assert {token.ent_type_ for token in entity} == {entity.label_}
        found += len(new)
    assert found > 200


def test_unannotated_words_are_not_outside():
    nlp, _ = trained(SENTENCES + ["we met Ann/? Lee/? today"] * 200)
    assert entities(nlp("we met Ann Lee today")) == [("Ann Lee", "PER")]
    nlp, _ = trained(SENTENCES + ["we met Ann Lee today"] * 200)
    assert entities(nlp("we met Ann Lee today")) == []


def test_data_with_nothing_outside_is_refused():
    with pytest.raises(ValueError, match="outside"):
        trained(["we/? met/? Bob/B-PER"])


def test_word_lists_find_unseen_names_and_are_saved():
    drugs = [f"w{i}" for i in range(0, 80, 2)]
    texts = [f"take w{i}{'' if i % 2 else '/B-DRUG'} now" for i in range(60)]
    _, ner = trained(texts, templates=["label[-1]"], word_lists={"drugs": drugs})
    nlp = spacy.blank("en")
    ner = nlp.add_pipe("maxent_ner").from_bytes(ner.to_bytes())
    assert entities(nlp("take W70 now")) == [("W70", "DRUG")]
    assert entities(nlp("take w71 now")) == []
    assert dict(ner.explain(nlp("take w70 now")[1]).features)["in_drugs[0]=whole"] > 0


@pytest.mark.parametrize("lists", [{"two words": ["a"]}, {"names": "Ann"}])
def test_bad_word_lists_are_refused(lists):
    with pytest.raises(ValueError, match="word_lists"):
        trained(word_lists=lists)


def test_initialize_learns_on_the_predicted_tokens():
    nlp = spacy.blank("en")
    nlp.add_pipe("maxent_ner")
    gold = [annotated(nlp, "we met Ann-Lee/B-PER today")] * 8
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in gold])
    assert entities(nlp("we met Ann-Lee today")) == [("Ann-Lee", "PER")]


def test_templates_read_an_earlier_taggers_predictions():
    nlp = spacy.blank("en")
    nlp.add_pipe("maxent_tagger")
    nlp.add_pipe("maxent_ner", config={"templates": ["pos", "label[-1]"]})
    gold = [annotated(nlp, text) for text in ["we met Ann-Lee/B-PER today"] * 8]
    for token in (token for doc in gold for token in doc):
        token.pos_ = "PROPN" if token.ent_type else "X"
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in gold])
    assert entities(nlp("we met Ann-Lee today")) == [("Ann-Lee", "PER")]


def test_explain(nlp):
    why = nlp.get_pipe("maxent_ner").explain(nlp("we met Ann Lee today")[3])
    assert (why.label, why.previous) == ("I-PER", "B-PER")
    assert dict(why.features)["label[-1]=B-PER"] > 0


def test_a_preset_entity_that_begins_on_whitespace_extends_no_other(nlp):
    doc = Doc(nlp.vocab, ["we", "met", "Ann", "\n", "\t", "Lee", "today"])
    doc.ents = [Span(doc, 4, 6, "OTHER")]
    assert [(entity.start, entity.end) for entity in nlp(doc).ents] == [(2, 3), (4, 6)]


def test_two_sentences_are_learned_by_heart():
    nlp, _ = trained(["Who is Shaka/B-PER Khan/I-PER", "I like London/B-LOC and Berlin/B-LOC"])
    assert entities(nlp("Who is Shaka Khan")) == [("Shaka Khan", "PER")]
    assert entities(nlp("I like London and Berlin")) == [("London", "LOC"), ("Berlin", "LOC")]
