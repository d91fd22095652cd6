import pickle
import random

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_maxent import storage, token_attribute
from spacy_maxent.features.space import FeatureSpace
from spacy_maxent.features.templates import expand_presets, parse_template
from spacy_maxent.key_table import ABSENT, KeyTable
from spacy_maxent.tokens import reader_of, types

TEMPLATES = ["lower", "lower[-1] & shape[0]", "suffix2[2] & orth[-2] & lower[1]"]
WORDS = ["The", "the", "cat", "Sat", "42", ".", "\n", "  ", "naïve", "猫", "<edge"]
nlp = spacy.blank("en")


def random_docs(seed, words=WORDS):
    rng = random.Random(seed)
    return [Doc(nlp.vocab, words=rng.choices(words, k=rng.randrange(9))) for _ in range(40)]


def named_features(space, docs):
    batch = reader_of(nlp).read(docs)
    ids = space.feature_ids(space.slot_ids(batch, batch.words))
    return [[space.name(i) if i != ABSENT else None for i in row] for row in ids]


def brute_force(docs):
    read = {
        "lower": lambda token: token.lower_,
        "shape": lambda token: token.shape_,
        "orth": lambda token: token.text,
        "suffix2": lambda token: token.lower_[-2:],
    }
    for doc in docs:
        words = [token for token in doc if not token.is_space]
        for i in range(len(words)):
            yield [
                " & ".join(
                    f"{name}[{offset}]="
                    + (read[name](words[i + offset]) if 0 <= i + offset < len(words) else "<edge>")
                    for name, offset in parse_template(template)
                )
                for template in TEMPLATES
            ]


@pytest.mark.parametrize("seed", range(3))
def test_features_match_brute_force(seed):
    docs = random_docs(seed)
    assert named_features(FeatureSpace(TEMPLATES), docs) == list(brute_force(docs))


@pytest.mark.parametrize(
    "copy",
    [
        lambda space: space,
        lambda space: pickle.loads(pickle.dumps(space)),
        lambda space: FeatureSpace.from_state(
            storage.from_bytes(storage.to_bytes("test", space.to_state()), "test")
        ),
    ],
)
def test_a_fixed_space_finds_exactly_the_kept_features(copy):
    growing = FeatureSpace(TEMPLATES)
    named_features(growing, random_docs(0))
    kept = np.arange(0, len(growing), 3)
    names = [growing.name(i) for i in kept]
    fixed = copy(growing.keep(kept))
    docs = random_docs(1, [*WORDS, "unseen"])
    assert [fixed.name(i) for i in range(len(fixed))] == names
    assert named_features(fixed, docs) == [
        [name if name in names else None for name in row] for row in brute_force(docs)
    ]


def test_a_full_cache_starts_afresh_with_the_same_answers(monkeypatch):
    monkeypatch.setattr(types, "MAX_TYPES", 3)
    reader_of(nlp).types.is_full = True
    space = FeatureSpace(TEMPLATES)
    for doc in random_docs(2):
        assert named_features(space, [doc]) == list(brute_force([doc]))


def test_docs_from_different_pipelines_share_a_batch():
    docs = [spacy.blank("en")("Quokka runs"), spacy.blank("en")("Wombat sleeps")]
    assert named_features(FeatureSpace(TEMPLATES), docs) == list(brute_force(docs))


def test_registered_attribute_runs_once_per_type():
    calls = []

    @token_attribute("counted_length")
    def length(text):
        calls.append(text)
        return str(len(text))

    features = named_features(FeatureSpace(["counted_length"]), [nlp("a bb a bb a")])
    assert features[:2] == [["counted_length[0]=1"], ["counted_length[0]=2"]]
    assert calls == ["a", "bb"]


def test_attributes_are_worked_out_only_for_the_words_that_events_look_at():
    calls = []
    token_attribute("watched")(lambda text: calls.append(text) or text)
    space, batch = FeatureSpace(["watched[-1] & watched[0]"]), reader_of(nlp).read(["a b c d e"])
    ((feature,),) = space.feature_ids(space.slot_ids(batch, batch.words, np.array([3], np.int32)))
    assert (space.name(feature), calls) == ("watched[-1]=c & watched[0]=d", ["c", "d"])


def test_an_attribute_that_fails_leaves_no_wrong_rows():
    token_attribute("picky")(lambda text: None if text == "bad" else text)
    space = FeatureSpace(["picky"])
    with pytest.raises(ValueError, match="return a string"):
        named_features(space, [nlp("good bad")])
    assert named_features(space, [nlp("good")]) == [["picky[0]=good"]]


def test_annotations_are_read_and_must_be_set():
    space = FeatureSpace(["pos[0] & lower[0]"])
    tagged = Doc(nlp.vocab, words=["Go"], pos=["VERB"])
    assert named_features(space, [tagged, nlp(" ")]) == [["pos[0]=VERB & lower[0]=go"]]
    with pytest.raises(ValueError, match="sets POS earlier"):
        named_features(space, [nlp("Go")])


@pytest.mark.parametrize(
    "text", ["", "lower[", "lower[1.5]", "lower &", "lower[999]", "nonsense[0]", "lower[there]"]
)
def test_bad_templates_are_refused(text):
    with pytest.raises(ValueError, match="template|attribute|Offsets"):
        FeatureSpace([text])


def test_fuzzed_templates_parse_or_raise_value_error():
    rng = random.Random(0)
    pieces = ["lower", "shape", "[", "]", "-", "1", "0", "&", " ", "[0]", "²", "\n", "٣"]
    parsed = 0
    for _ in range(5000):
        try:
            template = parse_template("".join(rng.choices(pieces, k=rng.randrange(1, 6))))
        except ValueError:
            continue
        parsed += 1
        assert parse_template(" & ".join(map(str, template))) == template
    assert parsed > 100


def test_presets_expand_inside_lists():
    presets = {"small": ["lower", "shape"]}
    assert expand_presets(["small", "shape", "pos"], presets) == ["lower", "shape", "pos"]
    with pytest.raises(ValueError, match="small"):
        expand_presets("large", presets)


def test_key_table_numbers_keys_like_a_dict():
    keys = np.random.default_rng(0).integers(0, 5000, (20_000, 1)).astype(np.uint64)
    expected = {}
    for key in keys[:, 0].tolist():
        expected.setdefault(key, len(expected))
    table = KeyTable()
    ids, firsts = table.add(keys)
    assert ids.tolist() == [expected[key] for key in keys[:, 0].tolist()]
    assert keys[firsts, 0].tolist() == list(expected)
    assert table.find(np.array([[5001]], np.uint64))[0].tolist() == [ABSENT]
