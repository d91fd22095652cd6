import numpy as np

from spacy_maxent.sequences.training import _folds


def test_a_repeated_sentence_stays_in_its_folds():
    words, bounds = np.arange(50), np.arange(0, 101, 5)
    folds = _folds(np.tile(words, 2), bounds)
    assert folds.tolist() == np.tile(words // 10, 2).tolist()
