import pickle

import numpy as np
import pytest
from made_up_tickets import TEAMS, tickets

pytest.importorskip("sklearn")

from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from spacy_maxent.sklearn import MaxentTextClassifier

TEXTS, LABELS = tickets(60)


@pytest.mark.parametrize(
    "names", [(10, 9, 200), ("b", "", "a"), (2.0, 1.0, 10.0), (True, False, False)]
)
def test_labels_keep_their_type_and_order(names):
    y = np.array([dict(zip(TEAMS, names, strict=True))[label] for label in LABELS])
    model = pickle.loads(pickle.dumps(MaxentTextClassifier().fit(TEXTS, y)))
    assert model.classes_.tolist() == sorted(set(names))
    np.testing.assert_array_equal(model.predict(TEXTS), y, strict=True)
    assert model.predict_proba(["", "invoice"]).sum(axis=1) == pytest.approx(1, abs=1e-12)


def test_it_works_in_pipelines_and_searches():
    pipeline = make_pipeline(FunctionTransformer(np.strings.upper), MaxentTextClassifier())
    grid = {"maxenttextclassifier__max_features": np.array([1, 40])}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(np.array(TEXTS), LABELS)
    assert search.best_index_ == 1
    found = cross_val_predict(MaxentTextClassifier(), TEXTS, LABELS, cv=2, method="predict_proba")
    assert np.mean(np.unique(LABELS)[found.argmax(axis=1)] == LABELS) > 0.9


def test_several_labels_are_an_indicator_matrix():
    y = np.array([[label == team for team in (*TEAMS, "never")] for label in LABELS], int)
    model = MaxentTextClassifier().fit(TEXTS, y)
    assert model.score(TEXTS, y) == 1
    assert model.predict(["refund invoice for the parcel shipment"]).tolist() == [[1, 1, 0, 0]]


@pytest.mark.parametrize(
    ("params", "weights"), [({}, [1, 3, 0]), ({"class_weight": {1: 3}}, [1, 1, 0])]
)
def test_weights_move_the_probabilities(params, weights):
    model = MaxentTextClassifier(**params).fit(["same"] * 3, [0, 1, 2], sample_weight=weights)
    assert model.predict_proba(["same"])[0] == pytest.approx([0.25, 0.75, 0], abs=0.03)


def test_predicting_needs_a_fit():
    with pytest.raises(NotFittedError):
        MaxentTextClassifier().predict(TEXTS)
