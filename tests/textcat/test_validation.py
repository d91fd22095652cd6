import math
import random

import numpy as np
import pytest
from made_up_tickets import TEAMS, new_textcat, reloaded, tickets
from scipy.stats import binomtest

from spacy_maxent.textcat.intervals import share_interval
from spacy_maxent.textcat.precision import PrecisionWarning


def test_changed_labels_are_the_first_suspects():
    texts, labels = tickets(200)
    true, changed = list(labels), [5, 50, 120]
    for row in changed:
        labels[row] = min(set(TEAMS) - {labels[row]})
    labels[0] = None
    textcat = new_textcat()
    result = textcat.cross_validate(texts, labels=labels)
    assert sorted(suspect.index for suspect in result.suspects) == changed
    for index, given, predicted, probability, _ in result.suspects:
        assert (given, predicted) == (labels[index], true[index])
        assert probability == result.predictions[index].cats[given]
    assert sorted(result.suspects, key=lambda suspect: suspect.probability) == result.suspects
    assert (result.texts, result.predictions[0], textcat.model) == (199, None, None)
    assert result.accuracy == pytest.approx(196 / 199)
    assert result.interval == pytest.approx(tuple(binomtest(196, 199).proportion_ci()))


@pytest.mark.parametrize("config", [{}, {"max_features": 30, "templates": "words"}])
def test_neither_a_text_nor_its_copy_is_scored_by_a_model_that_saw_it(config):
    rng = random.Random(0)
    texts = [" ".join("".join(rng.choices("abcdefgh", k=5)) for _ in range(4)) for _ in range(120)]
    labels = rng.choices("ab", k=120)
    copies = texts + [text.upper() for text in texts] + [text.replace(" ", "  ") for text in texts]
    result = new_textcat(**config).cross_validate(copies, labels * 3)
    assert result.interval[0] < 0.5 < result.interval[1]
    assert result.interval[1] - result.interval[0] > 0.17  # that of 120 texts, not of 360


def test_labels_that_mean_the_same_overlap():
    texts, labels = tickets(150)
    labels = [
        "payments" if label == "billing" and row % 2 else label for row, label in enumerate(labels)
    ]
    result = new_textcat().cross_validate(texts, labels, folds=3)
    (overlap,) = result.overlaps
    assert overlap[:3] == ("billing", "payments", len(result.suspects))
    assert overlap.share == overlap.texts / (labels.count("billing") + labels.count("payments"))


def test_several_labels_are_cross_validated_as_sets():
    texts, labels = tickets(150)
    sets = [[label] for label in labels]
    sets[7] = sorted({*TEAMS} - {labels[7]})
    result = new_textcat(multilabel=True).cross_validate(texts, sets)
    assert result.suspects[0][:3] == (7, sets[7], [labels[7]])


def test_tiny_sets_are_scored_or_refused():
    result = new_textcat().cross_validate(["red", "green", "blue"], ["a", "b", "c"])
    assert (result.folds, result.texts, result.suspects) == (3, 3, [])
    assert result.accuracy == 0
    with pytest.raises(ValueError, match="two different texts"):
        new_textcat().cross_validate(["same", "Same"], ["a", "b"])
    with pytest.raises(ValueError, match="`folds`"):
        new_textcat().cross_validate(*tickets(20), folds=1)


@pytest.mark.parametrize(("hits", "total"), [(0, 7), (7, 7), (45, 60)])
def test_intervals_are_clopper_and_pearsons(hits, total):
    assert share_interval(hits, total) == pytest.approx(
        tuple(binomtest(hits, total).proportion_ci())
    )


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_precision_target_is_met_on_new_texts_and_saved(multilabel, tmp_path):
    textcat = new_textcat(target_precision=0.95, multilabel=multilabel)
    textcat.cross_validate(*tickets(500, vague=0.3), fit=True)
    loaded, (texts, labels) = reloaded(textcat, tmp_path), tickets(2000, seed=1, vague=0.3)
    pairs = zip(loaded.predict(texts), labels, strict=True)
    right = [own.labels == [label] for own, label in pairs if own.labels]
    assert np.mean(right) >= 0.95
    assert 0.65 < loaded.routing.share == pytest.approx(len(right) / 2000, abs=0.06)
    assert loaded.min_confidence == textcat.routing.confidence > 0.3
    loaded.target_precision = 0.5
    assert loaded.routing.share > textcat.routing.share


def test_a_precision_that_too_few_texts_cannot_show_routes_nothing():
    texts, labels = tickets(40)
    with pytest.warns(PrecisionWarning, match="40 held-out texts cannot show a precision of 95%"):
        textcat = new_textcat(target_precision=0.95).fit(texts, labels)
    assert (textcat.routing.confidence, textcat.min_confidence) == (None, math.inf)
    assert not any(own.labels for own in textcat.predict(texts))
    textcat.target_precision = None
    assert [own.labels[0] for own in textcat.predict(texts)] == labels


def test_a_target_and_a_confidence_exclude_each_other():
    with pytest.raises(ValueError, match="cannot go with `min_confidence`"):
        new_textcat(target_precision=0.9, min_confidence=0.5)
    with pytest.raises(ValueError, match="cannot go with `min_confidence`"):
        new_textcat(target_precision=0.9).min_confidence = 0.5


def test_the_other_label_goes_to_a_person():
    texts, labels = tickets(150)
    texts += ["zzqx vvwk", *(f"nice weather in the park on day {day}" for day in range(30))]
    labels += ["other"] * 31
    textcat = new_textcat(other_label="other", target_precision=0.9)
    assert textcat.cross_validate(texts, labels, fit=True).accuracy == 1
    assert textcat.routing.share == pytest.approx(150 / 181)
    doc = textcat.nlp("nice weather")
    assert (max(doc.cats, key=doc.cats.get), doc._.maxent_labels) == ("other", [])
    with pytest.warns(UserWarning, match="No training text has `other_label`"):
        new_textcat(other_label="Other").fit(texts, labels)
