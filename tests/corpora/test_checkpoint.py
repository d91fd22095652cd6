import os
import sqlite3

import pytest
from corpus_runs import DEV, blank, names_in, read_rows, splitter, write_rows

from spacy_maxent.corpora import annotate

ROWS = [{"text": row["text"]} for row in read_rows(DEV)[:32]]


def interrupt(nlp, folder):
    """Stop a run at its 33rd row, after six whole batches."""
    source, output = write_rows(folder / "in.jsonl", [*ROWS, "bad"]), folder / "out.jsonl"
    output.write_text("earlier")
    with pytest.raises(ValueError, match="line 33"):
        annotate(nlp, source, output)
    assert output.read_text() == "earlier"
    return write_rows(source, ROWS), output


def resumed_rows(nlp, source, output, **options):
    """After checking that the output is that of a fresh run."""
    summary = annotate(nlp, source, output, **options)
    fresh = output.with_name("fresh.jsonl")
    annotate(nlp, source, fresh, **options)
    assert output.read_bytes() == fresh.read_bytes()
    assert names_in(output.parent) == ["fresh.jsonl", "in.jsonl", "out.jsonl"]
    return summary.resumed


def test_finished_batches_are_reused(tmp_path):
    assert resumed_rows(splitter(), *interrupt(splitter(), tmp_path)) == 30


@pytest.mark.parametrize("options", [{"prefix": "x_"}, {"per_sentence": True}, {"fields": []}])
def test_other_options_reuse_nothing(tmp_path, options):
    assert resumed_rows(splitter(), *interrupt(splitter(), tmp_path), **options) == 0


def test_other_settings_of_a_component_reuse_nothing(tmp_path):
    assert resumed_rows(splitter(max_tokens=5), *interrupt(splitter(), tmp_path)) == 0


def test_a_setting_that_was_changed_later_reuses_nothing(tmp_path):
    nlp = splitter()
    paths = interrupt(nlp, tmp_path)
    nlp.get_pipe("maxent_sentencizer").threshold = 0.9999
    assert resumed_rows(nlp, *paths) == 0


def test_a_run_that_stopped_at_a_bad_row_goes_on_with_a_file_for_them(tmp_path):
    source, output = interrupt(splitter(), tmp_path)
    write_rows(source, [*ROWS, "bad"])
    (tmp_path / ".out.jsonl.resume-journal").touch()
    summary = annotate(splitter(), source, output, bad_rows=tmp_path / "bad.jsonl")
    assert (summary.resumed, summary.kept, summary.reading["bad_rows"]) == (30, 32, 1)
    assert names_in(tmp_path) == ["bad.jsonl", "in.jsonl", "out.jsonl"]


@pytest.mark.parametrize("mapped", [False, True])
def test_a_retrained_model_reuses_nothing(tmp_path, mapped):
    nlp = blank()
    lm = nlp.add_pipe("ngram_lm", config={"mapped": mapped}).fit_lines(["the a of"])
    paths = interrupt(nlp, tmp_path)
    lm.fit_lines(["the a to"])
    assert resumed_rows(nlp, *paths) == 0


def test_a_change_that_keeps_the_inputs_size_and_time_is_seen(tmp_path):
    source, output = interrupt(splitter(), tmp_path)
    before = source.stat()
    write_rows(source, [*ROWS[:7], {"text": ROWS[7]["text"].replace("e", "E")}, *ROWS[8:]])
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert source.stat().st_size == before.st_size
    assert resumed_rows(splitter(), source, output) == 25


@pytest.mark.parametrize("size", [0, 10])
def test_a_shortened_input_gets_no_old_rows(tmp_path, size):
    source, output = interrupt(splitter(), tmp_path)
    assert resumed_rows(splitter(), write_rows(source, ROWS[:size]), output) == size


def test_a_second_run_is_locked_out_and_damage_is_named(tmp_path):
    source, output = interrupt(splitter(), tmp_path)
    progress = tmp_path / ".out.jsonl.resume"
    other = sqlite3.connect(progress)
    other.execute("BEGIN EXCLUSIVE")
    with pytest.raises(OSError, match="Another run is writing"):
        annotate(splitter(), source, output)
    other.close()
    assert progress.exists()
    progress.write_text("not a database" * 20)
    with pytest.raises(OSError, match="delete that file"):
        annotate(splitter(), source, output)
