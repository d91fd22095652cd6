import bz2
import copy
import csv
import gzip
import json
import lzma
import sys
from collections import Counter
from compression import zstd

import pytest
from components import FACTORIES, fitted
from corpus_runs import DEV, TRAIN, blank, names_in, read_rows, splitter, trained, write_rows
from spacy.language import Language
from spacy.tokens import Span
from spacy.training import Example

from spacy_maxent.corpora import Filter, annotate, exact_text, worker
from spacy_maxent.formats import read_docs, read_records


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def read_table(path, **options):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **options))


def test_rows_keep_their_order_and_fields_and_gain_the_pipelines_answers(out):
    nlp, given = trained(), read_rows(DEV)
    summary = annotate(nlp, DEV, out)
    for before, after in zip(given, read_rows(out), strict=True):
        doc = nlp(before["text"])
        assert list(after.items())[: len(before)] == list(before.items())
        found = [before["text"][start:end] for start, end in after["sentences"]]
        assert found == [sentence.text.strip() for sentence in doc.sents]
        assert after["perplexity"] == doc._.perplexity
        assert after["label_scores"] == pytest.approx(doc.cats, abs=1e-6)
        assert [after["predicted_label"]] == list(doc._.maxent_labels)
        assert after["confidence"] == max(after["label_scores"].values())
    assert (summary.rows, summary.kept, summary.rejected) == (len(given), len(given), 0)
    assert names_in(out.parent) == [out.name]


@pytest.mark.parametrize("format", ["text", "paragraphs", "lines"])
def test_sentence_offsets_index_the_file(tmp_path, out, format):
    text = "  Café 😀 opens today.  It is small.\r\n\r\n\r\nDr. Lee came.\tShe left early.\r\n \r\n"
    (tmp_path / "a.md").write_bytes(text.encode())
    annotate(splitter(), tmp_path / "a.md", out, per_sentence=True, format=format)
    rows = read_rows(out)
    expected = ["Café 😀 opens today.", "It is small.", "Dr. Lee came.", "She left early."]
    assert [row["text"] for row in rows] == expected
    assert [text[row["start"] : row["end"]] for row in rows] == expected
    assert [row["line"] for row in rows] == [1, 1, 4, 4]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_sentence_has_its_line_whatever_ends_the_lines(tmp_path, out, end):
    (tmp_path / "a.txt").write_bytes(end.join(["It rains.", "We stay.", "", "You go."]).encode())
    annotate(splitter(), tmp_path / "a.txt", out, per_sentence=True)
    assert [row["line"] for row in read_rows(out)] == [1, 2, 4]


def test_sentence_rows_hold_no_copy_of_the_whole_text(tmp_path, out):
    row = {"id": 7, "subject": "Late order", "body": "It is late. Send it now."}
    source = write_rows(tmp_path / "in.jsonl", [row])
    options = {"text_column": ["subject", "body"], "fields": ["start", "perplexity"]}
    annotate(trained(), source, out, per_sentence=True, **options)
    doc = trained()("Late order\n\nIt is late. Send it now.")
    assert read_rows(out) == [
        {"id": 7, "subject": s.text.strip(), "start": s.start_char, "perplexity": s._.perplexity}
        for s in doc.sents
    ]


def test_tokenized_lines_keep_their_tokens(tmp_path):
    (tmp_path / "in.tok").write_text("don't stop\nwe (won't)\n")
    summary = annotate(splitter(), tmp_path / "in.tok", tmp_path / "out.txt")
    assert (summary.rows, summary.tokens) == (2, 4)
    assert (tmp_path / "out.txt").read_text() == "don't stop\nwe (won't)\n"


def test_a_field_of_the_input_is_never_overwritten(tmp_path, out):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "Hi."}, {"text": "Hi.", "confidence": 3}])
    with pytest.raises(ValueError, match="line 2: the field 'confidence'.*`prefix`"):
        annotate(trained(), source, out)
    assert names_in(tmp_path) == [source.name]
    annotate(trained(), source, out, prefix="new_", fields=["confidence"])
    assert list(read_rows(out)[1]) == ["text", "confidence", "new_confidence"]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_an_output_can_be_annotated_again_by_the_same_model(tmp_path, suffix):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "Shares fell. Prices rose."}])
    first, second = tmp_path / f"1.{suffix}", tmp_path / f"2.{suffix}"
    annotate(trained(), source, first)
    annotate(trained(), first, second)
    assert second.read_bytes() == first.read_bytes()


def test_odd_values_survive_as_valid_json(tmp_path, out):
    row = {"text": "a\u2028b\x85c", "half": "\ud83d", "id": 10**30, "deep": {"x": [None, True]}}
    annotate(splitter(), write_rows(tmp_path / "in.jsonl", [row]), out, fields=[])
    assert list(map(json.loads, out.read_text("utf-8").splitlines())) == [row]


def test_an_infinite_perplexity_is_a_number_and_is_rejected(tmp_path, out):
    nlp = blank()
    nlp.add_pipe("ngram_lm", config={"order": 2, "smoothing": "mle"}).fit_lines(["a b"])
    source = write_rows(tmp_path / "in.jsonl", [{"text": "b a"}])
    annotate(nlp, source, tmp_path / "k.jsonl", rejected=out, keep=Filter(max_perplexity=1e9))
    assert 1e9 < read_rows(out)[0]["perplexity"] <= sys.float_info.max


@pytest.mark.parametrize(
    ("keep", "passes"),
    [
        (Filter(max_perplexity=300), lambda row: row["perplexity"] <= 300),
        (Filter(min_perplexity=300), lambda row: row["perplexity"] >= 300),
        (Filter(max_oov_rate=0.1), lambda row: row["oov_rate"] <= 0.1),
        (Filter(min_confidence=0.9), lambda row: row["confidence"] >= 0.9),
        (Filter(keep_label=["sport"]), lambda row: row["predicted_label"] == "sport"),
        (
            Filter(min_percentile=10, max_percentile=80),
            lambda row: percentile(10) <= row["perplexity"] <= percentile(80),
        ),
    ],
)
def test_every_row_is_kept_or_rejected(tmp_path, out, keep, passes):
    source = write_rows(tmp_path / "in.jsonl", [{"text": ""}, *read_rows(DEV), {"text": " \n"}])
    kept, rejected = tmp_path / "kept.jsonl", tmp_path / "rejected.jsonl"
    annotate(trained(), source, out)
    summary = annotate(trained(), source, kept, rejected=rejected, keep=keep)
    expected = [row for row in read_rows(out) if row["text"].strip() and passes(row)]
    assert 0 < len(expected) < summary.rows - 2
    assert read_rows(kept) == expected
    others = read_rows(rejected)
    assert Counter(row.pop("reject_reason") for row in others) == summary.reasons
    assert others == [row for row in read_rows(out) if row not in expected]
    assert summary.reasons["no score"] == summary.empty == 2
    assert (summary.kept, summary.rejected) == (len(expected), summary.rows - len(expected))


def percentile(number):
    return trained().get_pipe("ngram_lm").percentiles[number]


def test_a_text_that_the_classifier_declines_has_no_label(tmp_path, out):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "猫猫"}])
    kept = tmp_path / "kept.jsonl"
    summary = annotate(trained(), source, kept, rejected=out, keep=Filter(min_confidence=0))
    assert read_rows(out)[0]["predicted_label"] is None
    assert summary.reasons == {"no label": 1}


def test_an_empty_text_is_rejected_when_sentences_are_filtered(tmp_path, out):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "", "id": 1}, {"text": "\n", "id": 2}])
    options = {"rejected": out, "keep": Filter(max_perplexity=1e9), "per_sentence": True}
    annotate(trained(), source, tmp_path / "kept.jsonl", **options)
    assert [(row["id"], row["perplexity"]) for row in read_rows(out)] == [(1, None), (2, None)]


def test_two_language_models_need_a_choice(tmp_path, out):
    nlp = blank()
    nlp.add_pipe("ngram_lm", "a").fit_lines(["a a a"])
    nlp.add_pipe("ngram_lm", "b", config={"prefix": "b_"}).fit_lines(["b b b"])
    source = write_rows(tmp_path / "in.jsonl", [{"text": "a a a"}, {"text": "b b b"}])
    limit = nlp("b b b")._.b_perplexity
    with pytest.raises(ValueError, match="`filter_by` to one of 'a', 'b'"):
        annotate(nlp, source, out, keep=Filter(max_perplexity=limit))
    annotate(nlp, source, out, keep=Filter(max_perplexity=limit, filter_by=["b"]))
    assert [(row["text"], row["b_perplexity"]) for row in read_rows(out)] == [("b b b", limit)]


def test_several_labels_are_the_classifiers_own(out):
    nlp = blank()
    nlp.add_pipe("maxent_textcat", config={"multilabel": True}).fit(read_docs(nlp, TRAIN))
    annotate(nlp, DEV, out)
    for row in read_rows(out):
        assert set(row["predicted_labels"]) == set(nlp(row["text"])._.maxent_labels)


@pytest.mark.parametrize("per_sentence", [False, True])
def test_all_five_components_are_written(tmp_path, out, per_sentence):
    nlp, text = fitted(*FACTORIES), "Shares fell on Monday."
    source = write_rows(tmp_path / "in.jsonl", [{"text": text}, {"text": ""}])
    options = {"rejected": tmp_path / "r.jsonl", "keep": Filter(min_perplexity=0)}
    annotate(nlp, source, out, per_sentence=per_sentence, **options)
    (row,), (empty,) = read_rows(out), read_rows(tmp_path / "r.jsonl")
    assert row["tags"] == [token.tag_ for token in nlp(text)]
    assert row["entities"] == [{"start": 15, "end": 21, "label": "WEEKDAY", "text": "Monday"}]
    assert empty["tags"] == empty["entities"] == []


def test_tags_and_entities_are_written(tmp_path, out):
    nlp = splitter()
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CITY", "pattern": "New York"}])
    tagger = nlp.add_pipe("tagger")
    tagger.add_label("X")
    tagger.initialize(lambda: [Example.from_dict(nlp.make_doc("a"), {"tags": ["X"]})])
    source = write_rows(tmp_path / "in.jsonl", [{"text": "We left.  We like New York."}])
    annotate(nlp, source, out, per_sentence=True)
    first, second = read_rows(out)
    assert (first["tokens"], first["tags"], first["entities"]) == (
        ["We", "left", "."],
        ["X"] * 3,
        [],
    )
    assert second["entities"] == [{"start": 18, "end": 26, "label": "CITY", "text": "New York"}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": Filter(keep_label=["Sport!"])}, "the model's labels are"),
        ({"keep": Filter(min_perplexity=9, max_perplexity=2)}, "No perplexity"),
        ({"keep": Filter(filter_by=["lm"])}, "`filter_by` names 'lm'"),
        ({"fields": ["ppl"]}, "`fields` names 'ppl'"),
        ({"rejected": "-"}, "needs a filter"),
        ({"output_format": "xlsx"}, "`output_format`"),
    ],
)
def test_mistaken_options_are_refused(out, options, message):
    with pytest.raises(ValueError, match=message):
        annotate(trained(), DEV, out, **options)
    assert not names_in(out.parent)


def test_a_pipeline_that_lacks_what_is_asked_is_refused(out):
    with pytest.raises(ValueError, match="needs a pipeline with a language model"):
        annotate(splitter(), DEV, out, keep=Filter(max_perplexity=5))
    with pytest.raises(ValueError, match="blank:en"):
        annotate(blank(), DEV, out)


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_no_cell_or_header_is_a_formula_and_numbers_stay(tmp_path, suffix, delimiter):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "-1e1+A1", "'=1"]
    plain = ["-5", "+4.5e-3", "-1,5", "007", -2.5, 3, "a=b", "'Tis", 'say "hi";=1\n=2']
    rows = [{"text": "Hi.", "=header": value} for value in formulas + plain]
    output = tmp_path / f"out.{suffix}"
    summary = annotate(trained(), write_rows(tmp_path / "in.jsonl", rows), output)
    found = read_table(output, delimiter=delimiter)
    assert [row["'=header"] for row in found] == [f"'{f}" for f in formulas] + list(map(str, plain))
    assert summary.guarded == len(formulas)
    assert [exact_text(row["'=header"]) for row in found] == formulas + list(map(str, plain))
    assert float(found[0]["log10_prob"]) == trained()("Hi.")._.log10_prob < 0


def test_a_table_has_a_column_for_a_field_that_appears_late(tmp_path):
    rows = [{"text": "Hi."}] * 150 + [{"text": "Bye.", "note": {"a": None}}]
    annotate(splitter(), write_rows(tmp_path / "in.jsonl", rows), tmp_path / "out.csv")
    found = read_table(tmp_path / "out.csv")
    assert found[0] == {"text": "Hi.", "note": "", "sentences": "[[0, 3]]"}
    assert found[-1]["note"] == '{"a": null}'


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma), ("zst", zstd)]
)
def test_output_is_compressed_by_suffix_even_when_empty(tmp_path, out, suffix, module):
    kept, rejected = tmp_path / f"k.jsonl.{suffix}", tmp_path / f"r.jsonl.{suffix}"
    annotate(trained(), DEV, out)
    annotate(trained(), DEV, kept, rejected=rejected, keep=Filter(min_perplexity=0))
    assert module.decompress(kept.read_bytes()) == out.read_bytes()
    assert rejected.stat().st_size and list(read_records(rejected)) == []


def test_an_output_never_replaces_or_joins_the_input(tmp_path):
    folder = tmp_path / "shards"
    (folder / "more").mkdir(parents=True)
    source = write_rows(folder / "in.jsonl", [{"text": "Hi."}])
    before = source.read_bytes()
    (tmp_path / "link.jsonl").symlink_to(source)
    (tmp_path / "hard.jsonl").hardlink_to(source)
    (tmp_path / "other").symlink_to(folder)
    nlp = splitter()
    for given, output, message in [
        (source, source, "part of the input"),
        (source, tmp_path / "link.jsonl", "part of the input"),
        (folder, tmp_path / "hard.jsonl", "part of the input"),
        (folder, folder / "more" / "new.jsonl", "inside the input folder"),
        (folder, tmp_path / "other" / "new.jsonl", "inside the input folder"),
        (source, tmp_path, "is a folder"),
        (source, tmp_path / "absent" / "new.jsonl", "there is no folder"),
    ]:
        with pytest.raises(ValueError, match=message):
            annotate(nlp, given, output)
        with pytest.raises(ValueError, match=message):
            annotate(nlp, given, tmp_path / "kept.jsonl", rejected=output)
    with pytest.raises(ValueError, match="two different files"):
        annotate(splitter(), source, tmp_path / "a.jsonl", rejected=tmp_path / "a.jsonl")
    assert source.read_bytes() == before


def test_the_vocabulary_stops_growing_and_answers_stay_the_same(tmp_path, out, monkeypatch):
    rows = [{"text": " ".join(f"Shares w{i}x{j} fell." for j in range(20))} for i in range(100)]
    source = write_rows(tmp_path / "in.jsonl", rows)
    annotate(trained(), source, out)
    for lasting, growth in (200, range(600)), (10**6, range(2000, 10**4)):
        nlp = copy.deepcopy(trained())
        nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "x"}])  # needs Docs
        before = len(nlp.vocab.strings)
        monkeypatch.setattr(worker, "_LASTING_STRINGS", lasting)
        fields = list(read_rows(out)[0])[1:]
        annotate(nlp, source, tmp_path / "docs.jsonl", fields=fields)
        assert len(nlp.vocab.strings) - before in growth
        assert (tmp_path / "docs.jsonl").read_bytes() == out.read_bytes()
    monkeypatch.setattr(worker, "_LASTING_BYTES", 0)
    annotate(copy.deepcopy(trained()), source, tmp_path / "zones.jsonl")
    assert (tmp_path / "zones.jsonl").read_bytes() == out.read_bytes()


def test_a_text_beyond_max_length_gets_the_answers_of_no_limit(tmp_path, out, monkeypatch):
    texts = ["Short one.", "\n\n".join(row["text"] for row in read_rows(DEV)), "Another."]
    source = write_rows(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    annotate(trained(), source, tmp_path / "whole.jsonl")
    monkeypatch.setattr(trained(), "max_length", 500)
    annotate(trained(), source, out)
    assert out.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_a_neural_component_gets_a_long_text_in_whole_sentences(tmp_path, out):
    seen = []

    class Network:
        is_trainable = True

        def __call__(self, doc):
            seen.append(doc.text)
            doc.ents = [Span(doc, t.i, t.i + 1, "CITY") for t in doc if t.text == "Oslo"]
            return doc

    Language.factory("piecewise_network", assigns=["doc.ents"], func=lambda nlp, name: Network())
    nlp = splitter()
    nlp.add_pipe("ngram_lm").fit_lines(["We like Oslo ."])
    text = "We like Oslo a lot. It rains.\n\n" * 30
    expected = nlp(text)
    nlp.add_pipe("piecewise_network")
    nlp.max_length = 100
    annotate(nlp, write_rows(tmp_path / "in.jsonl", [{"text": text}]), out)
    (row,) = read_rows(out)
    assert "".join(seen) == text and max(map(len, seen)) <= 100
    assert {piece[:2] for piece in seen} <= {"We", "It"}
    assert [entity["start"] for entity in row["entities"]] == list(range(8, len(text), 31))
    assert (row["perplexity"], len(row["sentences"])) == (expected._.perplexity, 60)


def test_each_of_two_categorizers_writes_its_own_decision(out):
    nlp = blank()
    docs = list(read_docs(nlp, TRAIN))
    nlp.add_pipe("maxent_textcat", "topic").fit(docs)
    for number, doc in enumerate(docs):
        doc.cats = {"odd" if number % 2 else "even": 1}
    nlp.add_pipe("maxent_textcat", "parity", config={"min_confidence": 1.0}).fit(docs)
    annotate(nlp, DEV, out)
    rows = read_rows(out)
    assert all(row["predicted_label"] for row in rows)
    assert not any(row["parity_predicted_label"] for row in rows)
