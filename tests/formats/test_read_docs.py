import io
import json
import sys

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.util import registry

from spacy_maxent.features.boundaries import mark_sentence_starts
from spacy_maxent.formats import (
    Account,
    FormatError,
    list_files,
    make_docs,
    read_docs,
    read_lines,
    read_records,
)


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def sentences(doc):
    return [sentence.text_with_ws for sentence in doc.sents]


@pytest.mark.parametrize(
    "text, offsets, expected",
    [
        ("One. Two.", [0, 5], ["One. ", "Two."]),
        ("One. Two.", [4, 99], ["One. ", "Two."]),
        ("One.\n\nTwo.\n", [4, 10], ["One.\n\n", "Two.\n"]),
        ("\n One. Two.", [2, 7], ["\n One. ", "Two."]),
        ("it.then more", [3], ["it.then more"]),
        ("One. Two.", [], ["One. Two."]),
        (" \n", [0, 1], [" \n"]),
        ("", [0], []),
    ],
)
def test_sentence_starts(nlp, text, offsets, expected):
    doc = mark_sentence_starts(nlp(text), offsets)
    assert sentences(doc) == expected
    assert None not in [token.is_sent_start for token in doc]


@pytest.mark.parametrize("sents", [[[0, 3], [5, 8]], ["Hi.", "Hi."]])
def test_jsonl_sentences(write, nlp, sents):
    [doc] = read_docs(nlp, write("a.jsonl", jsonl({"text": "Hi.\n\nHi.", "sents": sents})))
    assert sentences(doc) == ["Hi.\n\n", "Hi."]


def test_every_label_is_in_every_doc(write, nlp, monkeypatch):
    text = jsonl(*[{"text": "x", "labels": labels} for labels in (["a"], [], ["a", 7])])
    expected = [{"7": 0, "a": 1}, {"7": 0, "a": 0}, {"7": 1, "a": 1}]
    assert [doc.cats for doc in read_docs(nlp, write("a.jsonl", text))] == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert [doc.cats for doc in read_docs(nlp, "-", format="jsonl")] == expected
    fasttext = write("a.train", "__label__a x\n\n__label__a __label__7 y z\n")
    found = [(doc.text, doc.cats) for doc in read_docs(nlp, fasttext)]
    assert found == [("x", expected[0]), ("y z", expected[2])]


def test_given_cats_keep_their_unknowns(write, nlp):
    rows = [{"text": "x", "cats": {"a": 1}}, {"text": "y", "cats": {"b": 0}}]
    docs = read_docs(nlp, write("a.jsonl", jsonl(*rows)))
    assert [doc.cats for doc in docs] == [{"a": 1}, {"b": 0}]


@pytest.mark.parametrize(
    "line, message",
    [
        ('{"text": "x",', "this is not JSON"),
        ("[" * 100_000, "lists and objects are nested over 100 deep"),
        ('["x"]', "write one object"),
        ('{"text": 7}', "'text' must hold text, not 7"),
        ('{"title": "x", "label": "a"}', "the text is under 'title'"),
        ('{"text": "x", "type": "a"}', "this text has no label"),
        ('{"text": "x", "cats": {"a": 0.5}}', "the value for 'a' must be 0 or 1"),
        ('{"text": "x", "sents": [[0, 2]]}', "the sentence"),
        ('{"text": "x", "sents": ["y"]}', "the sentence 'y'"),
        ('{"text": "\\ud83d"}', ".* is half of a character"),
    ],
    ids=lambda value: value[:30],
)
def test_jsonl_faults(write, nlp, line, message):
    path = write("a.jsonl", jsonl({"text": "x", "label": "a"}) + "\n" + line)
    with pytest.raises(FormatError, match=f"a.jsonl, line 3: {message}"):
        list(read_docs(nlp, path))


@pytest.mark.parametrize(
    "format, expected",
    [
        ("text", ["\r\nA b.\r\n C.\r\n \r\nD\n"]),
        ("paragraphs", ["A b.\r\n C.", "D"]),
        ("lines", ["A b.", " C.", "D"]),
    ],
)
def test_plain_text_keeps_its_characters_and_offsets(write, format, expected):
    text = "\r\nA b.\r\n C.\r\n \r\nD\n"
    records = list(read_records(write("a.md", text), plain_text=format))
    assert [record.text for record in records] == expected
    assert all(text.startswith(record.text, record.offset) for record in records)


def test_sentence_lines_become_running_text(write, nlp):
    path = write("a.txt", "It's Mr. X\n\n Yes.\nNo\n")
    first, second = read_docs(nlp, path, format="sentences", sentences_per_record=2)
    assert (sentences(first), second.text) == (["It's Mr. X ", "Yes."], "No")
    [doc] = read_docs(nlp, path, format="tokens")
    assert [[t.text for t in s] for s in doc.sents] == [["It's", "Mr.", "X"], ["Yes."], ["No"]]


def test_folders(write, nlp, tmp_path):
    for name in ["b/1.txt", "b/old/2.eml", "a/3", "a/.DS_Store", "a/4.png", "README.md"]:
        write(name, name)
    assert [(doc.text, doc.cats) for doc in read_docs(nlp, tmp_path)] == [
        ("a/3", {"a": 1, "b": 0}),
        ("b/1.txt", {"a": 0, "b": 1}),
        ("b/old/2.eml", {"a": 0, "b": 1}),
    ]
    with pytest.warns(UserWarning, match="Skipped 2 files .unknown format.: .*a/3"):
        unlabelled = read_records(tmp_path, with_labels=False)
    assert [record.text for record in unlabelled] == ["README.md", "b/1.txt"]
    write("c.txt", "x")
    with pytest.raises(FormatError, match="c.txt: it has no label"):
        read_records(tmp_path, format="folders")


def test_a_folder_of_shards(write, tmp_path):
    write("2.csv", "text\nb\n")
    write("1.jsonl", jsonl({"text": "a"}))
    write("README.md", "About the data")
    write("licenses.csv", "text\nc\n")
    assert [record.text for record in read_records(tmp_path)] == ["a", "b", "c"]


@pytest.mark.parametrize("stray", ["a/scan.pdf", "settings.json", "b/list.xlsx"])
def test_stray_files_are_named_and_not_read(write, tmp_path, stray):
    for name in ["a/1.txt", "a/1.txt~", "b/2.txt", "model/config.cfg", "model/meta.json", stray]:
        write(name, name)
    with pytest.warns(UserWarning, match=f"Skipped 1 file .*{stray[-8:]}\\.$"):
        records = read_records(tmp_path)
    assert [(r.text, r.labels) for r in records] == [("a/1.txt", ["a"]), ("b/2.txt", ["b"])]


def files_of(folder, **options):
    account = Account()
    sources = list_files(folder, account, with_labels=False, **options)
    skipped = {reason: count for reason, (count, _) in account.skipped_files.items()}
    return [source.path.removeprefix(f"{folder}/") for source in sources], skipped


def test_a_table_among_documents_drops_no_readme(write, tmp_path):
    names = ["README.md", "setup/README.md", "usage/README.md", "usage/prices.csv"]
    for name in [*names, "logo.png", ".DS_Store", "Makefile"]:
        write(name, "text")
    skipped = {"hidden, backup, system or pipeline": 1, "media": 1, "unknown format": 1}
    assert files_of(tmp_path) == (names, skipped)


def test_a_given_format_reads_unknown_suffixes(write, tmp_path):
    for name in ["a.txt", "b.rst", "c.adoc", "d.csv", "e.docx"]:
        write(name, "Words.")
    write("f.bin", "ab\0\0\1")
    skipped = {"not text": 2, "another format": 1}
    assert files_of(tmp_path, format="text") == (["a.txt", "b.rst", "c.adoc"], skipped)


def test_several_inputs_are_each_read_once(write, tmp_path):
    first, second = write("a.csv", "text\na\n"), write("b.jsonl", jsonl({"text": "b"}))
    assert [record.text for record in read_records([second, first, tmp_path])] == ["b", "a"]


def test_annotations_follow_a_tokenizer_that_collapses_whitespace(write):
    nlp = spacy.blank("en")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.split())
    sents = ["It rains.", "We stay in Rome", "You go out."]
    row = {"text": "It rains.\n\n\n\nWe stay in Rome You go out.", "sents": sents}
    path = write("a.jsonl", jsonl(row | {"spans": [[24, 28, "LOC"]]}))
    [doc] = read_docs(nlp, path)
    assert ([s.text for s in doc.sents], doc.ents[0].text) == (sents, "Rome")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.replace(".", "").split())
    with pytest.raises(FormatError, match="line 1: the tokenizer alters the text"):
        list(read_docs(nlp, path))


def test_tokenized_lines_are_cut_at_ascii_whitespace_only(write, nlp):
    [doc] = read_docs(nlp, write("a.tok", "10\u00a0km\taway\n"))
    assert [token.text for token in doc] == ["10\u00a0km", "away"]
    assert list(read_lines(write("b.tok", " 10 km\u00a0 \n"))) == ["10 km\u00a0"]


def test_parts_of_a_data_set_are_not_labels(write, tmp_path):
    for name in ["train/a/1.txt", "train/b/2.txt", "test/a/3.txt"]:
        write(name, name)
    with pytest.raises(FormatError, match="parts of a data set"):
        read_records(tmp_path)
    assert next(read_records(tmp_path, format="folders")).labels == ["test"]


def test_null_is_an_empty_cell(write):
    path = write("a.jsonl", jsonl({"subject": "Hi", "body": None}))
    assert next(read_records(path)).text == ""
    assert next(read_records(path, text_column=["subject", "body"])).text == "Hi"


def test_unknown_paths_and_formats(write):
    with pytest.raises(FormatError, match="no such file"):
        read_records("s3://bucket/a.csv")
    with pytest.raises(FormatError, match="Set `format`"):
        read_records(write("a.dat", "x"))
    with pytest.raises(FormatError, match="name with .xlsx"):
        list(read_records(write("a.xlsx", "PK\3\4"), format="csv"))
    with pytest.raises(FormatError, match="not a whole .spacy file"):
        list(read_records(write("a.spacy", "x")))


def test_stored_docs(nlp, tmp_path):
    stored = Doc(nlp.vocab, ["e-mail", "Ann"], lemmas=["x", "y"], ents=["O", "B-PER"])
    stored.cats = {"a": 1.0}
    DocBin(docs=[mark_sentence_starts(stored, [7])]).to_disk(tmp_path / "a.spacy")
    [own] = read_docs(nlp, tmp_path)
    [gold] = make_docs(nlp, read_records(tmp_path), gold_tokens=True)
    assert (len(own), [token.lemma_ for token in gold]) == (4, ["x", "y"])
    for doc in (own, gold):
        assert doc.vocab is nlp.vocab and doc.cats == {"a": 1.0}
        assert (sentences(doc), doc.ents[0].text) == (["e-mail ", "Ann "], "Ann")


def test_the_registered_reader(write, nlp):
    path = write("a.jsonl", jsonl({"note": "I can't. Go.", "label": "a", "sents": [[9, 12]]}))
    block = {"@readers": "spacy_maxent.Corpus.v1", "path": str(path), "text_column": "note"}
    corpus = registry.resolve({"corpus": block})["corpus"]
    for _ in range(2):
        [example] = corpus(nlp)
        assert (sentences(example.y), example.y.cats) == (["I can't. ", "Go."], {"a": 1})
        assert not example.x.cats and not example.x.has_annotation("SENT_START")
        assert [token.norm_ for token in example.x] == [token.norm_ for token in nlp(example.text)]
