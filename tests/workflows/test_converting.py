import gzip
import hashlib

import pytest
import spacy
from components import rows
from shared_data import ROOT
from spacy.tokens import DocBin

from spacy_maxent.formats import read_records
from spacy_maxent.workflows import convert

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


def test_the_input_is_never_replaced(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Hello.", "id": 1}')
    with pytest.raises(ValueError, match="part of the input"):
        convert(tmp_path / "a.jsonl", tmp_path / "a.jsonl")
