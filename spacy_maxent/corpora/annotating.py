"""From a corpus to its annotated, kept and rejected rows."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy.language import Language

from .. import progress
from ..formats import Options, Source, list_files
from ..formats.columns import TRAINED_COLUMNS, listed
from ..formats.sources import records_of
from ..settings import check_strings
from .checkpoint import Result, fingerprint, open_checkpoint
from .cluster import Cluster
from .fields import pipeline_fields
from .filters import Filter
from .outputs import STANDARD_STREAM, check_outputs, is_stream, open_output
from .rows import Annotator, Item, as_item
from .worker import pack
from .writing import Writer

# A pipe cannot be read twice, so its first rows settle a table's columns.
_ROWS_FOR_COLUMNS = 100
_MAX_COLUMNS = 16_384  # a spreadsheet's limit


@dataclass(frozen=True)
class Summary:
    rows: int  # that were read
    empty: int  # of those, how many have no words
    resumed: int  # of those, how many an interrupted run had done
    tokens: int
    kept: int  # rows written, which with `per_sentence` are sentences
    rejected: int
    reasons: dict[str, int]  # each rejected row's first
    fields: list[str]  # that were added


def annotate(
    nlp: Language,
    input: str | Path,
    output: str | Path,
    *,
    rejected: str | Path | None = None,
    keep: Filter | None = None,
    fields: Sequence[str] | None = None,
    prefix: str = "",
    per_sentence: bool = False,
    output_format: str | None = None,
    cluster: Cluster | None = None,
    **options: Any,
) -> Summary:
    """Write each row of `input` with the pipeline's answers. `options` are those of the readers."""
    # A file of one sentence a line gives a row a line, where training would join the lines.
    by_line = {} if options.get("format") == "conllu" else {"sentences_per_record": 1}
    trained = {"trained_columns": nlp.meta.get(TRAINED_COLUMNS, ())}
    options = by_line | trained | options | {"with_labels": False}
    settings, sources = Options(**options), list_files(input, **options)
    outputs = [str(output)] if rejected is None else [str(output), str(rejected)]
    check_outputs(outputs, str(input), sources)
    writers = [
        Writer.for_output(name, output_format or ("jsonl" if is_stream(name) else None))
        for name in outputs
    ]
    job = _plan(nlp, keep or Filter(), fields, prefix, per_sentence, settings, writers)

    items = _items(sources, settings)
    if any(writer.is_table for writer in writers):
        columns, items = _find_columns(job, sources, settings)
        writers = [replace(writer, columns=columns) for writer in writers]
        job = replace(job, kept=writers[0], rejected=writers[1] if job.rejected else None)

    with contextlib.ExitStack() as stack:

        def work(batches: Iterable[bytes]) -> Iterator[Result]:
            results = (cluster or Cluster()).map(nlp, job, batches)
            return stack.enter_context(contextlib.closing(results))

        # Closing it clears the progress line before an error is shown.
        batches = stack.enter_context(contextlib.closing(pack(progress.track(items, "Annotating"))))
        if any(map(is_stream, outputs)):
            counts, resumed = _write(work(batches), outputs, writers), 0
        else:
            saved = open_checkpoint(Path(output).resolve(), fingerprint(nlp, job))
            checkpoint = stack.enter_context(saved)
            checkpoint.complete(batches, work)
            counts, resumed = _write(checkpoint.results(), outputs, writers), checkpoint.reused_rows
    reasons = {key.partition(":")[2]: n for key, n in counts.most_common() if ":" in key}
    return Summary(
        rows=counts["rows"],
        empty=counts["empty"],
        resumed=resumed,
        tokens=counts["tokens"],
        kept=counts["kept"],
        rejected=sum(reasons.values()),
        reasons=reasons,
        fields=list(job.names),
    )


def _plan(
    nlp: Language,
    keep: Filter,
    fields: Sequence[str] | None,
    prefix: str,
    per_sentence: bool,
    options: Options,
    writers: list[Writer],
) -> Annotator:
    groups = pipeline_fields(nlp, prefix, per_sentence)
    known = [name for group in groups for name in group.names]
    if not known:
        raise ValueError(
            "The pipeline has no component that sets sentences, categories, perplexity, tags or "
            "entities. To split sentences with no training, use the model blank:en."
        )
    names = known
    if fields is not None:
        names = [n if n in known else prefix + n for n in check_strings("fields", fields)]
        if unknown := [name for name in names if name not in known]:
            raise ValueError(
                f"`fields` names {listed(unknown)}, but there is only {listed(known)}."
            )
    if all(writer.format == "lines" for writer in writers):
        names = []
    rules = keep.rules(nlp, groups)
    if len(writers) > 1 and not rules:
        raise ValueError("`rejected` needs a filter, such as `max_perplexity` or `min_confidence`.")
    needed = {*names, *(rule.field for rule in rules)}
    column = options.text_column
    return Annotator(
        groups=tuple(group for group in groups if needed.intersection(group.names)),
        names=tuple(dict.fromkeys(names)),
        rules=tuple(rules),
        per_sentence=per_sentence,
        text_column=column if isinstance(column, str | None) else tuple(column),
        trained_columns=tuple(options.trained_columns),
        kept=writers[0],
        rejected=writers[1] if len(writers) > 1 else None,
    )


def _items(sources: list[Source], options: Options) -> Iterator[Item]:
    return map(as_item, records_of(sources, options))


def _find_columns(
    job: Annotator, sources: list[Source], options: Options
) -> tuple[tuple[str, ...], Iterator[Item]]:
    """A table's header, and the items. Only JSON rows differ, so only those are all read twice."""
    items = _items(sources, options)
    seen: Iterable[Item]
    if all(source.path != STANDARD_STREAM and Path(source.path).is_file() for source in sources):
        seen = chain.from_iterable(
            islice(_items([source], options), None if source.format == "jsonl" else 1)
            for source in sources
        )
    else:
        seen = list(islice(items, _ROWS_FOR_COLUMNS))
        items = chain(seen, items)
    columns: dict[str, None] = {}
    for item in progress.track(seen, "Finding the columns"):
        columns.update(dict.fromkeys(job.input_columns(item[3])))
        if len(columns) > _MAX_COLUMNS:
            raise ValueError(f"The rows have over {_MAX_COLUMNS:,} fields. Write JSONL instead.")
    return tuple((columns or {"text": None}) | dict.fromkeys(job.names)), items


def _write(results: Iterable[Result], outputs: list[str], writers: list[Writer]) -> Counter[str]:
    counts: Counter[str] = Counter()
    # The kept file is finished last, so where it exists the rejected one does too.
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(open_output(name)) for name in outputs]
        sizes = [file.write(writer.header()) for file, writer in zip(files, writers, strict=True)]
        for kept, rejected, found in results:
            counts.update(found)
            for index, file in enumerate(files):
                sizes[index] += file.write((kept, rejected)[index])
                file.flush()
        for file, writer, size in zip(files, writers, sizes, strict=True):
            if not size:
                file.write(writer.empty_file())
    return counts
