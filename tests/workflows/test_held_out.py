import random

import pytest

from spacy_maxent.formats import Record
from spacy_maxent.workflows.held_out import HeldOutSample


def split(items, *limits):
    held_out = HeldOutSample(*limits)
    return list(held_out.rest(items)), held_out.items


@pytest.mark.parametrize("limits", [(0.2,), (0.5, 40), (0.5, 1000, 300)])
def test_nothing_is_lost_and_copies_stay_together(limits):
    rng = random.Random(0)
    texts = [f"text {rng.randrange(700)}" for _ in range(2000)]
    rest, unseen = split(texts, *limits)
    assert sorted(rest + unseen) == sorted(texts)
    assert unseen and not set(rest) & set(unseen)


def test_the_share_and_the_limits_hold():
    texts = [f"text {n:04}" for n in range(5000)]
    assert len(split(texts, 0.2)[1]) == pytest.approx(1000, rel=0.1)
    assert len(split(texts, 0.2, 1000, 90)[1]) == 10
    assert split(texts, 0) == (texts, [])


def test_a_limited_sample_comes_from_the_whole_stream():
    unseen = split([f"{n:04}" for n in range(5000)], 0.2, 100)[1]
    assert len(unseen) == 100
    assert 35 < sum(text >= "2500" for text in unseen) < 65


def test_every_label_stays_in_training():
    records = [Record(f"text {n}", labels=[f"label {n % 50}"]) for n in range(100)]
    rest, unseen = split(records, 0.9)
    assert len({record.labels[0] for record in rest}) == 50
    assert len(unseen) > 30
