"""Every count-based method against a brute-force version, on random small texts."""

import itertools
import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

from spacy_maxent.ngram.corpus import BEGIN, END, UNKNOWN, encode, merge
from spacy_maxent.ngram.flat_smoothing import FlatSmoothing
from spacy_maxent.ngram.methods import METHODS, get_smoothing
from spacy_maxent.ngram.smoothing import Backoff, Interpolation, Katz, KneserNey

COUNT_BASED = [name for name in METHODS if name != "maxent"]


def random_corpus(seed, sentences=60, words=12):
    rng = random.Random(seed)
    vocabulary = [f"w{i}" for i in range(words)] + ["<unk>"] * (seed % 2)
    weights = [1 / (rank + 1) for rank in range(len(vocabulary))]
    return merge(
        [encode(rng.choices(vocabulary, weights, k=rng.randint(1, 8)) for _ in range(sentences))]
    )


def ngram_counts(corpus, order):
    counts, sentence = Counter(), ()
    for word in corpus.stream.tolist():
        sentence = (word,) if word == BEGIN else (*sentence, word)
        if word != BEGIN:
            counts.update(sentence[-n:] for n in range(1, min(order, len(sentence)) + 1))
    return counts


def flat_probabilities(name, counts, size):
    """For the counts of all outcomes, of which there are `size`."""
    total, unseen = counts.sum(), size - np.count_nonzero(counts)
    if not total:
        return np.full(len(counts), 1 / size)
    if name in ("mle", "laplace", "lidstone"):
        added = {"mle": 0, "laplace": 1, "lidstone": 0.01}[name]
        return (counts + added) / (total + added * size)
    kept = np.maximum(counts - 0.75, 0) if name == "absolute" else 0.7 * counts
    rest = 1 - kept.sum() / total
    return np.where(counts, kept / total, rest / unseen) if unseen else kept / total + rest / size


def katz_discounts(counts):
    having = Counter(counts)
    for k in range(7, 1, -1):
        if all(having[c] for c in range(1, k + 1)) and (k + 1) * having[k + 1] != having[1]:
            common = (k + 1) * having[k + 1] / having[1]
            ratios = {
                c: ((c + 1) * having[c + 1] / having[c] / c - common) / (1 - common)
                for c in range(1, k + 1)
            }
            if all(0 < ratio < 1 for ratio in ratios.values()):
                return lambda c, ratios=ratios: c * (1 - ratios.get(c, 1))
    return lambda c: min(c, 3) / 2


def kneser_ney_discounts(counts):
    t = Counter(counts)
    if all(t[c] for c in (1, 2, 3, 4)):
        y = t[1] / (t[1] + 2 * t[2])
        found = [0] + [c - (c + 1) * y * t[c + 1] / t[c] for c in (1, 2, 3)]
        if min(found[1:]) > 0:
            return lambda c: found[min(c, 3)]
    return lambda c: min(c, 3) / 2


def brute_force(method, corpus, order):
    """A function from a history to the probabilities of the words with ids from 1."""
    counts, size, name = ngram_counts(corpus, order), len(corpus.words) - 1, method.name
    if name == "kneser_ney":
        before = Counter(ngram[1:] for ngram in counts)
        counts = Counter(
            {g: c if len(g) == order or g[0] == BEGIN else before[g] for g, c in counts.items()}
        )

    def after(history):
        return np.array([counts[(*history, word)] for word in range(1, size + 1)])

    @cache
    def distribution(history):
        seen = after(history)
        if isinstance(method, FlatSmoothing):
            return flat_probabilities(name, seen, size)
        if name == "interpolation":
            rows = [np.ones(size)] + [after(history[i:]) for i in range(len(history), -1, -1)]
            used = [(w, row) for w, row in zip(method.weights, rows, strict=False) if row.any()]
            return sum(w * row / row.sum() for w, row in used) / sum(w for w, _ in used)
        lower = distribution(history[1:]) if history else np.full(size, 1 / size)
        total, types = seen.sum(), np.count_nonzero(seen)
        if not total:
            return lower
        if name == "witten_bell" or (name == "backoff" and not history):
            return (seen + types * lower) / (total + types)
        if name == "backoff":
            kept = method.share * seen * (seen > method.cutoff)
        else:
            of_order = [c for ngram, c in counts.items() if len(ngram) == len(history) + 1]
            discount = (katz_discounts if name == "katz" else kneser_ney_discounts)(of_order)
            kept = np.array([c - discount(c) for c in seen])
        own = kept / (total + (kept.sum() == total))
        if name == "kneser_ney" or not history or kept.all():
            return own + (1 - own.sum()) * lower
        return np.where(kept, own, (1 - own.sum()) * lower / lower[kept == 0].sum())

    return distribution


def some_histories(corpus, order, seed):
    rng = random.Random(seed)
    seen = [g[:-1] for g in ngram_counts(corpus, order)]
    words = range(UNKNOWN, len(corpus.words))
    made_up = [tuple(rng.choices(words, k=rng.randrange(order))) for _ in range(15)]
    return [(), *rng.choices(seen, k=25), *made_up]


@pytest.mark.parametrize("name", [*COUNT_BASED, "cutoff"])
@pytest.mark.parametrize(
    ("seed", "order", "words"), [(0, 1, 12), (1, 2, 3), (2, 3, 150), (3, 4, 12), (4, 8, 4)]
)
def test_agrees_with_brute_force(name, seed, order, words):
    method = {
        "interpolation": Interpolation([0.05 * (n + 1) for n in range(order + 1)]),
        "cutoff": Backoff(0.8, 1),
    }.get(name) or get_smoothing(name)
    corpus = random_corpus(seed, 200, words)
    model, expected = method.estimate(corpus, order), brute_force(method, corpus, order)
    for history in some_histories(corpus, order, seed):
        np.testing.assert_allclose(model.distribution(history)[1:], expected(history), rtol=2e-5)


@pytest.mark.parametrize("name", COUNT_BASED)
@pytest.mark.parametrize("prune", [[], [0, 1], [0, 0, 2], [0, 1000]])
def test_sums_to_one_and_only_mle_gives_zero(name, prune):
    tiny = [[["a"]], [["<unk>"]], [["a", "a", "a"]] * 50, [list("abracadabra")] * 3]
    corpora = [merge([encode(text)]) for text in tiny] + [random_corpus(seed) for seed in (5, 6)]
    for corpus, order in itertools.product(corpora, (3, 6)):
        model = get_smoothing(name).estimate(corpus, order, prune)
        for history in some_histories(corpus, order, 0):
            probabilities = model.distribution(history)
            assert probabilities.sum() == pytest.approx(1, abs=1e-5)
            assert name == "mle" or probabilities[1:].min() > 0


@pytest.mark.parametrize("name", COUNT_BASED)
@pytest.mark.parametrize("n", [1, 2, 3])
def test_joint_probabilities(name, n):
    corpus, method = random_corpus(2, 20, 4), get_smoothing(name)
    model, counts = method.estimate(corpus, 3), ngram_counts(corpus, 3)
    ngrams = list(itertools.product(range(1, len(corpus.words)), repeat=n))
    found = [10 ** model.joint_log10_prob(ngram) for ngram in ngrams]
    assert sum(found) == pytest.approx(1, abs=1e-5)
    if isinstance(method, FlatSmoothing):
        expected = flat_probabilities(name, np.array([counts[g] for g in ngrams]), len(ngrams))
        np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_pruning_drops_exactly_the_rare_ngrams():
    corpus = random_corpus(0, 300)
    counts = ngram_counts(corpus, 4)
    expected = [
        sum(len(ngram) == n and count > limit for ngram, count in counts.items())
        for n, limit in ((2, 0), (3, 2), (4, 2))
    ]
    assert KneserNey().estimate(corpus, 4, [0, 0, 2]).ngram_counts()[1:] == expected


def test_fitted_interpolation_weights_beat_all_on_a_grid():
    rng = random.Random(0)

    def sentence():
        steps = rng.choices([1, 2, 3, None], [5, 2, 1, 3], k=9)
        return list(
            map(
                str,
                itertools.accumulate(
                    steps, lambda w, s: (w + s) % 60 if s else rng.randrange(60), initial=0
                ),
            )
        )

    corpus = merge([encode(sentence() for _ in range(300))])
    fitted = Interpolation().estimate(corpus, 3)
    test = np.array([i for _ in range(500) for i in (BEGIN, *fitted.encode(sentence()), END)], "i")

    def loss(model):
        return -model.score(test)[0][test != BEGIN].mean()

    grid = itertools.product([0.02, 0.1, 0.3, 0.9], repeat=4)
    assert loss(fitted) < 1.003 * min(loss(Interpolation(w).estimate(corpus, 3)) for w in grid)


def test_a_long_stream_scores_as_its_sentences_do():
    corpus = random_corpus(0, 900)
    model = KneserNey().estimate(corpus, 6)
    sentences = np.split(corpus.stream, np.flatnonzero(corpus.stream == BEGIN)[1:])
    for whole, parts in zip(
        model.score(corpus.stream), zip(*map(model.score, sentences), strict=True), strict=True
    ):
        np.testing.assert_array_equal(whole, np.concatenate(parts))


@pytest.mark.parametrize(
    "make",
    [lambda: KneserNey([0, 1, 1]), lambda: KneserNey([1]), lambda: Katz(1), lambda: Backoff(1.0),
     lambda: Interpolation([0, 1]), lambda: Interpolation([1, 1]).estimate(random_corpus(0), 3)],
)  # fmt: skip
def test_bad_settings_are_refused(make):
    with pytest.raises(ValueError, match="`"):
        make()
