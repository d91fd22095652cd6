import pickle

import pytest

from spacy_maxent.formats import Account, FormatError, describe_reading, read_docs, read_records

# In each, the second line of data is bad, and the texts are a and c.
DAMAGED = {
    "cells.csv": b"text,label\na,x\nb,b,x\nc,x\n",
    "byte.csv": b"text,label\na,x\nb\xe9,x\nc,x\n",
    "open quote.csv": b'text,label\na,x\n"b,x\nc,x\n',
    "quote closed later.csv": b'text,label\na,x\n"b,x\n"c",x\n',
    "syntax.jsonl": b'\n{"text": "a"}\n{"text": "b\n{"text": "c"}',
    "byte.jsonl": b'\n{"text": "a"}\n{"text": "b\xe9"}\n{"text": "c"}',
    "type.json": b'[\n{"text": "a"},\n{"text": ["b"]},\n{"text": "c"}]',
    "label.ft": b"\n__label__x a\nb\n__label__x c\n",
    "byte.txt": b"a\n\nb\xe9\nc\n",
    "tag.iob": b"a O\n\nb PER\n\nc O\n",
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_bad_row_spoils_no_other(tmp_path, name):
    (path := tmp_path / name).write_bytes(DAMAGED[name])
    bad, options = [], {"plain_text": "lines", "sentences_per_record": 1}
    assert [r.text for r in read_records(path, Account(bad.append), **options)] == ["a", "c"]
    [row] = bad
    assert (row["path"], row["line"]) == (str(path), 3) and "b" in str(row["content"])
    with pytest.raises(FormatError, match="line 3: .*`bad_rows`") as caught:
        list(read_records(path, **options))
    assert row["reason"] in str(pickle.loads(pickle.dumps(caught.value)))


def test_a_file_of_bad_rows_stops_at_once(write):
    good = write("a.jsonl", '{"text": "a"}\n' * 1000)
    for count, kept in [(10, 10), (5000, 100)]:
        bad = []
        with pytest.raises(ValueError, match=r"Nearly all rows are bad.*b\.jsonl, line"):
            list(read_records([good, write("b.jsonl", "oops\n" * count)], Account(bad.append)))
        assert len(bad) == kept


def test_two_passes_set_a_row_aside_once(write, nlp):
    bad = []
    path = write("a.csv", "text,label\na,x\nb,b,x\nc,y\n")
    assert len(list(read_docs(nlp, path, account=Account(bad.append)))) == 2
    assert len(bad) == 1


def test_workers_accounts_add_up_to_that_of_one_reader(write):
    paths = [write(f"{n}.csv", "id,text\n1,a\n\n2,b,b\n") for n in range(3)]
    alone, joined = Account(lambda row: None, "bad.jsonl"), Account(lambda row: None, "bad.jsonl")
    list(read_records(paths, alone))
    for path in paths:
        bad = []
        list(read_records(path, part := Account(bad.append)))
        joined.add(part.summary(), bad)
    assert joined.summary() == alone.summary()
    assert list(describe_reading(alone.summary())) == [
        f"Read {paths[0]} and 2 more files (csv; header in line 1; text from 'text').",
        "Skipped 3 rows with no content.",
        "Set aside 3 bad rows in bad.jsonl.",
    ]
