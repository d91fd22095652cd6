"""From a path to its files, their formats and their records."""

import mimetypes
import os
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

from smart_open.compression import get_supported_extensions
from spacy.vocab import Vocab

from . import conll, plain
from .decoding import split_lines
from .docbin import read_docbin
from .jsonl import read_jsonl
from .records import (
    FORMATS,
    PLAIN_FORMATS,
    STANDARD_INPUT,
    FormatError,
    Options,
    Record,
    Source,
    fault,
)
from .tables import read_table

_READERS: dict[str, Callable[[Source, Options], Iterator[Record]]] = {
    "csv": read_table,
    "tsv": read_table,
    "jsonl": read_jsonl,
    "fasttext": plain.read_fasttext,
    "conllu": conll.read_conllu,
    "iob": conll.read_iob,
    "text": plain.read_text,
    "paragraphs": plain.read_passages,
    "lines": plain.read_passages,
    "sentences": plain.read_sentences,
    "tokens": plain.read_sentences,
}
_SUFFIXES = {
    f".{suffix}": format
    for format, suffixes in {
        "csv": "csv",
        "tsv": "tsv tab",
        "jsonl": "jsonl ndjson json",
        "fasttext": "fasttext ft",
        "conllu": "conllu",
        "iob": "iob iob2 bio conll",
        "spacy": "spacy",
        "tokens": "tok",
        "text": "txt text md markdown",
    }.items()
    for suffix in suffixes.split()
}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "_success"}
_NOTE = re.compile(r"readme|licen[cs]e(\.|$)", re.IGNORECASE)
_OFFICE_SUFFIXES = (
    ".pdf",
    ".doc",
    ".docx",
    ".odt",
    ".rtf",
    ".ppt",
    ".pptx",
    ".xls",
    ".xlsx",
    ".ods",
)
_TEST_SPLITS = {"test", "dev", "val", "valid", "validation"}


def read_records(path: str | Path, **options: Any) -> Iterator[Record]:
    """The records of a file, a folder or standard input ("-"). See `Options`."""
    return records_of(list_files(path, **options), Options(**options))


def records_of(
    sources: list[Source], options: Options, vocab: Vocab | None = None
) -> Iterator[Record]:
    for source in sources:
        if source.format == "spacy":
            yield from read_docbin(source, options, vocab)
            continue
        for record in _READERS[source.format](source, options):
            if source.label is not None:
                record.labels = [source.label]
            yield record


def read_lines(path: str | Path, *, encoding: str | None = None) -> Iterator[str]:
    """The stripped, non-empty lines of a file, a folder or standard input."""
    for source in list_files(path, format="tokens", encoding=encoding, with_labels=False):
        yield from filter(None, map(str.strip, split_lines(source.path, encoding)))


def list_files(path: str | Path, **options: Any) -> list[Source]:
    """The files that a path stands for, in reading order."""
    settings = Options(**options)
    name = str(path)
    if name != STANDARD_INPUT and not (name and Path(name).exists()):
        raise fault(name, 0, "there is no such file or folder.")
    if name != STANDARD_INPUT and Path(name).is_dir():
        return _folder_sources(Path(name), settings)
    if settings.format == "folders":
        raise fault(name, 0, "the format 'folders' needs a folder, with one subfolder per label.")
    if _suffix(Path(name)) in _OFFICE_SUFFIXES:
        raise fault(name, 0, "this kind of file cannot be read. Save it as CSV or as plain text.")
    # Excel saves a table with tabs as .txt.
    if not settings.format and settings.text_column and format_by_suffix(name) == "text":
        return [Source(name, "tsv")]
    return [Source(name, settings.format or _file_format(name, settings))]


def format_by_suffix(path: str | Path) -> str | None:
    return _SUFFIXES.get(_suffix(Path(path)))


def is_pipeline(path: Path) -> bool:
    return (path / "config.cfg").is_file() and (path / "meta.json").is_file()


def _suffix(path: Path) -> str:
    """The suffix in lower case, before any of compression."""
    compressed = path.suffix.lower() in get_supported_extensions()
    return (Path(path.stem) if compressed else path).suffix.lower()


def _file_format(name: str, options: Options) -> str:
    format = format_by_suffix(name)
    # fastText's files have no suffix of their own. A pipe cannot be looked into and read again.
    if format in (None, "text") and name != STANDARD_INPUT and Path(name).is_file():
        first = next(filter(str.strip, split_lines(name, options.encoding)), "")
        if first.lstrip().startswith(plain.FASTTEXT_PREFIX):
            return "fasttext"
    if format is None:
        raise fault(name, 0, f"its format is unknown. Set `format` to one of {', '.join(FORMATS)}.")
    return options.plain_text if format == "text" else format


def _folder_sources(folder: Path, options: Options) -> list[Source]:
    if is_pipeline(folder):
        raise fault(str(folder), 0, "it is a pipeline, not data. Check the arguments' order.")
    found = {file: format_by_suffix(file) for file in _walk(folder)}
    data = [file for file in found if not _NOTE.match(file.name)]
    if options.format in (None, "folders") and any(found[file] == "text" for file in data):
        found |= dict.fromkeys(file for file in data if _is_other_json(file, options))
    is_plain = all(found[file] in (None, "text") for file in data)
    loose = [file for file in data if file.parent == folder and found[file] == "text"]
    if options.format == "folders" and loose:
        raise fault(str(loose[0]), 0, "it has no label. Move it into its label's folder.")
    sources = []
    if options.format == "folders" or (
        options.format is None and options.with_labels and is_plain and not loose
    ):
        sources = _labelled_sources(folder, list(found), options)
    if not sources and options.format in (None, "folders"):
        # A note beside tables or shards is not data, but among other texts it is one of them.
        files = [file for file in (found if is_plain else data) if found[file]]
        sources = [Source(str(file), _file_format(str(file), options)) for file in files]
    elif not sources and options.format:
        suited = ("text", "tokens") if options.format in PLAIN_FORMATS else (options.format,)
        files = [file for file in found if found[file] in suited]
        files = files or [file for file in data if _may_be_text(file)]
        sources = [Source(str(file), options.format) for file in files]
    if not sources:
        raise fault(str(folder), 0, "it holds no file with a known suffix. Set `format`.")
    read = {source.path for source in sources}
    if unread := [f for f in data if str(f) not in read and not found[f] and not _is_media(f)]:
        more = f" and {len(unread) - 1:,} more" if len(unread) > 1 else ""
        warnings.warn(f"Not read, as its format is unknown: {unread[0]}{more}.", stacklevel=1)
    return sources


def _labelled_sources(folder: Path, files: list[Path], options: Options) -> list[Source]:
    labels = {
        file: normalize("NFC", file.relative_to(folder).parts[0])
        for file in files
        if file.parent != folder and _may_be_text(file)
    }
    names = {label.lower() for label in labels.values()}
    if options.format is None and "train" in names and names & _TEST_SPLITS:
        raise fault(
            str(folder),
            0,
            "its subfolders are named like parts of a data set. Give one of them, or set `format` "
            "to folders if they are the labels.",
        )
    return [
        Source(str(file), options.plain_text, label if options.with_labels else None)
        for file, label in labels.items()
    ]


def _is_other_json(file: Path, options: Options) -> bool:
    """Whether this is JSON but no rows of text, as are the settings in a folder of documents."""
    try:
        if file.suffix.lower() == ".json":
            next(read_jsonl(Source(str(file), "jsonl"), options), None)
    except FormatError:
        return True
    return False


def _may_be_text(file: Path) -> bool:
    return _suffix(file) not in _OFFICE_SUFFIXES and not _is_media(file)


def _is_media(file: Path) -> bool:
    return (mimetypes.guess_type(file)[0] or "").startswith(("image/", "audio/", "video/"))


def _walk(folder: Path) -> Iterator[Path]:
    """The visible files outside pipelines, in an order that is the same on every system."""

    def visible(names: list[str]) -> list[str]:
        hidden = (".", "~$")
        return sorted(
            name
            for name in names
            if not (name.startswith(hidden) or name.endswith("~") or name.lower() in _SYSTEM_FILES)
        )

    def refuse(error: OSError) -> None:
        raise fault(error.filename, 0, f"it cannot be read ({error.strerror}).")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        is_wanted = real not in seen and not is_pipeline(real)
        folders[:] = visible(folders) if is_wanted else []
        if is_wanted:
            yield from (Path(parent, name) for name in visible(files))
        seen.add(real)
