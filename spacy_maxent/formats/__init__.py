"""Users' files in, records or Docs out. Everything streams; docs/files.md is the manual.

    read_records(path, **options) -> Iterator[Record]
        Rows, paragraphs or files, with no pipeline. `path` is a file (compressed or not), a
        folder, or "-" for standard input. The options are the fields of `Options`.
    read_docs(nlp, path, *, gold_tokens=False, labels=None, **options) -> Iterator[Doc]
        Docs with the file's categories, sentence starts, tags and entities, for any `fit`.
    make_docs(nlp, records, *, gold_tokens=False, labels=()) -> Iterator[Doc]
        The same, one Doc per record, for records that the caller has read or split.
    collect_labels(records) -> list[str]
        The sorted labels. Refuses unlabelled rows, and a text column mistaken for labels.
    read_lines(path, *, encoding=None) -> Iterator[str]
        The stripped, non-empty lines of a file or folder, for tokenized text that needs no Docs.
    list_files(path, **options) -> list[Source]
        The files that `path` stands for, in reading order, each with its format.

Pass `with_labels=False` where categories are not needed, as for a language model or for
annotating: label columns are then neither looked for nor checked. Pass `plain_text` to say how a
.txt or .md file is cut when no `format` is given. Bad input raises `FormatError`, a ValueError
that names the file and line.
"""

from .docs import make_docs, read_docs
from .labels import collect_labels
from .records import FORMATS, PLAIN_FORMATS, FormatError, Options, Record, Source
from .sources import list_files, read_lines, read_records

__all__ = [
    "FORMATS",
    "PLAIN_FORMATS",
    "FormatError",
    "Options",
    "Record",
    "Source",
    "collect_labels",
    "list_files",
    "make_docs",
    "read_docs",
    "read_lines",
    "read_records",
]
