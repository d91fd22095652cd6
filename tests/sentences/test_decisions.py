import itertools
import random

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_maxent.sentences.clauses import cut_at_likeliest
from spacy_maxent.sentences.gold import gold_starts, project_starts
from spacy_maxent.sentences.kinds import Kind, token_kind

vocab = spacy.blank("en").vocab


def cut_by_recursion(ranks, start, end, limit):
    gaps = [gap for gap in range(start + 1, end) if ranks[gap] >= 0]
    if end - start <= limit or not gaps:
        return [start]
    best = max(gaps, key=ranks.__getitem__)
    return cut_by_recursion(ranks, start, best, limit) + cut_by_recursion(ranks, best, end, limit)


@pytest.mark.parametrize("seed", range(30))
def test_length_cap_matches_recursion(seed):
    rng = random.Random(seed)
    size, limit = rng.randint(1, 60), rng.randint(1, 12)
    ranks = np.array(rng.sample(range(-10, 100), size))
    bounds = sorted({0, size, *rng.choices(range(size), k=3)})
    starts = np.full(size, -1)
    starts[bounds[:-1]] = 1
    cut_at_likeliest(ranks, limit, starts)
    assert np.flatnonzero(starts == 1).tolist() == [
        start
        for first, end in itertools.pairwise(bounds)
        for start in cut_by_recursion(ranks, first, end, limit)
    ]


@pytest.mark.parametrize(
    ("words", "marks", "expected"),
    [
        ("a b c", [True, False, True], [1, -1, 1]),
        ("a b c", [True, None, True], [1, -1, 1]),
        ("a b c", [True, None, None], [1, 0, 0]),
        ("a b c d", [True, False, None, True], [1, -1, 0, 1]),
        ("a \n c", [True, True, False], [1, -1, 1]),
    ],
)
def test_gold_starts(words, marks, expected):
    assert gold_starts(Doc(vocab, words=words.split(" "), sent_starts=marks)).tolist() == expected


def test_gold_is_projected_by_characters():
    words = ["Don't", "do", "it", ".", "then", "Cannot", "go"]
    reference = Doc(vocab, words=words, sent_starts=[True, False, False, False, True, True, False])
    predicted = Doc(vocab, words=["Do", "n't", "do", "it.then", "\n", "Can", "not", "go"])
    assert project_starts(reference, predicted).tolist() == [1, -1, -1, -1, -1, 1, -1, -1]
    assert not project_starts(predicted, reference).any()


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        (Kind.FULL_STOP, "。 । ۔ ։ ። ។"),
        (Kind.QUESTION, "? ？ ؟"),
        (Kind.ELLIPSIS, "... … .."),
        (Kind.DOTTED, "U.S. p.m. z.B."),
        (Kind.CITED, "shown.12 shown.[3 shown.²"),
        (Kind.EMOJI, "😀 :) ❤ 🏽"),
        (Kind.ADDRESS, "a@b.org notes.txt https://example.org/a"),
        (Kind.NUMERIC, "3.14 2nd"),
    ],
)
def test_token_kinds(kind, texts):
    assert {token_kind(text) for text in texts.split()} == {kind}
