import csv
import json

import pytest
from components import fitted, unfitted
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


def test_texts_that_the_model_declines_are_not_handled(tickets):
    model, _, data = tickets
    nlp = load_pipeline(model)
    free = evaluate(nlp, data)["components"]["maxent_textcat"]["coverage"]
    nlp.get_pipe("maxent_textcat").min_confidence = 0.6
    scores = evaluate(nlp, data)["components"]["maxent_textcat"]
    expected = next(row for row in free if row["confidence"] == 0.6)
    assert scores["coverage"][0] == expected | {"confidence": 0}
    assert scores["unanswered"] == pytest.approx(1 - expected["coverage"])
    assert scores["unanswered"] > 0


def test_boundaries_are_counted_by_character(tmp_path):
    # One right, one that the data lacks, and one inside a token.
    sents = ["It rained all day.", "We stayed at home. They went out.", "see", "you"]
    row = {"text": "  It rained all day.\n\nWe stayed at home. They went out.\n\nseeyou"}
    data = jsonl(tmp_path / "data.jsonl", [row | {"sents": sents}])
    scores = evaluate(unfitted("maxent_sentencizer"), data)["components"]["maxent_sentencizer"]
    assert (scores["precision"], scores["recall"]) == (2 / 3, 2 / 3)
    found = {(mistake["kind"], mistake["after"][:3]) for mistake in scores["mistakes"]}
    assert found == {("extra", "The"), ("missed", "you")}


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
