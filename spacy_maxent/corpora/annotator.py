"""A worker's job in `annotate`: input rows in, kept and rejected rows out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from spacy.language import Language

from ..formats import FormatError, make_docs
from .added_fields import Fields, Processed, pipeline_fields
from .buckets import Cutoffs, bin_of
from .filters import Rule
from .predicting import process
from .rows import InputRow
from .tally import Tally
from .writing import Row
lazy from ..pipeline.cleaning import Cleaner

# The fields that come from `annotate` itself, and not from a component.
DROPPED_LINES, BUCKET, REJECT_REASON = "dropped_lines", "bucket", "reject_reason"


@dataclass(frozen=True)
class Annotator:
    added: Sequence[dict[str, Any]]  # an example of the fields for kept rows, and for rejected
    prefix: str
    per_sentence: bool
    rules: tuple[Rule, ...]
    feature_columns: tuple[str, ...]
    cleaning: dict[str, Any] | None  # the keywords of a Cleaner
    bucket_by: str | None = None  # the field with the perplexity
    cutoffs: Cutoffs | None = None  # None while they are being measured

    @property
    def drops_lines(self) -> bool:
        return bool(self.cleaning and self.cleaning["drop_lines"])

    @property
    def rewrites_text(self) -> bool:
        return self.per_sentence or self.drops_lines

    @property
    def reads_fields(self) -> bool:
        return bool(self.feature_columns)

    def __call__(self, nlp: Language, rows: list[InputRow], tally: Tally) -> Sequence[list[Row]]:
        kept: list[Row] = []
        rejected: list[Row] = []
        cleaner = Cleaner(nlp, **self.cleaning) if self.cleaning else None
        names, reason_name = list(self.added[0]), self.prefix + REJECT_REASON
        for origin, pieces, answers, verdict in self._answered(nlp, cleaner, rows, 0, tally):
            row, judged = rows[origin], []
            try:
                for piece, values in zip(pieces, answers, strict=True):
                    reason = verdict.reject_reason if verdict else None
                    for rule in self.rules:
                        reason = reason or rule.objection(values)
                    if self.bucket_by:
                        values[self.prefix + BUCKET] = self._bucket(values, reason, tally)
                    if list(values) != names:
                        values = {name: values[name] for name in names}
                    if reason and self.added[1]:
                        values[reason_name] = reason
                    row.add_fields(piece.fields, values)
                    judged.append((piece, reason))
            except FormatError as error:
                tally.set_aside(error, row)
                continue
            for piece, reason in judged:
                (rejected if reason else kept).append(piece)
                if reason:
                    tally.counts[f"rejected:{reason}"] += 1
                    tally.sample(reason, row, piece.text)
            for line in verdict.dropped_lines if verdict else ():
                tally.counts[f"dropped:{line['reason']}"] += 1
                tally.sample(f"line: {line['reason']}", row, line["text"])
        return kept, rejected

    def _bucket(self, values: dict[str, Any], reason: str | None, tally: Tally) -> str | None:
        if reason or (perplexity := values[self.bucket_by or ""]) is None:
            return None
        if self.cutoffs is None:
            tally.counts[f"bin:{bin_of(perplexity)}"] += 1
            return None
        tally.counts[f"bucket:{(bucket := self.cutoffs.bucket(perplexity))}"] += 1
        return bucket

    def _answered(
        self, nlp: Language, cleaner: Any, rows: list[InputRow], first: int, tally: Tally
    ) -> Iterator[tuple[int, list[Row], list[dict[str, Any]], Any]]:
        """For each input row: its number, its output rows, their values and its verdict.

        A batch that the pipeline refuses is halved until the rows at fault are found.
        """
        try:
            groups, processed, verdicts = self._process(nlp, cleaner, rows)
        except ValueError as error:
            if not first:  # what fails on an empty row too is no row's fault
                blank = InputRow("", fields=dict.fromkeys(self.feature_columns))
                self._process(nlp, cleaner, [blank])
            if (half := len(rows) // 2) > 0:
                yield from self._answered(nlp, cleaner, rows[:half], first, tally)
                yield from self._answered(nlp, cleaner, rows[half:], first + half, tally)
            else:
                reason = error.reason if isinstance(error, FormatError) else str(error)
                tally.set_aside(rows[0].fault(reason), rows[0])
            return
        tally.counts["tokens"] += len(processed.batch.ids)
        if self.per_sentence:
            found = self._by_sentence(groups, processed, rows, first)
        else:
            found = self._by_text(groups, processed, rows, first, verdicts)
        for origin, ((pieces, answers), verdict) in enumerate(zip(found, verdicts), first):  # noqa: B905
            yield origin, pieces, answers, verdict

    def _process(
        self, nlp: Language, cleaner: Any, rows: list[InputRow]
    ) -> tuple[list[Fields], Processed, list[Any]]:
        wanted = {*self.added[0], self.bucket_by, *(rule.field for rule in self.rules)}
        every = pipeline_fields(nlp, self.prefix, self.per_sentence)
        groups = [group for group in every if not wanted.isdisjoint(group.names)]
        skipped = [group.name for group in every if group.is_aside and group not in groups]
        texts, verdicts = [row.text for row in rows], [None] * len(rows)
        if self.drops_lines:
            verdicts = cleaner.predict(texts)
            texts = [verdict.text for verdict in verdicts]
        cells = None
        if self.feature_columns:
            cells = [{name: row.field(name) for name in self.feature_columns} for row in rows]
        # Tokenized text keeps its tokens and sentences, as it does in training.
        docs = [
            next(make_docs(nlp, [row])) if row.tokenized and row.text == text else None
            for row, text in zip(rows, texts, strict=True)
        ]
        processed = process(nlp, texts, cells, skipped, docs if any(docs) else ())
        if cleaner and not self.drops_lines:
            if processed.docs is None:
                scored = processed.results.get(self.cleaning and self.cleaning["lm"])
                verdicts = cleaner.judge(processed.batch, scored)
            else:
                verdicts = cleaner.predict(texts)
        return groups, processed, verdicts

    def _by_text(
        self,
        groups: list[Fields],
        processed: Processed,
        rows: list[InputRow],
        first: int,
        verdicts: list[Any],
    ) -> Iterator[tuple[list[Row], list[dict[str, Any]]]]:
        answers = _as_dicts(groups, [group.read(processed) for group in groups], len(rows))
        for origin, (row, values, verdict) in enumerate(zip(rows, answers, verdicts), first):  # noqa: B905
            if self.drops_lines:
                values[self.prefix + DROPPED_LINES] = verdict.dropped_lines
                yield [Row(verdict.text, row.with_text(verdict.text), origin)], [values]
            else:
                yield [Row(row.text, row.fields, origin)], [values]

    def _by_sentence(
        self, groups: list[Fields], processed: Processed, rows: list[InputRow], first: int
    ) -> Iterator[tuple[list[Row], list[dict[str, Any]]]]:
        found = processed.sentences
        spans = list(zip(found.starts.tolist(), found.ends.tolist(), strict=True))
        answers = _as_dicts(groups, [g.read_sentences(processed) for g in groups], len(spans))
        bounds, of_texts = found.bounds.tolist(), None
        for index, row in enumerate(rows):
            own = slice(bounds[index], bounds[index + 1])
            own_spans, values = spans[own], answers[own]
            # A filter accounts for every row, so an empty text goes to the rejected ones.
            if not values and (self.rules or self.cleaning):
                of_texts = of_texts or _as_dicts(
                    groups, [g.read(processed) for g in groups], len(rows)
                )
                own_spans, values = [(0, 0)], [of_texts[index]]
            for answer in values if row.offset else ():
                for place in answer, *answer.get(f"{self.prefix}entities", ()):
                    prefix = self.prefix if place is answer else ""
                    for name in place.keys() & {f"{prefix}start", f"{prefix}end"}:
                        place[name] += row.offset
            yield list(row.pieces(own_spans, first + index)), values


def _as_dicts(groups: list[Fields], columns: list[Any], size: int) -> list[dict[str, Any]]:
    names = [name for group in groups for name in group.names]
    rows = zip(*(column for some in columns for column in some), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows] or [{} for _ in range(size)]
