import gc
import itertools
import lzma
import math
import multiprocessing
import pickle
import runpy
import tracemalloc
import weakref
from collections import Counter

import numpy as np
import pytest
import spacy
import srsly
from shared_data import DATA, ROOT, needs_data
from spacy.tokens import Doc
from spacy.training import Example

from spacy_maxent import token_attribute

LINES = [
    "The cat sat on the mat .",
    "The dog sat on the log .",
    "A cat saw the dog .",
    "The dog saw a cat on the mat .",
]
TEXT = "The cat saw the zebra. A dog sat on the mat."


def pipeline(*before, lines=LINES, **config):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    lm = nlp.add_pipe("ngram_lm", config={"order": 3, **config})
    return nlp, lm.fit_lines(lines) if lines else lm


@token_attribute("lm_test_initial")
def initial(text):
    return text[0]


def test_scores_follow_from_the_conditional_probabilities():
    nlp, lm = pipeline()
    doc = nlp("The cat saw zebras")
    words = ["<s>", *(token.text for token in doc), "</s>"]
    probabilities = [lm.probability(words[i], words[:i]) for i in range(1, 6)]
    assert [t._.surprisal for t in doc] == pytest.approx(-np.log2(probabilities[:4]))
    assert [t._.matched_order for t in doc] == [2, 3, 2, 1]
    assert doc._.log10_prob == pytest.approx(np.log10(probabilities).sum())
    assert doc._.perplexity == pytest.approx(np.prod(probabilities) ** (-1 / 5))
    assert (doc._.oov_rate, doc[2:]._.oov_rate) == (0.25, 0.5)
    assert doc[1:3]._.perplexity == pytest.approx(np.prod(probabilities[1:3]) ** (-1 / 2))
    assert lm.joint_probability(words) == pytest.approx(np.prod(probabilities))


@pytest.mark.parametrize("unit", ["token", "character"])
def test_sentences_add_up(unit):
    nlp, _ = pipeline("sentencizer", unit=unit)
    doc = nlp(TEXT.replace(". ", ".  \n") + "\n\n")
    parts = [sentence._.log10_prob for sentence in doc.sents]
    assert sum(parts) == pytest.approx(doc._.log10_prob)
    assert parts == pytest.approx([nlp(s.text.strip())._.log10_prob for s in doc.sents])


def test_whitespace_is_skipped_and_line_breaks_cut_only_unsegmented_text():
    nlp, _ = pipeline()
    first, second, both = (nlp(t)._.log10_prob for t in ("The cat", "sat", "The cat sat"))
    assert nlp(" The \t cat   sat ")._.log10_prob == both
    assert nlp("\nThe cat\r\n\r\nsat\n")._.log10_prob == pytest.approx(first + second)
    doc = pipeline("sentencizer")[0]("The cat\nsat")
    assert (doc._.log10_prob, doc[2]._.surprisal, doc[2]._.matched_order) == (both, None, None)


@pytest.mark.parametrize("config", [{}, {"unit": "character"}, {"smoothing": "laplace"}])
def test_docs_without_words(config):
    nlp, _ = pipeline(**config)
    for doc in [nlp(""), nlp(" \n"), *nlp.pipe(["", " "])]:
        assert (doc._.perplexity, doc._.log10_prob, doc._.oov_rate) == (None, 0, None)


def test_only_mle_gives_infinity():
    assert pipeline(smoothing="mle")[0]("mat The")._.perplexity == math.inf
    assert pipeline(smoothing="mle")[0](LINES[2])._.log10_prob == pytest.approx(math.log10(1 / 4))


@pytest.mark.parametrize("before", [(), ("sentencizer",)])
def test_every_route_cuts_sentences_as_scoring_does(before):
    nlp, lm = pipeline(*before, lines=None)
    expected = lm.fit(map(pipeline(*before)[0], [TEXT])).to_bytes()
    assert lm.summary()["training_sentences"] == 1 + len(before)
    raw = nlp.make_doc(TEXT)
    assert lm.fit([raw]).to_bytes() == expected
    gold = Doc(nlp.vocab, TEXT.split(), [True] * 10 + [False], sent_starts=[True] * 11)
    nlp.initialize(lambda: [Example(raw, gold)])
    assert lm.to_bytes() == expected
    assert not raw.has_annotation("SENT_START") and not raw.user_data


def test_gold_stands_in_for_an_untrained_network():
    nlp, lm = pipeline("tagger", "senter", lines=None, attr="TAG")
    gold = Doc(nlp.vocab, list("abcd"), tags=list("NVNV"), sent_starts=[True, False] * 2)
    nlp.initialize(lambda: [Example(Doc(nlp.vocab, list("abcd")), gold)])
    assert lm.word_frequencies() == {"N": 2, "V": 2}
    assert lm.summary()["training_sentences"] == 2


@pytest.mark.parametrize("config", [{}, {"attr": "LOWER", "min_count": 2}, {"unit": "character"}])
def test_lines_docs_and_shards_give_one_model(config):
    nlp, lm = pipeline(lines=["", f"<s> {LINES[0]} </s>\r\n", *LINES[1:], " \n"], **config)
    expected = lm.to_bytes()
    docs = [nlp.make_doc(line) for line in LINES]
    assert lm.fit(iter(docs)).to_bytes() == expected
    shards = [lm.encode_lines(LINES[:1]), lm.encode_docs([]), lm.encode_docs(docs[1:])]
    assert lm.fit_shards(pickle.loads(pickle.dumps(shards))).to_bytes() == expected


def test_characters_do_not_depend_on_the_tokenizer():
    nlp, lm = pipeline(unit="character", lines=["don't go, Al"])
    doc = nlp("don't  go!")
    assert doc._.log10_prob == pytest.approx(lm(Doc(nlp.vocab, ["don't", "go!"]))._.log10_prob)
    assert doc._.oov_rate == pytest.approx(1 / 9)
    assert lm.next_words("don't ", 1)[0][0] == "g"


@pytest.mark.parametrize(
    ("attr", "twin"), [("LOWER", "THE Cat"), ("SHAPE", "Any fox"), ("lm_test_initial", "To come")]
)
def test_normalisation_is_saved_with_the_model(attr, twin):
    nlp, lm = pipeline(lines=None)
    lm.from_bytes(pipeline(attr=attr)[1].to_bytes())
    assert nlp(twin)._.perplexity == nlp("The cat")._.perplexity
    assert nlp(twin)._.oov_rate == 0


@pytest.mark.parametrize("before", [(), ("sentencizer",)])
def test_annotated_attributes(before):
    nlp, lm = pipeline(*before, lines=None, attr="POS")
    tagged = Doc(nlp.vocab, ["a", " ", "b"], pos=["DET", "SPACE", "NOUN"])
    assert lm.fit([tagged]).word_frequencies() == {"DET": 1, "NOUN": 1}
    for call in (
        lambda: nlp("a b"),
        lambda: lm.fit([nlp.make_doc("a")]),
        lambda: lm.fit_lines(["a"]),
    ):
        with pytest.raises(ValueError, match="POS"):
            call()


def test_vocabulary_limits():
    assert list(pipeline(max_words=3)[1].word_frequencies()) == [".", "the", "The"]
    counts = Counter(" ".join(LINES).split())
    frequent = {word: count for word, count in counts.items() if count >= 3}
    assert pipeline(min_count=3)[1].word_frequencies() == frequent


def test_literal_markers_do_not_cut_sentences():
    nlp, lm = pipeline(lines=["a </s> <s> b <unk>"])
    assert lm.summary()["training_sentences"] == 1
    doc = lm(Doc(nlp.vocab, ["a", "</s>", "<s>", "b", "<unk>"]))
    assert [token._.matched_order for token in doc] == [2, 3, 3, 3, 3]
    assert doc._.oov_rate == 0.2


@pytest.mark.parametrize("keeps_length", [False, True])
@pytest.mark.filterwarnings("ignore:.W101")
def test_scores_are_never_stale(keeps_length):
    nlp, lm = pipeline()
    doc = nlp(TEXT)
    assert Doc.from_docs([doc, doc])._.perplexity is None
    assert doc[2:].as_doc(copy_user_data=True)[0]._.surprisal is None
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[0:2])
        if keeps_length:
            retokenizer.split(doc[4], ["ze", "bra"], heads=[doc[0], doc[0]])
    assert doc._.perplexity is doc[5:]._.log10_prob is doc[5]._.surprisal is None
    assert lm(doc)._.perplexity > 1


def test_two_models_and_clashes():
    nlp, _ = pipeline()
    with pytest.raises(ValueError, match="prefix"):
        nlp.add_pipe("ngram_lm", "other")
    other = nlp.add_pipe("ngram_lm", "other", config={"prefix": "other_"})
    other.fit(map(nlp.make_doc, ["zebras run"]))
    doc = nlp("zebras run")
    assert (doc._.oov_rate, doc._.other_oov_rate) == (1, 0)
    scores = nlp.evaluate([Example(nlp.make_doc(doc.text), doc)])
    assert scores["other_perplexity"] == pytest.approx(doc._.other_perplexity)
    assert scores["perplexity"] == pytest.approx(doc._.perplexity)
    Doc.set_extension("taken_perplexity", default=0)
    with pytest.raises(ValueError, match="prefix"):
        pipeline(prefix="taken_")
    Doc.remove_extension("taken_perplexity")


def test_percentiles_are_saved_and_dropped_by_a_new_fit():
    nlp, lm = pipeline()
    texts = [LINES[0], "the cat", "mat mat The", ""]
    low, middle, high = sorted(nlp(text)._.perplexity for text in texts[:3])
    lm.set_percentiles(map(nlp.make_doc, texts))
    saved = pipeline()[1].from_bytes(lm.to_bytes()).percentiles
    assert (saved[0], saved[50], saved[100]) == (low, middle, high)
    assert lm.fit_lines(LINES).percentiles == {}


def test_next_words_and_samples():
    _, lm = pipeline()
    assert lm.next_words("A cat sat", 1) == [("on", lm.probability("on", ["cat", "sat"]))]
    assert lm.sample(seed=1) == lm.sample(seed=1)
    assert len(lm.sample(seed=1, max_length=2)) <= 2
    firsts = [lm.sample(seed=seed, max_length=1) for seed in range(600)]
    expected = lm.probability("The", "") / (1 - lm.probability("<unk>", ""))
    assert firsts.count(["The"]) / 600 == pytest.approx(expected, abs=0.06)


def test_noisy_channel():
    nlp, lm = pipeline()
    candidates = ["The cat sat on the rnat .", "The cat sat on the mat ."]
    best, score = lm.rank(candidates, [0, -1])[0]
    assert (best, score) == (candidates[1], pytest.approx(nlp(best)._.log10_prob - 1))
    assert lm.rank(candidates, [0, -20])[0][0] == candidates[0]


def test_mixture_of_different_vocabularies():
    parts = [pipeline()[1], pipeline(lines=["zebras run", "the zebras saw"], order=2)[1]]
    nlp, lm = pipeline(lines=None)
    dev = [nlp.make_doc(text) for text in (LINES[0], LINES[1], "zebras run", "new words")]
    weights = lm.mix(parts, dev)
    assert sum(weights) == pytest.approx(1) and weights[0] > weights[1]
    mixture = lm.from_bytes(lm.to_bytes()).model.ngrams
    for history in (["<s>"], ["the"], ["zebras"], ["new", "cat"]):
        scored = [lm.probability(word, history) for word in mixture.words]
        assert sum(scored) == pytest.approx(1, abs=1e-5)
        assert mixture.distribution(mixture.encode(history)) == pytest.approx(scored, rel=1e-5)
    tuned = sum(lm(doc)._.log10_prob for doc in dev)
    for shift in (-0.05, 0.05):
        mixture.weights = np.array(weights) + [shift, -shift]
        assert sum(lm(doc)._.log10_prob for doc in dev) < tuned
    with pytest.raises(ValueError, match="same `attr`"):
        lm.mix([parts[0], pipeline(attr="LOWER")[1]], dev)


def test_arpa_round_trip(tmp_path):
    nlp, lm = pipeline(unit="character")
    lm.to_arpa(tmp_path / "lm.arpa.gz")
    other, copy = pipeline(lines=None, unit="character")
    assert copy.from_arpa(str(tmp_path / "lm.arpa.gz")).word_frequencies() == {}
    assert other(TEXT)._.perplexity == nlp(TEXT)._.perplexity


def many_words(step):
    return pipeline(lines=[f"The cat w{i} w{i * step % 977} ." for i in range(1000 * step)])


def test_copying_over_a_loaded_model_changes_nothing(tmp_path):
    many_words(2)[0].to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    expected = nlp("The cat w5 w10 .")._.perplexity
    for other in (many_words(1), many_words(3), pipeline()):
        (tmp_path / "ngram_lm/model.maxent").write_bytes(
            other[1].to_bytes()
        )  # in place, as cp does
        assert nlp("The cat w5 w10 .")._.perplexity == expected


@pytest.mark.parametrize("mapped", [False, True])
def test_workers_map_one_copy_even_after_the_file_is_replaced(tmp_path, mapped):
    _, lm = pipeline(lines=None, mapped=mapped)
    many_words(3)[1].to_disk(tmp_path)
    lm.from_disk(tmp_path).limits = {"fluency": 0.5}
    if mapped:
        pipeline()[1].to_disk(tmp_path)
    else:
        (tmp_path / "model.maxent").write_bytes(b"")
    # The child checks for itself, since it cannot import this module.
    check = (
        "import mmap\n"
        "base = fitted.ngrams.table.cells\n"
        "while not isinstance(base, memoryview): base = base.base\n"
        "assert isinstance(base.obj, mmap.mmap) and len(fitted.ngrams.words) > 3000\n"
        "assert fitted.limits == {'fluency': 0.5}"
    )
    child = multiprocessing.Process(target=exec, args=(check, {"fitted": lm.model}))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert pickle.loads(pickle.dumps(lm)).to_bytes() == lm.to_bytes()


def test_a_model_that_cannot_fit_names_the_mapping(tmp_path, monkeypatch):
    nlp, _ = many_words(20)
    nlp.to_disk(tmp_path)
    monkeypatch.setattr("spacy_maxent.ngram.memory.free_memory", lambda: 1000)
    with pytest.raises(MemoryError, match="'components.ngram_lm.mapped': True"):
        spacy.load(tmp_path)
    mapped = spacy.load(tmp_path, config={"components.ngram_lm.mapped": True})
    assert mapped(TEXT)._.perplexity == nlp(TEXT)._.perplexity


def test_changed_settings_and_limits_are_saved(tmp_path):
    nlp, lm = pipeline()
    lm.order, lm.smoothing, lm.memory, lm.limits = 2, "katz", "1MB", {"fluency": 0.25}
    with pytest.raises(ValueError, match="memory"):
        lm.memory = "200"
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path).get_pipe("ngram_lm")
    assert (loaded.memory, loaded.limits) == ("1MB", {"fluency": 0.25})
    summary = loaded.fit_lines(LINES).summary()
    assert (summary["order"], summary["smoothing"], loaded.limits) == (2, "katz", {})


def test_a_shard_and_a_replaced_model_are_freed_without_the_garbage_collector():
    _, lm = pipeline()
    lines, table = [f"w{i}" for i in range(20_000)], weakref.ref(lm.model.ngrams.table)
    lm.encode_lines(lines)  # the pipeline's own table of words may grow
    gc.disable()
    tracemalloc.start()
    try:
        lm.encode_lines(lines)
        held, peak = tracemalloc.get_traced_memory()
        lm.fit_lines(LINES)
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held < peak / 10 and table() is None


def test_maxent_refuses_what_will_not_fit_before_reading_it_all():
    _, lm = pipeline(smoothing="maxent", memory="1MB", lines=None)
    with pytest.raises(MemoryError, match="count-based"):
        lm.fit_lines(itertools.cycle(LINES))


@pytest.mark.parametrize("before", [(), ("sentencizer",), ("maxent_sentencizer",)])
@pytest.mark.parametrize("unit", ["token", "character", "subword"])
def test_strings_docs_and_spans_get_the_same_answers(before, unit):
    if unit == "subword":
        pytest.importorskip("sentencepiece")
    nlp, lm = pipeline(*before, unit=unit, lines=None)
    texts = [TEXT, "", " \n", "A cat\n\n saw\u200b the\xa0dog’s log.  It sat ", "\u200b", *LINES]
    assert lm.fit(texts).to_bytes() == lm.fit(map(nlp.make_doc, texts)).to_bytes()
    docs, batch = list(nlp.pipe(texts)), lm.read(texts)
    expected = [(doc._.perplexity, doc._.log10_prob, doc._.oov_rate) for doc in docs]
    assert lm.predict(texts) == lm.predict(docs) == expected
    scored, tokens = lm.apply(batch), [token for doc in docs for token in doc]
    surprisals = [math.nan if t._.surprisal is None else t._.surprisal for t in tokens]
    np.testing.assert_array_equal(scored.surprisals(), surprisals)
    spans = [docs[0][:3], docs[0][3:8]]
    expected = [(span._.perplexity, span._.log10_prob, span._.oov_rate) for span in spans]
    assert scored.totals([0, 3], [3, 8]).answers() == expected


def test_gains_over_the_frequencies():
    _, lm = pipeline()
    scored = lm.apply(lm.read(["The  cat zebra"]))
    total = sum(len(line.split()) + 1 for line in LINES)
    gains = [
        lm.probability("The", "") / (3 / total),
        1,
        lm.probability("cat", "The") / (3 / total),
        1,
    ]
    assert 10 ** scored.token_gains() == pytest.approx(gains, rel=1e-5)
    assert scored.token_unknown().tolist() == [0, 0, 0, 1]


def test_a_word_s_first_gain_is_that_of_its_first_unit():
    _, lm = pipeline(unit="character")
    whole, cut = (lm.apply(lm.read(texts)) for texts in (["The,  ", "A.cat"], ["T", "A"]))
    assert whole.first_gains()[[0, 3]].tolist() == cut.token_gains().tolist()
    assert whole.first_gains()[2] == 0 != whole.token_gains()[0] - whole.first_gains()[0]


PLAIN = 'I\'m sure the "café" is fine.'
TYPESET = "I’m\xa0sure the “cafe\u0301” is \u200b fi\xadne."


@pytest.mark.parametrize("unit", ["token", "character"])
@pytest.mark.parametrize("training", [PLAIN, TYPESET])
def test_typography_does_not_change_a_text_s_score(unit, training):
    _, lm = pipeline(lines=None, unit=unit)
    plain, typeset = lm.from_bytes(lm.fit([training]).to_bytes()).predict([PLAIN, TYPESET])
    assert plain == typeset and plain.oov_rate == 0


def test_lines_and_arpa_files_count_words_as_written(tmp_path):
    _, lm = pipeline(lines=["10\xa0km away \xa0", "I ’m \x1c here"])
    assert set(lm.word_frequencies()) == {"10\xa0km", "away", "\xa0", "I", "’m", "\x1c", "here"}
    assert [found.oov_rate for found in lm.predict_lines(["I ’m", "I 'm", "\xa0"])] == [0, 0.5, 0]
    assert lm.predict(["I'm"]) == lm.predict(["I’m"]) == lm.predict_lines(["<s> I\t’m </s>\n"])
    lm.to_arpa(tmp_path / "lm.arpa")
    lm.from_arpa(tmp_path / "lm.arpa")
    assert [found.oov_rate for found in lm.predict(["I’m", "I'm"])] == [0, 0.5]


def test_a_model_saved_without_the_rule_counts_words_as_written():
    _, lm = pipeline(lines=["I 'm"])
    state = lm.model.to_state()
    del state["plain_typography"], state["limits"], state["sentencepiece"]
    lm.model = lm.restore(state)
    assert lm.predict(["I’m"])[0].oov_rate == 0.5


def test_lines_get_kenlms_scores(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    _, lm = pipeline(lines=[*LINES, "The “ cat ” ’s 10\xa0km"])
    lm.to_arpa(tmp_path / "lm.arpa")
    lines = [" The “ dog\t” 's\f10\xa0km \u2003 ", "A cat saw the mat ."]
    expected = list(map(kenlm.Model(str(tmp_path / "lm.arpa")).score, lines))
    assert [found.log10_prob for found in lm.predict_lines(lines)] == pytest.approx(expected)


def test_subwords_are_saved_and_score_as_kenlm_does_on_the_pieces(tmp_path):
    kenlm, sentencepiece = map(pytest.importorskip, ["kenlm", "sentencepiece"])
    rows = srsly.read_jsonl(ROOT / "corpus/train.jsonl")
    nlp, lm = pipeline(unit="subword", pieces=400, lines=None)
    lm.fit(row["text"] for row in rows)
    arpa, model = tmp_path / "lm.arpa", tmp_path / "sp.model"
    lm.to_arpa(arpa)
    lm.to_sentencepiece(model)
    texts = ["The company's zebras  didn't re-open (yet).", "猫 ﬁsh", "Shares fell."]
    pieces = sentencepiece.SentencePieceProcessor(str(model)).encode(texts, out_type=str)
    expected = [kenlm.Model(str(arpa)).score(" ".join(line)) for line in pieces]
    other = pipeline(lines=None)[1]
    with pytest.raises(ValueError, match="--sentencepiece"):
        other.from_arpa(arpa)
    imported = other.from_arpa(arpa, model).to_bytes()
    given = pipeline(unit="subword", sentencepiece=str(model), lines=None)[1]
    assert given.fit_lines(texts).model.units.subwords == lm.model.units.subwords
    for saved in (lm.to_bytes(), imported):
        for found in (other.from_bytes(saved).predict(texts), other.predict_lines(texts)):
            assert [answer.log10_prob for answer in found] == pytest.approx(expected)
    assert nlp("unseenish")._.oov_rate == 0


def test_the_wrong_sentencepiece_model_is_refused(tmp_path):
    pytest.importorskip("sentencepiece")
    pipeline(unit="subword")[1].to_sentencepiece(tmp_path / "sp.model")
    _, lm = pipeline()
    lm.to_arpa(tmp_path / "lm.arpa")
    with pytest.raises(ValueError, match="not pieces of"):
        lm.from_arpa(tmp_path / "lm.arpa", tmp_path / "sp.model")
    with pytest.raises(ValueError, match="not a SentencePiece model"):
        lm.from_arpa(tmp_path / "lm.arpa", tmp_path / "lm.arpa")
    with pytest.raises(ValueError, match="`pieces`"):
        pipeline(unit="subword", pieces=5)


def test_registered_smoothing():
    smoothing = {"@misc": "spacy_maxent.Lidstone.v1", "added": 0.5}
    _, lm = pipeline(smoothing=smoothing, lines=["a b"])
    assert lm.probability("b", ["a"]) == pytest.approx(1.5 / (1 + 4 * 0.5))


@pytest.mark.parametrize(
    "config",
    [{"order": 0}, {"order": "x"}, {"order": 17}, {"smoothing": "best"}, {"unit": "byte"},
     {"prune": [1]}, {"prune": [0, 2, 1]}, {"min_count": 0}, {"max_words": 0}, {"prefix": "a b"}],
)  # fmt: skip
def test_bad_settings(config):
    with pytest.raises(ValueError, match=next(iter(config))):
        pipeline(**config)


def test_no_words_keeps_the_old_model():
    nlp, lm = pipeline()
    with pytest.raises(ValueError, match="no words"):
        lm.fit([nlp.make_doc(" ")])
    assert lm.summary()["training_sentences"] == 4


@needs_data
@pytest.mark.parametrize(("order", "expected"), [(3, 148.28), (5, 141.19)])
def test_penn_treebank_perplexity_is_kenlms(order, expected):
    train, test = (
        lzma.decompress((DATA / f"lm/ptb-{split}.txt.xz").read_bytes()).decode().splitlines()
        for split in ("train", "test")
    )
    nlp, lm = pipeline(lines=train, order=order)
    docs = lm.pipe(Doc(nlp.vocab, line.split()) for line in test)
    assert round(lm.score(Example(doc, doc) for doc in docs)["perplexity"], 2) == expected


def test_the_noisy_channel_example_mends_most_errors():
    before, after = runpy.run_path(str(ROOT / "examples/noisy_channel.py"))["main"](40)
    assert after < before / 4


def with_lm(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("ngram_lm", config=config).fit_lines(["It rained .", "We stayed in ."])
    return nlp


def test_a_sourced_model_cuts_text_as_its_new_pipeline_does():
    nlp, text = spacy.blank("en"), "It rained. We left. It stopped."
    nlp.add_pipe("sentencizer")
    lm = nlp.add_pipe("ngram_lm", source=with_lm())
    assert lm.set_percentiles([nlp.make_doc(text)])[50] == nlp(text)._.perplexity
    assert lm.fit([nlp.make_doc(text)]).summary()["training_sentences"] == 3


def test_a_sourced_model_needs_its_own_prefix():
    nlp = with_lm()
    with pytest.raises(ValueError, match="prefix"):
        nlp.add_pipe("ngram_lm", name="second", source=with_lm())
    nlp.add_pipe("ngram_lm", name="second", source=with_lm(prefix="second_"))
    nlp.rename_pipe("second", "other")
    assert nlp.pipe_names == ["ngram_lm", "other"]


def test_an_infinite_score_can_be_saved_as_json():
    nlp = with_lm(smoothing="mle")
    scores = nlp.evaluate([Example.from_dict(nlp.make_doc("We rained"), {})])
    assert srsly.json_loads(srsly.json_dumps(scores))["perplexity"] is None


@pytest.mark.parametrize("line", [b"a b", ["a", "b"]])
def test_lines_must_be_strings(line):
    with pytest.raises(TypeError, match="must be a string"):
        with_lm().get_pipe("ngram_lm").fit_lines([line])


def test_candidates_can_be_a_stream():
    ranked = with_lm().get_pipe("ngram_lm").rank(iter(["rained It .", "It rained ."]))
    assert [text for text, _ in ranked] == ["It rained .", "rained It ."]
