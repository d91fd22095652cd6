"""`annotate --clean`, `--drop-lines` and `--buckets`. The limits are tested with the Cleaner."""

import io

import pytest
from corpus_runs import DEV, TRAIN, read_rows, splitter, trained, write_rows

from spacy_maxent.cli import main
from spacy_maxent.corpora import Filter, annotate
from spacy_maxent.pipeline.cleaning import Cleaner

GOOD = " ".join(row["text"] for row in read_rows(TRAIN)[:4])
MENU = "Home | About | Contact | Login"
TEXTS = [GOOD, "Buy it now at the shop. " * 40, "", f"{MENU}\n{GOOD}", "<b>00 ff 1a</b> " * 40]


@pytest.fixture
def crawl(tmp_path):
    return write_rows(tmp_path / "in.jsonl", [{"id": i, "text": t} for i, t in enumerate(TEXTS)])


@pytest.mark.parametrize("pipeline", [splitter, trained])
def test_rejected_rows_have_the_cleaners_reason(tmp_path, crawl, pipeline):
    kept, rejected, nlp = tmp_path / "kept.jsonl", tmp_path / "rejected.jsonl", pipeline()
    summary = annotate(nlp, crawl, kept, rejected=rejected, keep=Filter(clean=True), fields=[])
    reasons = [verdict.reject_reason for verdict in Cleaner(nlp).predict(TEXTS)]
    assert read_rows(kept) == [{"id": i, "text": TEXTS[i]} for i in (0, 3)]
    assert read_rows(rejected) == [
        {"id": i, "text": TEXTS[i], "reject_reason": reasons[i]} for i in (1, 2, 4)
    ]
    assert summary.samples[reasons[1]][0] == {"place": f"{crawl}, line 2", "text": TEXTS[1][:300]}


def test_dropped_lines_are_recorded_and_offsets_are_those_of_what_is_left(tmp_path, crawl):
    summary = annotate(trained(), crawl, tmp_path / "out.jsonl", keep=Filter(drop_lines=True))
    whole, cut = read_rows(tmp_path / "out.jsonl")
    assert [line["text"] for line in cut["dropped_lines"]] == [MENU]
    assert cut | {"id": 0, "dropped_lines": []} == whole
    assert sum(summary.dropped_lines.values()) == 1


def test_the_command_changes_limits_and_shows_samples_as_text(tmp_path, crawl, capsys):
    output, page = tmp_path / "out.jsonl", tmp_path / "page.html"
    command = ["annotate", "blank:en", str(crawl), str(output)]
    assert main([*command, "--clean", "--report", str(page)]) == 0
    assert "Buy it now at the shop." in capsys.readouterr().out
    assert "&lt;b&gt;00 ff" in page.read_text() and "<b>00" not in page.read_text()
    assert main([*command, "--limit", "min_words=5000"]) == 0 and not read_rows(output)
    off = [f"--limit={name}=off" for name in Cleaner(splitter()).limits]
    assert main([*command, *off]) == 0
    assert [row["id"] for row in read_rows(output) if row["text"]] == [0, 1, 3, 4]
    assert main([*command, "--limit", "min_wrods=5"]) == 1
    assert "min_wrods" in capsys.readouterr().err


def test_buckets_are_the_thirds_of_the_kept_rows(tmp_path):
    kept, rejected = tmp_path / "kept.jsonl", tmp_path / "rejected.jsonl"
    options = {"rejected": rejected, "keep": Filter(max_percentile=80), "buckets": True}
    summary = annotate(trained(), DEV, kept, **options)
    rows = sorted(read_rows(kept), key=lambda row: row["perplexity"])
    assert [row["bucket"] for row in rows] == ["head"] * 16 + ["middle"] * 16 + ["tail"] * 16
    assert {row["bucket"] for row in read_rows(rejected)} == {None}
    limit = pytest.approx(rows[15]["perplexity"], rel=2e-4)
    assert summary.buckets["head"] == {"rows": 16, "max_perplexity": limit}
    assert summary.reading["rows"] == summary.rows == 60


def test_buckets_refuse_a_pipe(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Hi.")))
    with pytest.raises(ValueError, match="not a pipe"):
        annotate(trained(), "-", tmp_path / "out.jsonl", buckets=True, format="lines")
