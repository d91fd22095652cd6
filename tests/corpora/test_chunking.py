import json

import pytest
from corpus_runs import DEV, read_rows, write_rows

from spacy_maxent.chunks import Chunker, chunk
from spacy_maxent.cli import main
from spacy_maxent.corpora import chunk_corpus

PAGE = "# Rain\n\nIt rains all day. We stay in.\n\n## Sun\n\nIt is dry again. We all go out.\n"


def test_rows_are_the_librarys_chunks_with_their_other_fields(tmp_path):
    summary = chunk_corpus(DEV, tmp_path / "out.jsonl", Chunker(120, 40))
    expected = [
        {"text": piece.text, "label": row["label"], "chunk": number}
        | {"start": piece.start, "end": piece.end, "headings": []}
        for row in read_rows(DEV)
        for number, piece in enumerate(chunk(row["text"], 120, 40))
    ]
    assert read_rows(tmp_path / "out.jsonl") == expected
    assert summary.kept == len(expected) > summary.rows


def test_the_suffix_sets_the_markup(tmp_path, capsys):
    pytest.importorskip("pyromark")
    (folder := tmp_path / "docs").mkdir()
    for name, text in {"a.md": PAGE, "b.rst": PAGE, "c.txt": ""}.items():
        (folder / name).write_text(text)
    assert main(["chunk", str(folder), str(tmp_path / "out.jsonl"), "--max-size", "45"]) == 0
    rows = read_rows(tmp_path / "out.jsonl")
    assert [(row["line"], row["headings"]) for row in rows[:2]] == [
        (1, ["Rain"]),
        (5, ["Rain", "Sun"]),
    ]
    assert all(row["path"].endswith("b.rst") and not row["headings"] for row in rows[2:])
    assert all(PAGE[row["start"] : row["end"]] == row["text"] for row in rows)
    assert (
        f"Empty texts, which give no row: 1.\nWrote {len(rows)} chunks" in capsys.readouterr().out
    )


def test_a_tokenizer_file_measures_the_size_and_is_never_the_output(tmp_path, capsys):
    tokenizers = pytest.importorskip("tokenizers")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.save(file := str(tmp_path / "tokenizer.json"))
    options = ["--max-size", "30", "--tokenizer", file]
    assert main(["chunk", str(DEV), str(tmp_path / "out.json"), *options, "--jobs", "2"]) == 0
    rows = json.loads((tmp_path / "out.json").read_text())
    assert 25 < max(len(row["text"].split()) for row in rows) <= 30
    assert main(["chunk", str(DEV), file, *options]) == 1
    assert "part of the input" in capsys.readouterr().err


@pytest.mark.parametrize(("size", "resumed"), [(50, 5), (60, 0)])
def test_a_run_is_resumed_only_with_the_same_size(tmp_path, size, resumed):
    rows = [{"text": PAGE}] * 7
    source = write_rows(tmp_path / "in.jsonl", [*rows, {"text": "Hi.", "start": "May"}])
    with pytest.raises(ValueError, match="line 8: the field 'start'"):
        chunk_corpus(source, tmp_path / "out.jsonl", Chunker(50))
    summary = chunk_corpus(write_rows(source, rows), tmp_path / "out.jsonl", Chunker(size))
    assert summary.resumed == resumed
