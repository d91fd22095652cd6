import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from spacy_maxent.loglinear import (
    TRAINERS,
    BinaryEvents,
    FactoredDesign,
    MulticlassEvents,
    SparseDesign,
    select_features,
)


def planted(seed, size=1500):
    """Features 3, 10 and 20 decide, in that order of strength. Feature 4 repeats feature 3."""
    rng = np.random.default_rng(seed)
    matrix = 1.0 * (rng.random((size, 60)) < 0.3)
    matrix[:, 4] = matrix[:, 3]
    scores = matrix[:, [3, 10, 20]] @ [4, -3, 2]
    return SparseDesign.from_matrix(matrix), scores + rng.logistic(size=size) > 1


@pytest.mark.parametrize("trainer", TRAINERS)
def test_finds_the_planted_features_and_skips_a_copy(trainer):
    assert select_features(BinaryEvents(*planted(0)), 3, trainer=trainer).tolist() == [3, 10, 20]


def test_works_on_several_labels_and_a_factored_design():
    design, labels = planted(0)
    empty = SparseDesign(np.zeros(1501), [], n_features=5)
    factored = FactoredDesign(empty, design, SparseDesign.from_matrix(np.eye(60)))
    events = MulticlassEvents(factored, labels, 3, pairs="seen")
    assert select_features(events, 3, l2=1e-4).tolist() == [8, 15, 25]


def test_stops_when_held_out_likelihood_no_longer_rises():
    events, held_out = BinaryEvents(*planted(0, 300)), BinaryEvents(*planted(1))
    assert select_features(events, 50, held_out=held_out, l2=1e-3).tolist() == [3, 10, 20]
    assert len(select_features(events, 50, l2=1e-3)) == 50


@pytest.mark.parametrize("seed", range(8))
def test_the_first_choice_has_the_largest_exact_gain(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(200, 80)) * (rng.random((200, 80)) < rng.random(80) ** 2)
    outcomes = rng.random(200) < 0.15
    base, signs = np.log(outcomes.mean() / (1 - outcomes.mean())), np.where(outcomes, -1, 1)

    def loss(weight, column):
        return np.logaddexp(0, signs * (base + weight * column)).mean() + 0.001 / 2 * weight**2

    losses = [minimize_scalar(loss, args=(column,)).fun for column in matrix.T]
    events = BinaryEvents(SparseDesign.from_matrix(matrix), outcomes)
    assert select_features(events, 1, l2=0.001).tolist() == [np.argmin(losses)]


def test_a_budget_beyond_the_useful_features_is_not_spent():
    events = BinaryEvents(SparseDesign.from_matrix([[1, 0], [0, 0]]), [1, 0], intercept=False)
    assert select_features(events, 10, l2=0.1).tolist() == [0]
