from itertools import product

import numpy as np
import pytest

from spacy_maxent.loglinear import maximum_entropy

FRENCH = ["en", "à", "sur", "dans", "au-cours-de", "pendant", "selon"]
TABLE = list(product(["in", "on"], FRENCH))
STEPS = [
    (lambda cell: cell[1] in ("en", "à"), 0.6),
    ({("in", "en"), ("in", "à")}, 0.4),
    (lambda cell: cell[0] == "in", 0.5),
    (lambda cell: cell[1] == "sur", 0.1),
]


def solved(*arguments):
    return list(maximum_entropy(*arguments).values())


def test_five_outcomes():
    assert solved("abcde") == pytest.approx([1 / 5] * 5)
    assert solved("abcde", [({"a", "b"}, 0.3)]) == pytest.approx(
        [3 / 20] * 2 + [7 / 30] * 3, abs=1e-7
    )


@pytest.mark.parametrize(
    ("count", "for_in", "for_on"),
    [
        (0, [1 / 14] * 3, [1 / 14] * 3),
        (1, [0.15, 0.04, 0.04], [0.15, 0.04, 0.04]),
        (2, [0.2, 0.04, 0.04], [0.1, 0.04, 0.04]),
        (3, [0.2, 0.02, 0.02], [0.1, 0.06, 0.06]),
        (4, [0.2, 0.025, 0.01875], [0.1, 0.075, 0.05625]),
    ],
)
def test_the_joint_table(count, for_in, for_on):
    expected = np.repeat([for_in, for_on], [2, 1, 4], axis=1).ravel()
    assert solved(TABLE, STEPS[:count]) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_die_with_a_stated_mean_is_geometric(unit):
    die = np.array(solved(range(1, 7), [(lambda face: face * unit, 4.5 * unit)]))
    assert die @ np.arange(1, 7) == pytest.approx(4.5, abs=1e-6)
    assert np.ptp(die[1:] / die[:-1]) < 1e-9


def test_targets_of_0_and_1_give_exact_zeros():
    assert solved("abcd", [("a", 0)])[0] == 0
    assert solved("abcd", [(["a", "b"], 1), ({"b": 1}, 0)]) == [1, 0, 0, 0]


def test_zeros_that_only_follow_from_several_constraints():
    constraints = [({"a", "b"}, 0.5), ("a", 0.5), ({"c", "d"}, 0.5)]
    assert solved("abcd", constraints) == pytest.approx([0.5, 0, 0.25, 0.25], abs=1e-7)


@pytest.mark.parametrize("seed", range(40))
def test_the_expectations_of_any_distribution_can_be_met_with_no_less_entropy(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 30)
    source = rng.dirichlet(np.ones(size)) * (rng.random(size) < rng.random())
    source[0] += 1 - source.sum()
    features = rng.integers(0, 2 + seed % 3, (rng.integers(1, 20), size))
    found = np.array(solved(range(size), [(dict(enumerate(f)), f @ source) for f in features]))
    np.testing.assert_allclose(features @ found, features @ source, atol=1e-6)
    entropies = [-p @ np.log(p + 1e-300) for p in (found, source)]
    assert entropies[0] >= entropies[1] - 1e-5


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([("a", 0.7), ("c", 0.1), ("b", 0.7)], "Constraints 0, 2 .* contradict"),
        ([("a", 0.3), ("a", 0.3001)], "Constraints 0, 1 .* contradict"),
        ([({"a", "b"}, 0.3), ("a", 0.3001)], "Constraints 0, 1 .* contradict"),
        ([("a", 1), ("a", 0)], "Constraints 0, 1 .* contradict"),
        ([("a", 0.5), ("b", 1.2)], "Constraint 1 .* outside"),
        ([({"z"}, 0.5)], "'z', which is not an outcome"),
        ([("ab", 0.5)], "'ab', which is not an outcome"),
        ([("a", float("nan"))], "target"),
    ],
)
def test_impossible_constraints_are_named(constraints, message):
    with pytest.raises(ValueError, match=message):
        maximum_entropy("abcd", constraints)
