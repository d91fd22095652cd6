import pickle
import random
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
import spacy
from shared_data import DATA, ROOT, needs_data
from spacy.tokenizer import Tokenizer

from spacy_maxent.formats import read_records
from spacy_maxent.tokenizer import CachingTokenizer, caching
from spacy_maxent.tokens.patterns import infix_finder, suffix_finder

CONFIG = {"nlp": {"tokenizer": {"@tokenizers": "spacy_maxent.Tokenizer.v1"}}}
WORDS = """a The über Straße мир 你好 I US 5 10 3.5 km m/s °C $ € % + - -- – — . .. ... … , ; :
! ? ( ) [ ] " ' ’ « » / < = * _ # & 's ’s n't l' 😀 © www.a.com http://a.io/x?y=1 me@a.org"""
PIECES = [*WORDS.split(), *" " * 25, "  ", "\n", "\r\n", "\n\n ", "\t", "\u00a0", "\u0301"]
NEWS = [record.text for record in read_records(ROOT / "corpus" / "train.jsonl")]


def fast(language="en"):
    return spacy.blank(language, config=CONFIG)


def tokens(doc):
    return doc.to_array(["ORTH", "SPACY", "NORM", "IDX", "SENT_START"]).tolist()


def random_texts(tokenizer, count):
    rng = random.Random(0)
    pieces = PIECES + rng.sample(sorted(tokenizer.rules), 25)
    return ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(count)]


def assert_same(ours, stock, texts):
    for text in texts:
        assert tokens(ours(text)) == tokens(stock(text)), text


@pytest.mark.parametrize("language", ["en", "de", "es", "it", "ru", "xx"])
def test_random_text_gets_the_same_tokens_on_every_pass(language):
    stock = spacy.blank(language).tokenizer
    assert_same(fast(language).tokenizer, stock, random_texts(stock, 800) * 2)


@needs_data
@pytest.mark.parametrize("name", ["20news-test", "reuters-test", "langid-test"])
def test_public_text_gets_the_same_tokens(name):
    records = islice(read_records(DATA / "textcat" / f"{name}.jsonl.xz"), 150)
    assert_same(fast(), spacy.blank("en"), (record.text for record in records))


@pytest.mark.parametrize(
    "pattern",
    [
        r"a$|bc$|(?<=a)b$|c+$",
        r"a|b$|c*$",
        r"[^a]$|\d$|(?i:B)$|.c$",
        r"(a)\1$|(?:b|)$|a(?=b)b$|[a-b]{2}(?<!ab)$",
        r"(?<=a)(?=b)|c",
        r"ab$|ac$",
        r"\n$|a$",
    ],
)
def test_shortcuts_agree_with_any_pattern(pattern):
    regex, rng = re.compile(pattern), random.Random(0)
    find_suffix, find_infix = suffix_finder(regex.search), infix_finder(regex.finditer)
    for _ in range(500):
        string = "".join(rng.choices("abcB1\n", k=rng.randrange(5)))
        match = regex.search(string)
        assert find_suffix(string) == (len(match[0]) if match else 0), string
        if find_infix:
            assert [m.span() for m in find_infix(string)] == [
                m.span() for m in regex.finditer(string)
            ]


def test_shortcuts_apply_to_plain_patterns_only():
    english = spacy.blank("en").tokenizer
    assert suffix_finder(english.suffix_search) and infix_finder(english.infix_finditer)
    for other in (None, lambda string: None, re.compile("a$", re.I).search, re.compile("a").match):
        assert suffix_finder(other) is None


def test_chunks_after_a_special_case_are_cached():
    tokenizer, asked = fast().tokenizer, []
    tokenizer.token_match = asked.append
    text = "I don't know " + " ".join(f"word{number}," for number in range(2000))
    tokenizer(text)
    asked.clear()
    tokenizer(text)
    assert asked == []


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.add_special_case("the", [{"ORTH": "t", "NORM": "tea"}, {"ORTH": "he"}]),
        lambda t: t.add_special_case("of the", [{"ORTH": "of the"}]),
        lambda t: setattr(t, "rules", {}),
        lambda t: setattr(t, "prefix_search", re.compile("^t").search),
        lambda t: setattr(t, "suffix_search", re.compile("ed$|s$").search),
        lambda t: setattr(t, "suffix_search", None),
        lambda t: setattr(t, "infix_finditer", re.compile("e").finditer),
        lambda t: setattr(t, "token_match", re.compile(r"\w+,").match),
    ],
)
def test_later_changes_are_followed(change):
    ours, stock = fast().tokenizer, spacy.blank("en").tokenizer
    before = [tokens(doc) for doc in ours.pipe(NEWS[:80])]
    change(ours)
    change(stock)
    assert_same(ours, stock, NEWS[:80] * 2)
    assert [tokens(doc) for doc in ours.pipe(NEWS[:80])] != before


def test_saving_and_pickling_keep_the_class_and_the_rules(tmp_path):
    nlp = fast()
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    nlp.to_disk(tmp_path)
    for copy in (
        spacy.load(tmp_path),
        fast().from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ):
        assert type(copy.tokenizer) is CachingTokenizer
        assert [token.text for token in copy("(gimme)")] == ["(", "gim", "me", ")"]
    assert_same(Tokenizer(nlp.vocab).from_bytes(nlp.tokenizer.to_bytes()), nlp, ["gimme, Mr. X"])


def test_memory_zones_leave_no_words_behind():
    nlp, stock = fast(), spacy.blank("en")
    for round in range(3):
        text = "don't " + " ".join(f"(new{round}x{number})," for number in range(600))
        for _ in range(2):
            with nlp.memory_zone():
                assert_same(nlp, stock, [text])
        assert_same(nlp, stock, NEWS[:20])
        assert f"new{round}x0" not in nlp.vocab.strings
    assert_same(nlp, stock, [text] * 3)


def test_memory_is_bounded_on_ever_new_chunks(monkeypatch):
    monkeypatch.setattr(caching, "CACHED_CHUNKS", 500)
    monkeypatch.setattr(caching, "REMEMBERED_ANSWERS", 500)
    tokenizer, rng = fast().tokenizer, random.Random(0)

    def feed(texts):
        # New chunks made of known words, so that the vocabulary stays as it is.
        for _ in range(texts):
            tokenizer(" ".join("-".join(rng.choices("bcdfghjklm", k=6)) for _ in range(50)))

    feed(30)
    tracemalloc.start()
    feed(100)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 700_000


def test_threads_get_the_same_tokens():
    with ThreadPoolExecutor(4) as pool:
        docs = list(pool.map(fast(), NEWS * 2))
    assert list(map(tokens, docs)) == list(map(tokens, spacy.blank("en").pipe(NEWS * 2)))


def test_other_kinds_of_tokenizer_are_handed_over(tmp_path):
    fast("zh").to_disk(tmp_path)
    nlp, stock = spacy.load(tmp_path), spacy.blank("zh")
    assert type(nlp.tokenizer) is type(stock.tokenizer)
    assert_same(nlp, stock, ["你好，世界。"])


def test_long_chunks_get_spacys_tokens_and_norms():
    stock = spacy.blank("en").tokenizer
    texts = [f"So {text} {'=' * 210}{text}" for text in random_texts(stock, 25)]
    assert_same(fast(), stock, [*texts, f"I can't {'(' * 150}won't{'!' * 99} a:) )"])


def test_a_run_of_symbols_is_searched_a_bounded_number_of_times():
    tokenizer, seen = fast().tokenizer, []
    search = tokenizer.suffix_search
    tokenizer.suffix_search = lambda text: seen.append(len(text)) or search(text)
    assert len(tokenizer("=" * 20_000)) == 20_000
    assert sum(seen) < 5 * 20_000


def test_long_japanese_text(tmp_path):
    pytest.importorskip("sudachipy")
    fast("ja").to_disk(tmp_path)
    text = "猫が庭で寝ている。" * 2500
    assert pickle.loads(pickle.dumps(spacy.load(tmp_path).tokenizer))(text).text == text
