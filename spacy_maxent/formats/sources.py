"""From a path to its files, their formats and their records."""

import mimetypes
import os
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
from .records import FORMATS, PLAIN_FORMATS, STANDARD_INPUT, Options, Record, Source, fault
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
        "iob": "iob iob2 bio",
        "spacy": "spacy",
        "tokens": "tok",
        "text": "txt text md markdown",
    }.items()
    for suffix in suffixes.split()
}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}
_NOTES = ("readme", "license", "licence")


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
    return [Source(name, settings.format or _file_format(name, settings))]


def _suffix(path: Path) -> str:
    """The suffix in lower case, before any of compression."""
    compressed = path.suffix.lower() in get_supported_extensions()
    return (Path(path.stem) if compressed else path).suffix.lower()


def _file_format(name: str, options: Options) -> str:
    format = _SUFFIXES.get(_suffix(Path(name)))
    # fastText's files have no suffix of their own. A pipe cannot be looked into and read again.
    if format in (None, "text") and name != STANDARD_INPUT and Path(name).is_file():
        first = next(filter(str.strip, split_lines(name, options.encoding)), "")
        if first.lstrip().startswith(plain.FASTTEXT_PREFIX):
            return "fasttext"
    if format is None:
        raise fault(name, 0, f"its format is unknown. Set `format` to one of {', '.join(FORMATS)}.")
    return options.plain_text if format == "text" else format


def _folder_sources(folder: Path, options: Options) -> list[Source]:
    found = {file: _SUFFIXES.get(_suffix(file)) for file in _walk(folder)}
    data = [file for file in found if not file.name.lower().startswith(_NOTES)]
    is_plain = all(found[file] in (None, "text") for file in data)
    loose = [file for file in data if file.parent == folder and found[file]]
    if options.format == "folders" and loose:
        raise fault(str(loose[0]), 0, "it has no label. Move it into its label's folder.")
    if options.format == "folders" or (
        options.format is None and options.with_labels and is_plain and not loose
    ):
        labelled = [
            Source(
                str(file), options.plain_text, normalize("NFC", file.relative_to(folder).parts[0])
            )
            for file in found
            if file.parent != folder and not _is_media(file)
        ]
        if labelled:
            return labelled if options.with_labels else [s._replace(label=None) for s in labelled]
    if options.format is None or options.format == "folders":
        # A note beside tables or shards is not data, but among other texts it is one of them.
        files = [file for file in (found if is_plain else data) if found[file]]
        sources = [Source(str(file), _file_format(str(file), options)) for file in files]
    else:
        suited = ("text", "tokens") if options.format in PLAIN_FORMATS else (options.format,)
        files = [file for file in found if found[file] in suited] or data
        sources = [Source(str(file), options.format) for file in files]
    if not sources:
        raise fault(str(folder), 0, "it holds no file with a known suffix. Set `format`.")
    return sources


def _is_media(file: Path) -> bool:
    return (mimetypes.guess_type(file)[0] or "").startswith(("image/", "audio/", "video/"))


def _walk(folder: Path) -> Iterator[Path]:
    """The visible files, in an order that is the same on every system."""

    def visible(names: list[str]) -> list[str]:
        hidden = (".", "~$")
        return sorted(
            name
            for name in names
            if not name.startswith(hidden) and name.lower() not in _SYSTEM_FILES
        )

    def refuse(error: OSError) -> None:
        raise fault(error.filename, 0, f"it cannot be read ({error.strerror}).")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in seen else visible(folders)
        if real not in seen:
            yield from (Path(parent, name) for name in visible(files))
        seen.add(real)
