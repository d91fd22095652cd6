"""Saved models: damage is refused, saving is safe, and released files keep their answers."""

import os
import random
import struct
import subprocess
import sys

import numpy as np
import pytest
from components import FACTORIES, annotate, fitted, training_docs, unfitted
from shared_data import ROOT

from spacy_maxent import storage
from spacy_maxent.storage import ModelFileError

each_factory = pytest.mark.parametrize("factory", FACTORIES)


@each_factory
def test_cut_or_altered_files_are_refused_and_the_model_stays(factory, tmp_path):
    nlp = fitted(factory)
    component, rng = nlp.get_pipe(factory), random.Random(0)
    data = component.to_bytes()
    damaged = [data[:size] for size in (0, 7, 24, len(data) // 2, len(data) - 1)]
    for place in [*range(24), *rng.sample(range(len(data)), 20)]:
        damaged.append(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    for content in damaged:
        (tmp_path / "model.maxent").write_bytes(content)
        with pytest.raises(ModelFileError):
            component.from_disk(tmp_path)
    assert annotate(nlp) == annotate(fitted(factory))


def test_a_newer_version_and_another_kind_are_named():
    data = fitted("ngram_lm").get_pipe("ngram_lm").to_bytes()
    newer = data[:8] + struct.pack("<I", storage.FORMAT_VERSION + 1) + data[12:]
    with pytest.raises(ModelFileError, match="Upgrade"):
        unfitted("ngram_lm").get_pipe("ngram_lm").from_bytes(newer)
    with pytest.raises(ModelFileError, match="ngram_lm model"):
        unfitted("maxent_textcat").get_pipe("maxent_textcat").from_bytes(data)


@pytest.mark.parametrize(
    "array",
    [
        ["O", [1], 0, 8],
        ["<U2", [1], 0, 8],
        ["<i4", [2], 1, 9],
        ["<i4", [3], 0, 8],
        ["<i4", [2**40], 0, 2**42],
        ["<i4", [2], "0", 8],
        ["(((", [2], 0, 8],
        ["<i4"],
    ],
)
def test_a_forged_header_reaches_no_object_and_no_memory_outside_the_file(array):
    state = {"real": np.arange(16), "forged": {"__array__": array}}
    with pytest.raises(ModelFileError):
        storage.from_bytes(storage.to_bytes("kind", state), "kind")


@pytest.mark.parametrize(
    ("factory", "config"),
    [
        *((factory, {}) for factory in FACTORIES),
        ("maxent_textcat", {"multilabel": True}),
        ("ngram_lm", {"order": 2, "smoothing": "maxent"}),
        ("ngram_lm", {"order": 2, "smoothing": "laplace"}),
    ],
)
def test_forged_files_are_refused_or_keep_the_kernels_in_bounds(factory, config, tmp_path, cache):
    """These have a valid checksum, so only the checks on loading protect the kernels."""
    nlp = unfitted()
    nlp.add_pipe(factory, config=config).fit(training_docs(nlp, factory)[::8])
    nlp.to_disk(tmp_path)
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache.mkdir("checked-kernels"))}
    command = [sys.executable, ROOT / "tests" / "forging.py", tmp_path]
    done = subprocess.run(command, env=os.environ | checked, capture_output=True, text=True)
    outcomes = done.stdout.splitlines()
    assert done.returncode == 0, f"{outcomes[-1:]}\n{done.stderr}"  # a crash, or an endless loop
    faults = [line for line in outcomes if not line.endswith((": refused", ": harmless"))]
    assert not faults, "\n".join(faults)
    assert {line.rpartition(" ")[2] for line in outcomes} == {"refused", "harmless"}


def test_a_failed_save_leaves_the_earlier_model(tmp_path, monkeypatch):
    fitted("ngram_lm").get_pipe("ngram_lm").to_disk(tmp_path)

    def disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(storage.os, "fsync", disk_full)
    nlp = unfitted("ngram_lm")
    with pytest.raises(OSError, match="No space"):
        nlp.get_pipe("ngram_lm").to_disk(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["model.maxent"]
    nlp.get_pipe("ngram_lm").from_disk(tmp_path)
    assert annotate(nlp) == annotate(fitted("ngram_lm"))
