import json

import numpy as np
import pytest
import spacy

from spacy_maxent.loglinear import TRAINERS, MaxentModel, get_trainer


def pair(x, y):
    return [f"{x}>{y}"]


EXAMPLES = [("in", ["dans", "en", "à"], y) for y in ["dans"] * 5 + ["en"] * 2 + ["à"]]
EXAMPLES += [("on", ["sur", "à"], y) for y in ["sur"] * 3 + ["à"]]


@pytest.mark.parametrize("name", TRAINERS)
def test_without_a_penalty_it_gives_the_observed_shares(name):
    model = MaxentModel(pair, trainer=get_trainer(name, tolerance=0), l2=0).fit(iter(EXAMPLES))
    assert model.probabilities("in", ["à", "dans", "en"]) == pytest.approx(
        [1 / 8, 5 / 8, 2 / 8], abs=1e-3
    )
    assert model.rank("on", iter(["à", "sur"]))[0] == ("sur", pytest.approx(0.75, abs=1e-3))
    assert model.entropy("on", ["à", "sur"]) == pytest.approx(0.8113, abs=2e-3)
    assert model.entropy("never seen", list("abcd")) == pytest.approx(2)


def test_real_values_rank_candidates_that_were_never_seen():
    rng = np.random.default_rng(0)
    lists = [list(rng.normal(size=(rng.integers(1, 6), 2))) for _ in range(100)]
    examples = [(None, ys, max(ys, key=lambda y: y[0] - 2 * y[1])) for ys in lists]
    model = MaxentModel(lambda x, y: {"a": y[0], "b": y[1]}).fit(examples)
    assert model.weights["b"] / model.weights["a"] == pytest.approx(-2, rel=0.2)
    assert model.predict(None, [(0, 1), (1, 0), (0, 0)]) == (1, 0)
    parts = model.explain(None, (1, 3))
    assert list(parts) == ["b", "a"]
    assert sum(parts.values()) == pytest.approx(model.scores(None, [(1, 3)])[0])


@pytest.mark.parametrize(
    ("answer", "shares"), [({"a", "b"}, [0.5, 0.5, 0]), ({"a": 3, "c": 1}, [0.75, 0, 0.25])]
)
def test_several_right_candidates_share_the_probability(answer, shares):
    model = MaxentModel(pair, l2=1e-5).fit([(0, list("abc"), answer)])
    assert model.probabilities(0, list("abc")) == pytest.approx(shares, abs=0.01)


def test_candidates_may_be_lists_or_spans():
    doc = spacy.blank("en")("the old man")
    for candidates in ([["a"], ["a", "b"]], [doc[:1], doc[1:]]):
        for answer in (candidates[1], [candidates[1]]):
            model = MaxentModel(lambda x, y: {"length": len(y)}).fit([(0, candidates, answer)])
            assert model.predict(0, candidates) is candidates[1]


def test_example_weights_count():
    examples = [(0, ["a", "b"], "a"), (0, ["a", "b"], "b")]
    model = MaxentModel(pair, l2=0).fit(examples, [1, 4])
    assert model.probabilities(0, ["a", "b"]) == pytest.approx([0.2, 0.8], abs=0.01)


def test_l1_drops_features_and_weights_restore_the_model():
    model = MaxentModel(pair, l2=0, l1=0.1).fit(EXAMPLES)
    assert 0 < len(model.weights) < 5
    restored = MaxentModel(pair, weights=json.loads(json.dumps(model.weights)))
    assert restored.rank("in", ["en", "dans"]) == model.rank("in", ["en", "dans"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MaxentModel(pair).rank(0, ["a"]), "not fitted"),
        (lambda: MaxentModel(pair).fit([]), "no events"),
        (lambda: MaxentModel(pair).fit([(0, ["a"], "b")]), "example 0"),
        (lambda: MaxentModel(pair).fit([(0, [], "b")]), "one or more candidates"),
        (lambda: MaxentModel(lambda x, y: y).fit(EXAMPLES), "dict or a list"),
        (lambda: MaxentModel(lambda x, y: {"word": y}).fit(EXAMPLES), "'word' must be"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_large_offset_in_a_feature_changes_nothing():
    examples = [(0, [1, 2, 3], 3), (0, [4, 6], 6), (0, [2, 5], 2)]
    small, large = (
        MaxentModel(lambda _, y, offset=offset: {"time": offset + y}).fit(examples)
        for offset in (0, 1.7e9)
    )
    assert large.weights == small.weights != {}
