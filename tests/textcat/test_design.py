import numpy as np
import pytest
import spacy
from components import gold_docs

from spacy_maxent.textcat.design import FeatureLayout
from spacy_maxent.textcat.features import PRESETS, TextFeatures
from spacy_maxent.textcat.labelled import labelled_texts
from spacy_maxent.textcat.reading import ExampleReader
from spacy_maxent.tokens import reader_of

nlp = spacy.blank("en")
nlp.create_pipe("maxent_textcat")  # registers `doc._.columns`
DOCS = gold_docs(nlp)[:60]


def examples_of(docs, cats, values="tfidf", templates=PRESETS["default"]):
    reader = ExampleReader(TextFeatures.growing(templates, values), False)
    reader.read(labelled_texts(docs, cats, None, None, False), reader_of(nlp).read)
    examples = reader.finish()
    return examples.keep(examples.impersonal())


def test_held_out_labels_do_not_leak_into_the_design():
    cats = [doc.cats for doc in DOCS]
    rows, held_out = np.arange(40), np.arange(40, 60)
    one, other = (
        FeatureLayout(examples_of(DOCS, own), rows) for own in (cats, cats[:40] + cats[:39:-1])
    )
    for found, expected in [
        (one.design(held_out).explicit().values, other.design(held_out).explicit().values),
        (one.pairs.labels, other.pairs.labels),
        (one.naive_bayes()[0], other.naive_bayes()[0]),
    ]:
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("values", ["tfidf", "binary", "count"])
@pytest.mark.parametrize("templates", ["default", "words", ["chars(orth, 2, 3)"]])
def test_prediction_sees_the_values_of_training(values, templates):
    textcat = nlp.create_pipe("maxent_textcat", config={"values": values, "templates": templates})
    model = textcat.fit(DOCS).model
    layout = FeatureLayout(examples_of(DOCS, None, values, textcat.templates), np.arange(len(DOCS)))
    matrix = layout.design(np.arange(len(DOCS))).explicit().to_scipy()
    weights = model.weights.of_label(1, np.arange(len(model.features)), False) / layout.gains
    expected = matrix @ weights + model.intercepts[1]
    scores, known, _ = model.score(textcat.read(DOCS))
    np.testing.assert_allclose(scores[:, 1], expected, atol=2e-3)
    np.testing.assert_allclose(known, layout.known_shares(np.arange(len(DOCS))), atol=0.01)


def test_the_classic_preset_is_logistic_regression_on_word_presence():
    linear = pytest.importorskip("sklearn.linear_model")
    exact = {"@misc": "spacy_maxent.LBFGS.v1", "tolerance": 1e-8}
    config = {"templates": "classic", "l2": 2.0, "trainer": exact, "multilabel": True}
    docs = [doc.copy() for doc in DOCS]
    for doc in docs:
        doc.cats = {"sport": doc.cats["sport"]}
    textcat = nlp.create_pipe("maxent_textcat", config=config).fit(docs)
    bags = [{token.lower_ for token in doc if not token.is_space} for doc in docs]
    words = sorted(set().union(*bags))
    oracle = linear.LogisticRegression(alpha=2, tol=1e-8, max_iter=1000)
    oracle.fit([[word in bag for word in words] for bag in bags], [d.cats["sport"] for d in docs])
    expected = dict(zip(words, oracle.coef_[0] * textcat.training["blend"]["maxent"], strict=True))
    top = textcat.top_features("sport", 30)
    assert len(top) == 30
    for name, weight in top:
        assert weight == pytest.approx(expected[name.removeprefix("lower[0]=")], rel=0.02)
