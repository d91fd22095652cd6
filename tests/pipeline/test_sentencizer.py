import json
import math
import random

import pytest
import spacy
from components import gold_docs
from shared_data import DATA, ROOT, needs_data
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_maxent import token_attribute
from spacy_maxent.features.boundaries import mark_sentence_starts
from spacy_maxent.formats import read_docs
from spacy_maxent.pipeline.sentencizer import BUNDLED

NAME = "maxent_sentencizer"


def pipeline(lang="en", **config):
    nlp = spacy.blank(lang)
    return nlp, nlp.add_pipe(NAME, config=config)


default, sentencizer = pipeline()


def marked(nlp, text):
    """The text with a bar before each sentence but the first."""
    return "|".join(sentence.text_with_ws for sentence in nlp(text.replace("|", "")).sents)


def annotated(nlp, text):
    offsets = [len(text[:i].replace("|", "")) for i, mark in enumerate(text) if mark == "|"]
    return mark_sentence_starts(nlp.make_doc(text.replace("|", "")), offsets)


def hard_cases():
    lines = (ROOT / "tests/sentences/en_hard_cases.jsonl").read_text("utf8").split("\n")
    return [json.loads(line) for line in lines if line]


def hard_cases_right(nlp):
    return sum(
        [sentence.text.strip() for sentence in nlp(case["text"]).sents] == case["sents"]
        for case in hard_cases()
    )


def test_hard_cases():
    assert hard_cases_right(default) >= 95


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Lowe moved to Washington, D.C. |He likes it there.",
        '"The bridge is down," said I. |"We must go round by the mill."',
        "The bench was Okafor, Lindqvist and Varga. |Referee: a man from Leeds.",
        "The firm did well. |Its Coastal Growers arm made more than it had the year before.",
        'She said, "Go home." |(He did not.) |Then it rained. 😀 |We left.',
        "It was shown long ago.[12] |Others disagree. [3, 4] |We do not.",
        "The committee met on Friday to discuss the new\r\nLondon office and what it would cost "
        "to rent.\r\n|Nobody objected.",
        "Installation\n|Download the archive and unpack it in any folder.",
        "You will need:\n|1. Two eggs\n|2. Some flour\n\n|- a bowl\n|- a whisk",
        "\n  First one.  \n\n|Second one. \n",
    ],
)
def test_english(text):
    assert marked(default, text) == text


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("de", "Sie kam am 3. Oktober, z.B. mit Dr. Berg. |„Wir bleiben.“ |Dann ging sie."),
        ("fr", "M. Roche a dit : « Je pars demain. » |Personne ne l'a cru."),
        ("ru", "Он родился в 1990 г. в Москве. |А. С. Петров его знал."),
        ("es", "La Sra. Vega llegó tarde. |¿Por qué? |Nadie lo sabe."),
        ("zh", "他说：“我明天走。”|大家都不信。|价格是3.5元吗？|是的。"),
        ("hi", "वह कल घर गया। |आज बारिश हो रही है। |क्या तुम आओगे?"),
        ("ar", "ذهب الولد إلى المدرسة. |هل عاد؟ |نعم عاد أمس."),
        ("pl", "Przyszedł prof. Nowak, np. wczoraj. |Było już późno."),
        ("fi", "Hän tuli kotiin myöhään. |Ulkona satoi lunta! |Kukaan ei nähnyt."),
        ("ur", "وہ کل گھر گیا۔ |آج بارش ہو رہی ہے۔"),
    ],
)
def test_other_languages(lang, text):
    assert marked(pipeline(lang)[0], text) == text


def test_bundled_models_fit_the_budget():
    assert 0 < sum(file.stat().st_size for file in BUNDLED.glob("*.*")) <= 5_000_000


@pytest.mark.parametrize(
    ("newlines", "text"),
    [
        ("always", "we went to the\n|shop and bought\r\n|milk. |It was cold."),
        ("never", "We went to the\n\nshop and bought\nmilk.\n|It was cold."),
    ],
)
def test_newlines(newlines, text):
    assert marked(pipeline(newlines=newlines)[0], text) == text


@pytest.mark.parametrize("entry", ["Kmdr.", "kmdr"])
def test_own_abbreviations_need_no_training(entry):
    text = "We spoke with Kmdr. Vasko at length. |She is now a Kmdr. |The crew was glad."
    assert marked(default, text) != text
    assert marked(pipeline(abbreviations=[entry])[0], text) == text


def random_texts(count):
    rng = random.Random(0)
    pieces = [*".!?\"'()[]“”-#*1:…😀", "Mr.", "The", "cat", "etc", "\n", "\n\n", "\r\n", *" " * 9]
    return ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(count)]


@pytest.mark.parametrize(
    "config", [{}, {"threshold": 0.0}, {"newlines": "always"}, {"max_tokens": 3}]
)
def test_sentences_cover_any_text_and_none_is_blank(config):
    nlp, _ = pipeline(**config)
    texts = random_texts(300)
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        sentences = list(doc.sents)
        assert "".join(sentence.text_with_ws for sentence in sentences) == text
        assert all(sentence.text.strip() for sentence in sentences) or not text.strip()
        assert not any(sentence[0].is_space for sentence in sentences[1:])
        assert [token.is_sent_start for token in doc] == [t.is_sent_start for t in nlp(text)]


def test_explanations_add_up_to_the_probability():
    explained = 0
    for doc in default.pipe(random_texts(40)):
        for token in doc:
            explanation = sentencizer.explain(token)
            assert explanation.probability == token._.sent_start_prob
            assert token.is_sent_start == (explanation.probability >= 0.5)
            if explanation.features:
                odds = sum(weight for _, weight in explanation.features)
                assert 1 / (1 + math.exp(-odds)) == pytest.approx(explanation.probability, abs=1e-5)
                explained += 1
    assert explained > 100


def test_threshold():
    doc = default("It was 5 p.m. Monday came.")
    probability = doc[4]._.sent_start_prob
    for threshold, expected in [(probability * 0.99, True), (probability * 1.01, False)]:
        assert pipeline(threshold=threshold)[0](doc.text)[4].is_sent_start is expected


def test_length_cap_makes_few_pieces():
    lengths = [len(sentence) for sentence in pipeline(max_tokens=50)[0]("word " * 5000).sents]
    assert max(lengths) <= 50
    assert len(lengths) < 250


@pytest.mark.parametrize(
    "text", [". " * 100_000, "[ " * 100_000, "A\n" * 50_000], ids=["dots", "brackets", "lines"]
)
def test_long_runs_of_one_mark(text):
    assert default(text).has_annotation("SENT_START", require_complete=True)


@pytest.mark.parametrize(("overwrite", "expected"), [(False, [0, 1]), (True, [0, 3])])
def test_preset_boundaries(overwrite, expected):
    nlp, _ = pipeline(overwrite=overwrite)
    doc = nlp.make_doc("It rained. We stayed inside.")
    doc[1].is_sent_start, doc[3].is_sent_start = True, False
    assert [sentence.start for sentence in nlp(doc).sents] == expected


def test_a_parsed_doc_keeps_the_boundaries_of_its_tree():
    nlp, _ = pipeline(overwrite=True)
    words = ["It", "rained", ".", "We", "left", "."]
    spaces = [True, False, True, True, False, False]
    doc = Doc(nlp.vocab, words=words, spaces=spaces, heads=[1] * 6, deps=["dep"] * 6)
    with pytest.warns(UserWarning, match="before the parser") as warned:
        assert [len(list(nlp(doc).sents)) for _ in range(2)] == [1, 1]
    assert len(warned) == 1


def test_a_later_parser_keeps_the_boundaries():
    nlp, _ = pipeline()
    parser = nlp.add_pipe("parser", config={"min_action_freq": 1})
    gold = {"heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "punct"]}
    parser.initialize(lambda: [Example.from_dict(nlp.make_doc("It rained."), gold)], nlp=nlp)
    text = "Dr. Lowe left. |It rained all day. |We stayed."
    assert marked(nlp, text) == text


def test_probabilities_are_absent_rather_than_stale():
    doc = default("New York is big. It never sleeps.")
    assert doc[5:].as_doc(copy_user_data=True)[1]._.sent_start_prob is None
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert {token._.sent_start_prob for token in doc} == {None}


def test_a_clash_of_extensions_names_the_prefix():
    Token.set_extension("taken_sent_start_prob", default=0)
    with pytest.raises(ValueError, match="prefix"):
        pipeline(prefix="taken_")


@pytest.mark.parametrize(
    "config",
    [
        {"threshold": 2},
        {"newlines": "often"},
        {"max_tokens": 0},
        {"templates": "best"},
        {"trainer": "sgd"},
    ],
)
def test_bad_settings(config):
    with pytest.raises(ValueError, match=next(iter(config))):
        pipeline(**config)


@pytest.mark.parametrize("config", [{"trainer": "gis"}, {"templates": "classic"}, {"l1": 0.5}])
def test_training_from_scratch(config):
    nlp, component = pipeline(**config)
    component.fit(gold_docs(nlp))
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in gold_docs(nlp, "dev")]
    assert nlp.evaluate(examples)["sents_f"] > 0.85


def test_a_model_that_saw_no_layout_splits_at_blank_lines_only():
    nlp, component = pipeline()
    component.fit(doc for doc in gold_docs(nlp) if "\n" not in doc.text)
    text = "Results\n\n|The club won the\ncup on Monday. |The fans sang."
    assert marked(nlp, text) == text


def test_own_attribute_and_templates():
    token_attribute("is_over")(lambda text: str(text == "over"))
    nlp, component = pipeline(templates=["is_over[-1]"])
    with pytest.raises(ValueError, match="no model yet"):
        nlp("roger over")
    component.fit([annotated(nlp, "all is well over |say again over |out")] * 20)
    assert marked(nlp, "come in over |go on") == "come in over |go on"


def test_adapting_learns_the_correction_and_forgets_little():
    nlp, component = pipeline()
    rng = random.Random(0)
    sentences = [sentence.text.strip() for doc in gold_docs(nlp) for sentence in doc.sents]
    texts = [
        f"{first.rstrip('.')}; |{second[0].lower()}{second[1:]} |{third}"
        for first, second, third in (rng.sample(sentences, 3) for _ in range(200))
    ]
    assert not any(marked(nlp, text) == text for text in texts[100:])
    component.fit([annotated(nlp, text) for text in texts[:100]], adapt=True)
    assert sum(marked(nlp, text) == text for text in texts[100:]) >= 80
    assert hard_cases_right(nlp) >= 95


def test_training_another_component_keeps_the_bundled_model():
    nlp, _ = pipeline()
    examples = [Example.from_dict(nlp.make_doc("No gold. None."), {})]
    with pytest.raises(ValueError, match="no sentence boundary"):
        nlp.initialize(lambda: examples)
    nlp.add_pipe("ngram_lm")
    with pytest.warns(UserWarning, match="keeps its model"):
        nlp.initialize(lambda: examples)
    assert hard_cases_right(nlp) >= 95


@needs_data
def test_ewt():
    nlp, component = pipeline()
    component.fit(read_docs(nlp, DATA / "ud/en_ewt-train.conllu.xz"))
    gold, found = set(), set()
    for number, doc in enumerate(read_docs(nlp, DATA / "ud/en_ewt-dev.conllu.xz")):
        gold |= {(number, sentence.start) for sentence in list(doc.sents)[1:]}
        found |= {(number, sentence.start) for sentence in list(nlp(doc.text).sents)[1:]}
    assert 2 * len(gold & found) / (len(gold) + len(found)) > 0.925
