"""Verdicts on whole texts and on lines."""

import base64
import math
import random
import textwrap

import pytest
import spacy
from components import rows

from spacy_maxent.pipeline.cleaning import Cleaner, fit_limits

TRAIN, GOOD = ([row["text"] for row in rows(split)] for split in ("train", "dev"))
RNG = random.Random(0)
SCRIPT = "var q=window.dataLayer||[];function gtag(){q.push(arguments)};gtag('js',new Date());"
CHINESE = "由于暴风雨来临，港口在周末之前一直对所有船只关闭。当地渔民说，他们从未见过这么大的浪。"
JUNK = [
    ("", "min_words"),
    ("Page not found", "min_words"),
    ("The harbour was closed until the storm had passed. " * 3, "max_repeated_share"),
    (CHINESE[:25] * 4, "max_repeated_share"),
    (RNG.randbytes(200).hex(" "), "min_letter_share"),
    (base64.encodebytes(RNG.randbytes(1200)).decode(), "max_mean_word_length"),
    (SCRIPT.replace(";", "; ").replace("=", " = ") + " if (q) { send(q, 1) }", "max_symbol_share"),
    ("".join(f"09:15:0{i} {GOOD[i][:150]}\n" for i in range(4)), "max_stamped_line_share"),
    ("\n".join(f"Section {word}" for word in GOOD[0].split()[:12]), "max_short_line_share"),
    (
        "cheap pills casino bonus loans discount watches shoes deals online sale",
        "min_stop_word_share",
    ),
]


def reasons(nlp, texts, **settings):
    return [verdict.reject_reason for verdict in Cleaner(nlp, **settings).predict(texts)]


def shuffled(text):
    words = text.split()
    return " ".join(random.Random(0).sample(words, len(words)))


@pytest.fixture(scope="module")
def blank():
    return spacy.blank("en")


def trained(lang="en", texts=TRAIN, **config):
    nlp = spacy.blank(lang)
    lm = nlp.add_pipe("ngram_lm", config={"order": 3, **config})
    lm.fit(texts[40:])
    fit_limits(lm, texts[:40])
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return trained()


def test_good_text_is_kept_and_junk_gets_its_reason(blank, nlp):
    texts, expected = zip(*JUNK, strict=True)
    assert reasons(blank, texts) == list(expected)
    assert None not in reasons(nlp, texts)
    assert set(reasons(blank, [*GOOD, CHINESE])) == {None}
    assert reasons(nlp, GOOD).count(None) >= 0.97 * len(GOOD)


@pytest.mark.parametrize("unit", ["token", "subword"])
def test_trusted_text_adds_word_order_and_script(unit):
    if unit == "subword":
        pytest.importorskip("sentencepiece")
    nlp = trained(unit=unit)
    long_texts = [" ".join(GOOD[i : i + 4]) for i in range(0, 60, 4)]
    assert set(reasons(nlp, long_texts)) == {None}
    assert set(reasons(nlp, map(shuffled, long_texts))) == {"min_fluency"}
    assert reasons(nlp, [CHINESE])[0] in ("max_oov_char_share", "max_unspaced_share")


def test_a_model_of_characters_keeps_to_its_unspaced_script():
    # Each word is written as one Chinese character, and some names stay in Latin letters.
    def written(text):
        return "".join(
            w if w.istitle() and len(w) < 4 else chr(0x4E00 + sum(w.encode())) for w in text.split()
        )

    nlp = trained("xx", list(map(written, TRAIN)), unit="character")
    good = [written(" ".join(GOOD[i : i + 4])) for i in range(0, 20, 4)]
    assert set(reasons(nlp, good)) == {None}
    assert set(reasons(nlp, [text[::-1] for text in good])) == {"min_fluency"}
    assert reasons(nlp, GOOD[:1]) == ["min_unspaced_share"]


def test_fluency_is_the_gain_over_the_words_frequencies():
    nlp = spacy.blank("en")
    lm = nlp.add_pipe("ngram_lm", config={"order": 2})
    lm.fit_lines(["a b", "a b", "b c a ."])
    nlp.add_pipe("text_quality")
    doc = nlp("a b xyz .")
    # With the three sentence ends there are 11 counts, and "a" and "b" have 3 each.
    gains = [math.log10(2**-token._.surprisal / (3 / 11)) for token in doc[:2]]
    assert doc._.quality["fluency"] == pytest.approx(sum(gains) / 3, abs=1e-5)
    assert doc._.quality["oov_char_share"] == 3 / 5
    assert nlp.get_pipe("text_quality").predict([doc.text]) == [doc._.quality]


def test_only_numbers_are_saved_and_a_new_fit_drops_them(nlp, blank, tmp_path):
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert Cleaner(loaded).limits == Cleaner(nlp).limits != Cleaner(blank).limits
    lm = loaded.get_pipe("ngram_lm")
    lm.fit(GOOD)
    assert Cleaner(loaded).limits == Cleaner(blank).limits
    assert fit_limits(lm, []) == fit_limits(lm, ["Too little to go by."]) == {}


def test_a_limit_that_trusted_text_breaks_is_moved(blank):
    shouted = [text.upper() for text in TRAIN]
    assert reasons(blank, [GOOD[0].upper()]) == ["max_capitalized_share"]
    assert reasons(trained(texts=shouted), [GOOD[0].upper()]) == [None]


def test_limits_allow_for_length_unless_they_are_set(blank):
    short = "It was the last ferry, and the last ferry of the day is always late."
    [found] = spacy.blank("en").add_pipe("text_quality").predict([short])
    name, share = "max_top_2gram_share", found["top_2gram_share"]
    assert share > Cleaner(blank).limits[name]
    assert reasons(blank, [short]) == reasons(blank, [short], limits={name: share}) == [None]
    assert reasons(blank, [short], limits={name: share - 1e-9}) == [name]


def test_any_signal_can_have_a_limit(blank):
    assert reasons(blank, GOOD[:1], limits={"max_words": 20}) == ["max_words"]
    assert reasons(blank, ["See you at noon."], limits={"min_words": None}) == [None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"limits": {"min_word": 5}}, "such as min_words"),
        ({"limits": {"min_words": "5"}}, "a number"),
        ({"limits": {"min_fluency": 0}}, "needs a pipeline with a language model"),
        ({"lm": "news"}, "The choices are: none"),
    ],
)
def test_bad_settings_are_refused(blank, settings, message):
    with pytest.raises(ValueError, match=message):
        Cleaner(blank, **settings)


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_junk_lines_are_dropped_and_recorded(blank, line_break):
    lines = [
        "Home", "About us", "Contact", "Storm closes the harbour", "", GOOD[0], "",
        "News | Sport | Weather", GOOD[1], SCRIPT, "© 2020 Halvern Foods",
    ]  # fmt: skip
    [verdict] = Cleaner(blank, drop_lines=True).predict([line_break.join(lines)])
    assert verdict.text == line_break.join([lines[3], "", GOOD[0], "", GOOD[1]])
    expected = {0: "menu", 1: "menu", 2: "menu", 7: "menu", 9: "max_symbol_share", 10: "notice"}
    assert verdict.dropped_lines == [
        {"line": number, "text": lines[number], "reason": why} for number, why in expected.items()
    ]


@pytest.mark.parametrize(
    "middle",
    [
        "Results\nFirst half",
        "You will need:\nflour\ntwo eggs\nmilk",
        "- flour\n- two eggs\n- milk",
        '"Yes."\n"No."\n"Yes."\n"Well,"',
        "The report found that most people never read a site's privacy policy or its terms of use.",
        textwrap.fill(
            GOOD[2] + " See 18 U.S.C. 2510(12), 2711(1), 3127(1), 3127(3) and 3127(4).", 60
        ),
    ],
)
def test_headings_lists_dialogue_and_wrapped_lines_stay(nlp, middle):
    text = f"{GOOD[0]}\n{middle}\n{GOOD[1]}\n"
    assert Cleaner(nlp, drop_lines=True).predict([text]) == [(None, text, [])]


def test_dropping_lines_saves_no_page_that_is_mostly_junk(blank):
    page = "\n".join([*(f"Shop {word}" for word in " ".join(GOOD[1:9]).split()), GOOD[0]])
    [verdict] = Cleaner(blank, drop_lines=True).predict([page])
    assert verdict.reject_reason
    assert (verdict.text, verdict.dropped_lines) == (page, [])
