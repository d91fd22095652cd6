"""The signals against datatrove's definitions, and against cases worked by hand."""

import math
import random

import pytest
import spacy
from components import rows


@pytest.fixture(scope="module")
def quality():
    return spacy.blank("en").add_pipe("text_quality")


def pages(count=60):
    """Lines drawn from a few, so that lines, paragraphs and n-grams repeat."""
    rng = random.Random(0)
    words = " ".join(row["text"] for row in rows()[:3]).split() + ["#", "#tag", "...", "…", "42"]
    for _ in range(count):
        lines = [
            rng.choice(["", "", "- ", "• "])
            + " ".join(rng.choices(words[-rng.choice([12, 200]) :], k=rng.randint(1, 14)))
            + rng.choice(["", ".", "?", "..."])
            for _ in range(rng.randint(2, 12))
        ]
        chosen = rng.choices(lines, k=rng.randint(4, 12))
        yield "".join(line + rng.choice(["\n", "\n\n", "\n\n\n", " "]) for line in chosen).strip()


# For each signal: datatrove's filter, its setting, and the side of the setting that is kept.
DEFINITIONS = {
    "words": ("GopherQualityFilter", "min_doc_words", 1),
    "mean_word_length": ("GopherQualityFilter", "min_avg_word_length", 1),
    "alpha_word_share": ("GopherQualityFilter", "max_non_alpha_words_ratio", 1),
    "bullet_line_share": ("GopherQualityFilter", "max_bullet_lines_ratio", -1),
    "ellipsis_line_share": ("GopherQualityFilter", "max_ellipsis_lines_ratio", -1),
    "symbol_ratio": ("GopherQualityFilter", "max_symbol_word_ratio", -1),
    "duplicate_line_share": ("GopherRepetitionFilter", "dup_line_frac", -1),
    "duplicate_line_char_share": ("GopherRepetitionFilter", "dup_line_char_frac", -1),
    "duplicate_paragraph_share": ("GopherRepetitionFilter", "dup_para_frac", -1),
    "duplicate_paragraph_char_share": ("GopherRepetitionFilter", "dup_para_char_frac", -1),
    **{f"top_{n}gram_share": ("GopherRepetitionFilter", ("top_n_grams", n), -1) for n in (2, 3, 4)},
    **{
        f"duplicate_{n}gram_share": ("GopherRepetitionFilter", ("dup_n_grams", n), -1)
        for n in range(5, 11)
    },
    "punctuated_line_share": ("FineWebQualityFilter", "line_punct_thr", 1),
    "short_line_share": ("FineWebQualityFilter", "short_line_thr", -1),
    "line_break_ratio": ("FineWebQualityFilter", "new_line_ratio", -1),
}
ALL_OFF = {
    "GopherQualityFilter": dict.fromkeys(
        ["max_doc_words", "max_avg_word_length", "min_stop_words"]
    ),
    "GopherRepetitionFilter": {"top_n_grams": (), "dup_n_grams": ()},
    "FineWebQualityFilter": {
        "line_punct_thr": 0,
        **dict.fromkeys(["short_line_thr", "char_duplicates_ratio", "new_line_ratio"], math.inf),
    },
}


@pytest.mark.parametrize("signal", DEFINITIONS)
def test_datatrove_changes_its_verdict_at_our_value(quality, signal):
    filters = pytest.importorskip("datatrove.pipeline.filters")
    document = pytest.importorskip("datatrove.data").Document
    kind, setting, side = DEFINITIONS[signal]
    others = {s: None for k, s, _ in DEFINITIONS.values() if k == kind and isinstance(s, str)}

    def keeps(text, limit):
        own = {setting: limit} if isinstance(setting, str) else {setting[0]: [(setting[1], limit)]}
        return getattr(filters, kind)(**others | ALL_OFF[kind] | own).filter(document(text, ""))

    texts, above_zero = list(pages(30)), 0
    if signal in ("words", "mean_word_length"):  # datatrove's list of punctuation lacks the bullet
        texts = [text.replace("•", "-") for text in texts]
    for text, found in zip(texts, quality.predict(texts), strict=True):
        value = found.get(signal, max(found["hash_ratio"], found["ellipsis_ratio"]))
        assert keeps(text, value - side * 1e-9) is True
        if value:  # a limit of 0 is off
            assert keeps(text, value + side * 1e-9) is not True
            above_zero += 1
    assert above_zero > 3


def test_our_own_signals_by_hand(quality):
    [found] = quality.predict(["The cat and the cat {ate} 42 Fish."])
    assert found["letter_share"] == 22 / 27
    assert found["symbol_share"] == 2 / 27
    assert found["capitalized_share"] == 2 / 7
    assert found["stop_word_share"] == 3 / 7
    [found] = quality.predict(["the cat and the dog " * 15])
    assert found["keyword_repetition"] == 2 * math.comb(15, 2) / math.comb(30, 2)


@pytest.mark.parametrize(
    "sentence",
    [
        "The harbour was closed to shipping until the storm had passed. ",
        "由于暴风雨来临，港口在周末之前一直对所有船只关闭。",
        "ท่าเรือถูกปิดไม่ให้เรือเข้าออกจนกว่าพายุจะผ่านพ้นไป",
    ],
)
def test_repetition_is_seen_in_any_script(quality, sentence):
    once, often = quality.predict([sentence, sentence * 10])
    assert once["repeated_share"] == 0
    assert often["repeated_share"] == pytest.approx(0.9, abs=0.03)
    assert 9 <= once["words"] <= 13


def test_signals_of_tokens_do_not_apply_to_unspaced_text(quality):
    chinese, english = quality.predict(["港口对所有船只关闭。", "The port is closed."])
    assert chinese["mean_word_length"] is chinese["stop_word_share"] is None
    assert None not in english.values()


@pytest.mark.parametrize("line_break", ["\r\n", "\r", " \n", "\u2028"])
def test_lines_are_the_same_with_any_line_break(quality, line_break):
    text = "One.\n\nTwo\n\n- three\nTwo\n\nOne.\n"
    names = ["lines", "duplicate_line_share", "duplicate_paragraph_share", "punctuated_line_share"]
    [found] = quality.predict([text.replace("\n", line_break)])
    assert [found[name] for name in names] == [5, 2 / 5, 1 / 4, 2 / 5]


def test_strings_docs_and_spans_agree_in_any_batch(quality):
    texts = ["", " \n", "\x00 😀", *pages(20)]
    alone = [quality.predict([text])[0] for text in texts]
    docs = list(quality.nlp.pipe(texts))
    assert quality.predict(texts) == [doc._.quality for doc in docs] == alone
    assert quality.predict([quality.nlp("Not this. " + texts[5])[3:]]) == [alone[5]]
    assert set(alone[0].values()) == {0}


@pytest.mark.parametrize(("piece", "lines"), [("\n", 0), ("a\n", 70_000), ("猫", 1), (". ", 1)])
def test_the_densest_texts_fit_the_tables(quality, piece, lines):
    assert quality.predict([piece * 70_000])[0]["lines"] == lines


def test_the_component_needs_no_training_and_is_saved(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("text_quality", config={"prefix": "page_"})
    nlp.initialize()
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)("Two words.")._.page_quality["words"] == 2
