"""A worker's job in `annotate`: input rows in, kept and rejected rows out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from spacy.language import Language

from ..formats import make_docs
from .buckets import Cutoffs, bin_of
from .fields import EntityFields, Fields, Position, Processed, pipeline_fields
from .filters import Condition
from .predicting import process
from .rows import InputRow, add_fields, without_bad_rows
from .tally import Tally
from .writing import Row
lazy from ..pipeline.cleaning import Cleaner

# The fields that come from `annotate` itself, and not from a component.
DROPPED_LINES, BUCKET, REJECT_REASON = "dropped_lines", "bucket", "reject_reason"

type FieldTable = dict[str, Sequence[Any]]  # for each field, its value in each output row


@dataclass(frozen=True)
class Annotator:
    added: Sequence[dict[str, Any]]  # an example of the fields for kept rows, and for rejected
    prefix: str
    per_sentence: bool
    rules: tuple[Condition, ...]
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
        wanted = {*self.added[0], self.bucket_by, *(rule.field for rule in self.rules)}
        every = pipeline_fields(nlp, self.prefix, self.per_sentence)
        groups = [group for group in every if not wanted.isdisjoint(group.names)]
        skipped = set(nlp.pipe_names)
        if groups or self.per_sentence:
            needed = {group.name for group in every if group in groups or not group.is_aside}
            skipped = {group.name for group in every} - needed
        cleaner = Cleaner(nlp, **self.cleaning) if self.cleaning else None

        def annotate(some: list[InputRow], first: int) -> Sequence[list[Row]]:
            processed, verdicts = self._process(nlp, cleaner, some, skipped)
            read = self._by_sentence if self.per_sentence else self._by_text
            pieces, table = read(groups, processed, some, first)
            own = [verdicts[piece.origin - first] for piece in pieces] if verdicts else ()
            if self.drops_lines:
                table[self.prefix + DROPPED_LINES] = [verdict.dropped_lines for verdict in own]
            results = self._judge(rows, pieces, table, own, tally)
            tally.counts["tokens"] += len(processed.batch.ids)
            return results

        def check_pipeline() -> None:
            blank = InputRow("", "", 0, dict.fromkeys(self.feature_columns))
            self._process(nlp, cleaner, [blank], skipped)

        return without_bad_rows(annotate, rows, tally, check_pipeline)

    def _process(
        self, nlp: Language, cleaner: Any, rows: list[InputRow], skipped: set[str]
    ) -> tuple[Processed, list[Any]]:
        """The pipeline's results, and the cleaner's verdicts if there is one."""
        texts, cells, docs = [row.text for row in rows], None, []
        verdicts = cleaner.predict(texts) if cleaner else []
        if self.drops_lines:
            texts = [verdict.text for verdict in verdicts]
        if self.feature_columns:
            records = map(InputRow.record, rows)
            cells = [{name: r.field(name) for name in self.feature_columns} for r in records]
        if any(row.tokens for row in rows):  # which are kept with their sentences, as in training
            docs = [
                next(make_docs(nlp, [row.record()])) if row.tokens and row.text == text else None
                for row, text in zip(rows, texts, strict=True)
            ]
        return process(nlp, texts, cells, skipped, docs), verdicts

    def _by_text(
        self, groups: list[Fields], processed: Processed, rows: list[InputRow], first: int
    ) -> tuple[list[Row], FieldTable]:
        texts = processed.batch.texts
        if self.drops_lines:
            fields = list(map(InputRow.with_text, rows, texts, strict=True))
        else:
            fields = [row.fields for row in rows]
        pieces = list(map(Row, texts, fields, range(first, first + len(rows)), strict=True))
        return pieces, {
            k: v for g in groups for k, v in zip(g.names, g.read(processed), strict=True)
        }

    def _by_sentence(
        self, groups: list[Fields], processed: Processed, rows: list[InputRow], first: int
    ) -> tuple[list[Row], FieldTable]:
        found = processed.sentences
        spans = list(zip(found.starts.tolist(), found.ends.tolist(), strict=True))
        bounds = found.bounds.tolist()
        # A filter accounts for every row, so an empty text goes to the rejected ones.
        keeps_empty = bool(self.rules or self.cleaning)
        pieces: list[Row] = []
        picked: list[int] = []  # for each piece: its sentence, or its text's place after those
        for index, row in enumerate(rows):
            own = range(bounds[index], bounds[index + 1])
            if own or keeps_empty:
                pieces += row.pieces(spans[own.start : own.stop] or [(0, 0)], first + index)
                picked += own or [len(spans) + index]
        shifts = [rows[piece.origin - first].offset or 0 for piece in pieces]
        table: FieldTable = {}
        for group in groups:
            columns = group.read_sentences(processed)
            if len(pieces) > len(spans):
                both = ([*a, *b] for a, b in zip(columns, group.read(processed), strict=True))
                columns = [[column[index] for index in picked] for column in both]
            if any(shifts) and isinstance(group, Position | EntityFields):
                columns = [
                    list(map(group.shifted, column, shifts, strict=True)) for column in columns
                ]
            table.update(zip(group.names, columns, strict=True))
        return pieces, table

    def _judge(
        self,
        rows: list[InputRow],
        pieces: list[Row],
        table: FieldTable,
        verdicts: Sequence[Any],
        tally: Tally,
    ) -> Sequence[list[Row]]:
        """Give the pieces their fields, and part the kept from the rejected."""
        reasons = [verdict.reject_reason for verdict in verdicts] or [None] * len(pieces)
        for rule in self.rules:
            pairs = zip(reasons, table[rule.field], strict=True)
            reasons = [reason or rule.objection(value) for reason, value in pairs]
        bins = []
        if self.bucket_by:
            pairs = zip(reasons, table[self.bucket_by], strict=True)
            bins = [None if reason or value is None else bin_of(value) for reason, value in pairs]
        if self.cutoffs:
            table[self.prefix + BUCKET] = list(map(self.cutoffs.bucket, bins))
        kept = [piece for piece, reason in zip(pieces, reasons, strict=True) if not reason]
        rejected = [piece for piece, reason in zip(pieces, reasons, strict=True) if reason]
        reasons = list(filter(None, reasons))
        explained = {self.prefix + REJECT_REASON: reasons} if self.added[1] else {}
        add_fields(
            rows, (pieces, {name: table[name] for name in self.added[0]}), (rejected, explained)
        )

        for piece, reason in zip(rejected, reasons, strict=True):
            tally.note(f"rejected:{reason}", reason, rows[piece.origin], piece.text)
        for piece, verdict in zip(pieces, verdicts, strict=False):
            for line in verdict.dropped_lines:
                reason = line["reason"]
                tally.note(f"dropped:{reason}", f"line: {reason}", rows[piece.origin], line["text"])
        counted = table[self.prefix + BUCKET] if self.cutoffs else bins
        tally.counts.update(f"bucket:{value}" for value in counted if value is not None)
        return kept, rejected
