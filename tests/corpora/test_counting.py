"""Workers count the partitions of a language model, and the model is that of one process."""

import os
import random
import signal
from functools import partial

import pytest
import spacy

from spacy_maxent.corpora import Cluster, counting, fit_language_model


def lines():
    rng = random.Random(0)
    return [" ".join(f"w{rng.randrange(50) ** 2 % 47}" for _ in range(9)) for _ in range(1500)]


def die_once(folder, function, nlp, item):
    """Kills its worker the first time that it gets the second partition, and records who counts."""
    (folder / str(os.getpid())).touch()
    if item[0] == 1 and not (folder / "killed").exists():
        (folder / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return function(item)


@pytest.fixture(params=["local", "dask"])
def cluster(request):
    if request.param == "local":
        yield Cluster(jobs=2)
        return
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        yield Cluster(scheduler=dask.scheduler_address)


def test_a_worker_is_killed_while_it_counts(cluster, tmp_path, monkeypatch):
    lm = spacy.blank("en").add_pipe("ngram_lm", config={"order": 3})
    expected = lm.fit_lines(lines()).to_bytes()
    monkeypatch.setattr(counting, "_call", partial(die_once, tmp_path))
    lm.memory = "1MB"
    assert fit_language_model(lm, lines(), cluster, tmp_path).to_bytes() == expected
    names = {path.name for path in tmp_path.iterdir()}
    counters = set(map(int, names - {"killed"}))  # and nothing else is left there
    assert "killed" in names and len(counters) >= 2 and os.getpid() not in counters
