"""What every reader takes and gives."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..settings import check_bool, check_choice, check_int, check_strings
from .fields import value_at

PLAIN_FORMATS = ("text", "paragraphs", "lines", "sentences", "tokens")
ROW_FORMATS = ("csv", "tsv", "sheet", "parquet", "jsonl", "fasttext")
FORMATS = (*ROW_FORMATS, "folders", "conllu", "iob", "spacy", *PLAIN_FORMATS)
# The longest line, cell, paragraph or whole text. It stops a wrong format from filling memory.
MAX_CHARACTERS = 100_000_000
STANDARD_INPUT = "-"


class FormatError(ValueError):
    """A file cannot be read as it stands. A `line` or `row` of 0 does not apply."""

    def __init__(self, path: str, line: int, reason: str, row: int = 0) -> None:
        self.path, self.line, self.reason, self.row = path, line, reason, row

    def __str__(self) -> str:
        return f"{place(self.path, self.line, self.row)}: {self.reason}"


fault = FormatError


def place(path: str, line: int = 0, row: int = 0) -> str:
    name = "standard input" if path == STANDARD_INPUT else path
    return name + (f", row {row}" if row else "") + (f", line {line}" if line else "")


@dataclass(slots=True)
class Record:
    """One text and what its file says about it. None means that the file does not say."""

    text: str
    path: str = ""
    line: int = 0  # where it begins, from 1; in a .spacy file, the Doc's number
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)  # the whole row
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
    row: int = 0  # as a spreadsheet shows it; from 1 in Parquet and in a JSON array
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        return place(self.path, self.line, self.row)

    def fault(self, reason: str) -> FormatError:
        return FormatError(self.path, self.line, reason, self.row)

    def field(self, name: str) -> Any:
        """The value in a column, which is named as for `text_column`."""
        try:
            return value_at(self.fields, name)
        except ValueError as error:
            raise self.fault(str(error)) from None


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
    trained_columns: Sequence[str] = ()  # the default for `text_column`
    label_column: str | Sequence[str] | None = None  # several hold 0 or 1 for one label each
    trained_label_columns: Sequence[str] = ()  # its default, where a file has them all
    label_separator: str | None = None  # between several labels in one cell
    with_labels: bool = True
    annotations: Sequence[str] = ("sents", "entities")  # to read from JSON and Parquet rows
    sheet: str | None = None  # its name, or its number from 1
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
        for name in check_strings("annotations", self.annotations):
            check_choice("annotations", name, ("sents", "entities"))
        if self.delimiter is not None and not re.fullmatch('[^"\r\n]', str(self.delimiter)):
            raise ValueError(f"Set `delimiter` to one character, not {self.delimiter!r}.")
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except LookupError, TypeError:
            message = f"Set `encoding` to a name such as utf-8 or cp1252, not {self.encoding!r}."
            raise ValueError(message) from None
