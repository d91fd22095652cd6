import dataclasses
import json
import subprocess
import sys

import pytest
import spacy
from shared_data import ROOT

from spacy_maxent.cli import main
from spacy_maxent.cli.options import _READER_OPTIONS
from spacy_maxent.cli.train import TASKS
from spacy_maxent.formats import FORMATS, Options
from spacy_maxent.workflows import load_pipeline
from spacy_maxent.workflows.tasks import FACTORIES

DEV, TICKETS = str(ROOT / "corpus" / "dev.jsonl"), str(ROOT / "corpus" / "tickets.csv")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_from_a_table_to_its_mistakes(tmp_path, capsys):
    assert main(["convert", TICKETS, "train.spacy", "--dev-output", "dev.jsonl"]) == 0
    assert "Labels (4): account, billing, delivery, returns" in capsys.readouterr().out
    assert main(["train", "textcat", "train.spacy", "model", "--set", "l2=0.1"]) == 0
    assert "baseline" in capsys.readouterr().out
    assert (
        main(["evaluate", "model", "dev.jsonl", "--report", "a.html", "--metrics", "a.json"]) == 0
    )
    shown = capsys.readouterr().out
    assert "model handles" in shown and "dev.jsonl, line " in shown and "instead of" in shown
    assert "<svg" in (tmp_path / "a.html").read_text("utf-8")
    assert main(["evaluate", "model", "dev.jsonl", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads((tmp_path / "a.json").read_text())
    assert main(["inspect", "model"]) == 0
    assert "l2=0.1" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command, message",
    [
        ("train textcat missing.csv m", "missing.csv: there is no such file"),
        ("train textcat TICKETS m --label-column Team", "--label-column names 'Team'"),
        ("train textcat TICKETS m --lang klingon", "'klingon' is no language"),
        ("train textcat TICKETS m --held-out 20", "Set --held-out to a number"),
        ("train textcat TICKETS m --jobs 2", "--jobs and --scheduler are for language models"),
        ("train textcat TICKETS m --report no/page.html", "there is no folder"),
        ("train textcat TICKETS m --metrics TICKETS", "ends in .json"),
        ("train textcat TICKETS m --suspects TICKETS", "part of the input"),
        ("train textcat TICKETS m --suspects a.xlsx", "--suspects with .csv"),
        ("train textcat TICKETS m --suspects a.csv --held-out 0", "leave --held-out out"),
        ("train textcat TICKETS m --folds 1", "--folds"),
        ("train textcat TICKETS m --feature-column Size", "'Size'"),
        ("train textcat TICKETS m --memory 1GB", "--memory is for lm"),
        ("train lm DEV m --folds 3", "are for textcat"),
        ("train lm DEV m --memory lots", "--memory"),
        ("train sentencizer TICKETS m", "has no sentences"),
        ("train sentencizer DEV m --dev TICKETS", "tickets.csv has no sentences"),
        ("train ner DEV m", "has no entities"),
        ("train lm DEV m --set ordr=3", "no setting 'ordr'"),
        ("train lm DEV m --set order=three", "order"),
        ("train lm DEV m --set attr=POS", "Nothing in the pipeline sets POS"),
        ("train lm missing.arpa m", "missing.arpa"),
        ("train tagger DEV m --set word_lists=3", "word_lists"),
        ("evaluate . DEV", "not a spaCy pipeline"),
        ("evaluate TICKETS m", "Name the pipeline first"),
        ("evaluate blank:en . --metrics a.json", "inside the input folder"),
        ("inspect numpy", "not a spaCy pipeline"),
        ("convert DEV out.xlsx", ".spacy or .jsonl"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(tmp_path, capsys, command, message):
    assert main([{"DEV": DEV, "TICKETS": TICKETS}.get(word, word) for word in command.split()]) == 1
    out, error = capsys.readouterr()
    assert not out and error.startswith("Error: ") and error.count("\n") == 1
    assert message in error and len(error) < 400
    assert not list(tmp_path.iterdir())


def test_wrong_usage_gives_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", "lm", DEV, "m", "--set", "order"])
    assert capsys.readouterr().err.count("\n") == 1


def test_text_cannot_drive_the_terminal_and_json_stays_valid(tmp_path, capsys):
    (tmp_path / "a.tok").write_text("a b\n")
    (tmp_path / "b.tok").write_text("\x1b[2J b\n")
    command = ["train", "lm", "a.tok", "m", "--dev", "b.tok", "--set", "smoothing=mle"]
    assert main(command) == 0
    assert "\\x1b[2J" in capsys.readouterr().out
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["components"]["ngram_lm"]["perplexity"] is None


def test_progress_goes_to_standard_error_unless_quiet(capsys, monkeypatch):
    monkeypatch.setattr("spacy_maxent.progress._AFTER_SECONDS", 0)
    command = ["train", "sentencizer", DEV, "m", "--held-out", "0", "--json"]
    assert main(command) == 0
    out, error = capsys.readouterr()
    assert json.loads(out)["texts"] == 60 and "Reading" in error and "lbfgs" in error
    assert main([*command, "--quiet"]) == 0
    assert capsys.readouterr().err == ""


def test_standard_input_to_standard_output():
    command = [sys.executable, "-m", "spacy_maxent", "convert", "-", "-", "--format", "fasttext"]
    done = subprocess.run(command, input="__label__a Café\n".encode(), capture_output=True)
    assert json.loads(done.stdout) == {"text": "Café", "label": "a"}
    assert b"Wrote 1 " in done.stderr


def test_help_imports_nothing_heavy():
    script = (
        "import sys, spacy_maxent.cli as cli; cli.build_parser();"
        "sys.exit(bool({'spacy', 'numba', 'numpy', 'jinja2'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_options_match_the_library():
    fields = {field.name for field in dataclasses.fields(Options)}
    assert fields - set(_READER_OPTIONS) == {
        "plain_text",
        "with_labels",
        "annotations",
        "trained_columns",
        "trained_label_columns",
    }
    assert all(name in _READER_OPTIONS["format"][1]["help"] for name in FORMATS)
    assert set(TASKS) == set(FACTORIES)


def test_a_model_reads_the_columns_that_it_was_trained_on(capsys):
    columns = ["--text-column", "Subject", "--text-column", "Message"]
    assert main(["train", "textcat", TICKETS, "m", "--held-out", "0", *columns]) == 0
    capsys.readouterr()
    for command in ["annotate", "m", TICKETS, "-"], ["evaluate", "m", TICKETS, "--json"]:
        shown = []
        for options in [], columns, columns[2:]:
            assert main([*command, *options]) == 0
            shown.append(capsys.readouterr().out)
        assert shown[0] == shown[1] != shown[2]
    capsys.readouterr()
    assert main(["evaluate", "m", DEV]) == 1  # which has neither column
    assert "'Subject'" in capsys.readouterr().err
    assert main(["inspect", "m"]) == 0
    assert "Text columns: Subject, Message" in capsys.readouterr().out


def test_standard_output_holds_only_rows(capsys):
    assert main(["convert", DEV, "a.jsonl", "--dev-output", "-"]) == 0
    out, error = capsys.readouterr()
    assert all("text" in json.loads(line) for line in out.splitlines()) and "Wrote" in error


def test_metrics_never_replace_a_pipelines_meta(capsys):
    assert main(["train", "textcat", TICKETS, "m", "--held-out", "0"]) == 0
    assert main(["inspect", "m", "--metrics", "m/meta.json"]) == 1
    assert "part of a pipeline" in capsys.readouterr().err
    assert main(["inspect", "m"]) == 0


def test_the_bundled_splitter_can_be_scored(capsys):
    assert main(["evaluate", "blank:en", DEV, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["components"]["maxent_sentencizer"]["score"] > 0.9


def test_train_says_what_it_read_and_why_it_scored_nothing(tmp_path, capsys):
    faq = [f"Question {n}?,answer {n}" for n in range(30)]
    (tmp_path / "faq.csv").write_text("\n".join(["text,label", *faq]))
    assert (
        main(["train", "textcat", "faq.csv", "m", "--label-column", "label", "--held-out=0"]) == 0
    )
    out, error = capsys.readouterr()
    assert "faq.csv" in out and "'text'" in out and "the share to hold out is 0" in out
    assert error.startswith("Warning: ") and "label of its own" in error


def test_few_texts_bring_a_caution_and_a_precision_that_cannot_be_shown_is_said(capsys):
    assert main(["train", "textcat", TICKETS, "m", "--set", "target_precision=0.99"]) == 0
    shown = capsys.readouterr().out
    assert "Too few texts were scored (100)" in shown and "cannot show a precision of 99%" in shown
    assert "100 declined" in shown


def test_a_language_model_keeps_the_limits_of_its_held_out_text_and_imports_with_pieces(capsys):
    pytest.importorskip("sentencepiece")
    subwords = ["--set", "unit=subword", "--set", "pieces=300", "--set", "order=3"]
    assert main(["train", "lm", DEV, "m", "--json", *subwords]) == 0
    result, lm = json.loads(capsys.readouterr().out), spacy.load("m").get_pipe("ngram_lm")
    assert result["saved_model_saw_held_out"] and lm.limits == result["cleaning_limits"] != {}
    lm.to_arpa("m.arpa")
    lm.to_sentencepiece("m.model")
    assert main(["train", "lm", "m.arpa", "imported"]) == 1
    assert main(["train", "lm", "m.arpa", "imported", "--sentencepiece", "m.model"]) == 0
    assert "an ARPA file has no text to hold out" in capsys.readouterr().out
    mapped = load_pipeline("imported", {"mapped": True}).get_pipe("ngram_lm")
    (found,), (expected,) = mapped.predict(["Rovers won."]), lm.predict(["Rovers won."])
    assert mapped.mapped and found.perplexity == pytest.approx(expected.perplexity, rel=1e-3)
