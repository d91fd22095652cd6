"""Plain text: whole, by paragraph or by line; one sentence a line; and fastText's lines."""

import re
import string
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, starmap

from .account import Account
from .decoding import UNDECODED, check_decoded, open_text, split_lines, too_long
from .records import MAX_CHARACTERS, Options, Record, Source
from .running_text import Sentence, join_sentences

FASTTEXT_PREFIX = "__label__"
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S+)\s*")
_TOKEN = re.compile(r"\S+", re.ASCII)


def _is_decoded(text: str, path: str, line: int, account: Account) -> bool:
    try:
        check_decoded(text, path, line)
    except ValueError as error:
        account.cannot_read(error, line, 0, text)
        return False
    return True


def filled_lines(path: str, encoding: str | None, account: Account) -> Iterator[tuple[int, str]]:
    """The number and the stripped text of each line that is not empty."""
    for number, line in enumerate(split_lines(path, encoding), 1):
        if not line.isspace() and (line.isascii() or _is_decoded(line, path, number, account)):
            yield number, line.strip(string.whitespace)  # a no-break space is part of its token


def read_text(source: Source, options: Options, account: Account) -> Iterator[Record]:
    with open_text(source.path, options.encoding, exact=True) as stream:
        text = "".join(islice(iter(partial(stream.read, 1 << 16), ""), 1 + (MAX_CHARACTERS >> 16)))
    if len(text) > MAX_CHARACTERS:
        raise too_long(source.path, 0)
    if _is_decoded(text, source.path, 1, account):
        yield Record(text, source.path, 1)


def read_passages(source: Source, options: Options, account: Account) -> Iterator[Record]:
    """Each line or paragraph, with its exact characters but without its last line end."""
    lines: list[str] = []
    first = start = position = 0
    exact_lines = split_lines(source.path, options.encoding, exact=True)
    for number, line in enumerate(chain(exact_lines, "\n"), 1):
        if not line.isspace():
            if not lines:
                first, start = number, position
            lines.append(line)
            if position - start > MAX_CHARACTERS:
                raise too_long(source.path, first)
        # A mark and its escape stand for one character.
        position += len(line) - (0 if line.isascii() else 4 * line.count(UNDECODED))
        if lines and (source.format == "lines" or line.isspace()):
            text, lines = "".join(lines).rstrip("\r\n"), []
            if _is_decoded(text, source.path, first, account):
                yield Record(text, source.path, first, offset=start)


def read_sentences(source: Source, options: Options, account: Account) -> Iterator[Record]:
    """One sentence a line, joined into running text."""

    def sentence(number: int, line: str) -> Sentence:
        if source.format == "sentences":
            return Sentence(Record(line.strip(), source.path, number))
        words = [word for word in _TOKEN.findall(line) if not word.isspace()]
        record = Record(" ".join(words), source.path, number, words=words, tokenized=True)
        return Sentence(record, " ")

    lines = filled_lines(source.path, options.encoding, account)
    return join_sentences(starmap(sentence, lines), options)


def read_fasttext(source: Source, options: Options, account: Account) -> Iterator[Record]:
    for number, line in filled_lines(source.path, options.encoding, account):
        labels = list(dict.fromkeys(_FASTTEXT_LABEL.findall(line)))
        if options.with_labels and not labels:
            reason = f"there is no label. Begin the line with one, such as {FASTTEXT_PREFIX}spam."
            account.cannot_read(ValueError(reason), number, 0, line)
            continue
        text = _FASTTEXT_LABEL.sub("", line).strip()
        fields, given = {"text": text, "labels": labels}, labels if options.with_labels else None
        yield Record(text, source.path, number, fields, given, text_columns=("text",))
