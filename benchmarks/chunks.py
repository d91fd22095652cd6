"""Chunks beside LangChain's recursive splitter, semantic-text-splitter and semchunk.

Every figure is summed over ten sizes. The Markdown is the `docs` folder of a few source packages,
which pip downloads. `retrieval.py` measures recall, and is slower.
"""

import json
import lzma
import subprocess
import sys
import tarfile
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import semchunk
from huggingface_hub import hf_hub_download
from langchain_text_splitters import Language, RecursiveCharacterTextSplitter
from markdown_it import MarkdownIt
from semantic_text_splitter import MarkdownSplitter, TextSplitter
from tokenizers import Tokenizer

from spacy_maxent.chunks import chunk

from .harness import DATA, OURS, Row, best_time

SIZES = [400 + round(600 * step / 9) for step in range(10)]
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PACKAGES = ["click==8.5.1", "starlette==1.11.2"]

type Spans = list[tuple[int, int]]


def splitters(
    size: int, markup: str | None = None, tokenizer: Tokenizer | None = None
) -> dict[str, Callable[[str], list[Any]]]:
    """Each system, set up for Markdown or a tokenizer in its own way, and with no overlap."""

    def count(text: str) -> int:
        return len(tokenizer.encode(text, add_special_tokens=False))

    length = count if tokenizer else len
    options = {"chunk_size": size, "chunk_overlap": 0, "length_function": length}
    if markup:
        recursive = RecursiveCharacterTextSplitter.from_language(Language.MARKDOWN, **options)
    else:
        recursive = RecursiveCharacterTextSplitter(**options)
    kind = MarkdownSplitter if markup else TextSplitter
    semantic = kind.from_huggingface_tokenizer(tokenizer, size) if tokenizer else kind(size)

    def semchunk_split(text: str) -> list[str]:
        # Its memo pays with a tokenizer, but must not outlive the text, or repeats would be free.
        counter = partial(count) if tokenizer else len
        return semchunk.chunk(text, size, counter, memoize=bool(tokenizer))

    return {
        OURS: partial(chunk, max_size=size, length=length, markup=markup),
        "LangChain": recursive.split_text,
        "semantic-text-splitter": semantic.chunks,
        "semchunk": semchunk_split,
    }


def spans(text: str, chunks: list[Any]) -> Spans:
    found, end = [], 0
    for each in chunks:
        piece = getattr(each, "text", each).strip()
        start = text.index(piece, end)
        found.append((start, end := start + len(piece)))
    return found


def count_cut(passages: Spans, chunks: Spans) -> int:
    """How many of the passages no chunk holds whole."""
    starts = [start for start, _ in chunks]
    return sum(chunks[bisect_right(starts, start) - 1][1] < end for start, end in passages)


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def documents() -> list[dict[str, Any]]:
    with lzma.open(DATA / "chunks" / "passages.jsonl.xz") as file:
        return list(map(json.loads, file))


def passages(document: dict[str, Any], questions: slice = slice(None)) -> Spans:
    asked = document["questions"][questions]
    return [trimmed(document["text"], *span) for each in asked for span in each["passages"]]


def markdown_pages() -> list[str]:
    folder = Path(tempfile.gettempdir()) / "spacy_maxent_markdown"
    pages = []
    for package in PACKAGES:
        name, version = package.split("==")
        archive = folder / f"{name}-{version}.tar.gz"
        if not archive.exists():
            pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder]
            subprocess.run([*pip, "--no-binary", name, package], check=True)
        with tarfile.open(archive) as tar:
            files = [each for each in tar if "/docs/" in each.name and each.name.endswith(".md")]
            pages += [tar.extractfile(each).read().decode() for each in files if each.isfile()]
    return pages


def code_blocks(page: str) -> Spans:
    """By markdown-it-py, which no system here uses."""
    offsets = [0, *(at + 1 for at, character in enumerate(page) if character == "\n"), len(page)]
    blocks = [each.map for each in MarkdownIt().parse(page) if each.type in ("fence", "code_block")]
    return [trimmed(page, offsets[first], offsets[last]) for first, last in blocks]


def run(size: str) -> Iterator[Row]:
    sizes = SIZES[:1] if size == "smoke" else SIZES
    docs, pages = documents(), markdown_pages()[: 3 if size == "smoke" else None]
    texts = [document["text"][: 5000 if size == "smoke" else None] for document in docs]
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    # About four characters a token, and every third size, since tokenizing is slow.
    token_sizes = [each // 4 for each in sizes[::3]]
    for name, inputs, markup in (("Prose", texts, None), ("Markdown", pages, "markdown")):
        yield _speed(f"{name}, by characters", inputs, sizes, markup, None)
        yield _speed(f"{name}, by tokens", inputs, token_sizes, markup, tokenizer)

    prose = [document["text"] for document in docs]
    for name, questions in {"all": slice(None), "held out from tuning": slice(1, None, 2)}.items():
        wanted = [passages(document, questions) for document in docs]
        cut, made = _cuts(prose, sizes, None, lambda number, _, wanted=wanted: wanted[number])
        total = len(sizes) * sum(map(len, wanted))
        yield Row("Cut in two", f"Passages, {name}, of {total:,}", cut, 0)
    yield Row("Chunks made", "Prose", made, 0)
    blocks = list(map(code_blocks, pages))

    def fitting(number: int, limit: int) -> Spans:
        return [(start, end) for start, end in blocks[number] if end - start <= limit]

    cut, made = _cuts(pages, sizes, "markdown", fitting)
    total = sum(len(fitting(number, limit)) for number in range(len(pages)) for limit in sizes)
    yield Row("Cut in two", f"Code blocks that fit, of {total:,}", cut, 0)
    yield Row("Chunks made", "Markdown", made, 0)


def _cuts(
    texts: list[str], sizes: list[int], markup: str | None, wanted: Callable[[int, int], Spans]
) -> tuple[dict[str, float], dict[str, float]]:
    cut, made = dict.fromkeys(splitters(1), 0.0), dict.fromkeys(splitters(1), 0.0)
    for size in sizes:
        for name, split in splitters(size, markup).items():
            for number, text in enumerate(texts):
                chunks = spans(text, split(text))
                cut[name] += count_cut(wanted(number, size), chunks)
                made[name] += len(chunks)
    return cut, made


def _speed(
    case: str, texts: list[str], sizes: list[int], markup: str | None, tokenizer: Tokenizer | None
) -> Row:
    seconds = dict.fromkeys(splitters(1), 0.0)
    for size in sizes:
        for name, split in splitters(size, markup, tokenizer).items():
            split(texts[0][:3000])
            repeats = 1 if tokenizer else 3
            seconds[name] += best_time(lambda split=split: list(map(split, texts)), repeats)
    characters = len(sizes) * sum(map(len, texts))
    values = {name: 1e9 * total / characters for name, total in seconds.items()}
    return Row("Time, ns a character", case, values, 0, is_cost=True)
