import json
from html.parser import HTMLParser

import pytest
from components import FACTORIES, fitted, gold_docs, rows
from spacy.tokens import DocBin

from spacy_maxent.report import explanation_html, render_report
from spacy_maxent.report.charts import Axis, confusion_matrix
from spacy_maxent.workflows import evaluate, inspect, load_pipeline, train

MARKUP = "\"'><script>alert(1)</script><img src=x>{{7*7}}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(html)
        assert not self.names & {"script", "img", "link", "src", "href"}

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_users_text_and_labels_stay_text(tmp_path):
    for name, shift in ("a", 0), ("b", 1):
        labels = [f"{n}{MARKUP}" for n in range(5)]
        lines = (
            {"text": f"{MARKUP} {row['text']}", "label": labels[(n + shift) % 5]}
            for n, row in enumerate(rows("dev"))
        )
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    model = tmp_path / "model"
    train("textcat", tmp_path / "a.jsonl", model, held_out=0)
    train("lm", tmp_path / "a.jsonl", model, add_to=model)
    nlp = load_pipeline(model)
    with pytest.warns(UserWarning, match="these very texts"):
        scores = evaluate(nlp, tmp_path / "b.jsonl")
    assert Page(render_report(scores, MARKUP)).text.count(MARKUP) > 50
    assert labels[0] in Page(render_report(inspect(nlp))).text
    explanation = nlp.get_pipe("maxent_textcat").explain(nlp(f"Read {MARKUP} now"))
    assert f"Read {MARKUP} now" in Page(explanation_html(explanation)).text


def test_the_page_has_every_section(tmp_path):
    nlp = fitted(*FACTORIES)
    docs = gold_docs(nlp, "dev")
    docs[0].cats, docs[0][5].is_sent_start, docs[0][0].tag_ = docs[1].cats, True, "MARK"
    docs[0].set_ents([docs[0].char_span(0, 6, "WEEKDAY")], default="outside")
    DocBin(docs=docs).to_disk(tmp_path / "dev.spacy")
    text = Page(render_report(evaluate(nlp, tmp_path / "dev.spacy"))).text
    sections = (
        "Scores by label|Confusion matrix|Calibration|Accuracy against coverage|Training curve|"
        "business instead of entertainment|missed boundary|Perplexity of each text|Zipf|"
        "Samples from each band|CONTENT instead of MARK|missed WEEKDAY"
    )
    assert [section for section in sections.split("|") if section not in text] == []
    assert "Strongest features" in Page(render_report(inspect(nlp))).text


@pytest.mark.parametrize("factory", ["maxent_sentencizer", "maxent_tagger", "maxent_ner"])
def test_a_decision_about_a_token_is_shown(factory):
    nlp = fitted(factory)
    explanation = nlp.get_pipe(factory).explain(nlp("It rained. Monday was dry.")[3])
    text = Page(explanation_html(explanation)).text
    assert "Monday" in text and explanation.features[0][0] in text


def test_infinite_perplexities_are_drawn(tmp_path):
    (tmp_path / "a.tok").write_text("a b\nb a\n")
    (tmp_path / "b.tok").write_text("c c\n")
    settings = {"smoothing": "mle", "order": 2}
    result = train(
        "lm", tmp_path / "a.tok", tmp_path / "m", dev=tmp_path / "b.tok", settings=settings
    )
    assert "inf" in Page(render_report(result)).text
    assert "Zipf" in Page(render_report(inspect(load_pipeline(tmp_path / "m")))).text


def test_a_large_matrix_keeps_its_worst_confusions():
    cells = [{"gold": str(n), "predicted": str(n + 1), "count": n} for n in range(1000)]
    matrix = confusion_matrix(cells)
    assert len(matrix.rows) == 25 and matrix.left_out == 976
    assert max(count for row in matrix.rows for count, _ in row) == 999


def test_ticks_are_round():
    assert Axis("", 0, 1).ticks() == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1])
    assert Axis("", 0, 2, min_step=1).ticks() == [0, 1, 2]
    assert Axis("", 7, 60_000, is_log=True).ticks() == [10, 100, 1000, 10_000]


def test_cross_validation_shows_suspects_and_overlaps(tmp_path):
    table = [{"text": row["text"], "label": row["label"] + MARKUP} for row in rows()]
    table[0] = {"text": MARKUP + table[0]["text"], "label": table[1]["label"]}
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, table)))
    text = Page(render_report(train("textcat", tmp_path / "a.jsonl", tmp_path / "model"))).text
    assert "Labels that overlap" in text and "95% interval" in text
    assert table[0]["text"] in text.partition("Labels that may be wrong")[2]


def test_filtering_shows_each_reason_with_its_samples():
    filtering = {
        "rows": 1000,
        "kept": 750,
        "rejected": 250,
        "reasons": {"min_fluency": 200, "perplexity above 300": 50},
        "samples": {"min_fluency": [{"place": "a.jsonl, line 3", "text": MARKUP}]},
        "limits": {"min_fluency": 0.05},
        "dropped_lines": {"menu": 12},
        "buckets": {"tail": {"rows": 234, "max_perplexity": None}},
    }
    text = Page(render_report({"components": {}, "data": "crawl", "filtering": filtering})).text
    for shown in "min_fluency0.0520020.0%", f"a.jsonl, line 3{MARKUP}", "menu12", "tail234":
        assert shown in text
