"""project.yml and configs/."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import spacy
from components import answers, gold_docs
from shared_data import ROOT
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.util import load_config, load_model_from_config
from weasel.util import load_project_config

CONFIGS = sorted((ROOT / "configs").glob("*.cfg"))


def test_the_workflow_leaves_two_wheels(tmp_path):
    for name in "corpus", "scripts":
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in "project.yml", "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "spacy_maxent", tmp_path / "spacy_maxent")  # with its compiled kernels
    command = [sys.executable, "-m", "spacy", "project", "run", "all", ".", "--vars.order", "3"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-2000:]

    for task in "sentencizer", "textcat", "lm":
        result = json.loads((tmp_path / "metrics" / f"{task}.json").read_text())
        (scores,) = result["components"].values()
        assert (scores["score"] < scores["baseline"]) == (task == "lm")
    pipeline, plugin = map(zipfile.ZipFile, sorted((tmp_path / "packages").iterdir()))
    with pipeline, plugin:
        needed = {"models/en.maxent", "report/page.html", "report/page.css"}
        assert {f"spacy_maxent/{name}" for name in needed} <= set(plugin.namelist())
        metadata = pipeline.read("en_maxent-0.1.0.dist-info/METADATA").decode()
        assert "Requires-Dist: spacy-maxent" in metadata.replace("_", "-")
        pipeline.extractall(tmp_path / "site")
    nlp = spacy.load(tmp_path / "site" / "en_maxent" / "en_maxent-0.1.0")
    doc = nlp("The striker scored twice. Her team won the cup.")
    assert len(list(doc.sents)) == 2 and doc._.maxent_labels == ["sport"] and doc._.perplexity > 1
    assert nlp.get_pipe("ngram_lm").order == 3
    bundled = spacy.blank("en").add_pipe("maxent_sentencizer")
    assert nlp.get_pipe("maxent_sentencizer").to_bytes() == bundled.to_bytes()
    (strings,) = (tmp_path / "site").rglob("strings.json")
    assert json.loads(strings.read_text("utf-8")) == []


def test_steps_are_portable_and_verify_every_asset(tmp_path):
    shutil.copy(ROOT / "project.yml", tmp_path)
    project = load_project_config(tmp_path)
    lines = [line for command in project["commands"] for line in command["script"]]
    assert all(line.startswith("python -m ") and not set(line) & set("\"'<>|*$") for line in lines)
    assert not any("," in path for command in project["commands"] for path in command["deps"])
    for asset in project["assets"]:
        assert any(asset["dest"] in line and f"--md5 {asset['checksum']}" in line for line in lines)


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.stem)
def test_a_config_trains_and_assembles_the_same_model(tmp_path, config):
    data = tmp_path / "data.spacy"
    DocBin(docs=gold_docs(spacy.blank("en"), "dev")).to_disk(data)
    paths = {"paths.train": str(data), "paths.dev": str(data)}
    debug_config(config, overrides=paths)  # which exits on a fault
    train(config, tmp_path, overrides=paths)
    trained = spacy.load(tmp_path / "model-best")
    assert "Monday" in DocBin().from_disk(data).strings
    assert "Monday" not in (tmp_path / "model-best" / "vocab" / "strings.json").read_text("utf-8")
    # What `spacy assemble` does.
    settings = load_config(config, {"paths.train": str(data)})
    assembled = load_model_from_config(settings, auto_fill=True)
    assembled.initialize()
    assert "Monday" not in list(assembled.vocab.strings)
    text, names = "Rovers won on Monday. Fans sang.", trained.pipe_names
    assert all(component.model is not None for _, component in assembled.pipeline)
    assert answers(assembled(text), names) == answers(trained(text), names)


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.stem)
def test_debug_data_accepts_a_config(tmp_path, config, capsys):
    paths = {}
    for split in "train", "dev":
        paths[f"paths.{split}"] = str(tmp_path / f"{split}.spacy")
        DocBin(docs=gold_docs(spacy.blank("en"), split)[:110]).to_disk(paths[f"paths.{split}"])
    debug_data(config, config_overrides=paths, silent=False)
    assert "Corpus is loadable" in capsys.readouterr().out
