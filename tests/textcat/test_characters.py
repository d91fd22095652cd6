import random
from collections import Counter

import numpy as np
import pytest

from spacy_maxent.features.characters import CharacterSpace
from spacy_maxent.textcat.bags import count

TEMPLATES = ["chars(lower, 1, 4)", "chars(shape, 2, 2)"]


def random_words(seed, letters="aAb猫😀"):
    rng = random.Random(seed)
    return ["\n", *("".join(rng.choices(letters, k=rng.randrange(1, 7))) for _ in range(60))]


def brute_force(word):
    from spacy.lang.lex_attrs import word_shape

    forms = [("lower", word.lower(), range(1, 5)), ("shape", word_shape(word), [2])]
    return Counter(
        f"chars({name})={gram}"
        for name, form, sizes in ([] if word.isspace() else forms)
        for size in sizes
        for start in range(len(form) + 3 - size)
        if (gram := f"<{form}>"[start : start + size]) not in ("<", ">")
    )


def named(space, words):
    ids, bounds, _ = space.feature_ids(words)
    return [
        Counter(space.name(i) if i >= 0 else None for i in row)
        for row in np.split(ids, bounds[1:-1])
    ]


def test_ngrams_match_brute_force():
    words = random_words(0)
    assert named(CharacterSpace(TEMPLATES), words) == list(map(brute_force, words))


def test_a_fixed_space_reports_each_unknown_ngram():
    growing = CharacterSpace(TEMPLATES)
    growing.feature_ids(random_words(0))
    fixed = CharacterSpace.from_state(growing.keep(np.arange(0, len(growing), 2)).to_state())
    known = {growing.name(i) for i in range(0, len(growing), 2)}
    words = random_words(1, "aAbz猫")
    assert named(fixed, words) == [
        Counter(name if name in known else None for name in brute_force(word).elements())
        for word in words
    ]


@pytest.mark.parametrize(
    "text",
    [
        "chars(lower)",
        "chars(lower, 3, 2)",
        "chars(lower, 0, 2)",
        "chars(lower, 1, 9)",
        "chars(pos, 1, 2)",
    ],
)
def test_bad_templates_are_refused(text):
    with pytest.raises(ValueError, match="template"):
        CharacterSpace([text])


@pytest.mark.parametrize(
    ("values", "value"),
    [("count", float), ("binary", bool), ("tfidf", lambda times: 1 + np.log(times))],
)
def test_bags_count_like_a_counter(values, value):
    rng = np.random.default_rng(0)
    rows = [rng.integers(-1, top, size) for top, size in [(3, 900), (9, 0), (500, 64), (2, 1)]]
    bounds = np.cumsum([0, *map(len, rows)])
    bags = count(np.concatenate(rows).astype(np.int32), bounds, values)
    for number, row in enumerate(rows):
        expected = Counter(row.tolist())
        own = slice(*bags.starts[number : number + 2])
        assert bags.unknown[number] == expected.pop(-1, 0)
        assert bags.ids[own].tolist() == list(expected)
        np.testing.assert_allclose(bags.values[own], list(map(value, expected.values())), 1e-6)
