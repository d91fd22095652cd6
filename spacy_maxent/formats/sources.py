"""From paths to their files, their formats and their records."""

import mimetypes
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from os.path import realpath
from pathlib import Path
from typing import Any
from unicodedata import normalize

from spacy.vocab import Vocab

from . import conll, plain
from .account import Account, describe_reading
from .decoding import PDF, open_text, suffix_of
from .docbin import read_docbin
from .jsonl import read_jsonl
from .parquet import read_parquet
from .records import FORMATS, PLAIN_FORMATS, STANDARD_INPUT, FormatError, Options, Record, Source
from .sheets import read_sheet
from .tables import read_table

type Paths = str | Path | Sequence[str | Path]

# Each format's reader and suffixes.
_FORMATS: dict[str, tuple[Any, str]] = {
    "csv": (read_table, ".csv"),
    "tsv": (read_table, ".tsv .tab"),
    "sheet": (read_sheet, ".xlsx .xlsm .xlsb .xls .ods"),
    "parquet": (read_parquet, ".parquet .pq"),
    "jsonl": (read_jsonl, ".jsonl .ndjson .json"),
    "fasttext": (plain.read_fasttext, ".fasttext .ft"),
    "conllu": (conll.read_conll, ".conllu"),
    "iob": (conll.read_conll, ".iob .iob2 .bio .conll"),
    "spacy": (read_docbin, ".spacy"),
    "text": (plain.read_text, ".txt .text .md .markdown .rst"),
    "paragraphs": (plain.read_passages, ""),
    "lines": (plain.read_passages, ""),
    "sentences": (plain.read_sentences, ""),
    "tokens": (plain.read_sentences, ".tok"),
}
_SUFFIXES = {suffix: name for name, (_, known) in _FORMATS.items() for suffix in known.split()}
_WORD = "a Word or other text document. Save it as plain text, or convert it with pandoc"
_UNREAD_KINDS = dict.fromkeys([".doc", ".docx", ".odt", ".rtf"], _WORD)
_UNREAD_KINDS |= dict.fromkeys([".ppt", ".pptx", ".odp"], "a presentation. Export its outline")
_UNREAD_KINDS |= {".pdf": PDF, ".numbers": "a Numbers workbook. Export it as Excel or CSV"}
_HIDDEN = re.compile(r"\.|~\$|.*~$|(thumbs\.db|desktop\.ini|__macosx|__pycache__|_success)$", re.I)
_NOTE = re.compile(r"readme|licen[cs]e(\.|$)", re.IGNORECASE)
_TEST_SPLITS = {"test", "dev", "val", "valid", "validation"}
# What nobody expects to be read, and so gives no warning.
_ORDINARY = ("with no content", "above the header", "(hidden", "(media)", "(README")


def read_records(path: Paths, account: Account | None = None, **options: Any) -> Iterator[Record]:
    """The records of a file, a folder, standard input ("-") or a list of these. See `Options`."""
    return records_of(list_files(path, account, **options), Options(**options), None, account)


def records_of(
    sources: list[Source],
    options: Options,
    vocab: Vocab | None = None,
    account: Account | None = None,
) -> Iterator[Record]:
    counted = account or Account()
    for source in sources:
        extra = [vocab] if source.format == "spacy" else []
        with counted.reading(source):
            for record in _FORMATS[source.format][0](source, options, counted, *extra):
                counted.rows += 1
                if source.label is not None:
                    record.labels = [source.label]
                yield record
    if account is None:
        _warn_of_skipped(counted)


def read_lines(
    path: Paths, *, encoding: str | None = None, account: Account | None = None
) -> Iterator[str]:
    """The stripped, non-empty lines of a file, a folder, standard input or a list of these."""
    counted = account or Account()
    for source in list_files(path, account, format="tokens", encoding=encoding, with_labels=False):
        with counted.reading(source):
            for _, line in plain.filled_lines(source.path, encoding, counted):
                counted.rows += 1
                yield line


def list_files(path: Paths, account: Account | None = None, **options: Any) -> list[Source]:
    """The files that a path or a list of paths stands for, each once, in reading order."""
    settings, counted = Options(**options), account or Account()
    sources: list[Source] = []
    seen: set[str] = set()
    for name in map(str, [path] if isinstance(path, str | PathLike) else path):
        found = [s for s in _sources(name, settings, counted) if realpath(s.path) not in seen]
        seen.update(realpath(source.path) for source in found)
        sources += found
    if account is None:
        _warn_of_skipped(counted)
    return sources


def format_by_suffix(path: str | Path) -> str | None:
    return _SUFFIXES.get(suffix_of(path))


def is_pipeline(path: Path) -> bool:
    return (path / "config.cfg").is_file() and (path / "meta.json").is_file()


def _warn_of_skipped(account: Account) -> None:
    for line in describe_reading(account.summary() | {"files": []}):
        if not any(reason in line for reason in _ORDINARY):
            warnings.warn(line, stacklevel=1)


def _sources(name: str, options: Options, account: Account) -> list[Source]:
    if name != STANDARD_INPUT and not (name and Path(name).exists()):
        raise FormatError(name, 0, "there is no such file or folder.")
    if name != STANDARD_INPUT and Path(name).is_dir():
        return _folder_sources(Path(name), options, account)
    if options.format == "folders":
        raise FormatError(name, 0, "the format 'folders' needs one subfolder for each label.")
    if kind := _UNREAD_KINDS.get(suffix_of(name)):
        raise FormatError(name, 0, f"this is {kind}.")
    # Excel saves a table with tabs as .txt.
    if not options.format and options.text_column and format_by_suffix(name) == "text":
        return [Source(name, "tsv")]
    return [Source(name, options.format or _file_format(name, options))]


def _start_of(name: str | Path, options: Options) -> str:
    with open_text(str(name), options.encoding) as text:
        return text.read(1000)


def _file_format(name: str, options: Options) -> str:
    format = format_by_suffix(name)
    # fastText's files have no suffix of their own. A pipe cannot be looked into and read again.
    is_open = format in (None, "text") and name != STANDARD_INPUT and Path(name).is_file()
    if is_open and _start_of(name, options).lstrip().startswith(plain.FASTTEXT_PREFIX):
        return "fasttext"
    if format is None:
        reason = f"its format is unknown. Set `format` to one of {', '.join(FORMATS)}."
        raise FormatError(name, 0, reason)
    return options.plain_text if format == "text" else format


def _folder_sources(folder: Path, options: Options, account: Account) -> list[Source]:
    if is_pipeline(folder):
        raise FormatError(str(folder), 0, "it is a pipeline, not data. Check the arguments' order.")
    found = {file: format_by_suffix(file) for file in _walk(folder, account)}

    def skip(reason: str, is_skipped: Callable[[Path], Any]) -> None:
        for file in list(filter(is_skipped, found)):
            account.skip_file(reason, file)
            del found[file]

    def is_note(file: Path) -> bool:
        is_plain = found[file] in (None, "text")
        return is_plain and file.parent == folder and bool(_NOTE.match(file.name))

    skip("media", _is_media)
    skip("not text", lambda file: not found[file] and _is_binary(file, options))
    texts = [file for file in found if found[file] == "text" and not is_note(file)]
    if texts and options.format in (None, "folders"):
        skip("workbook or Parquet among texts", lambda file: found[file] in ("sheet", "parquet"))
        skip("JSON without texts", lambda file: _is_other_json(file, options))
    if _has_label_folders(folder, found, texts, options):
        skip("README or licence", is_note)
        skip("outside the labels' folders", lambda file: file.parent == folder)
        names = {file: normalize("NFC", file.relative_to(folder).parts[0]) for file in found}
        labels = names if options.with_labels else {}
        sources = [Source(str(file), options.plain_text, labels.get(file)) for file in found]
    else:
        suited = ("text", "tokens") if options.format in PLAIN_FORMATS else (options.format,)
        if not options.format:
            skip("unknown format", lambda file: not found[file] and not is_note(file))
        # A README among other texts is one of them, but beside tables or shards it is not data.
        reads_texts = texts and options.format in (None, *PLAIN_FORMATS)
        if not (reads_texts or all(map(is_note, found))):
            skip("README or licence", is_note)
        if not options.format:
            skip("README or licence", lambda file: not found[file])
        elif any(format in suited for format in found.values()):
            skip("another format", lambda file: found[file] not in (None, *suited))
        sources = [Source(f, options.format or _file_format(f, options)) for f in map(str, found)]
    if not sources:
        raise FormatError(str(folder), 0, "it holds no file with a known suffix. Set `format`.")
    return sources


def _has_label_folders(
    folder: Path, formats: dict[Path, str | None], texts: list[Path], options: Options
) -> bool:
    loose = [file for file in texts if file.parent == folder]
    if options.format == "folders" and loose:
        raise FormatError(str(loose[0]), 0, "it has no label. Move it into its label's folder.")
    if options.format or loose or not options.with_labels or {*formats.values()} - {None, "text"}:
        return options.format == "folders"
    names = {file.relative_to(folder).parts[0].lower() for file in formats if file.parent != folder}
    if "train" in names and names & _TEST_SPLITS:
        reason = (
            "its subfolders are named like parts of a data set. Give one of them, or set "
            "`format` to folders if they are the labels."
        )
        raise FormatError(str(folder), 0, reason)
    return bool(names)


def _is_other_json(file: Path, options: Options) -> bool:
    """Whether this is JSON but no rows of text, as are the settings in a folder of documents."""
    try:
        if file.suffix.lower() == ".json":
            next(records_of([Source(str(file), "jsonl")], options, None, Account()), None)
    except FormatError:
        return True
    return False


def _is_binary(file: Path, options: Options) -> bool:
    if suffix_of(file) in _UNREAD_KINDS or not file.is_file():
        return True
    try:
        is_expected = options.format in ("sheet", "parquet", "spacy")
        return not is_expected and "\0" in _start_of(file, options)
    except FormatError as error:
        if error.__cause__:  # it could not be opened
            raise
        return True


def _is_media(file: Path) -> bool:
    return (mimetypes.guess_file_type(file)[0] or "").startswith(("image/", "audio/", "video/"))


def _walk(folder: Path, account: Account, seen: set[Path] | None = None) -> Iterator[Path]:
    """The visible files outside pipelines, in an order that is the same on every system."""
    seen = seen or set()
    seen.add(folder.resolve())
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: (entry.is_dir(), entry.name))
    except OSError as error:
        raise FormatError(str(folder), 0, f"it cannot be read ({error.strerror}).") from None
    for entry in entries:
        if _HIDDEN.match(entry.name) or is_pipeline(entry):
            account.skip_file("hidden, backup, system or pipeline", entry)
        elif not entry.is_dir():
            yield entry
        elif entry.resolve() not in seen:
            yield from _walk(entry, account, seen)
