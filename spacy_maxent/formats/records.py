"""What every reader takes and gives."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..settings import check_bool, check_choice, check_int, check_strings

PLAIN_FORMATS = ("text", "paragraphs", "lines", "sentences", "tokens")
FORMATS = ("csv", "tsv", "jsonl", "fasttext", "folders", "conllu", "iob", "spacy", *PLAIN_FORMATS)
# The longest line, cell, paragraph or whole text. It stops a wrong format from filling memory.
MAX_CHARACTERS = 100_000_000
STANDARD_INPUT = "-"


class FormatError(ValueError):
    """A file cannot be read as it stands."""


def fault(path: str, line: int, message: str) -> FormatError:
    """The error for a line of a file, or for the whole file if `line` is 0."""
    name = "Standard input" if path == STANDARD_INPUT else path
    return FormatError(f"{name}, line {line}: {message}" if line else f"{name}: {message}")


@dataclass(slots=True)
class Record:
    """One text and what its file says about it. None means that the file does not say."""

    text: str
    path: str = ""
    line: int = 0  # where it begins, from 1; in a .spacy file, the Doc's number
    fields: dict[str, Any] = field(default_factory=dict)  # the whole row, in the file's order
    labels: list[str] | None = None  # the categories that apply
    cats: dict[str, float] | None = None  # where the file gives a value for each category
    sents: list[tuple[int, int]] | None = None  # start and end in `text`
    words: list[str] | None = None  # gold tokens: `text` is these and whitespace
    tags: list[str] | None = None  # one per word, "" where unknown
    pos: list[str] | None = None
    entities: list[tuple[int, int, str]] | None = None  # start and end in `text`, and type
    offset: int = 0  # of `text` in its file, for the formats text, paragraphs and lines
    tokenized: bool = False  # the text has no spacing of its own, so `words` are always kept
    doc: Doc | None = None  # as stored in a .spacy file


class Source(NamedTuple):
    """One file to read."""

    path: str
    format: str
    label: str | None = None  # its folder's name, where there is one folder per label


@dataclass(frozen=True)
class Options:
    """How to read a file. The defaults suit most; docs/files.md explains each."""

    format: str | None = None  # one of FORMATS; by default from the suffix
    plain_text: str = "text"  # the format of .txt and .md files, one of PLAIN_FORMATS
    encoding: str | None = None
    text_column: str | Sequence[str] | None = None  # several are joined by a blank line
    trained_columns: Sequence[str] = ()  # the default for `text_column` where a file has them all
    label_column: str | Sequence[str] | None = None  # several hold 0 or 1 for one label each
    label_separator: str | None = None  # between several labels in one cell
    with_labels: bool = True
    delimiter: str | None = None
    header: bool = True  # without one, the columns are named "1", "2", ...
    quoted: bool = True  # whether quotation marks enclose cells
    paragraphs: bool = True  # whether paragraph and document marks end a record
    sentences_per_record: int = 10  # where no such marks do

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        check_choice("plain_text", self.plain_text, PLAIN_FORMATS)
        check_int("sentences_per_record", self.sentences_per_record, 1)
        for name in ("with_labels", "header", "quoted", "paragraphs"):
            check_bool(name, getattr(self, name))
        for name in ("text_column", "label_column"):
            if not isinstance(getattr(self, name), str | None):
                check_strings(name, getattr(self, name))
        if not isinstance(self.label_separator, str | None) or self.label_separator == "":
            raise ValueError("Set `label_separator` to the text between labels, such as '|'.")
        if self.delimiter is not None and (
            not isinstance(self.delimiter, str)
            or len(self.delimiter) != 1
            or self.delimiter in '"\r\n'
        ):
            raise ValueError(f"Set `delimiter` to one character, not {self.delimiter!r}.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError, TypeError:
                raise ValueError(
                    f"Set `encoding` to a name such as utf-8 or cp1251, not {self.encoding!r}."
                ) from None
