import numpy as np
import pytest

from spacy_maxent.loglinear.prediction import probabilities
from spacy_maxent.textcat.calibration import HeldOutLabels, fit_blend, tune_thresholds


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_blend_recovers_the_factors_that_made_the_labels(multilabel):
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(2, 5000, 4)).astype(np.float32)
    scores = 2 * parts[0] + 0.5 * parts[1]
    if multilabel:
        truth = scores + rng.logistic(size=scores.shape) > 0
    else:
        truth = np.eye(4, dtype=bool)[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]
    held_out = HeldOutLabels(truth, np.ones((5000, 4 if multilabel else 1), np.float32), multilabel)
    blend = fit_blend(parts, np.array([1.0, 0.1]), held_out, np.zeros(4))
    np.testing.assert_allclose(blend.factors, [2, 0.5], rtol=0.1)
    found, true = (probabilities(item, multilabel) for item in (blend.scores(parts), scores))
    assert np.abs(found - true).mean() < 0.015


def test_contrary_held_out_texts_never_turn_a_model_round():
    parts = np.array([[[3, -3], [-3, 3]] * 5], np.float32)
    held_out = HeldOutLabels(parts[0] < 0, np.ones((10, 1), np.float32), False)
    assert 0 < fit_blend(parts, np.ones(1), held_out, np.zeros(2)).factors[0] < 1


def test_thresholds_approach_half_the_best_f1():
    """That is the best threshold for calibrated probabilities; an unseen label gets the shared."""
    rng = np.random.default_rng(0)
    predicted = np.column_stack(
        [rng.beta(1, 8, 20_000), rng.beta(0.5, 0.5, 20_000), np.zeros(20_000)]
    )
    truth = rng.random(predicted.shape) < predicted
    thresholds = tune_thresholds(predicted, HeldOutLabels(truth, np.ones(truth.shape), True))
    chosen = (predicted >= thresholds)[:, :2]
    f1 = 2 * (chosen & truth[:, :2]).sum(axis=0) / (chosen.sum(axis=0) + truth[:, :2].sum(axis=0))
    np.testing.assert_allclose(thresholds[:2], f1 / 2, atol=0.04)
    assert thresholds[0] < thresholds[2] < thresholds[1]
