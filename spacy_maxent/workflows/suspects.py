"""The texts whose labels are likeliest to be wrong, as a table to work through."""

from pathlib import Path
from typing import Any, NamedTuple

from ..corpora.outputs import open_output
from ..corpora.writing import Row, TableWriter, Writer, split_name
from ..formats import Record
from .scoring import MAX_MISTAKES, label_names, place, shortened

_COLUMNS = ("file", "row", "given", "predicted", "probability", "confidence", "text")


class SuspectRow(NamedTuple):
    """A suspect of `cross_validate`, with the record that it came from."""

    record: Record
    suspect: Any

    def verdict(self) -> dict[str, Any]:
        return {
            "given": label_names(self.suspect.given),
            "predicted": label_names(self.suspect.predicted),
            "probability": round(self.suspect.probability, 4),
            "confidence": round(self.suspect.confidence, 4),
        }


def for_report(rows: list[SuspectRow]) -> dict[str, Any]:
    shown = [
        place(row.record) | row.verdict() | {"text": shortened(row.record.text)}
        for row in rows[:MAX_MISTAKES]
    ]
    return {"suspect_count": len(rows), "suspects": shown}


def suspects_writer(path: str | Path) -> Writer:
    if split_name(str(path))[0] not in ("csv", "tsv", "jsonl", "json"):
        raise ValueError(
            f"End the name of `suspects` with .csv, .tsv, .jsonl or .json, unlike {path}."
        )
    return Writer.for_output(str(path), None)


def write_suspects(rows: list[SuspectRow], writer: Writer, path: str) -> None:
    """Each row has its place, the verdict and its text, and then its other columns."""
    table = [_fields(row) for row in rows]
    if isinstance(writer, TableWriter):
        writer = writer.with_columns([dict.fromkeys(_COLUMNS), *table], {})
    with open_output(path) as file, writer.joining(file) as append:
        append(writer.encode([Row(fields["text"], fields) for fields in table]))


def _fields(row: SuspectRow) -> dict[str, Any]:
    record = row.record
    fields = {"file": record.path, "row": record.row or record.line} | row.verdict()
    fields["text"] = record.text
    skipped = {*fields, *record.text_columns, *record.label_columns}
    return fields | {name: cell for name, cell in record.fields.items() if name not in skipped}
