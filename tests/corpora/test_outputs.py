"""Outputs are what their names say, hold the input's values, and replace nothing that matters."""

import gzip
import io
import json
import os
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from corpus_runs import DEV, names_in, read_rows, splitter, trained, write_rows

from spacy_maxent.corpora import Filter, annotate


@pytest.fixture
def pq():
    return pytest.importorskip("pyarrow.parquet")


@pytest.fixture
def typed(tmp_path, pq):
    """A Parquet file with types that Python's values would not bring back."""
    import pyarrow as pa

    texts, when = ["It rains. We stay.", None, "Shares fell."], datetime(2020, 1, 2, tzinfo=UTC)
    inner = pa.struct({"body": pa.large_string(), "day": pa.date32()})
    table = pa.table(
        {
            "id": pa.array([1, 2, 2**64 - 1], pa.uint64()),
            "meta": pa.array([{"body": text, "day": date(2020, 1, 2)} for text in texts], inner),
            "at": pa.array([1, None, 10**18 + 1], pa.timestamp("ns", "Asia/Tokyo")),
            "since": pa.array([when] * 3, pa.timestamp("ms", "UTC")),
            "price": pa.array([Decimal("1.50")] * 3, pa.decimal128(5, 2)),
            "site": pa.array(["a", "b", "a"]).dictionary_encode(),
            "vector": pa.array([[0.1, 0.2]] * 3, pa.list_(pa.float32(), 2)),
            "raw": [b"\xff", b"", None],
            "view": pa.array(["a", "b", "c"], pa.string_view()),
            "pairs": pa.array([[(1, "a")]] * 3, pa.map_(pa.int8(), pa.string())),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=2)
    return tmp_path / "in.parquet"


def test_a_json_file_is_one_array_even_when_empty(tmp_path):
    annotate(splitter(), DEV, tmp_path / "out.jsonl")
    kept, rejected = tmp_path / "kept.json", tmp_path / "rejected.json.gz"
    annotate(
        trained(), DEV, kept, rejected=rejected, keep=Filter(min_perplexity=0), fields=["sentences"]
    )
    assert json.loads(kept.read_bytes()) == read_rows(tmp_path / "out.jsonl")
    assert json.loads(gzip.decompress(rejected.read_bytes())) == []


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_numbers_come_out_as_they_went_in(tmp_path, suffix):
    numbers = ["1e400", "0.1234567890123456789012", "1e-400"]
    (tmp_path / "in.jsonl").write_text(f'{{"text": "Hi.", "n": [{", ".join(numbers)}]}}')
    annotate(splitter(), tmp_path / "in.jsonl", output := tmp_path / f"out.{suffix}")
    written = output.read_text().partition("[")[2].partition("]")[0]
    assert list(map(Decimal, written.split(","))) == list(map(Decimal, numbers))


def test_parquet_keeps_every_column_and_its_type(tmp_path, typed, pq):
    output = tmp_path / "out.parquet"
    annotate(trained(), typed, output, text_column="meta.body")
    annotate(trained(), typed, tmp_path / "out.jsonl", text_column="meta.body")
    given, found = pq.read_table(typed), pq.read_table(output)
    assert found.select(given.column_names).schema == given.schema
    for name in given.column_names:
        assert list(found[name]) == list(given[name]) or name == "site"
    assert found["site"].to_pylist() == ["a", "b", "a"]
    added = found.drop_columns(given.column_names)
    expected = [
        {k: row[k] for k in added.column_names} for row in read_rows(tmp_path / "out.jsonl")
    ]
    assert added.to_pylist() == expected and len(expected[0]) == 7
    annotate(trained(), output, tmp_path / "again.parquet", text_column="meta.body")
    assert pq.read_table(tmp_path / "again.parquet").equals(found)


def test_parquet_rows_are_split_and_filtered_with_their_columns(tmp_path, typed, pq):
    kept, rejected = tmp_path / "kept.parquet", tmp_path / "rejected.jsonl"
    options = {"text_column": "meta.body", "per_sentence": True, "keep": Filter(min_perplexity=0)}
    annotate(trained(), typed, kept, rejected=rejected, **options)
    found = pq.read_table(kept)
    assert found["id"].to_pylist() == [1, 1, 2**64 - 1]
    assert found["meta"].to_pylist() == [
        {"body": text, "day": date(2020, 1, 2)}
        for text in ("It rains.", "We stay.", "Shares fell.")
    ]
    assert [(row["id"], row["price"]) for row in read_rows(rejected)] == [(2, 1.5)]


def test_json_rows_get_parquet_types_from_all_rows(tmp_path, pq):
    rows = [{"text": "Hi.", "n": 1, "odd": 1, "meta": {"a": 1}, "none": {}}] * 450
    rows += [{"text": "Bye.", "n": 1.5, "odd": "x", "meta": {"b": ["c"]}, "late": True}]
    annotate(
        splitter(), write_rows(tmp_path / "in.jsonl", rows), tmp_path / "out.parquet", fields=[]
    )
    first, *_, last = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert first == rows[0] | {"odd": "1", "meta": {"a": 1, "b": None}, "none": "{}", "late": None}
    assert last == rows[-1] | {"meta": {"a": None, "b": ["c"]}, "none": None}


@pytest.mark.parametrize(("late", "message"), [({"n": 1.5}, "'n' do not fit"), ({"m": 1}, "'m'")])
def test_a_pipes_late_row_is_never_bent_to_fit_parquet(tmp_path, monkeypatch, pq, late, message):
    rows = [{"text": "Hi.", "n": 1}] * 100 + [{"text": "Hi."} | late]
    data = write_rows(tmp_path / "in.jsonl", rows).read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    with pytest.raises(ValueError, match=message):
        annotate(splitter(), "-", tmp_path / "out.parquet", format="jsonl")
    assert not (tmp_path / "out.parquet").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_a_private_output_stays_so_and_a_read_only_one_is_refused(tmp_path):
    (output := tmp_path / "out.jsonl").touch(0o600)
    annotate(splitter(), DEV, output)
    assert output.stat().st_mode & 0o777 == 0o600 and output.stat().st_size
    output.chmod(0o444)
    with pytest.raises(ValueError, match="read-only"):
        annotate(splitter(), DEV, output)


def test_no_file_of_a_pipeline_is_replaced(tmp_path):
    splitter().to_disk(tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    for path in files:
        with pytest.raises(ValueError, match="part of a pipeline"):
            annotate(splitter(), DEV, path, output_format="jsonl")
    assert len(files) > 5
    for _ in range(2):
        assert annotate(splitter(), DEV, tmp_path / "beside.jsonl").kept == 60


def test_rows_that_cannot_be_read_or_labelled_are_set_aside(tmp_path):
    first = write_rows(
        tmp_path / "a.jsonl", [{"text": "One."}, "no", {"text": "Hi", "sentences": 1}]
    )
    second, bad = write_rows(tmp_path / "b.jsonl", [{"text": "Two."}]), tmp_path / "bad.jsonl"
    with pytest.raises(ValueError, match="line 2.*`bad_rows`"):
        annotate(splitter(), [first, second], tmp_path / "out.csv")
    summary = annotate(splitter(), [first, second], tmp_path / "out.csv", bad_rows=bad)
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == [
        '"One.","[[0, 4]]"',
        '"Two.","[[0, 4]]"',
    ]
    assert [row["line"] for row in read_rows(bad)] == [2, 3]
    assert read_rows(bad)[1]["content"] == {"text": "Hi", "sentences": 1}
    assert (summary.reading["rows"], summary.reading["bad_rows"]) == (4, 2)
    with pytest.raises(ValueError, match="part of the input"):
        annotate(splitter(), first, tmp_path / "out.csv", bad_rows=first)


@pytest.fixture
def shards(tmp_path):
    (tmp_path / "in/more").mkdir(parents=True)
    write_rows(tmp_path / "in/a.jsonl", read_rows(DEV)[:7])
    (tmp_path / "in/more/b.csv.gz").write_bytes(gzip.compress(b"text\nIt rains.\n"))
    (tmp_path / "in/more/c.md").write_text("We stay.")
    return tmp_path / "in"


def test_a_folder_gets_a_file_for_each_input_file(tmp_path, shards, pq):
    assert annotate(splitter(), shards, f"{tmp_path}/out/").kept == 9
    assert names_in(tmp_path / "out") == ["a.jsonl", "more"]
    for name, written in [
        ("a.jsonl",) * 2,
        ("more/b.csv.gz",) * 2,
        ("more/c.md", "more/c.md.jsonl"),
    ]:
        annotate(splitter(), shards / name, alone := tmp_path / written.removeprefix("more/"))
        assert (tmp_path / "out" / written).read_bytes() == alone.read_bytes()
    annotate(splitter(), shards, f"{tmp_path}/typed/", output_format="parquet")
    assert names_in(tmp_path / "typed/more") == ["b.parquet", "c.md.parquet"]
    with pytest.raises(ValueError, match="part of the input"):
        annotate(splitter(), shards, shards)


@pytest.mark.parametrize("change", [None, "input", "output"])
def test_finished_shards_are_not_done_again_unless_they_changed(tmp_path, shards, change):
    write_rows(shards / "more/d.jsonl", [{"text": "Hi."}, "bad"])
    with pytest.raises(ValueError, match="d.jsonl, line 2"):
        annotate(splitter(), shards, f"{tmp_path}/out/")
    if change == "input":
        write_rows(shards / "a.jsonl", read_rows(DEV)[7:14])
    elif change == "output":
        (tmp_path / "out/a.jsonl").unlink()
    summary = annotate(splitter(), shards, tmp_path / "out", bad_rows=tmp_path / "bad.jsonl")
    assert (summary.kept, summary.resumed) == (10, 2 if change else 9)
    assert (
        read_rows(tmp_path / "out/a.jsonl")[0]["text"] == read_rows(shards / "a.jsonl")[0]["text"]
    )
    assert len(read_rows(tmp_path / "bad.jsonl")) == summary.reading["bad_rows"] == 1
    assert names_in(tmp_path / "out") == ["a.jsonl", "more"]


def test_a_shard_that_stopped_halfway_under_other_options_is_not_trusted(tmp_path, shards):
    write_rows(last := shards / "more/d.jsonl", [{"text": "Hi."}, "bad"])
    for prefix in "a_", "b_":
        with pytest.raises(ValueError, match="d.jsonl, line 2"):
            annotate(splitter(), shards, f"{tmp_path}/out/", prefix=prefix)
    last.unlink()
    annotate(splitter(), shards, f"{tmp_path}/out/", prefix="a_")
    assert "a_sentences" in read_rows(tmp_path / "out/a.jsonl")[0]
