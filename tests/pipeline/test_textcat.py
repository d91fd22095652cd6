import gc
import random
import weakref

import numpy as np
import pytest
import spacy
from components import fitted, gold_docs
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_maxent.pipeline.component import NoLabelsError
from spacy_maxent.textcat import reading, training

NAME = "maxent_textcat"
TOPICS = {"fruit": "apple pear plum", "tool": "hammer saw drill", "bird": "owl wren swan"}
FILLER = ["the", "a", "my", "some", "old", "new", "big", "small", "here", "there"]
blank = spacy.blank("en")


def labelled(text, **cats):
    doc = blank(text)
    doc.cats = cats
    return doc


def topic_docs(size=90, most=1, seed=0):
    rng, docs = random.Random(seed), []
    for _ in range(size):
        own = rng.sample(list(TOPICS), rng.randint(most == 1, most))
        words = [rng.choice(TOPICS[name].split()) for name in own] + rng.choices(FILLER, k=3)
        docs.append(labelled(" ".join(words), **{name: float(name in own) for name in TOPICS}))
    return docs


def trained(docs, weights=None, **config):
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe(NAME, config=config).fit(docs, weights=weights)


def accuracy(textcat, docs):
    pairs = zip(textcat.predict(docs), docs, strict=True)
    return np.mean([set(own.labels) == set(filter(doc.cats.get, doc.cats)) for own, doc in pairs])


@pytest.fixture(scope="module")
def news():
    return fitted(NAME)


@spacy.registry.misc("tests.year.v1")
def make_year():
    return lambda doc: {"year": doc.user_data["year"]} if "year" in doc.user_data else {}


@spacy.registry.misc("tests.trust.v1")
def make_trust():
    return lambda doc: 20.0 if doc.cats.get("b") else 1.0


@Language.component("tests_tag_by_case", assigns=["token.pos"])
def tag_by_case(doc):
    for token in doc:
        token.pos_ = "PROPN" if token.is_title else "NOUN"
    return doc


def test_new_texts_get_their_category(news):
    assert accuracy(news.get_pipe(NAME), gold_docs(news, "dev")) > 0.95
    doc = news("The striker scored twice in the cup final.")
    assert doc._.maxent_labels == ["sport"]
    assert sum(doc.cats.values()) == pytest.approx(1)
    assert set(map(type, doc.cats.values())) == {float}


def test_misspelt_words_are_known_by_their_characters():
    nlp, _ = trained(topic_docs())
    assert [nlp(word)._.maxent_labels for word in ("hamer", "aple")] == [["tool"], ["fruit"]]


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("text", ["", " \n", "猫 😀", "mhnw aaa"])
def test_a_text_with_no_known_feature_gets_no_label_however_skewed_the_data(multilabel, text):
    docs = [labelled(f"ham {i}", ham=1, spam=0) for i in range(50)]
    nlp, textcat = trained([*docs, labelled("win", ham=0, spam=1)], multilabel=multilabel)
    doc = nlp(text)
    assert doc._.maxent_labels == []
    assert max(doc.cats.values()) <= 0.5
    assert textcat.explain(doc).probability == max(doc.cats.values())


def test_one_known_character_of_another_script_is_evidence():
    nlp, _ = trained([labelled("猫が好き", ja=1), labelled("cats", en=1)] * 3)
    assert nlp("黒猫だ")._.maxent_labels == ["ja"]


def test_empty_training_texts_do_not_inflate_the_top_features():
    _, textcat = trained(topic_docs(30) + [labelled("", bird=1)] * 40)
    assert 0 < textcat.top_features("tool")[0][1] < 10


def test_minimum_confidence_hands_over_and_is_saved(tmp_path):
    nlp, textcat = trained(topic_docs())
    assert nlp("owl hammer")._.maxent_labels
    textcat.min_confidence = 0.95
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert [loaded(text)._.maxent_labels for text in ("the", "owl")] == [[], ["bird"]]


def test_several_labels_and_their_saved_thresholds():
    nlp, textcat = trained(topic_docs(150, most=2), multilabel=True)
    assert accuracy(textcat, topic_docs(50, most=2, seed=1)) > 0.95
    assert sorted(nlp("owl saw my old")._.maxent_labels) == ["bird", "tool"]
    textcat.thresholds = {"fruit": 0.0}
    textcat.from_bytes(textcat.to_bytes())
    assert nlp("owl the big")._.maxent_labels == ["bird", "fruit"]


def test_a_missing_label_is_unknown_when_labels_are_independent():
    docs = [labelled("plum", fruit=1, tool=0), labelled("saw", fruit=0, tool=1)] * 10
    nlp, _ = trained(docs + [labelled("plum", tool=0)] * 60, multilabel=True)
    assert nlp("plum").cats["fruit"] > 0.9


def test_docs_without_a_label_are_left_out():
    docs = topic_docs()
    plain, padded = trained(docs), trained([labelled("owl"), *docs, labelled("saw", bird=0)])
    assert plain[1].to_bytes() == padded[1].to_bytes()


@pytest.mark.parametrize("size", [2, 3, 20])
@pytest.mark.parametrize("multilabel", [False, True])
def test_a_few_texts_and_a_label_seen_once(size, multilabel):
    docs = [*topic_docs(size - 1), labelled("trout", fish=1, **dict.fromkeys(TOPICS, 0))]
    for doc in docs[:-1]:
        doc.cats["fish"] = 0
    _, textcat = trained(docs, multilabel=multilabel)
    for doc, prediction in zip(docs, textcat.predict(docs), strict=True):
        assert doc.cats[max(prediction.cats, key=prediction.cats.get)] == 1


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    ("options", "share"),
    [
        ({}, 0.2),
        ({"class_weights": "balanced"}, 0.5),
        ({"class_weights": {"b": 16}}, 0.8),
        ({"weights": [1] * 80 + [4] * 20}, 0.5),
        ({"example_weight": {"@misc": "tests.trust.v1"}}, 5 / 6),
    ],
)
def test_weights_move_the_probability_of_an_ambiguous_text(options, share, multilabel):
    docs = [labelled("same", a=1, b=0)] * 80 + [labelled("same", a=0, b=1)] * 20
    nlp, _ = trained(docs, multilabel=multilabel, **options)
    assert nlp("same").cats["b"] == pytest.approx(share, abs=0.04)


def test_a_number_decides_where_the_words_do_not():
    def dated(year):
        doc = labelled("the same text", old=year < 2020, new=year >= 2020)
        doc.user_data["year"] = year
        return doc

    docs = [dated(2014 + i % 12) for i in range(120)]
    _, textcat = trained(docs, doc_features={"@misc": "tests.year.v1"})
    textcat.from_bytes(textcat.to_bytes())
    assert accuracy(textcat, docs) == 1
    explanation = textcat.explain(docs[11])
    parts = explanation.words + explanation.doc_features
    assert explanation.features[0].name == "year"
    assert explanation.intercept + sum(part.weight for part in parts) == pytest.approx(
        explanation.score, abs=1e-3
    )
    docs[0].user_data["year"] = float("nan")
    with pytest.raises(ValueError, match="finite numbers"):
        textcat(docs[0])


@pytest.mark.parametrize(
    "config",
    [{}, {"multilabel": True}, {"values": "count"}, {"templates": ["lower[-1] & shape[1]"]}],
)
def test_explanations_add_up_to_the_scores_behind_cats(config):
    nlp, textcat = trained(gold_docs(blank)[:50], **config)
    doc = nlp("The bank,  the BANK and the bank\nsold zyxxq shares to the club.")
    for text in (doc, doc[3:9], doc[2:2]):
        explanations = [textcat.explain(text, label) for label in textcat.labels]
        odds = np.exp([explanation.score for explanation in explanations])
        expected = odds / (1 + odds) if textcat.multilabel else odds / odds.sum()
        assert list(textcat.predict([text])[0].cats.values()) == pytest.approx(expected, abs=1e-5)
        for explanation in explanations:
            for parts in (explanation.words, explanation.features):
                total = explanation.intercept + sum(part.weight for part in parts)
                assert total == pytest.approx(explanation.score, abs=1e-4)
            words = [doc.text[slice(*word.offsets[0])] for word in explanation.words]
            assert words == [token.text for token in text if not token.is_space]


def test_explanations_point_at_the_telling_words():
    nlp, textcat = trained(topic_docs())
    explanation = textcat.explain(nlp("my old hammer here"))
    assert max(explanation.words, key=lambda word: word.weight).name == "hammer"
    offsets = {feature.name: feature.offsets for feature in explanation.features}
    assert offsets["lower[0]=hammer"] == offsets["chars(lower)=<ham"] == [(7, 13)]
    assert offsets["lower[-1]=my & lower[0]=old"] == [(0, 6)]
    assert textcat.top_features("bird", 1)[0][0].split("=")[-1] in TOPICS["bird"]


def test_a_span_is_classified_as_its_own_text(news):
    texts = ["The striker scored twice.", "Shares fell as profits slid."]
    doc, textcat = news(" ".join(texts)), news.get_pipe(NAME)
    for prediction, text in zip(textcat.predict([doc[:5], doc[5:]]), texts, strict=True):
        assert prediction == (news(text).cats, news(text)._.maxent_labels)


@pytest.mark.parametrize("config", [{"max_features": 9}, {"l1": 3.0}])
def test_small_models_keep_the_telling_words(config):
    _, textcat = trained(topic_docs(200), templates="classic", **config)
    features = textcat.model.features
    names = {features.name(i).removeprefix("lower[0]=") for i in range(len(features))}
    assert names <= set(" ".join(TOPICS.values()).split())
    assert accuracy(textcat, topic_docs(seed=1)) == 1


@pytest.mark.parametrize("trainer", ["gis", "iis", "scgis", "cg", "gradient"])
def test_every_trainer_learns(trainer):
    assert accuracy(trained(topic_docs(), trainer=trainer)[1], topic_docs(seed=1)) == 1


def test_large_sets_drop_the_ngrams_of_one_text(monkeypatch):
    monkeypatch.setattr(training, "_MAX_WITH_SINGLES", 10)
    nlp, textcat = trained([*topic_docs(), labelled("zebra", bird=1)])
    assert "lower[0]=zebra" not in [item.name for item in textcat.explain(nlp("zebra")).features]
    assert accuracy(textcat, topic_docs(seed=1)) == 1


def test_fit_does_not_keep_the_stream():
    alive = []

    def stream():
        for i in range(5000):
            alive.append(weakref.ref(marker := np.empty(1)))
            doc = labelled("ab"[i % 2], **{"ab"[i % 2]: 1})
            doc.user_data["marker"] = marker
            yield doc
        gc.collect()
        assert sum(reference() is not None for reference in alive) < 3100

    assert trained(stream())[1].labels == ("a", "b")


@pytest.mark.parametrize("source", ["component", "gold", "untrained network"])
def test_templates_on_tags_train_through_initialize(source):
    nlp = spacy.blank("en")
    if source != "gold":
        nlp.add_pipe("tests_tag_by_case" if source == "component" else "morphologizer")
    textcat = nlp.add_pipe(NAME, config={"templates": ["pos"]})
    golds = [labelled("Ann", name=1), labelled("cat", thing=1)] * 5
    golds = golds if source == "component" else list(map(tag_by_case, golds))
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold) for gold in golds])
    assert textcat(tag_by_case(nlp.make_doc("Zoe")))._.maxent_labels == ["name"]


def test_features_come_from_the_tokens_of_prediction():
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("entity_ruler")
    nlp.add_pipe("merge_entities")
    textcat = nlp.add_pipe(NAME, config={"templates": "classic"})
    patterns = [{"label": "GPE", "pattern": "New York"}]
    ruler.add_patterns(patterns)
    nlp.config["initialize"]["components"]["entity_ruler"] = {"patterns": patterns}
    textcat.fit([labelled("New York", a=1), labelled("don't", b=1)])
    assert textcat.top_features("a")[0][0] == "lower[0]=new york"
    golds = [Doc(nlp.vocab, [word], [False]) for word in ("don't", "go")]
    golds[0].cats, golds[1].cats = {"a": 1}, {"b": 1}
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold) for gold in golds])
    assert dict(textcat.top_features("a")).keys() == {"lower[0]=do", "lower[0]=n't"}


def test_scores_count_unknown_gold_labels_as_mistakes_and_skip_unlabelled_texts():
    nlp, _ = trained(topic_docs())
    golds = [labelled("owl", bird=1), labelled("owl", bird=0, fish=1), labelled("saw")]
    scores = nlp.evaluate([Example(nlp.make_doc(gold.text), gold) for gold in golds])
    assert scores["cats_accuracy"] == 0.5


def test_multilabel_scores_use_the_thresholds():
    nlp, textcat = trained(topic_docs(most=2), multilabel=True)
    textcat.thresholds = {"bird": 0.0}
    golds = topic_docs(40, most=2, seed=1)
    scores = nlp.evaluate([Example(nlp.make_doc(gold.text), gold) for gold in golds])
    share = np.mean([gold.cats["bird"] for gold in golds])
    assert scores["cats_f_per_type"]["bird"]["p"] == pytest.approx(share)
    assert scores["cats_score"] > 0.99


def test_two_categorizers_share_a_pipeline():
    nlp, _ = trained(topic_docs())
    moods = [labelled("good", glad=1), labelled("bad", sad=1)]
    nlp.add_pipe(NAME, "mood", config={"prefix": "mood_"}).fit(moods)
    doc = nlp("good owl")
    assert (doc._.maxent_labels, doc._.mood_maxent_labels) == (["bird"], ["glad"])
    assert len(doc.cats) == 5


@pytest.mark.parametrize(
    ("docs", "options", "error", "message"),
    [
        ([labelled("x", a=1, b=1)], {}, ValueError, "`multilabel`"),
        ([labelled("x", a=0.5)], {}, ValueError, "0 or 1"),
        ([labelled("x")], {}, NoLabelsError, "no label in the training data"),
        ([labelled("x", a=1, b=0)], {}, NoLabelsError, "another label"),
        (
            [labelled("x", a=1), labelled("y", b=1)],
            {"multilabel": True},
            NoLabelsError,
            "set it to 0",
        ),
        ([labelled("", a=1), labelled(" ", b=1)], {}, NoLabelsError, "no words"),
        (["text"], {}, TypeError, "Expected a Doc"),
        (topic_docs(9), {"weights": [1]}, ValueError, "for each text"),
        (topic_docs(9), {"weights": [-1] * 9}, ValueError, "`weights`"),
        (topic_docs(9), {"class_weights": {"owl": 2}}, ValueError, "the labels are"),
        (topic_docs(9), {"positive_label": "owl"}, ValueError, "`positive_label`"),
        (topic_docs(9), {"l1": 1e6}, ValueError, "Lower `l1`"),
    ],
)
def test_unusable_data_is_refused(docs, options, error, message):
    with pytest.raises(error, match=message):
        trained(docs, **options)


def test_texts_mistaken_for_labels_are_refused_before_the_end(monkeypatch):
    monkeypatch.setattr(reading, "MAX_LABELS", 50)
    with pytest.raises(ValueError, match="not texts or ids"):
        trained(labelled("x", **{str(i): 1}) for i in range(10**9))


@pytest.mark.parametrize(
    "config",
    [
        {"values": "idf"},
        {"templates": ["chars(lower)"]},
        {"min_confidence": 80},
        {"class_weights": "even"},
        {"l2": -1},
        {"max_features": 0},
        {"l1": 1.0, "trainer": "gis"},
    ],
)
def test_bad_settings_are_named(config):
    with pytest.raises(ValueError, match=next(iter(config)).rstrip("s")):
        spacy.blank("en").add_pipe(NAME, config=config)


def test_copies_of_the_training_texts_change_nothing():
    docs = gold_docs(blank)
    once, thrice = (trained(docs * copies)[1].predict(docs[:20]) for copies in (1, 3))
    for one, other in zip(once, thrice, strict=True):
        assert other.cats == pytest.approx(one.cats, abs=1e-3)


def test_copies_vote_on_their_label():
    docs = topic_docs() + [labelled("kiwi", bird=1)] * 9 + [labelled("kiwi", fruit=1)] * 3
    cats = trained(docs)[0]("kiwi").cats
    assert cats["bird"] > cats["fruit"] > cats["tool"]


def test_oversampling_a_label_is_a_class_weight():
    docs = list({doc.text: doc for doc in topic_docs()}.values())
    birds = [doc for doc in docs if doc.cats["bird"]]
    oversampled, weighted = (
        trained(docs + birds * 4),
        trained(docs, [1 + 4 * doc.cats["bird"] for doc in docs]),
    )
    assert oversampled[0]("my old").cats == pytest.approx(weighted[0]("my old").cats, abs=1e-3)


@pytest.mark.parametrize("outlier", [1e9, -1e9])
def test_one_outlier_leaves_a_document_feature_useful(outlier):
    docs = []
    for year in [*range(1900, 2000), outlier]:
        docs.append(labelled("a report", **{"late" if year >= 1950 else "early": 1}))
        docs[-1].user_data["year"] = year
    _, textcat = trained(docs, doc_features={"@misc": "tests.year.v1"})
    assert accuracy(textcat, docs) > 0.95


def test_a_label_that_is_never_zero_is_named():
    docs = topic_docs(most=2)
    docs[0].cats["wheat"] = 1
    with pytest.raises(NoLabelsError, match="No text has 0 for 'wheat'"):
        trained(docs, multilabel=True)


def test_two_categorizers_keep_each_others_decisions():
    nlp, _ = trained(topic_docs())
    ages = [
        labelled(f"{age} {thing}", **{age: 1}) for age in ("old", "new") for thing in FILLER[:4]
    ]
    nlp.add_pipe(NAME, name="age").fit(ages)
    assert nlp("my old hammer")._.maxent_labels == ["tool", "old"]
    assert nlp(nlp("my old hammer"))._.maxent_labels == ["tool", "old"]


@Language.component("tests_lower_case")
def lower_case(doc):
    return Doc(doc.vocab, words=[token.lower_ for token in doc])


def test_a_users_component_that_changes_tokens_runs_in_training():
    nlp = spacy.blank("en")
    nlp.add_pipe("tests_lower_case")
    textcat = nlp.add_pipe(NAME, config={"templates": ["orth"]})
    textcat.fit([labelled("CAT", cat=1), labelled("DOG", dog=1)])
    assert nlp("CAT")._.maxent_labels == ["cat"]


def test_a_sourced_categorizer_saves_its_confidence(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME, source=trained(topic_docs())[0]).min_confidence = 0.9
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe(NAME).min_confidence == 0.9


def test_labels_times_distinct_words_are_limited(monkeypatch):
    monkeypatch.setattr(reading, "MAX_SCORES", 100)
    docs = [labelled(" ".join(f"{name}{i}" for i in range(30)), **{name: 1}) for name in "ab"]
    with pytest.raises(ValueError, match="60 distinct words"):
        trained(docs)
