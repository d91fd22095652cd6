import random

import numpy as np
import pytest
import srsly
from scipy.optimize import minimize
from scipy.special import logsumexp
from shared_data import ROOT

from spacy_maxent.loglinear import TRAINERS, get_trainer
from spacy_maxent.ngram.corpus import BEGIN, END, encode, merge
from spacy_maxent.ngram.maxent_features import context_keys, templates
from spacy_maxent.ngram.maxent_objective import ChoiceObjective
from spacy_maxent.ngram.maxent_smoothing import MaxEnt
from spacy_maxent.ngram.restoring import model_from_state
from spacy_maxent.ngram.smoothing import KneserNey
from spacy_maxent.ngram.word_classes import induce_classes
from spacy_maxent.storage import ModelFileError


def sentences(seed, count, size=8):
    """Words of kinds a, b and c in turn. The last usually repeats the number of the first."""
    rng = random.Random(seed)
    for _ in range(count):
        first, middle, other = (rng.randrange(size) for _ in range(3))
        yield [f"a{first}", f"b{middle}", f"c{first if rng.random() < 0.8 else other}"]


def corpus_of(*arguments):
    return merge([encode(sentences(*arguments))])


def loss(model, text):
    stream = np.array([i for words in text for i in (BEGIN, *model.encode(words), END)], np.int32)
    return -model.score(stream)[0][stream != BEGIN].mean()


@pytest.mark.parametrize(
    ("order", "prune", "settings"),
    [(3, [], {}), (1, [], {"skip": False}), (2, [], {"classes": 0}), (5, [0, 1, 2], {})],
)
def test_is_exactly_normalised(order, prune, settings):
    rng = random.Random(0)
    for corpus in (corpus_of(0, 80), merge([encode([["a"]])])):
        model = model_from_state(MaxEnt(**settings).estimate(corpus, order, prune).to_state())
        words = range(END + 1, len(model.words))
        for length in range(5):
            for history in (corpus.stream[:length].tolist(), rng.choices(words, k=length)):
                scored = [10 ** model.log10_probs([w], history)[0] for w in range(len(model.words))]
                assert sum(scored) == pytest.approx(1, abs=1e-5) and min(scored[1:]) > 0
                assert model.distribution(history) == pytest.approx(scored, rel=1e-5)


def test_matches_a_dense_model_fitted_by_scipy():
    corpus = corpus_of(1, 25, 3)
    stream, outcomes = corpus.stream.tolist(), range(1, len(corpus.words))
    events = [
        ((stream[i - 2] if stream[i - 1] != BEGIN else None, stream[i - 1]), word)
        for i, word in enumerate(stream)
        if word != BEGIN
    ]

    def features(history, w):
        u, v = history
        return [("own", w), ("bigram", v, w)] + [("trigram", u, v, w), ("skip", u, w)] * (
            u is not None
        )

    names = list(
        {*(f for event in events for f in features(*event)), *(("own", w) for w in outcomes)}
    )
    values = np.array(
        [[[f in features(h, w) for f in names] for w in outcomes] for h, _ in events], float
    )
    variances = {"own": 2, "bigram": 1.2 * 2.5, "trigram": 0.9 * 2.5, "skip": 0.35 * 2.5}
    precisions = np.array([1 / variances[name[0]] for name in names])

    def log_probs(weights):
        scores = values @ weights
        return scores - logsumexp(scores, axis=1, keepdims=True)

    def objective(weights):
        right = log_probs(weights)[range(len(events)), [word - 1 for _, word in events]]
        return precisions @ weights**2 / 2 - right.sum()

    expected = np.exp(log_probs(minimize(objective, np.zeros(len(names))).x))
    model = MaxEnt(classes=0, trainer=get_trainer("lbfgs", tolerance=0)).estimate(corpus, 3)
    for (history, _), row in zip(events, expected, strict=True):
        found = model.distribution([word for word in history if word is not None])
        assert found[1:] == pytest.approx(row, abs=1e-3)


def test_gradient_matches_finite_differences():
    corpus, rng = corpus_of(2, 200), np.random.default_rng(0)
    classes, chosen = induce_classes(corpus, 4), templates(3, True, True)
    objective = ChoiceObjective(
        classes, np.arange(len(classes)) != BEGIN, corpus.stream[corpus.stream > BEGIN],
        context_keys(corpus.stream, classes, chosen), [2, 1, 0.5, 3, 1, 1], [0, 1, 0, 0, 2],
    )  # fmt: skip
    weights, direction, gradient = rng.normal(size=(3, objective.size))
    above, below = (objective.evaluate(weights + h * direction, gradient) for h in (1e-5, -1e-5))
    objective.evaluate(weights, gradient)
    assert gradient @ direction == pytest.approx((above - below) / 2e-5, rel=1e-5)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_every_trainer_beats_kneser_ney_where_skips_matter(trainer):
    corpus, test = corpus_of(3, 100), list(sentences(4, 300))
    found = loss(MaxEnt(trainer=trainer).estimate(corpus, 3), test)
    assert found == pytest.approx(loss(MaxEnt().estimate(corpus, 3), test), rel=0.02)
    assert found < 0.95 * loss(KneserNey().estimate(corpus, 3), test)


def test_matched_orders_and_counts_are_those_of_the_ngrams():
    corpus, test = corpus_of(5, 60), corpus_of(5, 60).stream
    test[test > END] = np.random.default_rng(0).permutation(test[test > END])
    ours, counted = MaxEnt().estimate(corpus, 3), KneserNey().estimate(corpus, 3)
    assert ours.ngram_counts() == counted.ngram_counts()
    for stream in (corpus.stream, test):
        assert (ours.score(stream)[1] == counted.score(stream)[1])[stream != BEGIN].all()


def test_classes_follow_the_kinds_of_words():
    corpus = corpus_of(6, 400)
    found = set(
        zip(induce_classes(corpus, 5)[3:], (word[0] for word in corpus.words[3:]), strict=True)
    )
    assert len(found) == len({number for number, _ in found}) == 3


def test_altered_arrays_are_refused():
    state = MaxEnt().estimate(corpus_of(0, 30), 3).to_state()
    for name in ("outcomes", "bounds", "factors"):
        altered = {**state["of_word"], name: np.full_like(state["of_word"][name], 10**9)}
        altered["factors"] = altered["factors"] * (-1 if name == "factors" else 1)
        with pytest.raises(ModelFileError, match=name):
            model_from_state({**state, "of_word": altered})


def test_beats_kneser_ney_on_a_small_text_with_many_rare_words():
    train, dev = (
        [row["text"][a:b].split() for row in srsly.read_jsonl(path) for a, b in row["sents"]]
        for path in (ROOT / "corpus/train.jsonl", ROOT / "corpus/dev.jsonl")
    )
    corpus = merge([encode(train)], min_count=2)
    assert loss(MaxEnt().estimate(corpus, 3), dev) < loss(KneserNey().estimate(corpus, 3), dev)


@pytest.mark.parametrize("words", [300, 1500])  # either side of what counts as a small group
def test_scoring_agrees_with_the_plain_sum_where_contexts_have_many_features(words):
    rng = random.Random(0)
    text = [[*rng.choices("abc", k=2), f"w{i % words}", rng.choice("abc")] for i in range(3000)]
    corpus = merge([encode(text)])
    model, stream = MaxEnt(classes=0).estimate(corpus, 3), corpus.stream[:60].tolist()
    for end in range(1, len(stream)):
        history = stream[end - 1 - (end - 1) % 6 : end]
        for word in {stream[end], 7, 40} - {BEGIN}:
            expected = model.distribution(history)[word]
            assert 10 ** model.log10_probs([word], history)[0] == pytest.approx(expected, rel=1e-5)
