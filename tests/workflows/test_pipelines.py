import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
import spacy

from spacy_maxent.workflows.pipelines import (
    add_component,
    blank_pipeline,
    load_pipeline,
    save_pipeline,
)
from spacy_maxent.workflows.saving import check_destination


def named(name):
    nlp = spacy.blank("xx")
    nlp.meta["name"] = name
    return nlp


def test_saving_replaces_the_pipeline_and_keeps_other_files(tmp_path):
    folder, old = tmp_path / "new" / "model", named("old")
    for factory in "sentencizer", "attribute_ruler", "ngram_lm":
        old.add_pipe(factory)
    save_pipeline(old, folder)
    (folder / "notes").mkdir()
    mine = [folder / name for name in ("notes/meta.json", "vocab/a.txt", "ngram_lm/a.csv")]
    for file in mine:
        file.write_text("mine")
    save_pipeline(named("new"), folder)
    assert spacy.load(folder).meta["name"] == "new"
    assert [file.read_text() for file in mine] == ["mine"] * 3
    names = {"config.cfg", "meta.json", "tokenizer", "vocab", "notes", "ngram_lm"}
    assert {entry.name for entry in folder.iterdir()} == names
    assert list((folder / "ngram_lm").iterdir()) == mine[2:]
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes.")
def test_saving_keeps_permissions(tmp_path):
    folder, nlp = tmp_path / "model", named("private")
    nlp.add_pipe("ngram_lm")
    save_pipeline(nlp, folder)
    modes = {entry: 0o700 if entry.is_dir() else 0o600 for entry in [folder, *folder.rglob("*")]}
    for entry, mode in modes.items():
        entry.chmod(mode)
    save_pipeline(nlp, folder)
    assert {entry: entry.stat().st_mode & 0o777 for entry in modes} == modes


@pytest.mark.parametrize(
    "name", ["tokenizer", "meta.json", "vocab/strings.json", "vocab/vectors", "config.cfg"]
)
def test_a_damaged_file_is_named(tmp_path, name):
    save_pipeline(named("model"), tmp_path / "model", ["a"])
    file = tmp_path / "model" / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 10])
    expected = "" if name in ("vocab/vectors", "config.cfg") else f"its {name} is damaged"
    with pytest.raises(ValueError, match=f"model cannot be loaded: {expected}"):
        load_pipeline(tmp_path / "model")


@pytest.mark.parametrize("failing", ["write", "swap"])
def test_a_failure_leaves_the_earlier_pipeline(tmp_path, monkeypatch, failing):
    folder, new, rename = tmp_path / "model", named("new"), Path.rename
    save_pipeline(named("old"), folder)

    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    if failing == "write":
        monkeypatch.setattr(new, "to_disk", lambda p: fail(p.mkdir()))
    else:
        monkeypatch.setattr(
            Path, "rename", lambda a, b: fail() if ".partial" in str(a) else rename(a, b)
        )
    with pytest.raises(OSError, match="No space"):
        save_pipeline(new, folder)
    assert spacy.load(folder).meta["name"] == "old"
    assert list(tmp_path.iterdir()) == [folder]


def test_a_kill_in_the_middle_of_the_swap_is_undone(tmp_path):
    save_pipeline(named("old"), tmp_path / "model")
    script = """
import os, pathlib, spacy
from spacy_maxent.workflows.pipelines import save_pipeline
pathlib.Path.rename = lambda old, new: (os.rename(old, new), os._exit(9))
save_pipeline(spacy.blank("xx"), "model")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert load_pipeline(tmp_path / "model").meta["name"] == "old"
    assert len(list(tmp_path.iterdir())) == 2
    save_pipeline(named("new"), tmp_path / "model")
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]


def test_only_a_pipeline_or_an_empty_folder_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    (tmp_path / "thesis.txt").write_text("mine")
    check_destination(tmp_path / "empty", [])
    for path in tmp_path, tmp_path / "thesis.txt":
        with pytest.raises(ValueError, match="not a spaCy pipeline"):
            check_destination(path, None)
    with pytest.raises(ValueError, match="not a writable folder"):
        check_destination(tmp_path / "thesis.txt" / "model", None)
    (tmp_path / "config.cfg").write_text("[database]\nport = 1")
    (tmp_path / "meta.json").write_text("{}")
    with pytest.raises(ValueError, match="no valid spaCy config"):
        check_destination(tmp_path, None)
    monkeypatch.chdir(tmp_path / "empty")
    with pytest.raises(ValueError, match="in use"):
        check_destination(".", None)


def test_components_go_where_they_can_use_the_others():
    nlp = blank_pipeline("xx")
    nlp.add_pipe("attribute_ruler")
    for task in "lm", "textcat", "ner", "sentencizer", "tagger", "textcat":
        add_component(nlp, task, task, {})
    assert nlp.pipe_names == ["sentencizer", "tagger", "attribute_ruler", "ner", "textcat", "lm"]
    with pytest.raises(ValueError, match="another name"):
        add_component(nlp, "lm", "attribute_ruler", {})


def test_saving_keeps_the_strings_that_another_component_may_need(tmp_path):
    nlp = spacy.blank("en")
    nlp("Zyxxq")
    for is_foreign in (False, True):
        save_pipeline(nlp, tmp_path / "model")
        assert ("Zyxxq" in spacy.load(tmp_path / "model").vocab.strings) == is_foreign
        nlp.add_pipe("sentencizer", f"rule{is_foreign}")
