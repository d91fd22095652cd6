"""Good prose, as passages of whole sentences at many lengths."""

import json
import lzma
import random
import re
from functools import cache
from itertools import batched, groupby, islice
from typing import Any

from ..harness import DATA

LENGTHS = (30, 60, 120, 250, 600)  # in words
CHARACTERS_PER_WORD = 6
SOURCES = ("news", "novels", "mixed genres", "biomedical", "legal", "Wikipedia", "newswire")
_SENTENCE_END = re.compile(r"(?<=[a-z)][.!?])\s+(?=[A-Z\"])|(?<=[.!?]\")\s+(?=[A-Z\"])|[。।።]")


def rows(name: str, limit: int | None = None) -> list[dict[str, Any]]:
    with lzma.open(DATA / f"{name}.jsonl.xz") as file:
        return [json.loads(line) for line in islice(file, limit)]


def texts_of(name: str, limit: int | None = None) -> list[str]:
    return [row["text"] for row in rows(name, limit)]


def half[Item](items: list[Item], split: str) -> list[Item]:
    return items[("dev", "test").index(split) :: 2]


def trusted(source: str) -> list[str]:
    """Texts to train on, with 700,000 to 900,000 words. No passage is taken from them."""
    if source == "news":
        return texts_of("textcat/bbc-train")
    return texts_of("textcat/authors-train", 18_000)


@cache
def documents(source: str, split: str) -> list[str]:
    """The documents of an English source, or the news articles in a language such as "th"."""
    match source:
        case "news":
            found = texts_of("textcat/bbc-test")
        case "novels":
            found = _joined(texts_of("textcat/authors-test", 6000), 30)
        case "mixed genres":
            found = _joined(texts_of("sbd/en_masc"), 20)
        case "biomedical":
            articles = groupby(rows(f"sbd/en_craft-{split}"), lambda row: row["doc"])
            return ["\n\n".join(row["text"] for row in article) for _, article in articles]
        case "legal":
            found = texts_of("sbd/en_legal")
        case "Wikipedia":
            tokenized = max(texts_of("chunks/passages"), key=len)
            text = re.sub(r" @(.)@ |<unk> |= | (?=[,.;:)]|'s)|(?<=\() ", r"\1", tokenized)
            lines = map(str.strip, text.splitlines())
            # Lines with no final stop are headings, bibliographies and the remains of tables.
            found = _joined([line for line in lines if line.endswith((".", '"'))], 10)
        case "newswire":
            found = texts_of("sbd/en_ntrex")
        case _:
            space = "" if source in ("ja", "zh") else " "
            found = [space.join(row["segments"]) for row in rows(f"sbd/ntrex/{source}")]
    return half(found, split)


def passages(source: str, split: str, count: int, lengths: tuple[int, ...] = LENGTHS) -> list[str]:
    """Passages that start at random sentences, with the lengths taken in turn."""
    rng, found = random.Random(f"{source} {split}"), documents(source, split)
    chosen = rng.choices(found, list(map(len, found)), k=count)
    return [passage(text, lengths[i % len(lengths)], rng) for i, text in enumerate(chosen)]


def passage(text: str, words: int, rng: random.Random) -> str:
    size = words * CHARACTERS_PER_WORD
    cuts = _cuts(text)
    start = rng.choice([cut for cut in cuts if cut + size <= len(text)] or [0])
    end = next((cut for cut in cuts if cut >= start + size), len(text))
    return text[start:end].strip()


@cache
def _cuts(text: str) -> list[int]:
    return [0, *(match.end() for match in _SENTENCE_END.finditer(text))]


def _joined(paragraphs: list[str], size: int) -> list[str]:
    return ["\n\n".join(group) for group in batched(paragraphs, size, strict=False)]
