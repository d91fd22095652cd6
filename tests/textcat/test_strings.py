import pickle
import random
import string
import unicodedata

import pytest
from components import gold_docs
from made_up_tickets import new_textcat, reloaded, tickets

TEXTS, LABELS = tickets(90)


@pytest.fixture(scope="module")
def news():
    textcat = new_textcat()
    return textcat.fit(gold_docs(textcat.nlp))


def test_strings_train_the_model_that_docs_do(news):
    docs = gold_docs(news.nlp)
    labels = (max(doc.cats, key=doc.cats.get) for doc in docs)
    assert new_textcat().fit((doc.text for doc in docs), labels).to_bytes() == news.to_bytes()


def test_strings_and_docs_get_the_same_answers(news):
    texts = [doc.text for doc in gold_docs(news.nlp, "dev")] + ["", " \n", "It’s  a\u200b goal "]
    found = news.predict(texts)
    assert found == [(doc.cats, doc._.maxent_labels) for doc in news.nlp.pipe(texts)]
    assert found == [news.predict([text])[0] for text in texts]
    assert [own.confidence for own in found] == [max(own.cats.values()) for own in found]
    assert pickle.loads(pickle.dumps(found)) == found
    assert news.explain(texts[0]) == news.explain(news.nlp(texts[0]))


def test_unlisted_labels_count_as_zero_and_missing_ones_leave_a_text_out():
    labels = [[label] for label in LABELS]
    textcat = new_textcat(multilabel=True).fit([*TEXTS, "hello", "parcel"], [*labels, [], None])
    assert textcat.training["texts"] == 91
    found = textcat.predict([TEXTS[0], "thanks"])
    assert [sorted(own.labels) for own in found] == [labels[0], []]


def test_columns_of_tables_are_texts_and_labels():
    pandas, pyarrow = map(pytest.importorskip, ("pandas", "pyarrow"))
    expected = new_textcat().fit(TEXTS, LABELS).to_bytes()
    for column in (pandas.Series, pyarrow.array):
        textcat = new_textcat().fit(column([*TEXTS, "unlabelled"]), column([*LABELS, None]))
        assert textcat.to_bytes() == expected


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("one text", ["a"], "not one string"),
        (["a", "b"], "ab", "not one string"),
        (["a", "b"], ["a"], "`labels` is too short"),
        (["a", "b"], ["a", "b", "c"], "`labels` is too long"),
        (["a", "b"], [0, 1], "must be strings"),
        (["a", None], ["a", "b"], "Text 1 is None"),
        (["a", "b"], [["a", "b"], ["a"]], "`multilabel`"),
    ],
)
def test_arguments_that_do_not_fit_together_are_refused(texts, labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        new_textcat().fit(texts, labels)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("'", "’", 1),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("ay", "a\xady").replace(" la", " \u200b la"),
    ],
)
def test_typography_changes_no_answer(retype, tmp_path):
    texts = ["I don't pay la pâte", "I can't pay le thé", "I do pay la patte", "I can pay the"]
    labels, text = ["a", "a", "b", "b"], "I don't pay , don't pay la pâte"
    for training in (texts, list(map(retype, texts))):
        textcat = reloaded(new_textcat().fit(training, labels), tmp_path)
        plain, other = textcat.predict([text, retype(text)])
        assert other.cats == pytest.approx(plain.cats, abs=1e-6)
        assert other.labels == ["a"]
    doc = textcat.nlp(retype(text))
    assert (doc.text, doc.cats) == (retype(text), other.cats)
    for word in textcat.explain(doc.text).words:
        assert doc.text[slice(*word.offsets[0])] == word.name


def test_joiners_are_spelling():
    words = ["می\u200cرود", "میرود"]
    found = new_textcat().fit(words, ["a", "b"]).predict(words)
    assert [own.labels for own in found] == [["a"], ["b"]]


@pytest.mark.parametrize("config", [{}, {"templates": ["orth", "chars(orth, 3, 8)"]}])
def test_an_identifier_of_one_text_is_not_saved(config):
    private = "Refund jane.roe@example.com card 4111111111111111 error E4022"
    texts = [*TEXTS, private, private, private.upper(), "E4022 again"]
    textcat = new_textcat(**config).fit(texts, [*LABELS, "billing", "account", *["billing"] * 2])
    features = textcat.model.features
    names = "\n".join(features.name(feature) for feature in range(len(features))).lower()
    assert [piece for piece in ("jane", "roe", "@", "411", "111") if piece in names] == []
    assert "=e4022" in names
    assert b"jane" not in textcat.to_bytes().lower()


def test_gibberish_and_other_subjects_are_declined_but_ordinary_texts_are_not(news, tmp_path):
    rng, textcat = random.Random(0), reloaded(news, tmp_path)
    noise = ["".join(rng.choices(string.ascii_lowercase + "    ", k=60)) for _ in range(500)]
    found = textcat.predict([*noise, "Die Regierung will über eine Erhöhung der Renten abstimmen"])
    assert sum(own.familiarity > -100 for own in found) > 100  # which have a known feature
    assert not any(own.labels for own in found)
    assert all(own.labels for own in textcat.predict(gold_docs(news.nlp, "dev")))


def test_changed_settings_are_saved(tmp_path):
    textcat = new_textcat().fit(TEXTS, LABELS)
    changes = {"l2": 2.0, "l1": 0.5, "max_features": 9, "naive_bayes": False}
    changes |= {"class_weights": "balanced", "positive_label": "account", "other_label": "billing"}
    for name, value in changes.items():
        setattr(textcat, name, value)
    loaded = reloaded(textcat, tmp_path)
    assert {name: getattr(loaded, name) for name in changes} == changes
    for name in ("templates", "encoder", "trainer"):
        with pytest.raises(AttributeError):
            setattr(textcat, name, None)
