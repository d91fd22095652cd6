"""Users' files in, records or Docs out. Everything streams; docs/files.md is the manual."""

from .account import Account, describe_reading
from .decoding import count_line_ends, suffix_of
from .docs import make_docs, read_docs
from .fields import key_path, listed, to_json, with_text
from .labels import collect_labels
from .parquet import parquet_batches, parquet_schema
from .records import (
    FORMATS,
    PLAIN_FORMATS,
    STANDARD_INPUT,
    FormatError,
    Options,
    Record,
    Source,
    fault,
    place,
)
from .sources import is_pipeline, list_files, read_lines, read_records, records_of

__all__ = [
    "FORMATS", "PLAIN_FORMATS", "Account", "FormatError", "Options", "Record", "Source",
    "collect_labels", "count_line_ends", "describe_reading", "fault", "list_files", "make_docs",
    "parquet_batches", "parquet_schema", "place", "read_docs", "read_lines",
    "read_records", "records_of", "suffix_of", "to_json", "with_text",
    "STANDARD_INPUT", "is_pipeline", "key_path", "listed",
]  # fmt: skip
