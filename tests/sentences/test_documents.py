"""Structure, inner stops, length caps and streams, under the bundled models."""

import json
import random
import re
from itertools import batched

import pytest
import spacy
from shared_data import ROOT
from spacy.tokens import Doc

from spacy_maxent import storage
from spacy_maxent.features.boundaries import mark_sentence_starts
from spacy_maxent.pipeline.sentencizer import BUNDLED
from spacy_maxent.splitting import blank_pipeline, cached_sentencizer, split, split_stream

NAME = "maxent_sentencizer"
# A bar with a gap in it, ¦, stands before each sentence but the first.
DOCUMENTS = [
    "Run this:\n¦~~~sh\nls. Then wait.\n\nDone\n~~~\n¦It lists them. ¦Nothing else.",
    "Look.\n\n¦````md\n```\nInner. Text.\n```\n````\n¦That is all.",
    "An open block follows.\n¦```\nx = 1. Y = 2.\n\nz = 3",
    "Name | Role\n¦--- | ---\n¦Ada | Writes. Edits.\n\n¦She is busy.",
    "=====\nTitle\n=====\n¦The text starts here.",
    "Chapter 4. The long winter\n¦Snow fell for a week.",
    "From: Ada Quill\n¦Subject: Late again. Sorry.\n¦Sent: Monday\n\n¦I missed the bus.",
    "Mar  3 10:15:01 host cron started\n¦Mar  3 10:15:09 host cron failed. Retrying",
    "> We could meet at the\n> Old Mill on Friday.\n>\n¦> Bring the maps.\n¦That suits me.",
    "The settings are all described in the\n[Admin Guide] and in its appendix. ¦Read both.",
    "Steps\n¦I. Mix the flour\n¦II. Add the eggs\n¦III. Bake it",
    "Sources\n¦[1] A history of canals\n¦[2] Locks and weirs",
    "To do:\n¦1)Call the bank\n¦2)Pay the rent",
    "Do this: ¦(a) Close the valve. ¦(b) Drain the tank.",
    "The town was founded in\n1850. ¦It grew fast.",
    "<h1>Opening hours</h1>¦<p>We open at nine.</p>¦<p>We close at <b>five.</b> ¦Come early.</p>",
    "The bridge fell.[^4] ¦Nobody was hurt.<sup>2</sup> ¦It was rebuilt.† ¦Trade resumed.",
    "Call `stop. Now` to halt it. ¦See [Part 2. The basics](a.md) for more.",
    "It wraps a torch.Tensor in a queue.SimpleQueue for later. ¦That is cheap.",
    "Did it work?¦The log says so.",
    "See https://example.org/find?Name=Ada for more. ¦It is free.",
    "他走了。¦她说：“好。”¦We stayed.",
]


def parts(marked):
    return marked.replace("¦", ""), [sentence.strip() for sentence in marked.split("¦")]


def pipeline(lang="en", **config):
    nlp = spacy.blank(lang)
    return nlp, nlp.add_pipe(NAME, config=config)


nlp, sentencizer = pipeline()


@pytest.mark.parametrize("marked", DOCUMENTS)
def test_documents(marked):
    text, sentences = parts(marked)
    assert split(text) == sentences
    assert split(text.replace("\n", "\r\n")) == [s.replace("\n", "\r\n") for s in sentences]


def test_field_cases():
    lines = (ROOT / "tests/sentences/field_cases.jsonl").read_text("utf8").strip().split("\n")
    # Loading a language takes longer than splitting, so only some are tested here.
    cases = [c for c in map(json.loads, lines) if c["lang"] in ("en", "xx", "hi", "hy", "el", "pl")]
    wrong = [case for case in cases if split(case["text"], case["lang"]) != case["sents"]]
    assert len(cases) > 95
    assert len(wrong) <= 3, wrong


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("ka", "დღეს წვიმს. ¦ხვალ მზე იქნება."),
        ("ko", "오늘은 비가 옵니다. ¦내일은 맑겠습니다."),
        ("pl-PL", "Mieszkam przy ul. Długiej. ¦To blisko."),
        ("hi", "वह घर गया|¦हम यहीं रहे।"),
    ],
)
def test_languages(lang, marked):
    text, sentences = parts(marked)
    assert split(text, lang) == sentences


def test_thai_is_split_at_some_spaces():
    first, second = "เมื่อวานนี้ฝนตกหนักมากจนถนนหลายสายมีน้ำท่วมขัง", "อย่างไรก็ตามโรงเรียนยังคงเปิดสอนตามปกติ"
    assert split(f"{first} {second}", "th") == [first, second]
    assert len(split("เขาซื้อหนังสือมา 3 เล่ม", "th")) == 1


def test_a_listed_abbreviation_stays_with_its_name_in_any_script():
    text = "हम कल शास्त्री. वर्मा से मिले।"
    assert split(text, "hi", abbreviations=["शास्त्री."]) == [text]


def random_texts(count):
    rng = random.Random(1)
    pieces = [*'.!?。"”)[]>|`-#:\u200b', "<p>", "</p>", "<br>", "```", "1.", "2.", "a)", "[^1]"]
    pieces += ["end", "The", "好", "Dr.", "Key: ", "10:15", "===", "\n", "\n", "\n\n", *" " * 8]
    return ["".join(rng.choices(pieces, k=rng.randrange(40))) for _ in range(count)]


@pytest.mark.parametrize("config", [{}, {"split_tokens": False}, {"max_tokens": 6}])
def test_strings_and_docs_agree_and_the_text_never_changes(config):
    own, component = pipeline(**config)
    texts = random_texts(400)
    for text, doc, answer in zip(texts, own.pipe(texts), component.predict(texts), strict=True):
        assert doc.text == text
        assert [s.text.strip() for s in doc.sents if s.text.strip()] == answer.sentences
        assert [text[start:end] for start, end in answer.offsets] == answer.sentences
        assert component.predict([text]) == [answer]


def test_explanations_match_the_probabilities_where_markup_is_read_past():
    for doc in nlp.pipe(parts(marked)[0] for marked in DOCUMENTS):
        for token in doc:
            explanation = sentencizer.explain(token)
            assert explanation.probability == token._.sent_start_prob
            assert explanation.features or explanation.probability in (0, 1)


def test_only_the_token_with_a_boundary_is_split():
    doc = nlp("Is it the end?The a?b stays.")
    assert [token.text for token in doc] == [
        "Is",
        "it",
        "the",
        "end",
        "?",
        "The",
        "a?b",
        "stays",
        ".",
    ]
    assert not doc.has_annotation("DEP")
    assert nlp.get_pipe_meta(NAME).retokenizes


def test_tokens_are_left_alone_if_annotated_or_so_set():
    text = "Is it the end?The sign says so."
    assert len(list(pipeline(split_tokens=False)[0](text).sents)) == 1
    doc = nlp.make_doc(text)
    doc[3].tag_ = "NN"
    assert nlp(doc)[3].text == "end?The"
    doc = nlp.make_doc(text)
    doc.spans["things"] = [doc[4:5]]
    assert nlp(doc).spans["things"][0].text == "sign"


def test_a_later_component_sees_the_split_tokens():
    own, _ = pipeline()
    lm = own.add_pipe("ngram_lm", config={"order": 2, "smoothing": "witten_bell"})
    lm.fit([own.make_doc("Is it the end?The sign says so.")])
    assert own("Is it the end? The sign says so.")._.oov_rate == 0


def test_a_model_of_revision_1_has_none_of_the_rules():
    _, old = pipeline()
    old.from_disk(ROOT / "tests/released/v1/maxent_sentencizer")
    text = "Is it the end?The sign says so.\n| It rained. We left. |"
    sentences = old.predict([text])[0].sentences
    assert "end?The" in sentences[0]
    assert any(sentence.startswith("We left.") for sentence in sentences)


def test_length_cap_cuts_at_clauses():
    text = (
        "When the rain had stopped at last, we walked down to the harbour and we watched the boats."
    )
    assert split(text, max_tokens=9) == [
        "When the rain had stopped at last,",
        "we walked down to the harbour",
        "and we watched the boats.",
    ]


@pytest.mark.parametrize("limit", [5, 6, 9, 20])
def test_length_cap_leaves_no_scraps(limit):
    rng, (own, _) = random.Random(limit), pipeline(max_tokens=limit, threshold=1.0)
    for _ in range(100):
        words = rng.choices(["we", "saw", "the", "boats,", "and", "left;"], k=rng.randrange(3, 60))
        lengths = [len(sentence) for sentence in own(" ".join(words)).sents]
        assert min(lengths) >= 3
        assert max(lengths) <= limit


def fragments(text, size):
    return map("".join, batched(text, size, strict=False))


@pytest.mark.parametrize("size", [1, 7, 100_000])
def test_a_stream_gives_the_sentences_of_the_whole_text(size):
    prose = "Dr. Lowe left at 5 p.m. She paid $3.50 for it. Was it fair? Nobody knew. " * 25
    code = "```\n" + "Check it. Stop if empty.\n\n" * 80 + "```\n"
    text = f"{prose}\n\n{code}{'今天下雨。我们回家。' * 20}\n\n| a. B | c |\n| d | e |\n\nThe end"
    assert list(split_stream(fragments(text, size))) == split(text)


def test_a_stream_yields_soon_after_a_sentence_ends():
    read = []

    def words():
        for word in re.findall(r"\S+ ", "The gate was shut. We went round by the long road. " * 50):
            read.append(word)
            yield word

    yielded = 0
    for sentence in split_stream(words()):
        yielded += len(sentence.split())
        assert len(read) - yielded <= 4
    assert yielded == len(read)


def test_a_stream_splits_only_a_bounded_window(monkeypatch):
    component, sizes = cached_sentencizer("en"), []
    apply = component.apply
    monkeypatch.setattr(component, "apply", lambda b: sizes.append(len(b.texts[0])) or apply(b))
    text = "And On it went " * 1500
    assert "".join(split_stream(fragments(text, 50))).replace(" ", "") == text.replace(" ", "")
    assert max(sizes) < 2500


def test_a_stream_keeps_to_a_length_cap():
    text = "we walked down to the harbour, and we watched the boats come in " * 60
    pieces = list(split_stream(fragments(text, 5), max_tokens=12))
    assert " ".join(pieces) == text.strip()
    assert all(3 <= len(nlp.make_doc(piece)) <= 12 for piece in pieces)


def test_bad_input():
    assert split("") == split(" \n") == list(split_stream([])) == []
    with pytest.raises(TypeError, match="string"):
        split(["A list."])
    with pytest.raises(TypeError, match="no setting 'treshold'"):
        split("Text.", treshold=0.3)
    with pytest.raises(ValueError, match="language code"):
        blank_pipeline("English")


def test_a_changed_setting_is_saved(tmp_path):
    own, component = pipeline()
    component.threshold, component.max_tokens = 0.9, 40
    own.to_disk(tmp_path)
    loaded = spacy.load(tmp_path).get_pipe(NAME)
    assert (loaded.threshold, loaded.max_tokens) == (0.9, 40)


@pytest.mark.parametrize("adapt", [False, True])
def test_no_identifier_of_one_text_is_saved(adapt):
    own, component = pipeline(templates=["default", "orth[-1]", "norm[0]", "suffix6[-1]"])
    component.model = sentencizer.fitted_model()
    first = "Write to quill77@example.org or quill77@example.org on 4929173355 " * 4
    docs = [mark_sentence_starts(own.make_doc(f"{first}Thanks again."), [len(first)])]
    docs += [Doc(own.vocab, ["Go", ".", "Now"], sent_starts=[True, False, True])] * 3
    saved = component.fit(docs, adapt=adapt).to_bytes()
    assert b"quill77" not in saved
    assert b"quill00" not in saved
    assert b"173355" not in saved


@pytest.mark.parametrize("name", ["en", "xx"])
def test_the_bundled_models_hold_no_address_or_long_number(name):
    state = storage.from_file(BUNDLED / f"{name}.maxent", NAME)["model"]
    words = [*state["classes"]["words"], *state["space"]["values"]["word"]]
    telling = re.compile(r"[a-wyz]\w*@\w+\.|://\w*[a-wyz]|[1-9]\d{3}")
    assert len(words) > 10_000
    assert [word for word in words if telling.search(word)] == []
