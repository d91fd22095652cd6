import bz2
import gzip
import io
import lzma
import sys
import tracemalloc
from compression import zstd

import pytest

from spacy_maxent.formats import FormatError, count_line_ends, read_lines, read_records

WESTERN = ["é", "café", "£5", "it’s “ok” – €5", "Ärger, „groß“ über Öl", "…", "½ × ¾", "¿Qué?"]
OTHER = ["Ã©", "Привет, как дела сегодня", "你好世界", "😊 上", "\ufffd", "\x1b[0m\x01", "+AGE-"]


def whole(tmp_path, data, name="a.txt", **options):
    (tmp_path / name).write_bytes(data)
    [record] = read_records(tmp_path / name, **options)
    return record.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_utf_8_or_what_the_mark_says(tmp_path, encoding):
    text = "text,label\r\n" + "\r\n".join(WESTERN + OTHER)
    assert whole(tmp_path, text.encode(encoding)) == text
    if encoding != "utf-8":
        assert whole(tmp_path, text.encode(encoding), encoding="cp1252") == text


@pytest.mark.parametrize("format", ["csv", "text", "lines", "paragraphs", "sentences", "tokens"])
@pytest.mark.parametrize(
    "word, encoding",
    [("café", "cp1252"), ("Přeji", "cp1250"), ("Привет", "cp1251"), ("你好", "gbk")],
)
def test_other_encodings_need_the_option(write, word, encoding, format):
    path = write("a.txt", f"text\r\nplain\r\n{word}\r\n", encoding)
    with pytest.raises(FormatError, match=r"a\.txt, (row 3, )?line 3: .*`encoding` cp1252"):
        list(read_records(path, format=format))
    assert word in list(read_records(path, format=format, encoding=encoding))[-1].text


def test_a_later_line_in_another_encoding_is_named(tmp_path):
    with pytest.raises(FormatError, match=r"line 60001: the byte \\xe9"):
        whole(tmp_path, "café\n".encode() * 60_000 + b"caf\xe9\n")


def test_every_kind_of_line_end_counts_once():
    text = "a\rb\r\nc\nd\u2028e"
    assert [count_line_ends(text, 0, text.index(c)) for c in "abcde"] == [0, 1, 2, 3, 3]
    for cut in range(len(text)):
        assert count_line_ends(text, 0, cut) + count_line_ends(text, cut, len(text)) == 3


@pytest.mark.parametrize(
    "name, data, message",
    [
        (
            "a.binary",
            b"mmap lm http://kheafield.com/code\n\0\x80",
            "binary KenLM model. Use the ARPA",
        ),
        ("a.pdf", b"", "a PDF. .* pdftotext"),
        ("a.txt", b"%PDF-1.7\n\xe2", "a PDF"),
        ("a.docx", b"PK\3\4", "Word .* pandoc"),
        ("a.csv", b"PK\3\4", "workbook's name with .xlsx"),
        ("a.csv", gzip.compress(b"text"), "compressed with gzip"),
        ("a.db", b"SQLite format 3\0", "SQLite"),
    ],
)
def test_known_kinds_are_called_by_name(tmp_path, name, data, message):
    with pytest.raises(FormatError, match=message):
        whole(tmp_path, data, name)


@pytest.mark.parametrize(
    "suffix, module", [("gz", gzip), ("bz2", bz2), ("XZ", lzma), ("zst", zstd)]
)
def test_compression(tmp_path, suffix, module):
    data = module.compress("Café.".encode("utf-16"))
    assert whole(tmp_path, data, f"a.txt.{suffix}") == "Café."
    for damaged in (data[:-12], b"not compressed"):
        with pytest.raises(FormatError, match="cannot be read"):
            whole(tmp_path, damaged, f"a.txt.{suffix}")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(" a café \r\n\nb c".encode())))
    assert list(read_lines("-")) == ["a café", "b c"]
    assert not sys.stdin.closed


def test_memory_does_not_grow_with_the_file(tmp_path):
    (tmp_path / "a.csv").write_text(
        "text,label\n" + ("é" + "word " * 400 + ",a\n") * 10_000, "utf8"
    )
    tracemalloc.start()
    count = sum(1 for _ in read_records(tmp_path / "a.csv"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 10_000 and peak < 6_000_000


@pytest.mark.parametrize("format", ["text", "lines", "paragraphs", "jsonl"])
def test_an_endless_text_is_refused(tmp_path, monkeypatch, format):
    for module in ("decoding", "plain", "jsonl"):
        monkeypatch.setattr(f"spacy_maxent.formats.{module}.MAX_CHARACTERS", 100_000)
    with pytest.raises(FormatError, match="over 100,000 characters"):
        whole(tmp_path, b"a" * 300_000, format=format)
