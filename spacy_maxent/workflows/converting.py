"""Users' files as .spacy or JSONL, whole or split in two."""

import contextlib
import hashlib
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import DocBin

from .. import progress
from ..corpora.bad_rows import open_account
from ..corpora.outputs import STANDARD_STREAM, check_outputs, open_output
from ..corpora.writing import Row, Writer
from ..formats import (
    Account,
    Options,
    Record,
    collect_labels,
    list_files,
    make_docs,
    read_records,
)
from ..formats.decoding import open_bytes
from ..formats.labels import NO_LABEL
from ..formats.sources import Paths
from ..splitting import blank_pipeline
from .held_out import HeldOutSample
from .tasks import as_paths, reading_options


def convert(
    path: Paths,
    output: str | Path,
    *,
    dev_output: str | Path | None = None,
    held_out: float = 0.2,
    lang: str = "en",
    gold_tokens: bool = False,
    md5: str | None = None,
    multilabel: bool = False,
    bad_rows: str | Path | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Write the texts and their annotations. With `dev_output`, a share of them goes there."""
    outputs = [str(name) for name in (output, dev_output) if name is not None]
    paths = as_paths(path)
    shown = ", ".join(paths)
    options = {"annotations": Options.annotations} | options
    options = reading_options({"textcat", "lm"}, paths, options)
    written = [*outputs, str(bad_rows)] if bad_rows else outputs
    check_outputs(written, paths, list_files(paths, Account(), **options))
    writers = [_writer(name) for name in outputs]
    nlp = blank_pipeline(lang)
    if md5 is not None:
        verify(shown, md5)
    # No file appears unless all could be written.
    with contextlib.ExitStack() as stack:
        account = stack.enter_context(open_account(bad_rows))
        found = read_records(paths, account, **options)
        records, labels = read_whole(found, account, multilabel, bool(options.get("label_column")))
        account.finish()
        if not records:
            raise ValueError(f"{shown} holds no texts.")
        # With one fixed seed, the training part would leave nothing for another split to choose.
        split = HeldOutSample[Record](0 if dev_output is None else held_out, seed=len(records))
        parts = [list(split.rest(records)), split.items]
        if dev_output is not None and not parts[1]:
            raise ValueError(f"{shown} has too few texts to set any aside. Raise `held_out`.")
        for name, writer, part in zip(outputs, writers, parts, strict=False):
            file = stack.enter_context(open_output(name))
            if writer is None:
                file.write(_docbin(nlp, part, labels, gold_tokens))
            else:
                file.write(writer.encode(_rows(part)))
            file.flush()
    return {
        "reading": account.summary(),
        "outputs": {name: len(part) for name, part in zip(outputs, parts, strict=False)},
        "labels": labels,
        "sentences": sum(len(record.sents or ()) for record in records),
        "tagged_words": sum(len(record.pos or record.tags or ()) for record in records),
        "entities": sum(len(record.entities or ()) for record in records),
    }


def read_whole(
    records: Iterable[Record],
    account: Account | None = None,
    multilabel: bool = False,
    named: bool = False,
) -> tuple[list[Record], list[str]]:
    """The records and their labels, which are checked as they come, before memory is full.

    A text with no label, among texts that have one, is a bad row of `account`. But a blank label
    means "none of them" if `multilabel` is set or some text has several. `named` tells that the
    user chose the label column.
    """
    kept: list[Record] = []

    def labelled() -> Iterator[Record]:
        for record in progress.track(records, "Reading"):
            kept.append(record)
            if record.labels or record.cats:
                yield record

    labels = collect_labels(labelled(), named=named)
    multilabel = multilabel or any(len(record.labels or ()) > 1 for record in kept)
    usable = []
    for record in kept:
        if not (record.labels or record.cats):
            may_be_blank = multilabel and (record.label_columns or record.labels is not None)
            record.labels = [] if labels and may_be_blank else None
            if labels and not may_be_blank and record.text.strip():
                advice = " If a text may have none, set `multilabel`." * bool(record.label_columns)
                content = record.fields or record.text
                (account or Account()).set_aside(record.fault(NO_LABEL + advice), content)
                continue
        usable.append(record)
    return usable, labels


def verify(path: str | Path, md5: str) -> None:
    """`spacy project assets` keeps a file whose checksum is wrong, and reports success."""
    if not Path(path).is_file():
        raise ValueError(f"`md5` checks one file, which {path} is not.")
    digest = hashlib.md5(usedforsecurity=False)
    with open_bytes(str(path)) as file:
        while block := file.read(1 << 20):
            digest.update(block)
    if digest.hexdigest() != md5.lower():
        raise ValueError(
            f"{path} has the MD5 checksum {digest.hexdigest()}, not {md5}. "
            "Delete it and fetch it again."
        )


def _writer(output: str) -> Writer | None:
    """None stands for spaCy's own format."""
    suffixes = Path(output.lower()).suffixes
    if suffixes[-1:] == [".spacy"]:
        return None
    if output != STANDARD_STREAM and ".jsonl" not in suffixes[-2:]:
        raise ValueError(f"End the output's name with .spacy or .jsonl, unlike {output}.")
    return Writer.for_output(output, "jsonl")


def _docbin(nlp: Language, records: list[Record], labels: list[str], gold_tokens: bool) -> bytes:
    docs = make_docs(nlp, records, gold_tokens=gold_tokens, labels=labels)
    return DocBin(docs=progress.track(docs, "Converting", total=len(records))).to_bytes()


def _rows(records: list[Record]) -> list[Row]:
    if any(record.tags or record.pos for record in records):
        warnings.warn("JSONL holds no tags. Write .spacy to keep them.", stacklevel=2)
    is_exclusive = all(len(record.labels) == 1 for record in records if record.labels is not None)
    rows = []
    for record in records:
        fields: dict[str, Any] = {"text": record.text}
        if record.labels is not None and is_exclusive:
            fields["label"] = record.labels[0]
        elif record.cats is not None:
            fields["cats"] = record.cats
        elif record.labels is not None:
            fields["labels"] = record.labels
        if record.sents is not None:
            fields["sents"] = record.sents
        if record.entities is not None:
            fields["spans"] = [
                {"start": start, "end": end, "label": kind, "text": record.text[start:end]}
                for start, end, kind in record.entities
            ]
        rows.append(Row(record.text, fields))
    return rows
