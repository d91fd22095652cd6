import bz2
import gzip
import io
import lzma
import random
import sys
import tracemalloc

import pytest

from spacy_maxent.formats import FormatError, decoding, read_lines, read_records

WESTERN = ["é", "café", "£5", "it’s “ok” – €5", "Ärger, „groß“ über Öl", "…", "½ × ¾", "¿Qué?"]
OTHER = ["Ã©", "Привет, как дела сегодня", "你好世界", "😊 上", "\ufffd", "\x1b[0m\x01", "+AGE-"]


def whole(tmp_path, data, name="a.txt", **options):
    (tmp_path / name).write_bytes(data)
    [record] = read_records(tmp_path / name, **options)
    return record.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("ascii_lines", [0, 50, 30_000])
def test_short_and_mostly_ascii_files(tmp_path, encoding, ascii_lines):
    for word in WESTERN if encoding == "cp1252" else WESTERN + OTHER:
        text = "text,label\r\n" + "plain words,a\r\n" * ascii_lines + word + ",b"
        assert whole(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, encoding):
    rng, path = random.Random(0), tmp_path / "a.txt"
    for _ in range(200):
        monkeypatch.setattr(decoding, "_BLOCK_BYTES", rng.randrange(4, 12))
        text = "".join(rng.choices(["a", "é", "😊", "\n", "\r", "\r\n", "\u2028"], k=30))
        path.write_bytes(text.encode(encoding))
        for exact, newline in [(True, ""), (False, None)]:
            lines = decoding.split_lines(str(path), None, exact=exact)
            assert list(lines) == list(io.StringIO(text, newline))


@pytest.mark.parametrize(
    "text, encoding", [("Привет, как дела сегодня", "cp1251"), ("你好世界今天天气很好", "gbk")]
)
def test_other_scripts_need_the_option(tmp_path, text, encoding):
    data = f"text\n{text}".encode(encoding)
    with pytest.raises(FormatError, match=r"a\.txt, line 2: .*`encoding`"):
        whole(tmp_path, data)
    assert whole(tmp_path, data, encoding=encoding) == f"text\n{text}"


def test_a_later_line_in_another_encoding_is_named(tmp_path):
    with pytest.raises(FormatError, match="line 60001: "):
        whole(tmp_path, "café\n".encode() * 60_000 + b"caf\xe9\n")


@pytest.mark.parametrize("suffix, module", [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compression(tmp_path, suffix, module):
    data = module.compress("Café.".encode("utf-16"))
    assert whole(tmp_path, data, f"a.txt.{suffix}") == "Café."
    for damaged in (data[:-12], b"not compressed"):
        with pytest.raises(FormatError, match="cannot be read"):
            whole(tmp_path, damaged, f"a.txt.{suffix}")


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b" a caf\xe9 \r\n\nb c")))
    assert list(read_lines("-")) == ["a café", "b c"]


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
    monkeypatch.setattr(decoding, "MAX_CHARACTERS", 1000)
    with pytest.raises(FormatError, match="over 1,000 characters"):
        whole(tmp_path, b"a" * 2000, format=format)
