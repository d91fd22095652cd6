import gzip
import random

import numpy as np
import pytest

from spacy_maxent.ngram.arpa_reader import read_arpa
from spacy_maxent.ngram.arpa_writer import write_arpa
from spacy_maxent.ngram.corpus import BEGIN, END, encode, merge, spell
from spacy_maxent.ngram.methods import get_smoothing
from spacy_maxent.ngram.mixture import Mixture

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=2

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.6\ta\t-0.25
-0.7\tb\t-0.125

\\2-grams:
-0.3\t<s> a\t-0.0625
-0.4\ta b
-0.2\tb </s>

\\3-grams:
-0.1\t<s> a b
-0.05\ta b </s>

\\end\\
"""


def read(tmp_path, text, name="model.arpa"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_arpa(tmp_path / name)


def scores(model, text):
    return model.log10_probs([*model.encode(spell(text.split())), END], [BEGIN]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        ARPA.replace("\n", "\r\n"),
        ARPA.replace("\t", "  ").replace("\n\n", "\n").rstrip(),
        "\ufeff" + ARPA,
        "Built on Monday\n\n" + ARPA.replace("ngram 1=", "ngram  1=     "),
        ARPA.replace("<unk>", "<UNK>"),
        ARPA.replace("-99", "-inf"),
    ],
)
def test_backoff_sums(tmp_path, text):
    model = read(tmp_path, text)
    assert scores(model, "a b") == pytest.approx([-0.3, -0.1, -0.05])
    assert scores(model, "a a c") == pytest.approx([-0.3, -0.0625 - 0.25 - 0.6, -0.25 - 2, -1])
    assert model.ngram_counts() == [5, 3, 2]


@pytest.mark.parametrize(("written", "expected"), [("-100", -100), ("-2000", -99), ("-inf", -99)])
def test_the_lowest_values_are_finite_and_survive_writing(tmp_path, written, expected):
    model = read(tmp_path, ARPA.replace("-2\t<unk>", f"{written}\t<unk>"))
    write_arpa(model, tmp_path / "copy.arpa")
    for found in model, read_arpa(tmp_path / "copy.arpa"):
        assert scores(found, "c") == pytest.approx([-0.5 + expected, -1])


def test_missing_unknown_word_and_history(tmp_path):
    text = ARPA.replace("-2\t<unk>\n", "").replace("-0.4\ta b\n", "")
    model = read(tmp_path, text.replace("1=5", "1=4").replace("2=3", "2=2"))
    assert scores(model, "c a b") == pytest.approx([-0.5 - 100, -0.6, -0.25 - 0.7, -0.05])
    assert scores(model, "a b") == pytest.approx([-0.3, -0.1, -0.05])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2=3", "2=999999999999999", "line 18: the header promises 999999999999999 2-grams"),
        ("ngram 2", "ngram 3", "line 3: expected ngram 2="),
        ("-0.4\ta b", "-0.4\ta", "line 15: expected a log10 probability, 2 word"),
        ("-0.4\ta b", "-0,4\ta b", "line 15: the log10 probability"),
        ("-0.4\ta b", "nan\ta b", "line 15: the log10 probability"),
        ("-0.4\ta b", "0.4\ta b", "line 15: the log10 probability"),
        ("-0.4\ta b", "-0.4\ta b c", "line 15: the back-off weight"),
        ("-0.4\ta b", "-0.4\ta c", "line 15: a word is not among the 1-grams"),
        ("-0.4\ta b", "-0.4\tb </s>", "line 16: this n-gram is already on line 15"),
        ("\\3-grams", "\\4-grams", r"line 18: expected \\3-grams"),
        ("\\end\\", "", "line 20: the file ends before"),
        ("-1\t</s>", "-1\tc", "line 13: </s> is not among"),
        ("\\data\\", "iARPA\n\\data\\", "line 1: this is IRSTLM's"),
        ("\\data\\", "", "no .data. line"),
        pytest.param("-0.4", "1" * 3_000_000, "line 15: the line is over", id="long"),
    ],
)
def test_faults_name_their_line(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, ARPA.replace(old, new))


def test_broken_compression(tmp_path):
    with pytest.raises(ValueError, match="decompressed"):
        read(tmp_path, gzip.compress(ARPA.encode())[:-20], "model.arpa.gz")


def test_fuzzed_files_are_refused_or_give_finite_scores(tmp_path):
    rng, loaded = random.Random(0), 0
    for _ in range(500):
        data = bytearray(ARPA.encode())
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choice(
                [b"", b"9", b"\n", b" ", b"\\", b"\xff", b"e", b"a"]
            )
        try:
            model = read(tmp_path, bytes(data))
        except ValueError as error:
            assert ", line " in str(error)
        else:
            loaded += 1
            assert np.isfinite(scores(model, "a b c a a b")).all()
    assert loaded


def awkward_text(seed, sentences):
    rng = random.Random(seed)
    words = [
        "a",
        "b",
        "é",
        "<s>",
        "</s>",
        "<unk>",
        "<UNK>",
        "x y",
        "\\end\\",
        "%s",
        "-1",
        "p\u00a0q",
    ]
    return [rng.choices(words, k=rng.randint(1, 7)) for _ in range(sentences)]


@pytest.mark.parametrize("name", ["kneser_ney", "witten_bell", "katz", "backoff", "interpolation"])
@pytest.mark.parametrize(
    ("order", "prune", "suffix"),
    [(1, [], ""), (3, [], ".gz"), (5, [0, 0, 1], ".xz"), (2, [], ".bz2")],
)
def test_round_trip_is_exact(tmp_path, name, order, prune, suffix):
    corpus = merge([encode(awkward_text(0, 300))])
    model = get_smoothing(name).estimate(corpus, order, prune)
    write_arpa(model, tmp_path / f"model.arpa{suffix}")
    copy = read_arpa(tmp_path / f"model.arpa{suffix}")
    assert copy.words == model.words
    for words in awkward_text(1, 30):
        text = " ".join(spell(words))
        assert scores(copy, text) == scores(model, text)


@pytest.mark.parametrize("name", ["kneser_ney", "katz", "backoff"])
@pytest.mark.parametrize(("order", "prune"), [(1, []), (3, []), (5, [0, 1, 1])])
def test_kenlm_gives_our_scores(tmp_path, name, order, prune):
    kenlm = pytest.importorskip("kenlm")
    model = get_smoothing(name).estimate(merge([encode(awkward_text(0, 300))]), order, prune)
    write_arpa(model, tmp_path / "model.arpa")
    theirs = kenlm.Model(str(tmp_path / "model.arpa"))
    for words in awkward_text(1, 100):
        words = [*spell(words), "new"]
        values, orders = model.score(np.array([BEGIN, *model.encode(words), END], np.int32))
        expected, lengths, _ = zip(*theirs.full_scores(" ".join(words)), strict=True)
        assert values[1:].tolist() == pytest.approx(expected, abs=1e-5)
        assert tuple(orders[1:]) == lengths


def test_refusal_gives_the_reason_and_keeps_the_old_file(tmp_path):
    (tmp_path / "model.arpa").write_text(ARPA)
    model = get_smoothing("laplace").estimate(merge([encode([["a"]])]), 2)
    with pytest.raises(ValueError, match="'laplace' model: it gives all unseen words"):
        write_arpa(model, tmp_path / "model.arpa")
    assert (tmp_path / "model.arpa").read_text() == ARPA


def test_a_mixture_of_files_without_an_unknown_word_stays_finite(tmp_path):
    model = read(tmp_path, ARPA.replace("-2\t<unk>\n", "").replace("1=5", "1=4"))
    assert scores(Mixture.even([model, model]), "c a") == pytest.approx(scores(model, "c a"))


@pytest.mark.parametrize("inside", ["\f", "\v", "\xa0"])
def test_only_spaces_and_tabs_cut_words(tmp_path, inside):
    word = f"page{inside}break"
    model = read(
        tmp_path,
        ARPA.replace("\tb\t", f"\t{word}\t")
        .replace(" b", f" {word}")
        .replace("\tb ", f"\t{word} "),
    )
    assert model.words[3:] == ["a", word]
    assert model.log10_probs([3, 4, END], [BEGIN]) == pytest.approx([-0.3, -0.1, -0.05])


def test_a_binary_model_is_named_whatever_its_size(tmp_path):
    with pytest.raises(ValueError, match="binary KenLM model"):
        read(tmp_path, b"mmap lm http://kheafield.com/code format version 5\n" + bytes(3 << 20))


def test_gzip_does_not_store_a_temporary_name(tmp_path):
    write_arpa(read(tmp_path, ARPA), tmp_path / "lm.arpa.gz")
    header = (tmp_path / "lm.arpa.gz").read_bytes()
    assert not header[3] & gzip.FNAME or header[10:].startswith(b"lm.arpa\0")
