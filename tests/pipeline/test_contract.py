"""What spaCy requires of a component, checked for each of ours."""

import contextlib
import math
import multiprocessing
import operator
import pickle
import random
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution

import pytest
import spacy
from components import (
    FACTORIES,
    TEXTS,
    annotate,
    answers,
    fitted,
    gold_docs,
    rows,
    training_docs,
    unfitted,
)
from spacy.cli.assemble import assemble_cli
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.util import ignore_error

each_factory = pytest.mark.parametrize("factory", FACTORIES)


def examples(nlp, split="train"):
    return [Example(nlp.make_doc(doc.text), doc) for doc in gold_docs(nlp, split)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "train.spacy"
    DocBin(docs=gold_docs(spacy.blank("en"))).to_disk(path)
    return str(path)


def write_config(nlp, corpus, folder, **training):
    config = nlp.config.copy()
    config["paths"].update(train=corpus, dev=corpus)
    config["training"].update(max_steps=1, **training)
    config.to_disk(folder / "config.cfg")
    return folder / "config.cfg"


@each_factory
def test_initialize_gives_the_model_of_fit(factory):
    nlp = unfitted(factory)
    nlp.initialize(lambda: examples(nlp))
    assert annotate(nlp) == annotate(fitted(factory))


@each_factory
def test_the_same_data_gives_the_same_bytes_on_any_number_of_threads(factory, monkeypatch):
    expected = fitted(factory).get_pipe(factory).to_bytes()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    nlp = unfitted(factory)
    nlp.get_pipe(factory).fit(iter(training_docs(nlp, factory)))
    assert nlp.get_pipe(factory).to_bytes() == expected


@each_factory
def test_fit_leaves_the_docs_alone(factory):
    nlp = unfitted(*dict.fromkeys(["maxent_sentencizer", factory]))
    docs = gold_docs(nlp)[:40]
    before = [doc.to_bytes() for doc in docs]
    nlp.get_pipe(factory).fit(docs)
    assert [doc.to_bytes() for doc in docs] == before


@each_factory
def test_bare_initialize_keeps_the_model(factory):
    nlp = fitted(factory)
    nlp.initialize()
    assert annotate(nlp) == annotate(fitted(factory))


@each_factory
def test_spacy_train(factory, corpus, tmp_path):
    train(write_config(unfitted(factory), corpus, tmp_path), tmp_path / "out")
    trained = spacy.load(tmp_path / "out" / "model-best")
    assert annotate(trained) == annotate(fitted(factory))
    assert any(isinstance(value, float) for value in trained.meta["performance"].values())


@each_factory
def test_streaming_never_cuts_training_to_100_examples(factory, corpus, tmp_path):
    config = write_config(unfitted(factory), corpus, tmp_path, max_epochs=-1)
    with pytest.raises(ValueError, match="max_epochs = 0"):
        train(config, tmp_path / "out")


@each_factory
def test_spacy_assemble_trains_from_a_reader(factory, corpus, tmp_path):
    nlp = unfitted(factory)
    reader = {"@readers": "spacy.Corpus.v1", "path": corpus, "gold_preproc": False}
    nlp.config["initialize"]["components"] = {factory: {"corpus": reader}}
    config = write_config(nlp, corpus, tmp_path)
    context = type("Context", (), {"args": []})
    assemble_cli(context, config, tmp_path / "out", None, False)
    assert annotate(spacy.load(tmp_path / "out")) == annotate(fitted(factory))


@each_factory
def test_a_sourced_component_keeps_its_model(factory):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, source=fitted(factory))
    assert annotate(nlp) == annotate(fitted(factory))


@each_factory
def test_evaluate_gives_scores(factory):
    nlp = fitted(factory)
    scores = nlp.evaluate(examples(nlp, "dev"))
    if factory == "ngram_lm":
        docs = list(nlp.pipe(row["text"] for row in rows("dev")))
        log10_prob = sum(doc._.log10_prob for doc in docs)
        predictions = sum(round(-doc._.log10_prob / math.log10(doc._.perplexity)) for doc in docs)
        assert scores["perplexity"] == pytest.approx(10 ** (-log10_prob / predictions), rel=1e-4)
    else:
        keys = ["sents_f", "cats_score", None, "tag_acc", "ents_f"]
        assert scores[keys[FACTORIES.index(factory)]] > 0.8


@pytest.mark.parametrize("factory", FACTORIES[1:])
def test_unfitted_says_what_to_do_but_can_be_saved(factory, tmp_path):
    unfitted(factory).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nlp.initialize()
    with pytest.raises(ValueError, match=r"\.fit\("):
        nlp("Some text.")
    with pytest.raises(ValueError, match=r"\.fit\("):
        list(nlp.pipe(["Some text."]))


@each_factory
def test_useless_training_data_is_refused_and_the_model_stays(factory):
    nlp = fitted(factory)
    blank = [nlp.make_doc(" " if factory == "ngram_lm" else "No labels. None at all.")] * 5
    for docs in ([], blank):
        with pytest.raises(ValueError, match="Doc|data"):
            nlp.get_pipe(factory).fit(docs)
    with pytest.raises(TypeError, match="Doc"):
        nlp.get_pipe(factory).fit([42])
    assert annotate(nlp) == annotate(fitted(factory))


@each_factory
def test_a_number_given_as_a_string_is_refused(factory):
    setting = "order" if factory == "ngram_lm" else "l2"
    with pytest.raises(ValueError, match=f"Set `{setting}` to a .*not '3'"):
        spacy.blank("en").add_pipe(factory, config={setting: "3"})


@each_factory
def test_a_setting_is_either_saved_or_cannot_be_changed(factory):
    nlp = fitted(factory)
    component, config = nlp.get_pipe(factory), nlp.get_pipe_config(factory)
    others = {bool: operator.not_, int: lambda n: n + 1, float: lambda x: x / 2 + 0.125}
    for name, value in dict(config).items():
        if type(value) in others:
            value = others[type(value)](value)
            with contextlib.suppress(AttributeError):
                setattr(component, name, value)
                assert nlp.config["components"][factory][name] == value
    with pytest.raises(AttributeError, match="config={'(templates|unit)'"):
        setattr(component, "unit" if factory == "ngram_lm" else "templates", "other")


@each_factory
def test_update_says_once_how_to_train_on_new_examples(factory):
    nlp = unfitted(factory)
    nlp.initialize(lambda: examples(nlp))
    with warnings.catch_warnings(action="error"):
        nlp.update(examples(nlp)[:5])
    with pytest.warns(UserWarning, match=r"\.fit\("):
        nlp.update(examples(nlp, "dev")[:5])
    with warnings.catch_warnings(action="error"):
        nlp.update(examples(nlp, "dev")[5:10])


def test_spacy_train_says_that_a_sourced_component_is_not_trained(corpus, tmp_path):
    fitted("maxent_textcat").to_disk(tmp_path / "source")
    nlp = unfitted("maxent_textcat")
    path = write_config(nlp, corpus, tmp_path)
    config = spacy.util.load_config(path)
    config["components"]["maxent_textcat"] = {"source": str(tmp_path / "source")}
    config.to_disk(path)
    with pytest.warns(UserWarning, match="in place of a `source`"):
        train(path, tmp_path / "out")


def test_strings_follow_changes_to_the_pipeline():
    nlp = fitted("ngram_lm")
    lm, text = nlp.get_pipe("ngram_lm"), TEXTS[0]
    found = [lm.predict([text])[0].perplexity]
    nlp.add_pipe("maxent_sentencizer", first=True)
    found.append(lm.predict([text])[0].perplexity)
    assert found[0] != found[1] == nlp(text)._.perplexity
    with nlp.select_pipes(disable="maxent_sentencizer"):
        assert lm.predict([text])[0].perplexity == found[0]
    assert lm.predict([text])[0].perplexity == found[1]
    other = spacy.blank("en")
    assert other.add_pipe("ngram_lm", source=nlp).predict([text])[0].perplexity == found[0]


@pytest.mark.parametrize("seed", range(3))
def test_strings_and_docs_get_identical_answers(seed):
    rng = random.Random(seed)
    words = " ".join(row["text"] for row in rows("dev")).split()
    odd = ["\n", "\n\n", "\r\r", "  ", "\t", "\xa0", "end?The", "好。好", ":)", "can't", "5m.", "’"]
    texts = [*TEXTS]
    for start in rng.sample(range(len(words)), 150):
        own = words[start : start + rng.randrange(40)]
        texts.append("".join(w + (rng.choice(odd) if rng.random() < 0.15 else " ") for w in own))
    nlp = fitted(*FACTORIES)
    docs = list(nlp.pipe(texts))
    found = {name: nlp.get_pipe(name).predict(iter(texts)) for name in FACTORIES}
    for index, doc in enumerate(docs):
        split, category, score, tags, entities = (found[name][index] for name in FACTORIES)
        assert split.sentences == [s.text.strip() for s in doc.sents if s.text.strip()]
        assert (category.cats, category.labels) == (doc.cats, doc._.maxent_labels)
        assert (score.perplexity, score.oov_rate) == (doc._.perplexity, doc._.oov_rate)
        assert tags.tags == [token.tag_ for token in doc if not token.is_space]
        assert [e["start"] for e in entities.entities] == [e.start_char for e in doc.ents]


@each_factory
def test_predict_takes_columns_and_refuses_one_string(factory):
    arrow, component = pytest.importorskip("pyarrow"), fitted(factory).get_pipe(factory)
    assert component.predict(arrow.chunked_array([TEXTS])) == component.predict(TEXTS)
    with pytest.raises(TypeError, match="not one string"):
        component.predict(TEXTS[0])


def test_every_route_gives_the_same_answers(tmp_path):
    nlp = fitted(*FACTORIES)
    expected = annotate(nlp)
    assert [answers(doc, FACTORIES) for doc in nlp.pipe(TEXTS)] == expected
    assert [answers(doc, FACTORIES) for doc in nlp.pipe(TEXTS, batch_size=2)] == expected
    stored = DocBin(docs=nlp.pipe(TEXTS), store_user_data=True).to_bytes()
    docs = DocBin().from_bytes(stored).get_docs(spacy.blank("en").vocab)
    assert [answers(doc, FACTORIES) for doc in docs] == expected
    nlp.to_disk(tmp_path)
    assert annotate(spacy.load(tmp_path)) == expected
    assert annotate(unfitted(*FACTORIES).from_bytes(nlp.to_bytes())) == expected
    predicted = [component.predict(TEXTS) for _, component in nlp.pipeline]
    copy = pickle.loads(pickle.dumps(nlp))
    assert annotate(copy) == expected
    assert [component.predict(TEXTS) for _, component in copy.pipeline] == predicted


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_two_processes(method, monkeypatch, tmp_path):
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context(method))
    fitted(*FACTORIES).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    expected = annotate(nlp)
    docs = nlp.pipe(TEXTS, n_process=2, batch_size=2)
    assert [answers(doc, FACTORIES) for doc in docs] == expected


def test_memory_zones():
    expected = annotate(fitted(*FACTORIES))
    nlp = fitted(*FACTORIES)
    for _ in range(2):
        with nlp.memory_zone():
            assert annotate(nlp) == expected
    assert annotate(nlp) == expected


@each_factory
def test_a_model_fitted_in_a_memory_zone_outlives_it(factory):
    nlp = unfitted(factory)
    with nlp.memory_zone():
        nlp.get_pipe(factory).fit(training_docs(nlp, factory))
    assert annotate(nlp) == annotate(fitted(factory))


def test_threads_agree_with_one():
    rng = random.Random(0)
    texts = [f"{row['text']} New{rng.random()} word." for row in rows()]
    expected = annotate(fitted(*FACTORIES), texts)
    nlp = fitted(*FACTORIES)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda text: answers(nlp(text), FACTORIES), texts)) == expected


@each_factory
def test_the_error_handler_gets_only_the_doc_at_fault(factory, monkeypatch):
    nlp = fitted(factory)
    component = nlp.get_pipe(factory)
    works = component.annotate

    def fails_on_bad(docs):
        if any(doc.text == "bad" for doc in docs):
            raise RuntimeError("bad")
        works(docs)

    monkeypatch.setattr(component, "annotate", fails_on_bad)
    nlp.set_error_handler(ignore_error)
    assert [doc.text for doc in nlp.pipe(["one", "bad", "two"])] == ["one", "two"]


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)


def test_other_pipelines_pay_for_no_heavy_import():
    code = "import spacy, sys; print(spacy.blank('en').has_factory('ngram_lm'), *sys.modules)"
    found, *modules = run_python(code).stdout.split()
    assert found == "True"
    assert not {"numba", "scipy.optimize", "spacy_maxent.pipeline"} & set(modules)


def test_the_toolkit_does_not_import_spacy():
    code = "import sys, spacy_maxent.loglinear; print('spacy' in sys.modules)"
    assert run_python(code).stdout.strip() == "False"


def test_every_registered_name_has_an_entry_point():
    spacy.blank("en")
    declared = {(p.group, p.name): p for p in distribution("spacy-maxent").entry_points}
    registered = {
        (f"spacy_{kind}", name): function
        for kind in ("callbacks", "misc", "readers", "scorers", "tokenizers")
        for name, function in getattr(spacy.registry, kind).get_all().items()
        if name.startswith("spacy_maxent.")
    }
    assert len(registered) > 10
    assert {key: declared[key].load() for key in registered if key in declared} == registered
