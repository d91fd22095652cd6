import csv
import json

import pytest
import spacy
from components import fitted, rows, unfitted
from scipy.stats import binomtest
from shared_data import ROOT

from spacy_maxent.workflows import evaluate, load_pipeline, train

DEV = ROOT / "corpus" / "dev.jsonl"


def jsonl(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)), "utf-8")
    return path


@pytest.fixture(scope="module")
def tickets(tmp_path_factory):
    """A weak classifier, and other tickets."""
    folder = tmp_path_factory.mktemp("tickets")
    with (ROOT / "corpus" / "tickets.csv").open(encoding="utf-8") as file:
        rows = [{"text": row["Message"], "label": row["Queue"]} for row in csv.DictReader(file)]
    train("textcat", jsonl(folder / "a.jsonl", rows[:40]), folder / "model", held_out=0)
    return folder / "model", rows[40:], jsonl(folder / "b.jsonl", rows[40:])


def test_categories_agree_with_scikit_learn(tickets):
    metrics = pytest.importorskip("sklearn.metrics")
    model, rows, data = tickets
    nlp = load_pipeline(model)
    scores = evaluate(nlp, data)["components"]["maxent_textcat"]
    cats, gold = [nlp(row["text"]).cats for row in rows], [row["label"] for row in rows]
    predicted, confidences = [max(c, key=c.get) for c in cats], [max(c.values()) for c in cats]
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(gold, predicted))
    assert scores["macro_f1"] == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))
    labels = sorted(set(gold))
    matrix = metrics.confusion_matrix(gold, predicted, labels=labels)
    for cell in scores["confusions"]:
        assert matrix[labels.index(cell["gold"]), labels.index(cell["predicted"])] == cell["count"]
    answers = list(zip(gold, predicted, confidences, strict=True))
    for row in scores["coverage"]:
        right = [g == p for g, p, confidence in answers if confidence >= row["confidence"]]
        assert (row["texts"], row["mistakes"]) == (len(right), right.count(False))

    worst = scores["mistakes"][0]
    assert worst["confidence"] == max(confidence for g, p, confidence in answers if g != p)
    assert (
        worst["text"] == rows[worst["line"] - 1]["text"] == "".join(w for w, _ in worst["weights"])
    )
    assert sum(weight for _, weight in worst["weights"]) > 0


def test_declined_texts_are_counted_apart_at_their_true_confidences(tickets):
    model, rows, data = tickets
    free = evaluate(load_pipeline(model), data)["components"]["maxent_textcat"]
    nlp = load_pipeline(model, {"min_confidence": 0.6})
    scores = evaluate(nlp, data)["components"]["maxent_textcat"]
    row = next(row for row in free["coverage"] if row["confidence"] == 0.6)
    routed, declined = row["texts"] - row["mistakes"], len(rows) - row["texts"]
    assert list(scores["routed"].values()) == [routed, row["mistakes"], declined, 0]
    assert (scores["mistake_count"], scores["declined_count"]) == (row["mistakes"], declined)
    assert scores["min_confidence"] == 0.6 and scores["accuracy"] == free["accuracy"]
    assert scores["coverage"] == free["coverage"] and declined > 0
    for entry in scores["declined"]:
        assert entry["confidence"] == max(nlp(entry["text"]).cats.values())
    with pytest.raises(ValueError, match="no setting 'l2' to change"):
        load_pipeline(model, {"l2": 1})


def test_declining_a_text_of_the_other_label_is_right(tickets):
    model, rows, data = tickets
    nlp = load_pipeline(model, {"min_confidence": 0.6, "other_label": "billing"})
    scores = evaluate(nlp, data)["components"]["maxent_textcat"]
    docs = [(nlp(row["text"]), row["label"]) for row in rows]
    rightly = sum(label == "billing" and not doc._.maxent_labels for doc, label in docs)
    likeliest = sum(label == max(doc.cats, key=doc.cats.get) != "billing" for doc, label in docs)
    assert scores["routed"]["declined_rightly"] == rightly > 0
    assert scores["accuracy"] == pytest.approx((rightly + likeliest) / len(rows))


def test_the_interval_is_the_exact_binomial_one(tickets):
    scores = evaluate(load_pipeline(tickets[0]), tickets[2])["components"]["maxent_textcat"]
    exact = binomtest(round(60 * scores["accuracy"]), 60).proportion_ci()
    assert scores["interval"] == pytest.approx(exact)


def test_a_label_column_is_remembered_and_rows_without_one_are_counted(tickets, tmp_path):
    rows = [{"text": row["text"], "desk": row["label"], "type": "mail"} for row in tickets[1]]
    model = tmp_path / "model"
    train("textcat", jsonl(tmp_path / "a.jsonl", rows), model, label_column="desk", held_out=0)
    rows[0]["desk"] = None
    result = evaluate(load_pipeline(model), jsonl(tmp_path / "b.jsonl", rows[:10]))
    assert result["components"]["maxent_textcat"]["texts"] == 9
    assert result["reading"]["skipped_rows"] == {"with no answer to score": 1}


def test_boundaries_are_counted_by_character(tmp_path):
    # One right, one that the data lacks, and one inside a token.
    sents = ["It rained all day.", "We stayed at home. They went out.", "see", "you"]
    row = {"text": "  It rained all day.\n\nWe stayed at home. They went out.\n\nseeyou"}
    data = jsonl(tmp_path / "data.jsonl", [row | {"sents": sents}])
    scores = evaluate(unfitted("maxent_sentencizer"), data)["components"]["maxent_sentencizer"]
    assert (scores["precision"], scores["recall"]) == (2 / 3, 2 / 3)
    found = {(mistake["kind"], mistake["after"][:3]) for mistake in scores["mistakes"]}
    assert found == {("extra", "The"), ("missed", "you")}


def test_the_baseline_is_spacys_sentencizer(tmp_path):
    odd = ['... "Well." Then?! (So.) \n\n Done', "No stop", " . a . , b"]
    texts = [row["text"] for row in rows("dev")] + odd
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    sents = [[s.text.strip() for s in nlp(text).sents if s.text.strip()] for text in texts]
    table = [{"text": text, "sents": own} for text, own in zip(texts, sents, strict=True)]
    scores = evaluate(unfitted("maxent_sentencizer"), jsonl(tmp_path / "data.jsonl", table))
    assert scores["components"]["maxent_sentencizer"]["baseline"] == 1


def test_bands_cover_every_text_and_hold_their_samples():
    scores = evaluate(fitted("ngram_lm"), DEV)["components"]["ngram_lm"]
    assert (
        sum(band["texts"] for band in scores["bands"]) == sum(scores["histogram"]["counts"]) == 60
    )
    for band in scores["bands"]:
        assert band["samples"]
        assert all(band["lowest"] <= s["perplexity"] <= band["highest"] for s in band["samples"])


def test_components_without_answers_are_named(tickets):
    nlp = fitted("maxent_sentencizer", "maxent_textcat", "ngram_lm")
    result = evaluate(nlp, tickets[2])
    assert list(result["components"]) == ["ngram_lm"]
    assert list(result["skipped"]) == ["maxent_sentencizer", "maxent_textcat"]
    with pytest.raises(ValueError, match="no labels that the model knows"):
        evaluate(nlp, tickets[2], components=["textcat"])
