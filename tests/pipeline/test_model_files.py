"""Saved models: damage is refused, saving is safe, and released files keep their answers."""

import copy
import random
import struct

import numpy as np
import pytest
from components import FACTORIES, TEXTS, annotate, fitted, unfitted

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


def fields(state):
    for key, value in state.items():
        yield state, key
        if isinstance(value, dict):
            yield from fields(value)


def spoil(value, rng):
    if isinstance(value, np.ndarray) and value.size and rng.random() < 0.8:
        choice = rng.randrange(4)
        if choice == 0:
            return value[: len(value) // 2]
        if choice == 1:
            return value[::-1]
        raw = value.copy().reshape(-1).view(np.uint8)
        raw[[rng.randrange(len(raw)) for _ in range(3)] if choice == 2 else slice(None)] = 0x7F
        return raw.view(value.dtype).reshape(value.shape)
    if isinstance(value, list) and value and rng.random() < 0.7:
        return rng.choice([value[:-1], value[1:], value * 2, [value[0]] * len(value), [*value, 3]])
    return rng.choice([None, -1, 0, 2**40, 1.5, float("nan"), "x", [], {}, np.zeros(3, np.int32)])


@each_factory
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_forged_files_are_refused_or_harmless(factory):
    """These have a valid checksum, so only the checks on loading protect the kernels."""
    nlp = fitted(factory)
    component, rng = nlp.get_pipe(factory), random.Random(0)
    original = storage.from_bytes(component.to_bytes(), factory)
    refused = 0
    for _ in range(120):
        state = copy.deepcopy(original)
        owner, key = rng.choice(list(fields(state["model"])))
        owner[key] = spoil(owner[key], rng)
        try:
            component.from_bytes(storage.to_bytes(factory, state))
        except ValueError:
            refused += 1
        else:
            assert [doc.text for doc in nlp.pipe(TEXTS)] == TEXTS
    assert refused > 40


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
