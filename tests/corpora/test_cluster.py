import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from corpus_runs import DEV, TRAIN, die, die_once, echo, names_in, splitter, trained, write_rows
from spacy.tokens import DocBin

from spacy_maxent.corpora import Cluster, Filter, annotate, cluster, fit_language_model
from spacy_maxent.corpora.worker import pack
from spacy_maxent.formats import make_docs, read_docs, read_records


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    # How long Dask tries to fetch a result from a dead worker.
    with (
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "3s"}),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
    ):
        yield local


@pytest.fixture(params=["local", "dask"])
def workers(request):
    if request.param == "local":
        return Cluster(jobs=2)
    return Cluster(scheduler=request.getfixturevalue("dask").scheduler_address)


def filtered(folder, workers):
    kept, rejected = folder / "kept.jsonl.gz", folder / "rejected.csv"
    options = {"rejected": rejected, "keep": Filter(max_percentile=50), "cluster": workers}
    return annotate(trained(), DEV, kept, **options), kept.read_bytes(), rejected.read_bytes()


def test_workers_write_the_bytes_of_one_process(tmp_path, workers):
    assert filtered(tmp_path, workers) == filtered(tmp_path, None)


def test_workers_read_and_write_their_own_shards(tmp_path, workers, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which is not where Dask's workers are
    (tmp_path / "in").mkdir()
    for number in range(3):
        (tmp_path / f"in/{number}.txt").write_text(f"Shares fell {number} times. Prices rose.")
    expected = annotate(trained(), "in", "alone/", buckets=True)
    monkeypatch.setattr("spacy_maxent.corpora.rows.records_of", None)  # here, nothing can be read
    assert annotate(trained(), "in", "out/", buckets=True, cluster=workers) == expected
    for name in names_in(tmp_path / "alone"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()


def test_spawned_workers_do_too(tmp_path, monkeypatch):
    def spawning(jobs, _, *start):
        return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), *start)

    monkeypatch.setattr(cluster, "ProcessPoolExecutor", spawning)
    assert filtered(tmp_path, Cluster(jobs=2)) == filtered(tmp_path, None)


def test_a_workers_error_names_the_row(tmp_path, workers):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "Hi.", "sentences": 1}])
    with pytest.raises(ValueError, match="line 1: the field 'sentences'"):
        annotate(splitter(), source, tmp_path / "out.jsonl", cluster=workers)


def test_workers_train_the_model_of_one_process(workers):
    nlp = splitter()
    lm = nlp.add_pipe("ngram_lm", config={"order": 3, "min_count": 2})
    records = list(read_records(DEV))
    expected = lm.fit(make_docs(nlp, records)).to_bytes()
    lines = [record.text for record in records]
    assert lm.fit_lines(lines).to_bytes() == fit_language_model(lm, lines, workers).to_bytes()
    assert fit_language_model(lm, records, workers).to_bytes() == expected


def test_stored_docs_keep_their_annotations_in_training(tmp_path):
    nlp = splitter()
    docs = list(read_docs(nlp, DEV))[:9]
    for token in (token for doc in docs for token in doc):
        token.lemma_ = token.text[:2]
    DocBin(docs=docs).to_disk(tmp_path / "in.spacy")
    lm = nlp.add_pipe("ngram_lm", config={"order": 2, "attr": "LEMMA"})
    expected = lm.fit(docs).to_bytes()
    assert fit_language_model(lm, read_records(tmp_path / "in.spacy")).to_bytes() == expected


def test_a_dask_worker_is_killed_midway(tmp_path, dask, monkeypatch):
    annotate(trained(), TRAIN, tmp_path / "expected.jsonl")
    psutil = pytest.importorskip("psutil")
    victim = psutil.Process(next(iter(dask.workers.values())).pid)

    def killing(items):
        for number, batch in enumerate(pack(items)):
            if number == 20:
                victim.kill()
            yield batch

    monkeypatch.setattr("spacy_maxent.corpora.rows.pack", killing)
    annotate(trained(), TRAIN, tmp_path / "out.jsonl", cluster=Cluster(1, dask.scheduler_address))
    assert not victim.is_running()
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "expected.jsonl").read_bytes()


def test_only_a_few_batches_are_read_ahead(workers):
    items = iter(range(1000))
    results = workers.map(splitter(), echo, pack(items))
    assert next(results) == [0, 1, 2, 3, 4]
    results.close()
    assert next(items) <= 40


def test_a_dead_local_workers_items_are_done_again_but_only_once(tmp_path):
    assert multiprocessing.get_start_method() != "fork"
    with Cluster(jobs=2).start(tmp_path / "died") as workers:
        assert list(workers.map(die_once, range(20))) == list(range(20))
        assert (tmp_path / "died").exists()
        with pytest.raises(OSError, match="worker process died twice"):
            list(workers.map(die, [1]))


def test_a_script_with_no_main_guard_gets_one_error_that_names_it(tmp_path):
    (tmp_path / "script.py").write_text(
        "import spacy\n"
        "from spacy_maxent.corpora import Cluster, annotate\n"
        "nlp = spacy.blank('en')\n"
        "nlp.add_pipe('sentencizer')\n"
        f"annotate(nlp, {str(DEV)!r}, 'out.jsonl', cluster=Cluster(jobs=2))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert done.stderr.count(b"Traceback") == 1
    assert b'if __name__ == "__main__":' in done.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]


def test_missing_dask_is_explained(monkeypatch, dask):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"pip install 'spacy-maxent\[dask\]'"):
        list(Cluster(1, dask.scheduler_address).map(splitter(), print, []))
