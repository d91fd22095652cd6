"""Damaged files give Docs with their record's exact text, or a FormatError, and nothing else."""

import random

import pytest

from spacy_maxent.formats import Account, FormatError, make_docs, read_records

SAMPLES = {
    "conllu": (
        "# newpar\n# text = it's so\n1-2\tit's\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tit\t_\tPRON\tP\t_\t_\t_\t_\t_\n2\t's\t_\tAUX\tV\t_\t_\t_\t_\t_\n"
        "3\tso\t_\tADV\tR\t_\t_\t_\t_\tSpacesAfter=\\s\\n\n\n"
        "1\tNo\t_\tX\t_\t_\t_\t_\t_\tSpaceAfter=No\n1.1\tx\t_\t_\t_\t_\t_\t_\t_\t_\n"
    ),
    "iob": "# text = Ann Lee's\n1\tAnn\tB-PER\n2\tLee\tI-PER\n3\t's\tO\n\nRome U-LOC\n# O\n",
    "csv": 'Title\nid,text,labels\n1,"a, ""b""\nc",x|y\n2,é,z\n',
    "tsv": 'text\tlabel\n"a\nb"\tx\nc\ty\n',
    "jsonl": '{"text": "A b", "label": 1, "sents": [[0, 1], "b"]}\n{"text": "é", "cats": {"a": 1}}',
    "json": '[{"text": "A 😊 b", "spans": [[2, 3, "X"]]},\n{"text": "c", "label": [[0, 1, "Y"]]}]',
    "ndjson": (
        '{"data": {"text": "A b"}, "annotations": [{"result": [{"value": {"choices": ["x"]}}, '
        '{"value": {"start": 0, "end": 1, "labels": ["X"]}}]}]}'
    ),
    "fasttext": "__label__a b c\nd __label__e\n",
    "tok": "a  b\n\n好 c\n",
}
NOISE = [
    *[bytes([byte]) for byte in b' \t\n\r\0\x1c\xff"#,-.0129=[\\]_{|}'],
    *["\u00a0".encode(), "\ufeff".encode(), "\u2028".encode(), b"\n\n", b"\\ud800", b"null"],
]


def damaged(data, rng):
    for _ in range(rng.randrange(1, 4)):
        start, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.choice(NOISE), rng.choice(NOISE), data[other : other + 30]])
        data = data[:start] + piece + data[start + rng.choice([0, 0, 1, 2, 5, 40]) :]
    return data


@pytest.mark.parametrize("format", SAMPLES)
def test_damaged_files(tmp_path, nlp, format, rounds=400):
    rng, path, accepted = random.Random(0), tmp_path / f"file.{format}", 0
    for _ in range(rounds):
        path.write_bytes(damaged(SAMPLES[format].encode(), rng))
        try:
            records = list(read_records(path, Account()))
        except FormatError as error:
            assert error.path == str(path) and error.line
            continue
        accepted += 1
        for gold_tokens in (False, True):
            docs = make_docs(nlp, records, gold_tokens=gold_tokens)
            assert [doc.text for doc in docs] == [record.text for record in records]
    assert accepted > rounds // 50
