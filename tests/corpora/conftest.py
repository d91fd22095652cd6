import pytest

from spacy_maxent.corpora import worker


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """So that the sample corpus makes many."""
    monkeypatch.setattr(worker, "_BATCH_ITEMS", 5)
