"""Strings get the tokens that spaCy's tokenizer gives, which is the oracle throughout."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from components import rows
from spacy.tokens import Doc
from spacy.util import compile_infix_regex, compile_suffix_regex

from spacy_maxent.tokens import TypeColumn, new_chunks, patterns, reader_of, skeletons, types
from spacy_maxent.tokens.reader import in_groups, make_doc
from spacy_maxent.tokens.rules import Rules

SPACES = [" "] * 12 + ["", "", "  ", "\n", " \n", "\n ", "\t", "\xa0", "\r\n", "\u3000", "\x1c"]
MARKS = [*".,;:!?'\"()[]-/$%°@#<>=*_’“”…—", "...", "'s", "://", "😀", "\0", "\u0301"]
ALPHABETS = ["abkmgs", "aemt", "KMUSC", "0125", "0123456789", "éßœ", "абкм", "猫犬", "कमी"]


@pytest.fixture(autouse=True)
def skeletons_at_once(monkeypatch):
    monkeypatch.setattr(new_chunks, "_WARM_UP", 0)


def awkward_texts(nlp, seed, count=300):
    """Special cases, the runs that patterns spell out, and their look-alikes, among marks."""
    rng = random.Random(seed)
    specials = sorted(nlp.tokenizer.rules)
    marked = [text for text in specials if not text.isalpha()] or ["a."]
    rules = [*nlp.Defaults.prefixes, *nlp.Defaults.suffixes, *nlp.Defaults.infixes]
    spelled = sorted(set(re.findall(r"(?<![^\W\d_])[^\W\d_]{1,6}(?![^\W\d_])", "|".join(rules))))

    def chunk():
        kinds = [
            specials or marked,
            marked,
            spelled,
            MARKS,
            MARKS,
            ["10.0.0.1", "11.2.3.4", "a.com"],
        ]
        parts = [
            rng.choice(rng.choice(kinds))
            if rng.random() < 0.6
            else "".join(rng.choices(rng.choice(ALPHABETS), k=rng.randint(1, 4)))
            for _ in range(rng.choice([1, 1, 2, 2, 3, 4]))
        ]
        return "".join(parts)

    return [
        rng.choice(SPACES) * (rng.random() < 0.2)
        + "".join(chunk() + rng.choice(SPACES) for _ in range(rng.randrange(12)))
        for _ in range(count)
    ]


def tokens_of(batch):
    words = [batch.types.strings[word] for word in batch.ids]
    columns = batch.offsets.tolist(), batch.spaces.tolist(), batch.sent_starts.tolist()
    found = list(zip(words, *columns, strict=True))
    return [found[a:b] for a, b in zip(batch.bounds, batch.bounds[1:], strict=False)]


def spacys(nlp, texts):
    return [
        [(t.text, t.idx, len(t.whitespace_), int(t.i == 0)) for t in nlp.tokenizer(text)]
        for text in texts
    ]


def assert_agrees(nlp, texts, size=50):
    found = [row for g in in_groups(texts, size) for row in tokens_of(reader_of(nlp).read(g))]
    for ours, theirs in zip(found, spacys(nlp, texts), strict=True):
        assert ours == theirs


@pytest.mark.parametrize("lang", ["en", "xx", "de", "es", "da", "ru", "ro", "hi"])
def test_awkward_text(lang):
    nlp = spacy.blank(lang)
    texts = awkward_texts(nlp, 0, 1500 if lang == "en" else 300)
    assert_agrees(nlp, texts)
    assert_agrees(nlp, texts[:100], size=1)
    assert tokens_of(reader_of(nlp).read(list(map(nlp.make_doc, texts)))) == spacys(nlp, texts)


def test_a_special_case_with_other_spaces_blocks_a_shorter_one():
    nlp = spacy.blank("en")
    texts = ["a:) b", "a:) )", "a:)", ")", "( a:)"]
    assert [len(tokens) for tokens in spacys(nlp, texts[:2])] == [3, 4]
    assert_agrees(nlp, texts)


def test_most_new_chunks_need_no_pattern(monkeypatch):
    nlp, split, calls = spacy.blank("en"), Rules.split, []
    assert_agrees(nlp, ["(Paris), 48km 48xy"])
    monkeypatch.setattr(Rules, "split", lambda *given: calls.append(given[1]) or split(*given))
    assert_agrees(nlp, ["(Tokyo), 37zq 37kg"])
    assert calls == ["37kg"]


def test_the_patterns_run_as_they_are_without_the_private_parser(monkeypatch):
    cached = patterns.parse, patterns.suffix_finder, patterns.infix_finder, skeletons._read_patterns
    monkeypatch.setattr(patterns, "_parser", None)
    for function in cached:
        function.cache_clear()
    nlp = spacy.blank("en")
    assert_agrees(nlp, awkward_texts(nlp, 1, 100))
    assert skeletons.Skeletons.of(Rules(nlp.tokenizer)) is None
    for function in cached:
        function.cache_clear()


def suffixes(*added):
    return lambda nlp: (
        "suffix_search",
        compile_suffix_regex([*nlp.Defaults.suffixes, *added]).search,
    )


CHANGES = {
    "a suffix inside words": suffixes("ms", "(?<=a)t"),
    "a counted suffix": suffixes("(?<=[a-z]{3})[0-9]{2}", "(?<![km])12"),
    "a repeated letter": suffixes("(?<=[0-9])k+"),
    "a back reference": suffixes(r"([a-z])\1"),
    "an infix that is a word": lambda _: (
        "infix_finditer",
        compile_infix_regex(["(?<=-)at"]).finditer,
    ),
    "the start of a word": lambda _: ("token_match", re.compile(r"am[a-z]*-[a-z]*").match),
    "any case": lambda _: ("token_match", re.compile(r"(?i)am-.*").match),
    "a function": lambda _: ("token_match", lambda text: text.startswith("a")),
    "no prefixes": lambda _: ("prefix_search", None),
    "no special cases": lambda _: ("rules", {}),
    "all special cases": lambda _: ("faster_heuristics", False),
}


@pytest.mark.parametrize("change", CHANGES)
def test_changed_rules(change):
    nlp = spacy.blank("en")
    texts = [
        *awkward_texts(nlp, 2, 200),
        "ta-te am-te AM-te TA-te x-cannot ba-at ba-te 1kk 1ab aab amt-b ate-b tam-b",
    ]
    assert_agrees(nlp, texts)
    before = spacys(nlp, texts)
    setattr(nlp.tokenizer, *CHANGES[change](nlp))
    assert spacys(nlp, texts) != before
    assert_agrees(nlp, texts)


@pytest.mark.parametrize("repeats", [1, 200])
def test_special_cases_that_are_added_or_replaced(repeats):
    nlp = spacy.blank("en")
    texts = ["(gimme) lemon New York, x-don't" * repeats, "don't " * repeats, "gimme"]
    for text, pieces in [
        ("gimme", ["gim", "me"]),
        ("gimme", ["gi", "mme"]),
        ("don't", ["don't"]),
        ("New York", ["New York"]),
    ]:
        assert_agrees(nlp, texts, size=1)
        nlp.tokenizer.add_special_case(text, [{"ORTH": piece} for piece in pieces])
        assert_agrees(nlp, texts[::-1], size=1)


@pytest.mark.parametrize("unit", ["=", "!", "😀", ".", "(", ":)", "a:", "'s", "-", "a", "*_", " "])
def test_long_chunks(unit):
    nlp = spacy.blank("en")
    run = unit * (260 // len(unit))
    assert_agrees(nlp, [run, f"x{run}", f"({run}don't).", f"{'.' * 150}{run}5km{run}"])


def test_the_patterns_see_a_run_of_symbols_a_bounded_number_of_times():
    nlp, seen = spacy.blank("en"), []
    search = nlp.tokenizer.suffix_search
    nlp.tokenizer.suffix_search = lambda text: seen.append(len(text)) or search(text)
    assert len(reader_of(nlp).read(["=" * 20_000]).ids) == 20_000
    assert sum(seen) < 5 * 20_000


def test_a_full_table_starts_afresh_and_old_batches_stay_whole(monkeypatch):
    monkeypatch.setattr(types, "MAX_TYPES", 300)
    nlp, column = spacy.blank("en"), TypeColumn(lambda texts: np.array(list(map(len, texts)), int))
    texts = awkward_texts(nlp, 3)
    batches = [reader_of(nlp).read(group) for group in in_groups(texts, 30)]
    assert len({id(batch.types) for batch in batches}) > 3
    assert [row for batch in batches for row in tokens_of(batch)] == spacys(nlp, texts)
    for batch in batches:
        expected = batch.types.lengths[batch.ids]
        assert (column.values(batch.types, batch.ids)[batch.ids] == expected).all()


def test_strings_leave_nothing_in_the_vocabulary_and_outlive_a_memory_zone():
    nlp = spacy.blank("en")
    texts, size = awkward_texts(nlp, 4, 50), len(nlp.vocab.strings)
    reader_of(nlp).read(["Zyxxq, 4111"])
    assert len(nlp.vocab.strings) == size
    with nlp.memory_zone():
        batch = reader_of(nlp).read(list(map(nlp.make_doc, texts)))
    assert tokens_of(batch) == spacys(nlp, texts)
    assert batch.texts == texts
    assert_agrees(nlp, texts)


def test_threads(monkeypatch):
    monkeypatch.setattr(types, "MAX_TYPES", 1000)
    nlp = spacy.blank("en")
    texts = awkward_texts(nlp, 5) + [row["text"] for row in rows()]
    expected = spacys(nlp, texts)
    inputs = [text if i % 3 else nlp.make_doc(text) for i, text in enumerate(texts)]
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda text: tokens_of(reader_of(nlp).read([text]))[0], inputs)
    assert list(found) == expected


def test_tokenized_lines_are_cut_at_ascii_whitespace_alone():
    batch = reader_of(spacy.blank("en")).read_lines(["10\xa0km (away),\tdon't", ""])
    assert [[token[0] for token in line] for line in tokens_of(batch)] == [
        ["10\xa0km", "(away),", "\t", "don't"],
        [],
    ]


def test_splitting_tokens():
    nlp = spacy.blank("en")
    batch = reader_of(nlp).read([nlp("abc def"), Doc(nlp.vocab, ["ghi"], tags=["X"])])
    batch.split_tokens([2, 0, 2], [2, 1, 1])
    assert tokens_of(batch) == [
        [("a", 0, 0, 1), ("bc", 1, 1, 0), ("def", 4, 0, 0)],
        [("g", 0, 0, 1), ("h", 1, 0, 0), ("i", 2, 1, 0)],
    ]
    assert [batch.types.strings[tag] for tag in batch.preset("TAG")] == ["", "", "", *"XXX"]


def test_offsets_point_into_the_string_where_a_tokenizer_drops_whitespace():
    nlp = spacy.blank("en")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.split())
    assert reader_of(nlp).read(["  a   bc\n\nd"]).offsets.tolist() == [2, 6, 10]
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.upper().split())
    with pytest.raises(ValueError, match="alters the text"):
        reader_of(nlp).read(["a   b"])


def test_japanese_past_the_limit_of_sudachi():
    pytest.importorskip("sudachipy")
    nlp = spacy.blank("ja")
    text = "猫が庭で寝ている。犬は外を走った。\n" * 1500
    assert len(text.encode()) > 49_149
    doc = make_doc(nlp.tokenizer, text)
    assert doc.text == text
    assert [token.text for token in doc] == [token.text for token in nlp(text[:18])] * 1500


@pytest.mark.parametrize(
    ("texts", "message"),
    [("one", "not one string"), (["a", None], "Text 1 is None"), (np.ones((2, 2)), "a table")],
)
def test_wrong_texts(texts, message):
    with pytest.raises(TypeError, match=message):
        list(in_groups(texts))
