import csv
import json
import os
import threading

import pytest
import spacy
from components import gold_docs, rows
from shared_data import ROOT
from spacy.tokens import DocBin

from spacy_maxent.workflows import evaluate, fitting_lm, inspect, train

TRAIN, DEV, TICKETS = (ROOT / "corpus" / n for n in ("train.jsonl", "dev.jsonl", "tickets.csv"))
SENTENCES = [row["text"][start:end] for row in rows() for start, end in row["sents"]]


def write_lines(path, lines):
    path.write_text("\n".join(lines), "utf-8")
    return path


def test_scores_are_on_unseen_texts_and_the_saved_model_has_all(tmp_path):
    result = train("textcat", TICKETS, tmp_path / "model", held_out=0.2)
    scores = result["components"]["maxent_textcat"]
    assert result["saved_model_saw_held_out"] and 10 < scores["texts"] < 30
    assert scores["baseline"] < scores["score"] < 1
    nlp = spacy.load(tmp_path / "model")
    assert nlp.get_pipe("maxent_textcat").training["texts"] == result["texts"] == 100
    assert inspect(nlp)["components"]["maxent_textcat"]["held_out"]["texts"] == scores["texts"]
    with pytest.warns(UserWarning, match="these very texts"):
        assert evaluate(nlp, TICKETS)["components"]["maxent_textcat"]["score"] > scores["score"]


def test_several_labels_are_found(tmp_path):
    lines = [
        json.dumps(
            {"text": row["text"], "labels": [row["label"], *["quote"] * ('"' in row["text"])]}
        )
        for row in rows()
    ]
    result = train("textcat", write_lines(tmp_path / "data.jsonl", lines), tmp_path / "model")
    assert result["components"]["maxent_textcat"]["metric"] == "micro F1"
    assert spacy.load(tmp_path / "model").get_pipe("maxent_textcat").multilabel


def test_components_are_added_and_never_dropped_unasked(tmp_path):
    model = tmp_path / "model"
    train("lm", DEV, model, held_out=0)
    train("lm", DEV, model, held_out=0, settings={"order": 2})
    with pytest.raises(ValueError, match="has ngram_lm, which would be lost"):
        train("textcat", DEV, model)
    train("sentencizer", DEV, model, add_to=model, held_out=0, settings={"adapt": True})
    with pytest.raises(ValueError, match="has maxent_sentencizer, which would be lost"):
        train("lm", DEV, model)
    train("textcat", DEV, model, add_to=model, held_out=0)
    found = inspect(spacy.load(model), top=3)
    assert found["pipeline"] == ["maxent_sentencizer", "maxent_textcat", "ngram_lm"]
    assert len(found["components"]["ngram_lm"]["ngram_counts"]) == 2
    assert len(found["components"]["maxent_textcat"]["features"]["sport"]) == 3
    assert train("textcat", DEV, model, held_out=0, overwrite=True)["pipeline"] == [
        "maxent_textcat"
    ]


def test_holding_out_does_not_change_an_adapted_model(tmp_path):
    models = []
    for share in 0, 0.3:
        train("sentencizer", DEV, tmp_path / "m", held_out=share, settings={"adapt": True})
        models.append(spacy.load(tmp_path / "m").get_pipe("maxent_sentencizer").to_bytes())
    assert models[0] == models[1]


def test_tokenized_lines_give_the_model_of_fit_lines(tmp_path):
    lines = [" ".join(sentence.lower().split()) for sentence in SENTENCES]
    result = train("lm", write_lines(tmp_path / "a.tok", lines[:700]), tmp_path / "model")
    nlp = spacy.load(tmp_path / "model")
    assert nlp.get_pipe("ngram_lm").percentiles[50] > 50  # of the texts when they were unseen
    assert result["saved_model_saw_held_out"]
    direct = spacy.blank("en")
    lm = direct.add_pipe("ngram_lm").fit_lines(lines[:700])
    docs = [lm(spacy.tokens.Doc(direct.vocab, line.split())) for line in lines[700:]]
    expected = 10 ** (-sum(d._.log10_prob for d in docs) / sum(len(d) + 1 for d in docs))
    (found,) = evaluate(nlp, write_lines(tmp_path / "b.tok", lines[700:]))["components"].values()
    assert found["perplexity"] == pytest.approx(expected)

    lm.to_arpa(tmp_path / "lm.arpa.gz")
    imported = train("lm", tmp_path / "lm.arpa.gz", tmp_path / "arpa", dev=tmp_path / "b.tok")
    assert imported["components"]["ngram_lm"]["perplexity"] == pytest.approx(expected, rel=1e-4)
    assert len(spacy.load(tmp_path / "arpa").get_pipe("ngram_lm").percentiles) == 101


def test_a_large_text_is_read_once_and_its_held_out_part_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting_lm, "_MAX_REFIT_CHARACTERS", 1000)
    result = train("lm", write_lines(tmp_path / "a.tok", SENTENCES), tmp_path / "model")
    learned = spacy.load(tmp_path / "model").get_pipe("ngram_lm").summary()["training_sentences"]
    assert not result["saved_model_saw_held_out"]
    assert learned + result["components"]["ngram_lm"]["texts"] == len(SENTENCES)


def test_wrapped_prose_is_read_by_paragraph_and_other_text_by_line(tmp_path):
    wrapped = [f"{first}\n{second}\n" for first, second in zip(SENTENCES[:9], SENTENCES[9:18])]  # noqa: B905
    for lines, texts in (wrapped, 9), (SENTENCES[:18], 18):
        data = write_lines(tmp_path / "text.txt", lines)
        assert train("lm", data, tmp_path / "model", held_out=0)["texts"] == texts


def test_a_text_beyond_max_length(tmp_path):
    text = " ".join(SENTENCES) * 20
    assert len(text) > spacy.blank("xx").max_length
    data = write_lines(tmp_path / "long.jsonl", [json.dumps({"text": text})])
    with pytest.warns(UserWarning, match="these very texts"):
        result = train("lm", data, tmp_path / "model", dev=data, settings={"order": 2})
    assert result["components"]["ngram_lm"]["oov_rate"] == 0


@pytest.mark.parametrize("task", ["tagger", "ner"])
def test_tags_and_entities_score_as_in_spacy(tmp_path, task):
    blank = spacy.blank("en")
    for split in "train", "dev":
        DocBin(docs=gold_docs(blank, split)).to_disk(tmp_path / f"{split}.spacy")
    result = train(task, tmp_path / "train.spacy", tmp_path / "model", dev=tmp_path / "dev.spacy")
    scores, nlp = result["components"][f"maxent_{task}"], spacy.load(tmp_path / "model")
    theirs = nlp.evaluate(spacy.training.Corpus(tmp_path / "dev.spacy")(nlp))
    assert scores["score"] == pytest.approx(theirs["tag_acc" if task == "tagger" else "ents_f"])
    assert scores["score"] > scores["baseline"] > 0
    assert inspect(nlp)["components"][f"maxent_{task}"]["label_names"]


def test_a_dev_file_of_another_kind_is_read_as_what_it_is(tmp_path):
    lines = write_lines(tmp_path / "a.txt", SENTENCES[:20])
    result = train("lm", lines, tmp_path / "model", dev=DEV, format="lines")
    expected = evaluate(spacy.load(tmp_path / "model"), DEV)["components"]["ngram_lm"]["score"]
    assert result["components"]["ngram_lm"]["score"] == expected
    result = train("lm", TICKETS, tmp_path / "model", dev=lines, text_column="Subject")
    assert result["components"]["ngram_lm"]["texts"] == 20


@pytest.mark.parametrize(
    "task, lines, labels",
    [
        ("textcat", ["text\tlabel", "Hello there\ta", "Bye now\tb"], ("a", "b")),
        ("ner", ["Ann NNP B-PER", "left VBD O"], ("PER",)),
    ],
)
def test_a_txt_file_is_in_its_tasks_format(tmp_path, task, lines, labels):
    train(task, write_lines(tmp_path / "train.txt", lines), tmp_path / "model", held_out=0)
    assert tuple(spacy.load(tmp_path / "model").get_pipe(f"maxent_{task}").labels) == labels


def test_empty_texts_are_named(tmp_path):
    data = write_lines(tmp_path / "a.csv", ["text,label", "Hello,a", ",a", "Bye,b"])
    with pytest.warns(UserWarning, match=r"line 3: .* empty text \(1 of 3\)"):
        train("textcat", data, tmp_path / "model", held_out=0)
    with pytest.raises(ValueError, match="b.txt has no texts"):
        train("lm", write_lines(tmp_path / "b.txt", []), tmp_path / "lm")


def write_table(path, table):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)
    return path


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_small_set_is_cross_validated_and_a_wrong_label_is_found_by_its_row(tmp_path):
    table = [
        {"id": f"={n}", "text": row["text"].replace(". ", ".\n"), "label": row["label"]}
        for n, row in enumerate(rows())
    ]
    true, table[10]["label"] = table[10]["label"], table[11]["label"]
    data, suspects = write_table(tmp_path / "a.csv", table), tmp_path / "suspects.csv"
    result = train("textcat", data, tmp_path / "model", suspects=suspects)
    scores, found = result["components"]["maxent_textcat"], read_table(suspects)
    assert (result["scored_on"], result["folds"], scores["texts"]) == ("folds", 5, len(table))
    assert scores["interval"][0] < scores["accuracy"] < scores["interval"][1] < 1
    assert scores["accuracy"] == pytest.approx(1 - len(found) / len(table))
    assert sum(pair["texts"] for pair in scores["overlaps"]) == len(found)
    expected = {"row": "12", "given": table[10]["label"], "predicted": true, "id": "'=10"}
    assert expected.items() <= found[0].items()
    assert train("textcat", data, tmp_path / "model")["components"]["maxent_textcat"] == scores


def test_a_feature_column_is_learned_kept_and_required(tmp_path):
    table = [
        {"text": f"Order {n} needs a look", "Channel": channel, "label": f"{channel} desk"}
        for n, channel in enumerate(["mail", "phone"] * 20)
    ]
    data, model = write_table(tmp_path / "a.csv", table), tmp_path / "model"
    for columns in "channel", None:
        scores = train("textcat", data, model, feature_column=columns)["components"]
        assert scores["maxent_textcat"]["accuracy"] == 1
    other = write_table(tmp_path / "b.csv", table[:4])
    assert evaluate(spacy.load(model), other)["components"]["maxent_textcat"]["accuracy"] == 1
    lacking = write_table(tmp_path / "c.csv", [{"text": "Order", "label": "mail desk"}])
    with pytest.raises(ValueError, match="c.csv.*channel"):
        evaluate(spacy.load(model), lacking)
    result = evaluate(spacy.load(model), [other, lacking], bad_rows=tmp_path / "bad.csv")
    assert (result["components"]["maxent_textcat"]["texts"], result["reading"]["bad_rows"]) == (
        4,
        1,
    )
    with pytest.raises(ValueError, match="'Label' holds the labels"):
        train("textcat", data, model, feature_column="Label")


def test_training_again_keeps_what_is_not_given_anew(tmp_path):
    model, columns = tmp_path / "model", ["Subject", "Message"]

    def again(**options):
        train("textcat", TICKETS, model, held_out=0, **options)
        nlp = spacy.load(model)
        found = inspect(nlp)["components"]["maxent_textcat"]
        settings = [found["settings"][key] for key in ("l2", "min_confidence", "target_precision")]
        return [nlp.lang, found["text_columns"], *settings]

    first = again(lang="xx", text_column=columns, settings={"min_confidence": 0.9, "l2": 0.1})
    assert first == again() == again(add_to=model) == ["xx", columns, 0.1, 0.9, None]
    assert again(text_column="Subject", settings={"l2": 1}) == ["xx", ["Subject"], 1, 0.9, None]
    assert again(settings={"target_precision": 0.5})[4] == 0.5
    assert again(lang="de", settings={"min_confidence": 0.2}) == ["de", ["Subject"], 1, 0.2, None]
    assert again(overwrite=True) == ["en", ["Message"], None, 0, None]


def test_a_blank_label_is_a_bad_row_even_after_a_multilabel_model(tmp_path):
    table = [{"text": row["text"], "tags": row["label"]} for row in rows("dev")]
    table[3]["tags"], model, bad = "tech;sport", tmp_path / "model", tmp_path / "bad.jsonl"
    train("textcat", write_table(tmp_path / "a.csv", table), model, held_out=0)
    table[3]["tags"] = ""
    data = write_table(tmp_path / "a.csv", table)
    with pytest.raises(ValueError, match="row 5.*bad_rows"):
        train("textcat", data, model, held_out=0)
    result = train("textcat", data, model, held_out=0, bad_rows=bad)
    assert (result["texts"], result["reading"]["bad_rows"]) == (59, 1)
    assert json.loads(bad.read_text("utf-8"))["row"] == 5
    assert not spacy.load(model).get_pipe("maxent_textcat").multilabel


@pytest.mark.parametrize("foreign", [False, True])
def test_saved_strings_hold_no_training_text(tmp_path, foreign):
    base = spacy.blank("en")
    base.vocab.strings.add("ITS_OWN")
    if foreign:
        base.add_pipe("sentencizer")
    base.to_disk(tmp_path / "base")
    docs = gold_docs(spacy.blank("en"), "dev")
    DocBin(docs=docs).to_disk(tmp_path / "a.spacy")
    train("tagger", tmp_path / "a.spacy", tmp_path / "model", add_to=tmp_path / "base", held_out=0)
    strings = json.loads((tmp_path / "model" / "vocab" / "strings.json").read_text("utf-8"))
    assert set(strings) == (set(base.vocab.strings) if foreign else set())
    assert spacy.load(tmp_path / "model")(docs[0].text)[0].tag_ == docs[0][0].tag_


def test_the_bundled_splitter_stays_unless_it_is_clearly_beaten(tmp_path):
    odd = [{"sents": [f"item {n} ends", f"next {n} ends", "next one"]} for n in range(60)]
    lines = [json.dumps(row | {"text": " ".join(row["sents"])}) for row in odd]
    bundled = spacy.blank("en").add_pipe("maxent_sentencizer").to_bytes()
    for data, is_beaten in (DEV, False), (write_lines(tmp_path / "a.jsonl", lines), True):
        result = train("sentencizer", data, tmp_path / "model", or_bundled=True)
        saved = spacy.load(tmp_path / "model").get_pipe("maxent_sentencizer").to_bytes()
        assert result["saved_bundled_model"] == (saved == bundled) != is_beaten


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_several_files_a_pipe_and_little_memory_give_one_language_model(tmp_path):
    def trained(data, **options):
        train("lm", data, tmp_path / "model", format="lines", overwrite=True, **options)
        return spacy.load(tmp_path / "model").get_pipe("ngram_lm").to_bytes()

    whole = write_lines(tmp_path / "all.txt", SENTENCES)
    halves = [SENTENCES[:400], SENTENCES[400:]]
    files = [write_lines(tmp_path / f"{n}.txt", half) for n, half in enumerate(halves)]
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=write_lines, args=(pipe, SENTENCES), daemon=True).start()
    assert trained(pipe) == trained(files) == trained(whole, settings={"memory": "20MB"})


def test_entities_and_tags_are_scored_where_the_splitter_cuts_a_token(tmp_path):
    text = "Is this the end?The town of Dunwick waits."
    row = {"text": text, "spans": [{"start": 28, "end": 35, "label": "LOC"}]}
    data = write_lines(tmp_path / "a.jsonl", [json.dumps(row)] * 5)
    train("ner", data, tmp_path / "model", held_out=0)
    nlp = spacy.load(tmp_path / "model")
    assert len(nlp(text)) > len(nlp.make_doc(text))
    once = write_lines(tmp_path / "b.jsonl", [json.dumps(row)])
    assert evaluate(nlp, once)["components"]["maxent_ner"]["f1"] == 1

    doc = nlp.make_doc(text)
    for token in doc:
        token.tag_ = "LONG" if len(token) > 4 else "SHORT"
    for name, copies in ("a.spacy", 5), ("b.spacy", 1):
        DocBin(docs=[doc] * copies).to_disk(tmp_path / name)
    result = train("tagger", tmp_path / "a.spacy", tmp_path / "tags", dev=tmp_path / "b.spacy")
    scores = result["components"]["maxent_tagger"]
    assert scores["tokens"] == len(doc) and scores["score"] >= 1 - 1 / len(doc)
