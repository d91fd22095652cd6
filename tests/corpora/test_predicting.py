from itertools import count, islice

import pytest
from components import FACTORIES, TEXTS, fitted
from corpus_runs import DEV, blank, read_rows, splitter, trained, write_rows
from spacy.language import Language

from spacy_maxent.corpora import annotate, predict, predicting

ALL_TEXTS = [*TEXTS, *(row["text"] for row in read_rows(DEV))]
Language.component("does_nothing", func=lambda doc: doc)


def test_answers_are_the_fields_that_annotate_writes(tmp_path):
    annotate(trained(), DEV, tmp_path / "out.jsonl")
    given = read_rows(DEV)
    answers = predict(trained(), (row["text"] for row in given))
    assert [a | b for a, b in zip(given, answers, strict=True)] == read_rows(tmp_path / "out.jsonl")


@pytest.mark.parametrize("per_sentence", [False, True])
def test_strings_make_no_docs_and_get_the_answers_of_docs(tmp_path, monkeypatch, per_sentence):
    nlp = fitted(*FACTORIES)
    nlp.add_pipe("text_quality")
    source = write_rows(tmp_path / "in.jsonl", [{"text": text} for text in ALL_TEXTS])
    with monkeypatch.context() as patch:
        patch.setattr(predicting, "make_doc", None)
        annotate(nlp, source, tmp_path / "strings.jsonl", per_sentence=per_sentence)
    nlp.add_pipe("does_nothing")
    annotate(nlp, source, tmp_path / "docs.jsonl", per_sentence=per_sentence)
    found = read_rows(tmp_path / "strings.jsonl")
    assert found == read_rows(tmp_path / "docs.jsonl")
    assert all(any(row[name] for row in found) for name in ("entities", "tags", "quality"))


def test_a_model_whose_fields_nobody_wants_is_not_run(tmp_path):
    nlp = splitter()
    nlp.add_pipe("ngram_lm")  # untrained, so it would raise
    assert annotate(nlp, DEV, tmp_path / "out.jsonl", fields=["sentences"]).kept == 60


def test_texts_are_read_lazily():
    answers = predict(splitter(), (f"It is {number}. We go." for number in count()))
    assert list(islice(answers, 1)) == [{"sentences": [[0, 8], [9, 15]]}]


@pytest.mark.parametrize(("texts", "message"), [("Hi.", "one string"), (["Hi.", None], "Text 1")])
def test_what_is_no_list_of_strings_is_refused(texts, message):
    with pytest.raises(TypeError, match=message):
        list(predict(splitter(), texts))


@pytest.mark.parametrize("on_docs", [False, True])
def test_a_categorizer_gets_its_feature_columns(tmp_path, on_docs):
    nlp, channels = blank(), ["phone", "mail"] * 20
    texts = [f"Please help with order {number // 2}" for number in range(40)]
    nlp.add_pipe("maxent_textcat").fit(texts, labels=channels, columns={"channel": channels})
    if on_docs:
        nlp.add_pipe("does_nothing")
    answers = predict(nlp, texts, columns={"channel": channels})
    assert [answer["predicted_label"] for answer in answers] == channels
    with pytest.raises(ValueError, match="fewer rows"):
        list(predict(nlp, texts, columns={"channel": channels[1:]}))

    rows = [
        {"text": texts[0], "Channel": "mail"},
        {"text": texts[0]},
        {"text": texts[0], "channel": "phone"},
    ]
    source, output = write_rows(tmp_path / "in.jsonl", rows), tmp_path / "out.jsonl"
    with pytest.raises(ValueError, match="line 2: there is no 'channel'"):
        annotate(nlp, source, output)
    annotate(nlp, source, output, bad_rows=tmp_path / "bad.jsonl")
    assert [row["predicted_label"] for row in read_rows(output)] == ["mail", "phone"]


def test_an_untrained_component_is_not_blamed_on_a_row(tmp_path):
    nlp = splitter()
    nlp.add_pipe("ngram_lm")
    with pytest.raises(ValueError, match="^The component 'ngram_lm' has no model"):
        annotate(nlp, DEV, tmp_path / "out.jsonl", bad_rows=tmp_path / "bad.jsonl")
