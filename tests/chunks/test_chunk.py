"""What holds for every text, and which cuts are preferred."""

import itertools
import json
import pickle
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_maxent.chunks import Chunker, TokenCount, chunk, costs
from spacy_maxent.chunks.cuts import SLIVER_SHARE, cheapest_cuts

LENGTHS = {
    "characters": len,
    "bytes": lambda text: len(text.encode()),
    "words": lambda text: len(text.split()),
    "with special tokens": lambda text: 2 + len(re.findall(r"\w{1,4}|\S", text)),
    "superadditive": lambda text: len(text) + len(text) ** 2 // 50,
    "erratic": lambda text: len(text) // 2 + sum(map(ord, text)) % 4,
}
PIECES = [
    *[
        "The cat sat.",
        "Dr. Lowe left, and it rained!",
        "word",
        "x" * 30,
        "a/b/c",
        "e\u0301",
        "👩‍💻",
    ],
    *[
        "你好，世界。",
        " ",
        " ",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\t",
        "\xa0",
        "\u2028",
        "\x00",
        "\ufeff",
    ],
    *["# ", "\n## Title\n", "\n```\n", "\n- ", "\n> ", "\n---\n", "\n|a|b|\n|-|-|\n", "\n    "],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.text(max_size=80)
MARKUPS = st.sampled_from([None, "markdown"])
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
each_length = pytest.mark.parametrize("length", LENGTHS.values(), ids=LENGTHS)

SENTENCES = [
    f"{name} {action}."
    for name in ("Anna", "The old baker", "Dr. Lowe", "Nobody in the town")
    for action in ("left early", "paid 4.50 for the U.S. edition", "sang, danced and went home")
]


def texts(*arguments, **options):
    return [each.text for each in chunk(*arguments, **options)]


@each_length
@seeded
@given(TEXTS, st.integers(4, 90), MARKUPS)
def test_chunks_fit_and_cover_the_text_once(length, text, max_size, markup):
    chunks = chunk(text, max_size, length=length, markup=markup)
    for each in chunks:
        assert each.text == text[each.start : each.end] == each.text.strip() != ""
        assert length(each.text) <= max_size
    assert all(left.end <= right.start for left, right in itertools.pairwise(chunks))
    assert len(chunks) <= 1 or length(text.strip()) > max_size or len(text) > 7 * max_size
    assert "".join("".join(each.text for each in chunks).split()) == "".join(text.split())


@each_length
@seeded
@given(TEXTS, st.integers(4, 90), MARKUPS)
def test_only_a_word_that_is_too_long_is_cut(length, text, max_size, markup):
    cuts = {each.end for each in chunk(text, max_size, length=length, markup=markup)}
    for word in re.finditer(r"[^\s，。]+", text):
        if cuts.intersection(range(word.start() + 1, word.end())):
            # With the mark after it, which makes Chinese words end.
            assert length(re.match(r"\S+", text[word.start() :])[0]) > max_size


@each_length
@seeded
@given(TEXTS, st.integers(4, 90), st.floats(0, 0.99), MARKUPS)
def test_overlap_stays_within_both_sizes(length, text, max_size, share, markup):
    overlap = int(share * max_size)
    chunks = chunk(text, max_size, overlap, length, markup)
    assert all(length(each.text) <= max_size for each in chunks)
    for left, right in itertools.pairwise(chunks):
        assert left.start < right.start and left.end < right.end
        assert not text[left.end : right.start].strip()
        assert left.end <= right.start or length(text[right.start : left.end]) <= overlap


@seeded
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 30)), min_size=1, max_size=9))
def test_the_search_finds_the_cheapest_of_all_sets_of_cuts(words):
    limit, last = 20, len(words)
    ends = np.cumsum([-1.0] + [size + 1 for size, _ in words])
    gap_costs = np.array([0.0] + [cost for _, cost in words])

    def total(cuts):
        found = 0
        for i, j in itertools.pairwise(cuts):
            size = ends[j] - ends[i] - 1
            found += gap_costs[j] + costs.CHUNK if size <= limit else np.inf
            if size < limit * SLIVER_SHARE:
                found += costs.LAST_SLIVER if j == last else costs.SLIVER
        return found

    subsets = (each for n in range(last) for each in itertools.combinations(range(1, last), n))
    best = min(total([0, *inner, last]) for inner in subsets)
    assert total(cheapest_cuts(gap_costs, ends + 1, ends, limit)) == best


@pytest.mark.parametrize(
    ("left", "gap", "right"),
    [
        ("Rain fell all day.\nSnow came next.", "\n\n", "Dogs bark.\nCats sleep in the sun."),
        ("Rain fell all day. Snow came next.", "\n", "Dogs bark. Cats sleep in the sun."),
        ("Rain fell, and then Dr. Lowe came.", " ", "Dogs bark, while cats sleep in it."),
        ("Rain fell all day in the\nold town.", " ", "Dogs bark at all of the\nblack cats."),
        ("rain fell all day in the old town,", " ", "and the dogs barked at the black cats"),
        ("rain fell all day in the old town,", " ", "and so Dr. Lowe stayed in with the cats"),
        ("see www.example.org/rain/snow/hail", " ", "www.example.org/dogs/cats/birds"),
        ("今天下雨，" * 6 + "我们没有出门。", "", "明天天晴，" * 6 + "我们去公园。"),
    ],
    ids=["block", "line", "sentence", "wrapped line", "clause", "title", "word", "no spaces"],
)
def test_the_larger_unit_stays_whole(left, gap, right):
    assert texts(left + gap + right, 60) == [left, right]


@each_length
def test_sentences_that_fit_are_never_cut(length):
    text, longest = " ".join(SENTENCES), max(map(length, SENTENCES))
    ends = {found.end() for found in re.finditer("|".join(map(re.escape, SENTENCES)), text)}
    for max_size in range(longest, 3 * longest, 3):
        assert {each.end for each in chunk(text, max_size, length=length)} <= ends


def test_a_line_with_no_stop_beats_a_sentence():
    line = "Rain fell all morning. " * 8 + "Then it cleared"
    assert texts(f"{line}\n{line}", 300) == [line, line]


def test_sentences_on_one_subject_stay_together():
    glacier, comet = "Glaciers carve deep valleys.", "Comets have long bright tails."
    assert texts(f"{glacier} Old glaciers left those valleys. {comet}", 70)[1] == comet
    assert texts(f"{glacier} Some comets lose their tails. {comet}", 70)[0] == glacier
    assert texts(f"{glacier} They take a very long while. {comet}", 70)[1] == comet


@pytest.mark.parametrize("text", ["word " * 41, "x" * 205, "The cat sat down. " * 11 + "Thanks."])
def test_no_sliver_is_left_at_the_end(text):
    first, last = texts(text, 200)
    assert len(first) >= 50 and len(last) >= 50


def test_a_long_word_is_cut_after_punctuation_and_between_whole_characters():
    assert texts("aaaa/bbbb/cccc", 6) == ["aaaa/", "bbbb/", "cccc"]
    assert set(texts("e\u0301" * 9, 3)) == {"e\u0301"}
    assert set(texts("👩‍💻" * 9, 5)) == {"👩‍💻"}


@pytest.mark.parametrize("length", [len, LENGTHS["bytes"]])
def test_overlap_repeats_whole_sentences(length):
    text = " ".join(SENTENCES)
    chunks = chunk(text, 150, 50, length)
    assert len(chunks) > 2
    for left, right in itertools.pairwise(chunks):
        repeated = [each for each in SENTENCES if each in left.text and each in right.text]
        assert repeated and " ".join(repeated) == text[right.start : left.end]


@pytest.mark.parametrize("name", ["bytes", "with special tokens", "superadditive", "erratic"])
@pytest.mark.parametrize("unit", [" ".join(SENTENCES) + "\n\n", "x", ".", "word ", "a.\n"])
def test_length_reads_each_character_a_few_times(name, unit):
    text, read = unit * (30_000 // len(unit)), []
    chunk(text, 200, length=lambda piece: read.append(len(piece)) or LENGTHS[name](piece))
    assert sum(read) < 6 * len(text)


@pytest.mark.parametrize("mark", ["x", ".", "(", "\n", "#", "> ", "。"])
def test_a_megabyte_of_one_mark(mark):
    text = mark * (1_000_000 // len(mark))
    chunks = texts(text, 1000, markup="markdown")
    assert len(chunks) == (0 if mark.isspace() else 1000)


def test_a_lone_surrogate_is_a_character_like_any_other():
    text = "# A *\ud83d* b\n\n" + "it was cut at \ud83d and so on. " * 9
    assert " ".join(texts(text, 80, markup="markdown")).split() == text.split()


def test_many_texts_give_what_each_gives_alone():
    many = [" ".join(SENTENCES[:count]) for count in range(len(SENTENCES))]
    chunker = pickle.loads(pickle.dumps(Chunker(80, 30)))
    assert chunker.chunk_many(iter(many)) == [chunk(text, 80, 30) for text in many]


@pytest.mark.parametrize("text", ["", " \n\t\xa0"])
def test_empty_text_gives_no_chunks(text):
    assert chunk(text) == chunk(text, length=LENGTHS["words"], markup="markdown") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_size": 0}, "`max_size`"),
        ({"max_size": 10.5}, "`max_size`"),
        ({"max_size": 10, "overlap": 10}, "`overlap`.* from 0 to 9"),
        ({"overlap": -1}, "`overlap`"),
        ({"markup": "html"}, "`markup`"),
        ({"lang": "English"}, "no language code"),
        ({"length": 5}, "function of a string"),
        ({"length": str.split}, "must give a number"),
        ({"length": lambda _: float("nan")}, "must give a number"),
        ({"length": lambda _: 2000}, "'S' alone has a `length` of 2000"),
        ({"length": LENGTHS["bytes"], "max_size": 2}, "'€' alone has a `length` of 3"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        chunk("Send 5 €.", **options)


def test_only_strings_are_chunked():
    with pytest.raises(TypeError, match="must be a string, not None"):
        chunk(None)
    with pytest.raises(TypeError, match="not one string"):
        Chunker().chunk_many("One text.")


def test_token_count_ignores_the_truncation_and_padding_of_its_file(tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    limits = {
        "truncation": {
            "direction": "Right",
            "max_length": 4,
            "strategy": "LongestFirst",
            "stride": 0,
        },
        "padding": {"strategy": {"Fixed": 4}, "direction": "Right", "pad_to_multiple_of": None}
        | {"pad_id": 0, "pad_type_id": 0, "pad_token": "?"},
    }
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(json.loads(tokenizer.to_str()) | limits))
    count = TokenCount(path)
    path.write_text("{}")
    assert (count("a"), pickle.loads(pickle.dumps(count))("a " * 9)) == (1, 9)
    with pytest.raises(ValueError, match="is no tokenizer.json"):
        TokenCount(path)
