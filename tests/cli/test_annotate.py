import json
import os
import subprocess
import sys
import time

import pytest
from corpus_runs import DEV, names_in, read_rows, splitter, trained, write_rows

from spacy_maxent.cli import main
from spacy_maxent.corpora import annotate

psutil = pytest.importorskip("psutil")
COMMAND = [sys.executable, "-m", "spacy_maxent", "annotate"]


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_filter_reports_what_it_wrote(tmp_path, capsys):
    trained().to_disk(tmp_path / "model")
    kept, rejected = tmp_path / "kept.jsonl", tmp_path / "rejected.jsonl"
    arguments = ["annotate", str(tmp_path / "model"), str(DEV), str(kept), "--fields", "oov_rate"]
    assert main([*arguments, "--rejected", str(rejected), "--max-percentile", "50", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["kept"], result["rejected"]) == (len(read_rows(kept)), len(read_rows(rejected)))
    assert abs(result["kept"] - result["rejected"]) <= 2
    assert list(read_rows(kept)[0])[-2:] == ["sents", "oov_rate"]
    assert main([*arguments, "--max-percentile", "50"]) == 0
    assert f"Left out {result['rejected']} rows" in capsys.readouterr().out


def test_a_mistake_names_the_flag(tmp_path, capsys):
    arguments = ["annotate", "blank:en", str(DEV), str(tmp_path / "out.jsonl")]
    assert main([*arguments, "--min-confidence", "80"]) == 1
    assert "Set --min-confidence to a number from 0 to 1" in capsys.readouterr().err


def test_standard_input_to_standard_output():
    command = [*COMMAND, "blank:en", "-", "-", "--format", "lines", "--per-sentence"]
    done = subprocess.run(command, input="Café is shut. Go home.\n".encode(), capture_output=True)
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert [(row["text"], row["start"]) for row in rows] == [("Café is shut.", 0), ("Go home.", 14)]
    assert b"Wrote 2 rows" in done.stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    (tmp_path / "in.txt").write_text("Hi.")
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:  # noqa: PTH123
        assert main(["annotate", "blank:en", str(tmp_path / "in.txt"), str(pipe)]) == 0
        assert json.loads(reader.read())["sentences"] == [[0, 3]]
    assert pipe.is_fifo()


def test_a_killed_run_leaves_no_output_or_worker_and_is_continued(tmp_path):
    rows = [row | {"page": "x" * 100_000} for row in read_rows(DEV)]  # a dozen batches
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    output = tmp_path / "out.jsonl"
    command = [*COMMAND, "blank:en", "-", output, "--format", "jsonl", "--json"]
    with subprocess.Popen([*command, "--jobs", "2"], stdin=subprocess.PIPE) as run:
        run.stdin.write(data)  # more than is read ahead, and no end
        run.stdin.flush()
        workers = psutil.Process(run.pid).children()
        run.kill()
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert workers and not any(map(is_alive, workers)) and not output.exists()

    done = subprocess.run(command, input=data, capture_output=True, check=True)
    result = json.loads(done.stdout)
    assert 0 < result["resumed"] < result["rows"]
    assert names_in(tmp_path) == [output.name]
    annotate(splitter(), write_rows(tmp_path / "in.jsonl", rows), tmp_path / "fresh.jsonl")
    assert output.read_bytes() == (tmp_path / "fresh.jsonl").read_bytes()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
