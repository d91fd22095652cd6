"""From a corpus to a row for each of its chunks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from ..formats import FormatError, suffix_of
from ..settings import check_choice
from .cluster import Cluster
from .corpus import Corpus, Paths
from .rows import InputRow
from .running import RunSummary
from .tally import Tally
from .writing import Row
lazy from ..chunks import Chunker

_MARKDOWN_SUFFIXES = (".md", ".markdown")
_FIELDS = frozendict(chunk=0, start=0, end=0, headings=["Title"])


def chunk_corpus(
    input: Paths,
    output: str | Path,
    chunker: Chunker,
    *,
    markup: str | None = None,
    prefix: str = "",
    output_format: str | None = None,
    bad_rows: str | Path | None = None,
    cluster: Cluster | None = None,
    **options: Any,
) -> RunSummary:
    """Write a row for each chunk of each text, with the other fields of the text's row.

    Args:
        input: A file, a folder, "-" for standard input, or a list of these.
        output: A file, whose suffix gives its format; a folder; or "-".
        chunker: The size and overlap of the chunks, and how length is measured.
        markup: "markdown" or "none" for all texts. By default, only .md files are Markdown.
        prefix: Goes before the added fields' names: chunk, start, end and headings.
        output_format, bad_rows, cluster, options: As for `annotate`.
    """
    if markup is not None:
        check_choice("markup", markup, ("markdown", "none"))
    job = _ChunkJob(markup, prefix)
    with Corpus(input, [output], output_format, bad_rows, options).open(chunker, cluster) as run:
        return run.summary(run.write(job, "Chunking"), job)


@dataclass(frozen=True)
class _ChunkJob:
    markup: str | None
    prefix: str
    rewrites_text = True
    reads_fields = False

    @property
    def added(self) -> Sequence[dict[str, Any]]:
        return [{self.prefix + name: example for name, example in _FIELDS.items()}]

    def __call__(self, chunker: Chunker, rows: list[InputRow], tally: Tally) -> Sequence[list[Row]]:
        found = []
        for markup, run in groupby(rows, self._markup):
            found += chunker.chunk_many([row.text for row in run], markup)
        written, names = [], list(self.added[0])
        for origin, (row, chunks) in enumerate(zip(rows, found, strict=True)):
            pieces = list(row.pieces(((chunk.start, chunk.end) for chunk in chunks), origin))
            try:
                for number, (piece, chunk) in enumerate(zip(pieces, chunks, strict=True)):
                    start, end = row.offset + chunk.start, row.offset + chunk.end
                    values = number, start, end, chunk.headings
                    row.add_fields(piece.fields, dict(zip(names, values, strict=True)))
            except FormatError as error:
                tally.set_aside(error, row)
            else:
                written += pieces
        return [written]

    def _markup(self, row: InputRow) -> str | None:
        if self.markup is None:
            return "markdown" if suffix_of(row.path) in _MARKDOWN_SUFFIXES else None
        return None if self.markup == "none" else self.markup
