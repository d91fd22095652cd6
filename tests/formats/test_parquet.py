import datetime
import json
from decimal import Decimal

import pytest

from spacy_maxent.formats import (
    Account,
    FormatError,
    Options,
    Source,
    parquet_batches,
    read_records,
    to_json,
)

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


@pytest.fixture
def save(tmp_path):
    def save(table, **options):
        pq.write_table(table, tmp_path / "a.parquet", **options)
        return str(tmp_path / "a.parquet")

    return save


def test_fields_are_json_values(save):
    columns = {
        "meta": [{"body": "é", "day": datetime.date(2024, 1, 2)}],
        "label": pa.array(["a"]).dictionary_encode(),
        "at": pa.array([1], pa.timestamp("ns")),
        "price": [Decimal("0.12345678901234567890")],
        "score": [float("nan")],
        "image": [b"\xff"],
        "counts": pa.array([[("x", 1)]], pa.map_(pa.string(), pa.int8())),
    }
    [record] = read_records(save(pa.table(columns)), text_column="meta.body")
    assert (record.text, record.labels, record.row) == ("é", ["a"], 1)
    assert json.loads(to_json(record.fields), parse_float=str) == {
        "meta": {"body": "é", "day": "2024-01-02"},
        "label": "a",
        "at": "1970-01-01T00:00:00.000000001",
        "price": "0.12345678901234567890",
        "score": None,
        "image": "/w==",
        "counts": {"x": 1},
    }


@pytest.mark.parametrize("kind", ["string", "large_string", "binary"])
def test_each_type_of_text(save, kind):
    path = save(pa.table({"text": pa.array(["é", None]).cast(kind), "labels": [["a", "b"], []]}))
    assert [(r.text, r.labels) for r in read_records(path)] == [("é", ["a", "b"]), ("", [])]


def test_batches_keep_every_type_and_match_their_records(save):
    marks = [7 if number % 10 == 3 else number % 2 for number in range(50)]
    ids = pa.array(range(50), pa.uint8())
    table = pa.table({"id": ids, "text": list(map(str, range(50))), "a": marks, "b": marks})
    source, bad = Source(save(table, row_group_size=20), "parquet"), []
    batches = list(parquet_batches(source, Options(label_column=["a", "b"]), Account(bad.append)))
    assert [len(records) for _, records in batches] == [18, 18, 9]
    for batch, records in batches:
        assert batch.schema == table.schema
        assert (
            batch["id"].to_pylist()
            == [int(r.text) for r in records]
            == [r.row - 1 for r in records]
        )
    assert [(row["row"], row["content"]["id"]) for row in bad] == [
        (n + 1, n) for n in range(3, 50, 10)
    ]


def test_a_large_row_group_is_read_in_parts(save):
    path = save(pa.table({"text": [f"{n} " * 1000 for n in range(4000)]}))
    sizes = [t.nbytes for t, _ in parquet_batches(Source(path, "parquet"), Options(), Account())]
    assert sum(sizes) > 15e6 and max(sizes) < 2e6


def test_faults_name_the_file(save, write):
    with pytest.raises(FormatError, match=r"a\.parquet: no column has a usual name"):
        list(read_records(save(pa.table({"x": [1]}))))
    with pytest.raises(FormatError, match=r"b\.parquet: it cannot be read as a Parquet file"):
        list(read_records(write("b.parquet", "PAR1 and no more")))
