"""Plain text: whole, by paragraph or by line; one sentence a line; and fastText's lines."""

import re
from collections.abc import Iterator

from .decoding import check_size, read_blocks, split_lines
from .records import Options, Record, Source, fault
from .running_text import Sentence, join_sentences

FASTTEXT_PREFIX = "__label__"
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S+)\s*")


def read_text(source: Source, options: Options) -> Iterator[Record]:
    blocks, size = [], 0
    for block in read_blocks(source.path, options.encoding):
        blocks.append(block)
        size += len(block)
        check_size(size, source.path, 0)
    yield Record("".join(blocks), source.path, 1)


def read_passages(source: Source, options: Options) -> Iterator[Record]:
    """Each line or paragraph, with its exact characters but without its last line end."""
    lines: list[str] = []
    first = start = position = 0
    for number, line in enumerate(split_lines(source.path, options.encoding, exact=True), 1):
        if not line.isspace():
            if not lines:
                first, start = number, position
            lines.append(line)
            check_size(position - start, source.path, first)
        position += len(line)
        if lines and (source.format == "lines" or line.isspace()):
            yield Record("".join(lines).rstrip("\r\n"), source.path, first, offset=start)
            lines = []
    if lines:
        yield Record("".join(lines).rstrip("\r\n"), source.path, first, offset=start)


def read_sentences(source: Source, options: Options) -> Iterator[Record]:
    """One sentence a line, joined into running text."""

    def sentences() -> Iterator[Sentence]:
        for number, line in enumerate(split_lines(source.path, options.encoding), 1):
            if line.isspace():
                continue
            if source.format == "tokens":
                words = line.split()
                text = " ".join(words)
                yield Sentence(Record(text, source.path, number, words=words, tokenized=True), " ")
            else:
                yield Sentence(Record(line.strip(), source.path, number))

    return join_sentences(sentences(), options)


def read_fasttext(source: Source, options: Options) -> Iterator[Record]:
    for number, line in enumerate(split_lines(source.path, options.encoding), 1):
        if line.isspace():
            continue
        labels = list(dict.fromkeys(_FASTTEXT_LABEL.findall(line)))
        if options.with_labels and not labels:
            message = f"there is no label. Begin the line with one, such as {FASTTEXT_PREFIX}spam."
            raise fault(source.path, number, message)
        text = _FASTTEXT_LABEL.sub("", line).strip()
        fields = {"text": text, "labels": labels}
        yield Record(text, source.path, number, fields, labels if options.with_labels else None)
