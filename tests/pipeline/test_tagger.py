import math
from itertools import product

import numpy as np
import pytest
import spacy
from shared_data import DATA, needs_data
from spacy.tokens import Doc
from spacy.training import Example

from spacy_maxent.formats import read_docs
from spacy_maxent.pipeline.upstream import bare_copy
from spacy_maxent.sequences import model, training

POS = {"DT": "DET", "NN": "NOUN", "PRP": "PRON", "VB": "VERB", "": ""}
SENTENCES = ["the/DT fish/NN swim/VB", "we/PRP fish/VB", "we/PRP see/VB the/DT swim/NN"] * 8


def tagged(nlp, text, columns=("tags", "pos")):
    words, tags = map(list, zip(*(item.split("/") for item in text.split(" ")), strict=True))
    values = {"tags": tags, "pos": [POS[tag] for tag in tags]}
    return Doc(nlp.vocab, words, **{name: values[name] for name in columns})


def trained(texts=SENTENCES, columns=("tags", "pos"), **config):
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("maxent_tagger", config=config)
    return nlp, tagger.fit(tagged(nlp, text, columns) for text in texts)


def tags(doc):
    return [token.tag_ for token in doc]


@pytest.mark.parametrize("columns", [("tags",), ("pos",), ("tags", "pos")])
def test_it_sets_the_columns_that_training_had(columns):
    nlp, tagger = trained(columns=columns)
    doc = nlp("we fish")
    assert tags(doc) == (["PRP", "VB"] if "tags" in columns else ["", ""])
    assert [token.pos_ for token in doc] == (["PRON", "VERB"] if "pos" in columns else ["", ""])
    assert ("DT" if "tags" in columns else "DET") in tagger.labels
    scores = nlp.evaluate(
        [Example(nlp.make_doc("we fish "), tagged(nlp, "we/PRP fish/VB", columns))]
    )
    assert scores["pos_acc"] == (1 if "pos" in columns else None)


def test_whitespace_has_its_own_tag_and_changes_no_other():
    doc = trained()[0](" the \n fish  swim")
    assert tags(doc) == ["_SP", "DT", "_SP", "NN", "_SP", "VB"]
    assert doc[0].pos_ == "SPACE"


def test_untagged_words_teach_nothing():
    nlp, tagger = trained(SENTENCES + ["we/ fish/"] * 50 + ["the/ fish/NN"])
    assert tagger.labels == ("DT", "NN", "PRP", "VB")
    assert tags(nlp("we fish")) == ["PRP", "VB"]


@pytest.mark.parametrize(
    ("preset", "overwrite", "expected"),
    [("DT", False, ["DT", "NN"]), ("DT", True, ["PRP", "VB"]), ("NEW", False, ["NEW", "VB"])],
)
def test_preset_tags_stay_and_guide_their_neighbours(preset, overwrite, expected):
    nlp, _ = trained(templates=["lower", "label[-1] & lower"], overwrite=overwrite)
    doc = nlp.make_doc("we fish")
    doc[0].tag_ = preset
    assert tags(nlp(doc)) == expected


def test_the_path_is_the_likeliest_by_the_explained_probabilities():
    nlp, tagger = trained(templates=["suffix1", "label[-1]", "label[-1] & lower[1]"], l2=5.0)
    for text in ("swim the fish", "fish fish we", "new see swim"):

        def probability(path, text=text):
            doc = Doc(nlp.vocab, text.split(), tags=list(path))
            return math.prod(tagger.explain(token).probability for token in doc)

        assert tuple(tags(nlp(text))) == max(product(tagger.labels, repeat=3), key=probability)


def test_explain_names_features_that_add_up():
    nlp, tagger = trained()
    why = tagger.explain(nlp.make_doc("the fish swim")[1], "pos")
    assert (why.text, why.label, why.previous) == ("fish", "NOUN", "DET")
    assert dict(why.features)["label[-1]=DET & lower[0]=fish"] > 0
    other = Doc(nlp.vocab, ["the", "fish", "swim"], pos=["DET", why.rival, ""])
    odds = why.probability / tagger.explain(other[1], "pos").probability
    assert sum(weight for _, weight in why.features) == pytest.approx(math.log(odds))


def test_a_words_own_label_does_not_leak_into_its_usual_labels():
    rng = np.random.default_rng(0)
    texts = [f"w{i}/{rng.choice(['NN', 'VB'])}" for i in range(400)]
    nlp, tagger = trained(texts, templates=["usual_labels"])
    assert tagger.explain(nlp("w7")[0]).probability < 0.6


def test_a_long_doc_is_decoded_in_chunks_alike(monkeypatch):
    nlp, _ = trained()
    text = "We see the fish swim. The swim! " * 40
    expected = tags(nlp(text))
    monkeypatch.setattr(model, "_CHUNK_SCORES", 12)
    assert tags(nlp(text)) == expected


def test_initialize_learns_on_the_predicted_tokens():
    nlp = spacy.blank("en")
    nlp.add_pipe("maxent_tagger")
    gold = [tagged(nlp, text) for text in ("the/DT x-ray/NN", "we/PRP re+do/VB")] * 8
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in gold])
    assert tags(nlp("the x-ray")) == ["DT", "NN", "NN", "NN"]
    assert "lower[0]=ray" in dict(nlp.get_pipe("maxent_tagger").explain(nlp("x-ray")[2]).features)


def test_a_doc_from_another_vocabulary_gets_the_strings():
    assert tags(trained()[1](spacy.blank("en")("we fish"))) == ["PRP", "VB"]


def test_tags_feed_a_language_model():
    nlp, _ = trained()
    lm = nlp.add_pipe("ngram_lm", config={"attr": "POS", "order": 2, "smoothing": "witten_bell"})
    lm.fit(tagged(nlp, text) for text in SENTENCES)
    assert nlp("we see the fish")._.perplexity < nlp("the the we we")._.perplexity


def test_too_much_data_is_refused(monkeypatch):
    monkeypatch.setattr(training, "MAX_SCORES", 100)
    with pytest.raises(ValueError, match="Merge labels"):
        trained()


def test_only_the_previous_label_can_be_read():
    with pytest.raises(ValueError, match=r"label\[-1\]"):
        trained(templates=["label[-2]"])


@needs_data
def test_a_small_russian_treebank():
    nlp = spacy.blank("xx")
    docs = list(read_docs(nlp, DATA / "ud/ru_gsd-dev.conllu.xz", gold_tokens=True))
    nlp.add_pipe("maxent_tagger").fit(docs[10:])
    assert nlp.evaluate([Example(bare_copy(doc), doc) for doc in docs[:10]])["pos_acc"] > 0.9


def test_words_that_were_seen_once_keep_their_tags():
    nlp, _ = trained(["we/PRP like/VB the/DT eggs/NN", "eat/VB some/DT ham/NN"])
    assert tags(nlp("we like the eggs")) + tags(nlp("eat some ham")) == (
        ["PRP", "VB", "DT", "NN", "VB", "DT", "NN"]
    )
