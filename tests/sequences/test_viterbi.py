"""Decoding against brute force, and against a search that neither factors nor prunes."""

from itertools import product

import numpy as np
import pytest
from scipy.special import log_softmax

from spacy_maxent.loglinear import LinearModel, Pairs
from spacy_maxent.sequences.viterbi import Limits, Transitions, best_path

N_FEATURES = 6


def random_problem(seed, n_words, n_labels, limited):
    """The decoder's arguments, and log p(label | previous) as (words, previous, label)."""
    rng = np.random.default_rng(seed)
    n_keys = N_FEATURES * (n_labels + 1)
    keys = np.flatnonzero(rng.random(n_keys) < 0.7)
    # Rows that are empty, sparse and full.
    present = rng.random((len(keys), n_labels)) < rng.choice([0, 0.4, 1], (len(keys), 1))
    pairs = Pairs.where(np.vstack([np.zeros((N_FEATURES, n_labels), bool), present]))
    weights = rng.normal(0, rng.choice([0.3, 2]), len(pairs)).astype(np.float32)
    linear = LinearModel(pairs, weights, np.zeros(n_labels, np.float32))
    scores = rng.normal(0, rng.choice([1, 6]), (n_words, n_labels)).astype(np.float32)
    features = rng.integers(-1, 3, (n_words, 2)).astype(np.int32)
    features[features[:, 1] >= 0, 1] += 3
    opens = rng.random(n_words) < 0.15
    opens[0] = True
    follows = rng.random((n_labels + 1, n_labels)) >= 0.3 * limited
    masks = rng.random((3, n_labels)) >= 0.3 * limited
    follows[:, 0] = masks[:, 0] = True
    limits = Limits(follows, masks, rng.integers(0, 3, n_words))

    table = np.zeros((n_keys + n_labels + 1, n_labels))  # the last block is for absent features
    table[keys] = linear.dense()[N_FEATURES:]
    table = table.reshape(N_FEATURES + 1, n_labels + 1, n_labels)
    local = log_softmax(scores[:, None] + table[features].sum(axis=1), axis=2)
    local[~(follows & masks[limits.choices][:, None])] = -np.inf
    local[opens] = local[opens, -1:]
    return (scores, features, opens, Transitions.of(linear, keys), limits), local


def log_probability(local, path):
    return local[np.arange(len(path)), np.roll(path, 1), path].sum()


@pytest.mark.parametrize("limited", [False, True])
def test_the_path_is_the_best_of_all(limited):
    for seed in range(60):
        n_words, n_labels = 1 + seed % 5, 1 + seed % 4
        arguments, local = random_problem(seed, n_words, n_labels, limited)
        best = max(log_probability(local, p) for p in product(range(n_labels), repeat=n_words))
        assert log_probability(local, best_path(*arguments)) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("limited", [False, True])
def test_pruning_loses_nothing_with_many_labels(limited):
    for seed in range(12):
        arguments, local = random_problem(seed, 300, 40, limited)
        reached = np.zeros(40)
        for step in local:
            reached = (reached[:, None] + step[:-1]).max(axis=0)
        assert log_probability(local, best_path(*arguments)) == pytest.approx(reached.max())
