"""Every kind of events, on every kind of design, against dense formulas written out here."""

import numpy as np
import pytest
from loglinear_problems import KINDS, make_problem, random_matrix

from spacy_maxent.loglinear import (
    BinaryEvents,
    CandidateEvents,
    FactoredDesign,
    MulticlassEvents,
    Pairs,
    SparseDesign,
    get_trainer,
)


@pytest.mark.parametrize("kind", KINDS)
def test_loss_matches_formula_and_gradient_matches_finite_differences(kind):
    events, loss = make_problem(kind)
    weights = np.random.default_rng(1).normal(size=events.size)
    gradient = np.empty_like(weights)
    assert events.evaluate(weights, gradient) == pytest.approx(loss(weights), rel=1e-12)
    steps = 1e-6 * np.eye(events.size)
    differences = [(loss(weights + step) - loss(weights - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(gradient, differences, atol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_a_line_agrees_with_evaluating_its_points(kind):
    events, _ = make_problem(kind)
    weights, direction = np.random.default_rng(2).normal(size=(2, events.size))
    on_line, direct = np.empty((2, events.size))
    events.evaluate(weights, direct)
    line = events.along(weights, direction)
    line.probe(5.0)
    loss, slope = line.probe(0.3)
    line.accept(on_line)
    assert loss == pytest.approx(events.evaluate(weights + 0.3 * direction, direct))
    assert slope == pytest.approx(direct @ direction)
    np.testing.assert_allclose(on_line, direct, atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_huge_scores_stay_finite(kind):
    events, loss = make_problem(kind, np.float32)
    weights = 1e4 * np.random.default_rng(3).normal(size=events.size).astype(np.float32)
    gradient = np.empty_like(weights)
    assert events.evaluate(weights, gradient) == pytest.approx(loss(weights), rel=1e-5)
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize("n_labels", [1, 2, 15, 16, 17, 33, 150])
@pytest.mark.parametrize("share", [0.05, 0.9, 1.0])
def test_products_match_dense_ones_for_any_number_of_labels(n_labels, share):
    rng = np.random.default_rng(n_labels)
    matrix = random_matrix(rng, 40, 25)
    design, pairs = (
        SparseDesign.from_matrix(matrix),
        Pairs.where(rng.random((25, n_labels)) < share),
    )
    weights, residuals = rng.normal(size=len(pairs)), rng.normal(size=(40, n_labels))
    scores, gradient = np.empty_like(residuals), np.empty_like(weights)
    design.scores(pairs, weights, scores)
    design.gradient(pairs, residuals, gradient)
    np.testing.assert_allclose(scores, matrix @ pairs.to_dense(weights), atol=1e-12)
    dense = matrix.T @ residuals
    np.testing.assert_allclose(gradient, dense[pairs.features(), pairs.labels], atol=1e-12)


def test_seen_pairs_count_values_that_cancel_and_filled_pairs_add_whole_rows():
    design = SparseDesign.from_matrix([[1, 1, 0], [-1, 0, 0], [0, 1, 0], [0, 1, 0]])
    labels = [0, 0, 3, 5]

    def table(pairs):
        chosen = MulticlassEvents(design, labels, 6, pairs=pairs).pairs
        return chosen.to_dense(np.ones(len(chosen), int)).tolist()

    assert table("seen") == [[1, 0, 0, 0, 0, 0], [1, 0, 0, 1, 0, 1], [0] * 6]
    assert table("filled") == [[1, 0, 0, 0, 0, 0], [1] * 6, [0] * 6]


def test_a_factored_design_is_its_product():
    rng = np.random.default_rng(4)
    direct, left, right = (random_matrix(rng, *shape) for shape in [(30, 5), (30, 8), (8, 12)])
    design = FactoredDesign(*map(SparseDesign.from_matrix, (direct, left, right)))
    whole, rows = np.hstack([direct, left @ right]), [7, 2, 2]
    np.testing.assert_allclose(design.take(rows).explicit().to_scipy().toarray(), whole[rows])
    targets = np.eye(9)[rng.integers(0, 9, 30)]
    seen = design.seen(targets)
    assert (seen.to_dense(np.ones(len(seen), bool)) == (whole.T @ targets > 0)).all()


def test_a_table_of_ids_skips_negative_ones():
    design = SparseDesign.from_table(np.array([[0, 2], [-1, -1], [-1, 1]]), 3)
    assert design.to_scipy().toarray().tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]


def test_a_weight_of_two_is_the_event_twice():
    rng = np.random.default_rng(5)
    design, labels = SparseDesign.from_matrix(random_matrix(rng, 20, 6)), rng.integers(0, 3, 20)
    counts = rng.integers(0, 3, 20)
    rows = np.repeat(np.arange(20), counts)
    weighted = MulticlassEvents(design, labels, 3, weights=counts, dtype=float)
    repeated = MulticlassEvents(design.take(rows), labels[rows], 3, dtype=float)
    fit = get_trainer("lbfgs", tolerance=0).fit
    np.testing.assert_allclose(fit(weighted, l2=0.1)[0], fit(repeated, l2=0.1)[0], atol=1e-6)


def test_a_missing_label_may_hold_anything():
    design, known = SparseDesign.from_matrix(np.eye(2)), [[True, False], [True, True]]
    first, second = (
        get_trainer("lbfgs").fit(BinaryEvents(design, [[1, hidden], [0, 1]], known=known), l2=0.1)
        for hidden in (0, np.nan)
    )
    assert first.weights.tolist() == second.weights.tolist()


DESIGN = SparseDesign.from_matrix(np.eye(2))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SparseDesign([0, 1], [3], n_features=3), "from 0 to 2"),
        (lambda: SparseDesign([0, 1], [-1], n_features=3), "from 0 to 2"),
        (lambda: SparseDesign([0, 2], [1], n_features=3), "starts"),
        (lambda: SparseDesign([0, 2, 1], [1], n_features=3), "starts"),
        (lambda: SparseDesign([0, 1], [1], [1, 2], n_features=3), "one value"),
        (lambda: SparseDesign([0, 1], [1], [np.nan], n_features=3), "finite"),
        (lambda: FactoredDesign(DESIGN, DESIGN, DESIGN.take([0])), "column for each"),
        (lambda: MulticlassEvents(DESIGN, [0, 2], 2), "from 0 to 1"),
        (lambda: MulticlassEvents(DESIGN, [0], 2), "one label"),
        (lambda: MulticlassEvents(DESIGN, [0, 1], 2, weights=[0, 0]), "not all 0"),
        (lambda: MulticlassEvents(DESIGN, [0, 1], 2, pairs=Pairs.all(3, 2)), "2 features"),
        (lambda: MulticlassEvents(DESIGN.take(np.zeros(2, bool)), [], 2), "no events"),
        (lambda: BinaryEvents(DESIGN, [0, 2]), "from 0 to 1"),
        (lambda: BinaryEvents(DESIGN, [0, 1], offsets=[0, np.inf]), "offsets"),
        (lambda: CandidateEvents(DESIGN, [0, 0, 2], [0, 1]), "starts"),
        (lambda: CandidateEvents(DESIGN, [0, 1, 2], [0, 1]), "right candidate"),
    ],
)
def test_bad_arrays_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
