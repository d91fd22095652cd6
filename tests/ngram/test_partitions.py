"""Training in little memory gives the very model of training in one partition."""

import errno
import gc
import random
import resource
import signal
import tracemalloc

import numpy as np
import pytest

from spacy_maxent import storage
from spacy_maxent.ngram import table, workspace
from spacy_maxent.ngram.corpus import BEGIN, END, MARKERS, Corpus, encode, merge
from spacy_maxent.ngram.memory import to_bytes
from spacy_maxent.ngram.methods import METHODS, get_smoothing
from spacy_maxent.ngram.smoothing import KneserNey
from spacy_maxent.ngram.table import Table
from spacy_maxent.ngram.workspace import Workspace

TINY = 24_000  # bytes, for partitions of under a hundred rows


def shards(seed=0, words=40):
    """With a word, and a pair of words, that occur far more often than a partition holds."""
    rng = random.Random(seed)
    phrases = [["of", "the"], *([f"w{i}"] for i in range(words))]
    weights = [1 / (rank + 1) for rank in range(len(phrases))]
    return [
        encode(sum(rng.choices(phrases, weights, k=rng.randint(1, 6)), []) for _ in range(100))
        for _ in range(3)
    ]


def saved(model):
    return storage.to_bytes("ngram_lm", model.to_state())


@pytest.mark.parametrize("name", [name for name in METHODS if name != "maxent"])
@pytest.mark.parametrize(("order", "prune"), [(1, []), (4, []), (3, [0, 1, 2]), (16, [0, 0, 1])])
def test_spilling_changes_nothing(name, order, prune, tmp_path):
    method = get_smoothing(name)
    with Workspace(TINY, tmp_path) as small:
        spilled = method.estimate(merge(shards(), 2, None, small), order, prune)
    assert small.spills and not list(tmp_path.iterdir())
    assert saved(spilled) == saved(method.estimate(merge(shards(), 2), order, prune))


def test_numbers_beyond_32_bits(monkeypatch):
    """The limits are lowered, so that a small text takes the paths of billions of tokens."""
    text = merge(shards())
    plain = KneserNey().estimate(text, 4).table
    monkeypatch.setattr(workspace, "_INT32_TOKENS", 100)
    monkeypatch.setattr(table, "_MODULUS", 128)
    wide = KneserNey().estimate(merge(shards(), workspace=Workspace(TINY)), 4).table
    assert wide.sizes[2] > 4 * 128 and not np.array_equal(wide.cells, plain.cells)
    loaded = Table.from_state(wide.to_state(), len(text.words))
    for found in (wide, loaded, Table.build(list(loaded.levels()))):
        np.testing.assert_array_equal(found.score(text.stream), plain.score(text.stream))
        assert found.ngram_counts() == plain.ngram_counts()


def random_shards(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        stream = np.minimum(rng.zipf(1.3, (500, 20)) + END + 1, 999).astype(np.int32)
        stream[:, 0], stream[:, -1] = BEGIN, END
        yield Corpus([*MARKERS, *map(str, range(997))], stream.ravel())


@pytest.mark.parametrize("name", ["kneser_ney", "lidstone"])
def test_memory_keeps_within_the_limit(name):
    get_smoothing(name).estimate(merge(random_shards(1)), 4)  # compiles
    tracemalloc.start()
    try:
        text = merge(random_shards(50), workspace=Workspace(2_000_000))
        model = get_smoothing(name).estimate(text, 4)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2_000_000 < model.table.cells.nbytes / 2


def test_a_full_disk_is_named_and_freed(tmp_path):
    KneserNey().estimate(merge(shards()), 3)  # compiles, which writes files
    gc.collect()
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with (
            pytest.raises(OSError, match="Free some space") as caught,
            Workspace(TINY, tmp_path) as w,
        ):
            KneserNey().estimate(merge(shards(), workspace=w), 3)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert caught.value.errno == errno.EFBIG and str(tmp_path) in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_sizes():
    sizes = ["200MB", "200m", "1.5 GiB", 5000, "lots", "-1GB"]
    assert list(map(to_bytes, sizes)) == [2 * 10**8, 2 * 10**8, 3 * 2**29, 5000, 0, 0]
