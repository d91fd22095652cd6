"""From a corpus to its annotated, kept and rejected rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..formats import listed
from ..formats.columns import TRAINED_COLUMNS
from ..formats.sources import Paths
from ..pipeline.upstream import is_ours
from ..settings import check_strings
from .annotator import BUCKET, DROPPED_LINES, REJECT_REASON, Annotator
from .buckets import BUCKETS, Cutoffs
from .cluster import Cluster
from .corpus import InputCorpus
from .fields import Category, Perplexity, pipeline_fields
from .filters import Filter
from .running import RunSummary, can_be_reread
lazy from ..pipeline.cleaning import Cleaner


@dataclass(frozen=True)
class Summary(RunSummary):
    tokens: int
    rejected: int
    reasons: dict[str, int]  # each rejected row's first
    samples: dict[str, list[dict[str, str]]]  # place and text of the first rows for each reason
    limits: dict[str, float]  # of `clean`
    dropped_lines: dict[str, int]  # by reason; their samples stand under "line: reason"
    buckets: dict[str, dict[str, Any]]  # rows and max_perplexity of each


def annotate(
    nlp: Language,
    input: Paths,
    output: str | Path,
    *,
    rejected: str | Path | None = None,
    keep: Filter | None = None,
    buckets: bool = False,
    fields: Sequence[str] | None = None,
    prefix: str = "",
    per_sentence: bool = False,
    output_format: str | None = None,
    bad_rows: str | Path | None = None,
    cluster: Cluster | None = None,
    **options: Any,
) -> Summary:
    """Write each row of `input` with the pipeline's answers.

    Args:
        nlp: Any spaCy pipeline.
        input: A file, a folder, "-" for standard input, or a list of these.
        output: A file, whose suffix gives its format; "-"; or a folder, which gets a file for
            each input file. A new folder's name must end with "/".
        rejected: Where the rows go that `keep` rejects.
        keep: The conditions that a row must meet.
        buckets: Label the kept rows head, middle or tail: the thirds by perplexity.
        fields: Which of the components' fields to add. By default, all.
        prefix: Goes before the added fields' names.
        per_sentence: Write a row for each sentence.
        output_format: jsonl, json, csv, tsv, parquet or lines, whatever the suffix.
        bad_rows: A file for the rows that cannot be read or labelled. Without one, the first
            such row is an error.
        cluster: The workers. By default, this process alone.
        options: Those of the readers, such as `text_column`.
    """
    trained = {"trained_columns": nlp.meta.get(TRAINED_COLUMNS, ())}
    outputs = [output] if rejected is None else [output, rejected]
    corpus = InputCorpus(input, outputs, output_format, bad_rows, trained | options)
    job = _plan(nlp, keep or Filter(), buckets, fields, prefix, per_sentence)
    if rejected is not None and not (job.rules or job.cleaning):
        raise ValueError("`rejected` needs a filter, such as `clean` or `min_confidence`.")
    if buckets and not can_be_reread(corpus.sources):
        raise ValueError("`buckets` reads the input twice, so it needs files and not a pipe.")
    if corpus.formats == {"lines"}:
        if buckets:
            raise ValueError("Plain text has no place for `buckets`. Write JSONL or a table.")
        job = replace(job, added=({}, {}))
    elif rejected is None:
        job = replace(job, added=(job.added[0], {}))
    limits = Cleaner(nlp, **job.cleaning).limits if job.cleaning else {}

    with corpus.open(nlp, cluster) as run:
        if buckets:
            bins = run.survey(replace(job, added=({}, {}))).group("bucket")
            job = replace(job, cutoffs=Cutoffs.from_counts({int(b): n for b, n in bins.items()}))
        tally = run.write(job, "Annotating")
    reasons = tally.group("rejected")
    return Summary(
        **vars(run.summary(tally, job)),
        tokens=tally.counts["tokens"],
        rejected=sum(reasons.values()),
        reasons=reasons,
        samples=tally.samples,
        limits=limits,
        dropped_lines=tally.group("dropped"),
        buckets={
            name: {"rows": tally.counts[f"bucket:{name}"], "max_perplexity": limit}
            for name, limit in zip(
                BUCKETS, job.cutoffs.limits() if job.cutoffs else (), strict=False
            )
        },
    )


def _plan(
    nlp: Language,
    keep: Filter,
    buckets: bool,
    fields: Sequence[str] | None,
    prefix: str,
    per_sentence: bool,
) -> Annotator:
    groups = pipeline_fields(nlp, prefix, per_sentence)
    added = known = {k: v for group in groups for k, v in group.typed_examples().items()}
    if fields is not None:
        names = [n if n in known else prefix + n for n in check_strings("fields", fields)]
        if unknown := [name for name in names if name not in known]:
            raise ValueError(
                f"`fields` names {listed(unknown)}, but there is only {listed(known)}."
            )
        added = {name: known[name] for name in names}
    if keep.drop_lines:
        if per_sentence:
            raise ValueError("`drop_lines` changes the text. Use `per_sentence` on its output.")
        added[prefix + DROPPED_LINES] = [{"line": 0, "text": "", "reason": ""}]
    if buckets:
        added[prefix + BUCKET] = ""
    categorizers = [g.component for g in groups if isinstance(g, Category) and is_ours(g.component)]
    return Annotator(
        added=(added, added | {prefix + REJECT_REASON: ""}),
        prefix=prefix,
        per_sentence=per_sentence,
        rules=tuple(keep.rules(groups)),
        feature_columns=tuple(dict.fromkeys(n for c in categorizers for n in c.columns)),
        cleaning=keep.cleaning(groups),
        bucket_by=keep.choose(groups, Perplexity).names[0] if buckets else None,
    )
