"""From a corpus to a row for each of its chunks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from ..formats import suffix_of
from ..formats.sources import Paths
from ..settings import check_choice
from .cluster import Cluster
from .corpus import InputCorpus
from .rows import InputRow, add_fields, without_bad_rows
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
    with InputCorpus(input, [output], output_format, bad_rows, options).open(
        chunker, cluster
    ) as run:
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
        def cut(some: list[InputRow], first: int) -> Sequence[list[Row]]:
            found, pieces, values = [], list[Row](), []
            for markup, run in groupby(some, self._markup):
                found += chunker.chunk_many([row.text for row in run], markup)
            for origin, (row, chunks) in enumerate(zip(some, found, strict=True), first):
                pieces += row.pieces([(chunk.start, chunk.end) for chunk in chunks], origin)
                shift = row.offset or 0
                values += [
                    (number, shift + chunk.start, shift + chunk.end, chunk.headings)
                    for number, chunk in enumerate(chunks)
                ]
            columns = zip(self.added[0], zip(*values, strict=True), strict=False)
            add_fields(rows, (pieces, dict(columns)))
            return pieces, []

        return without_bad_rows(cut, rows, tally, lambda: chunker.chunk_many(["a"]))

    def _markup(self, row: InputRow) -> str | None:
        if self.markup is None:
            return "markdown" if suffix_of(row.path) in _MARKDOWN_SUFFIXES else None
        return None if self.markup == "none" else self.markup
