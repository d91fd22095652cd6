import json
import logging
import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import spacy
from loglinear_problems import KINDS, make_problem, random_matrix
from scipy.optimize import brentq, minimize
from sklearn.linear_model import LogisticRegression

from spacy_maxent.loglinear import (
    TRAINERS,
    BinaryEvents,
    ConvergenceWarning,
    MulticlassEvents,
    Objective,
    SparseDesign,
    get_trainer,
)
from spacy_maxent.loglinear.trainers import base

SCALING = ["gis", "iis", "scgis"]
L2 = 0.03


def penalised(events, loss, weights):
    return loss(weights) + L2 / 2 * (weights[: len(events.pairs)] ** 2).sum()


@cache
def scipy_optimum(kind):
    events, loss = make_problem(kind)
    start = np.zeros(events.size)
    return minimize(lambda weights: penalised(events, loss, weights), start, tol=1e-7)


def labelled(n_labels, size=80, seed=0):
    rng = np.random.default_rng(seed)
    matrix = random_matrix(rng, size, 12)
    noisy = matrix @ rng.normal(size=(12, n_labels)) + rng.gumbel(size=(size, n_labels))
    return matrix, noisy.argmax(axis=1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", TRAINERS)
def test_every_trainer_reaches_scipys_optimum(name, kind):
    events, _ = make_problem(kind)
    weights, report = get_trainer(name, tolerance=1e-12).fit(events, l2=L2)
    optimum, size = scipy_optimum(kind), len(events.pairs)
    assert report.converged
    assert report.objective == pytest.approx(optimum.fun, abs=1e-8)
    np.testing.assert_allclose(weights[:size], optimum.x[:size], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", TRAINERS)
def test_defaults_stop_near_the_optimum_and_report_the_true_objective(name, kind):
    events, loss = make_problem(kind, np.float32)
    weights, report = get_trainer(name).fit(events, l2=L2)
    assert report.objective == pytest.approx(scipy_optimum(kind).fun, rel=5e-3)
    assert report.objective == pytest.approx(penalised(events, loss, weights), rel=1e-5)
    assert report.objectives == sorted(report.objectives, reverse=True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", SCALING)
def test_a_whole_scaling_step_never_raises_the_objective(name, kind, monkeypatch):
    """The steps are checked before the line search, which would hide a bad one."""
    events, loss = make_problem(kind)
    move, changes = base.Search.move, []

    def checked(search, direction, step, flatness):
        changes.append(penalised(events, loss, search.weights + direction) - search.value)
        return move(search, direction, step, flatness)

    monkeypatch.setattr(base.Search, "move", checked)
    trainer = get_trainer(name, accelerate=False, tolerance=0, max_iterations=15)
    trainer.fit(events, l2=L2, warn=False)
    assert len(changes) == 15
    assert max(changes) < 0


@pytest.mark.parametrize("name", [*SCALING, "cg", "gradient"])
def test_textbook_forms_reach_the_optimum_too(name):
    events, _ = make_problem("seen")
    report = get_trainer(name, accelerate=False, tolerance=1e-9).fit(events, l2=L2).report
    assert report.objective == pytest.approx(scipy_optimum("seen").fun, abs=1e-6)


@pytest.mark.parametrize("name", SCALING)
def test_scaling_stays_quick_with_large_totals_and_a_weak_penalty(name):
    rng = np.random.default_rng(0)
    labels, frequencies = rng.integers(0, 4, 200), 1 / np.arange(1, 1501) ** 0.5
    present = rng.random((200, 1500)) < (frequencies * rng.uniform(0.5, 1.5, (4, 1500)))[labels]
    events = MulticlassEvents(SparseDesign.from_matrix(present / 9), labels, 4)
    report = get_trainer(name, max_iterations=100).fit(events, l2=1e-5).report
    best = get_trainer("lbfgs").fit(events, l2=1e-5).report
    assert report.converged
    assert report.objective == pytest.approx(best.objective, rel=0.01)


def first_step(name, matrix, labels):
    design = SparseDesign.from_matrix(matrix)
    events = MulticlassEvents(design, labels, 2, intercept=False, dtype=float)
    trainer = get_trainer(name, accelerate=False, max_iterations=1)
    return trainer.fit(events, warn=False).weights.reshape(-1, 2)


def test_first_steps_are_those_of_the_formulas():
    matrix, labels = np.array([[1, 0], [1, 1], [1, 2], [0, 1], [1, 0]]), [0, 0, 1, 0, 0]
    observed, totals = matrix.T @ np.eye(2)[labels], matrix.sum(axis=1)
    ratios = np.log(observed / (matrix.sum(axis=0)[:, None] / 2))
    np.testing.assert_allclose(first_step("gis", matrix, labels), ratios / 3, atol=1e-5)
    for (feature, label), step in np.ndenumerate(first_step("iis", matrix, labels)):
        values, count = matrix[:, feature], observed[feature, label]
        root = brentq(lambda d, v, c: v / 2 @ np.exp(d * totals) - c, -9, 9, (values, count))
        assert step == pytest.approx(root, abs=1e-4)
    sequential = first_step("scgis", matrix, labels)
    odds = np.exp(np.outer(matrix[:, 0], ratios[0]))
    expected = matrix[:, 1] @ (odds / odds.sum(axis=1, keepdims=True))
    both = [ratios[0], np.log(observed[1] / expected) / 2]
    np.testing.assert_allclose(sequential, both, atol=1e-4)


@pytest.mark.parametrize("n_labels", [2, 4])
@pytest.mark.parametrize(("l2", "l1"), [(0.02, 0), (0, 0.02), (0.01, 0.01)])
def test_penalties_match_scikit_learn(n_labels, l2, l1):
    matrix, labels = labelled(n_labels)
    design = SparseDesign.from_matrix(matrix)
    if n_labels == 2:
        events = BinaryEvents(design, labels, dtype=float)
    else:
        events = MulticlassEvents(design, labels, n_labels, dtype=float)
    weights, report = get_trainer("lbfgs", tolerance=0).fit(events, l2=l2, l1=l1)
    peer = LogisticRegression(
        alpha=80 * (l1 + l2),
        l1_ratio=l1 / (l1 + l2),
        solver="saga",
        tol=1e-10,
        max_iter=50_000,
        random_state=0,
    ).fit(matrix, labels)
    theirs = np.concatenate([peer.coef_.T.ravel(), peer.intercept_])
    start = get_trainer("lbfgs").fit(events, l2=l2, l1=l1, start=theirs).report.objectives[0]
    assert report.objective == pytest.approx(start, abs=1e-9)
    if l2 or n_labels == 2:  # otherwise the optimum is not one point
        np.testing.assert_allclose(events.model(weights).dense(), peer.coef_.T, atol=1e-5)
        assert ((events.model(weights).dense() == 0) == (peer.coef_.T == 0)).all()


@pytest.mark.parametrize("name", TRAINERS)
def test_separable_data_and_unseen_labels_give_finite_weights(name):
    design = SparseDesign.from_matrix(np.eye(3)[[0, 1, 0]])
    events = MulticlassEvents(design, [0, 1, 0], 3)
    weights, report = get_trainer(name).fit(events)
    assert report.converged
    assert report.objective < 1e-3
    assert np.isfinite(weights).all()
    assert events.model(weights).scores(design).argmax(axis=1).tolist() == [0, 1, 0]


@pytest.mark.parametrize("name", TRAINERS)
@pytest.mark.parametrize("n_features", [0, 2])
def test_events_without_features_give_the_base_rates(name, n_features):
    events = BinaryEvents(SparseDesign([0] * 5, [], n_features=n_features), [1, 0, 0, 0])
    assert get_trainer(name).fit(events, l2=1).weights[-1] == pytest.approx(-np.log(3), abs=0.01)


@pytest.mark.parametrize("scale", [1e3, 1e6])
@pytest.mark.parametrize("name", ["lbfgs", "cg"])
def test_one_feature_on_a_large_scale_does_not_end_the_fit_early(name, scale):
    matrix, labels = labelled(3, size=400)
    matrix[:, 0] = (matrix[:, 0] + 2) * scale
    fits = [
        get_trainer(trainer, tolerance=tolerance).fit(
            MulticlassEvents(SparseDesign.from_matrix(matrix), labels, 3, dtype=dtype), l2=1e-3
        )
        for trainer, tolerance, dtype in [(name, 1e-3, np.float32), ("lbfgs", 0, float)]
    ]
    assert fits[0].report.objective == pytest.approx(fits[1].report.objective, rel=5e-3)


class Wrapped(Objective):
    """Only what a model with its own normaliser has to write."""

    dtype = np.dtype(float)

    def __init__(self, events):
        self.events, self.size, self.n_intercepts = events, events.size, events.n_intercepts

    def evaluate(self, weights, gradient):
        return self.events.evaluate(weights, gradient)

    def observed(self):
        return self.events.observed()

    def largest_total(self):
        return self.events.largest_total()

    def blocks(self):
        return [(slice(0, 30), 3.0), (slice(30, self.size), 4.0)]


@pytest.mark.parametrize("name", TRAINERS)
def test_the_narrow_interface_is_enough(name):
    report = get_trainer(name, tolerance=1e-10).fit(Wrapped(make_problem("seen")[0]), l2=L2).report
    assert report.objective == pytest.approx(scipy_optimum("seen").fun, abs=1e-7)


def test_weights_do_not_depend_on_threads(monkeypatch):
    rng = np.random.default_rng(0)
    table, labels = rng.integers(0, 50_000, (30_000, 12)), rng.integers(0, 20, 30_000)
    fits = []
    for threads in ("1", "3"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        events = MulticlassEvents(SparseDesign.from_table(table, 50_000), labels, 20)
        fits.append(get_trainer("lbfgs", max_iterations=6).fit(events, l2=1e-5, warn=False))
    assert fits[0].weights.tobytes() == fits[1].weights.tobytes()
    assert fits[0].report.to_dict() == fits[1].report.to_dict()


def test_a_warm_start_is_copied_and_saves_iterations():
    events, trainer = make_problem("multiclass")[0], get_trainer("lbfgs", tolerance=1e-6)
    cold = trainer.fit(events, l2=L2)
    kept = cold.weights.copy()
    assert trainer.fit(events, l2=L2, start=cold.weights).report.iterations < cold.report.iterations
    assert (kept == cold.weights).all()


def test_a_fit_that_is_cut_short_warns_and_says_so(caplog):
    caplog.set_level(logging.DEBUG, "spacy_maxent.loglinear")
    with pytest.warns(ConvergenceWarning, match="after 2 iterations.*max_iterations"):
        report = get_trainer("gis", max_iterations=2).fit(make_problem("seen")[0]).report
    saved = json.loads(json.dumps(report.to_dict()))
    assert saved == {
        "trainer": "gis",
        "iterations": 2,
        "converged": False,
        "objective": report.objectives[2],
    }
    assert "gis iteration 2" in caplog.text


def test_only_a_long_fit_shows_progress(capsys, monkeypatch):
    events, _ = make_problem("seen")
    get_trainer("lbfgs").fit(events, l2=L2)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("spacy_maxent.progress._AFTER_SECONDS", 0)
    get_trainer("lbfgs").fit(events, l2=L2)
    assert "Training (lbfgs)" in capsys.readouterr().err


@pytest.mark.parametrize("name", SCALING)
def test_scaling_refuses_negative_features(name):
    with pytest.raises(ValueError, match="0 or more"):
        get_trainer(name).fit(BinaryEvents(SparseDesign.from_matrix([[1], [-1]]), [0, 1]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: get_trainer("adam"), "lbfgs, gis, iis, scgis, cg, gradient"),
        (lambda: get_trainer("lbfgs", max_iterations="3"), "max_iterations"),
        (lambda: get_trainer("gis").check_penalty(0.1, 0.1), "no L1"),
        (lambda: get_trainer("lbfgs").check_penalty(-1, 0), "l2"),
        (lambda: get_trainer("cg").fit(make_problem("seen")[0], start=np.zeros(2)), "start"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("title", ["LBFGS", "GIS", "IIS", "SCGIS", "CG", "Gradient"])
def test_registered_names_give_trainers_that_can_be_pickled(title):
    spacy.blank("en")
    config = {"trainer": {"@misc": f"spacy_maxent.{title}.v1", "max_iterations": 7}}
    trainer = get_trainer(spacy.registry.resolve(config)["trainer"], max_iterations=9)
    assert pickle.loads(pickle.dumps(trainer)) == get_trainer(title.lower(), max_iterations=7)


def test_importing_loads_no_part_of_scipy():
    # Numba itself reads SciPy's version.
    code = (
        "import sys, numba, spacy_maxent; before = set(sys.modules)\n"
        "import spacy_maxent.loglinear\n"
        "print([name for name in set(sys.modules) - before if name.startswith('scipy')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
