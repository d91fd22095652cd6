import csv
import gzip
import hashlib
import json

import pytest
import spacy
from components import rows
from shared_data import ROOT
from spacy.tokens import DocBin

from spacy_maxent.cli import main
from spacy_maxent.formats import read_records
from spacy_maxent.workflows import convert
from spacy_maxent.workflows.converting import read_whole

DEV = ROOT / "corpus" / "dev.jsonl"


def test_spacy_reads_the_labels_and_sentences(tmp_path):
    convert(DEV, tmp_path / "dev.spacy")
    docs = DocBin().from_disk(tmp_path / "dev.spacy").get_docs(spacy.blank("en").vocab)
    for doc, row in zip(docs, rows("dev"), strict=True):
        assert doc.text == row["text"]
        assert len(doc.cats) == 5 and doc.cats[row["label"]] == sum(doc.cats.values()) == 1
        assert [sentence.start_char for sentence in doc.sents] == [s for s, _ in row["sents"]]


def test_a_split_loses_nothing(tmp_path):
    parts = tmp_path / "a.jsonl.gz", tmp_path / "b.jsonl"
    convert(DEV, parts[0], dev_output=parts[1], held_out=0.3)
    first, second = ([(r.text, r.labels, r.sents) for r in read_records(path)] for path in parts)
    assert sorted(first + second) == sorted((r.text, r.labels, r.sents) for r in read_records(DEV))
    assert 8 < len(second) < 28


def test_the_checksum_is_of_the_uncompressed_file(tmp_path):
    (tmp_path / "dev.jsonl.gz").write_bytes(gzip.compress(DEV.read_bytes()))
    with pytest.raises(ValueError, match="checksum"):
        convert(tmp_path / "dev.jsonl.gz", tmp_path / "out.jsonl", md5="0" * 32)
    assert not (tmp_path / "out.jsonl").exists()
    md5 = hashlib.md5(DEV.read_bytes()).hexdigest()
    assert convert(tmp_path / "dev.jsonl.gz", tmp_path / "out.jsonl", md5=md5)["sentences"] == 201


@pytest.mark.parametrize("column", ["label", "labels"])
def test_a_blank_label_alone_is_an_error(tmp_path, column):
    (path := tmp_path / "a.csv").write_text(f"text,{column}\na,x\nb,\nc,y\n")
    with pytest.raises(ValueError, match="row 3, line 3: this text has no label.*`multilabel`"):
        read_whole(read_records(path))
    records, _ = read_whole(read_records(path), multilabel=True)
    assert [record.labels for record in records] == [["x"], [], ["y"]]


def test_a_blank_label_beside_several_means_none(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,labels\na,\nb,x|y\n")
    assert [record.labels for record in read_whole(read_records(path))[0]] == [[], ["x", "y"]]
    (other := tmp_path / "b.csv").write_text("text\nc\n")
    with pytest.raises(ValueError, match=r"b\.csv, row 2, line 2: this text has no label"):
        read_whole(read_records([path, other]))


def test_entities_survive_jsonl(tmp_path):
    (tmp_path / "a.iob").write_text("😊 O\nAnn B-PER\nsings O\n")
    convert(tmp_path / "a.iob", tmp_path / "a.jsonl")
    assert [r.entities for r in read_records(tmp_path / "a.jsonl")] == [[(2, 5, "PER")]]


def test_the_command_tells_what_it_read_and_set_aside(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("May\ntext,label\na,x\nb,\n")
    (tmp_path / "b.jsonl").write_text('{"body": "c", "label": "y"}\noops\n')
    command = ["convert", "a.csv", "out.jsonl", "--input", "a.csv", "b.jsonl"]
    assert main(command) == 1 and "--bad-rows" in capsys.readouterr().err
    assert main([*command, "--bad-rows", "b.jsonl"]) == 1
    assert main([*command, "--bad-rows", "bad.jsonl"]) == 0
    assert capsys.readouterr().out.splitlines()[:5] == [
        "Read a.csv (csv; header in line 2; text from 'text'; label from 'label').",
        "Read b.jsonl (jsonl; text from 'body'; label from 'label').",
        "Skipped 1 row above the header.",
        "Set aside 2 bad rows in bad.jsonl.",
        "Wrote 2 texts to out.jsonl.",
    ]
    bad = map(json.loads, (tmp_path / "bad.jsonl").read_text().splitlines())
    assert [(row["path"], row["line"], row["content"]) for row in bad] == [
        ("b.jsonl", 2, "oops"),
        ("a.csv", 4, {"text": "b", "label": ""}),
    ]


def test_bad_rows_in_a_table_are_inert_and_only_kept_on_success(tmp_path):
    path, output, bad = tmp_path / "a.jsonl", tmp_path / "out.jsonl", tmp_path / "bad.csv"
    path.write_text("=1+1\n")
    with pytest.raises(ValueError, match="Nearly all rows are bad"):
        convert(path, output, bad_rows=bad)
    assert not bad.exists()
    path.write_text('=1+1\n{"text": "a"}')
    convert(path, output, bad_rows=bad)
    [row] = csv.DictReader(bad.read_text().splitlines())
    assert (row["line"], row["content"]) == ("1", "'=1+1")


def test_the_input_is_never_replaced(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Hello.", "id": 1}')
    with pytest.raises(ValueError, match="part of the input"):
        convert(tmp_path / "a.jsonl", tmp_path / "a.jsonl")
