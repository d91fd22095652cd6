"""Rows as Parquet. Columns that came from Parquet stay in Arrow, so their types are exact."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched
from typing import IO, Any, Self

from ..extras import require
from .writing import Row, Writer, as_text, check_columns, check_width

pa = require("pyarrow", "parquet", "Writing Parquet")
pq = require("pyarrow.parquet", "parquet", "Writing Parquet")

_ROW_GROUP_BYTES = 16 << 20
_ROWS_AT_ONCE = 200  # whose types are inferred together
_NO_COMMON_TYPE = pa.ArrowException, OverflowError, TypeError, UnicodeEncodeError


@dataclass(frozen=True)
class ParquetWriter(Writer):
    schema: Any = field(default=None, repr=False)
    description: str = ""  # of the schema, in full: its own repr is cut short
    as_json: tuple[str, ...] = ()  # the columns whose values have no one type
    added: tuple[str, ...] = ()
    has_columns = True

    def with_columns(
        self, rows: Iterable[dict[str, Any]], added: dict[str, Any], schemas: Sequence[Any] = ()
    ) -> Self:
        """The columns of Parquet inputs, of other inputs' rows, and of `added`, an example row."""
        types: dict[str, Any] = {}  # None where there is no common type
        for some in batched(rows, _ROWS_AT_ONCE, strict=False):
            for name in dict.fromkeys(name for fields in some for name in fields):
                if (known := types.get(name, pa.null())) is not None:
                    types[name] = _common_type(known, [fields.get(name) for fields in some])
            check_width(types)
        as_json = [name for name, kind in types.items() if kind is None or _lacks_fields(kind)]
        inferred = pa.schema(types | dict.fromkeys(as_json, pa.string()))
        try:
            schema = _unified([*schemas, inferred])
        except pa.ArrowException as error:
            raise ValueError(
                f"The inputs' columns do not fit one Parquet file ({error}). Name a folder as the "
                "output, to get a file for each."
            ) from None
        everywhere = set(schema.names).intersection(*(other.names for other in schemas))
        columns = {
            column.name: column.with_nullable(True)
            if types or column.name not in everywhere
            else column
            for column in schema
        } or {"text": pa.field("text", pa.string())}
        columns |= {name: pa.field(name, pa.array([value]).type) for name, value in added.items()}
        schema = pa.schema(columns.values(), schema.metadata)
        if b"huggingface" in (schema.metadata or ()):  # it lists the columns, and would hide ours
            schema = schema.with_metadata(
                {key: value for key, value in schema.metadata.items() if key != b"huggingface"}
            )
        description = schema.serialize().to_pybytes().hex()
        return replace(
            self, schema=schema, description=description, as_json=(*as_json,), added=(*added,)
        )

    def encode(self, rows: Sequence[Row], counts: Counter[str] | None = None) -> bytes:
        check_columns(rows, self.schema.names)
        return self._serialized(rows, {})

    def encode_beside(
        self, rows: Sequence[Row], table: bytes, text_paths: Sequence[Sequence[str]]
    ) -> bytes:
        """Take the input's columns from `table`, which has a row for each `Row.origin`.

        The rows' texts go to the first of `text_paths`, and the other such columns are emptied.
        """
        given = pa.ipc.open_stream(table).read_all()
        origins = [row.origin for row in rows]
        if origins != list(range(len(given))):
            given = _taken(given, origins)
        columns = dict(zip(given.column_names, given.columns, strict=True))
        for number, (name, *keys) in enumerate(text_paths):
            texts = [row.text for row in rows] if number == 0 else [""] * len(rows)
            columns[name] = _with_texts(columns[name].combine_chunks(), keys, texts)
        return self._serialized(rows, {k: v for k, v in columns.items() if k not in self.added})

    @contextlib.contextmanager
    def joining(self, file: IO[bytes]) -> Iterator[Callable[[bytes], None]]:
        group: list[bytes] = []

        def write_group() -> None:
            writer.write_table(pa.concat_tables(pa.ipc.open_stream(b).read_all() for b in group))
            group.clear()

        def append(batch: bytes) -> None:
            if batch:
                group.append(batch)
            if sum(map(len, group)) >= _ROW_GROUP_BYTES:
                write_group()

        with pq.ParquetWriter(file, self.schema, compression="zstd") as writer:
            yield append
            if group:
                write_group()

    def _serialized(self, rows: Sequence[Row], given: dict[str, Any]) -> bytes:
        if not rows:
            return b""
        arrays = []
        for column in self.schema:
            try:
                found = given.get(column.name)
                arrays.append(
                    self._array(column, rows) if found is None else found.cast(column.type)
                )
            except _NO_COMMON_TYPE as error:
                raise ValueError(
                    f"The values of {column.name!r:.40} do not fit one Parquet column of the type "
                    f"{column.type} ({error}). Write JSONL instead."
                ) from None
        return serialize(pa.Table.from_arrays(arrays, schema=self.schema))

    def _array(self, column: Any, rows: Sequence[Row]) -> Any:
        values = [row.fields.get(column.name) for row in rows]
        if column.name in self.as_json:
            values = [None if value is None else _valid_text(value) for value in values]
        # Arrow would silently cut 1.5 to an integer, or leave out a key that a struct lacks.
        elif column.name not in self.added and _common_type(column.type, values) != column.type:
            raise TypeError("a later row has another type")
        return pa.array(values, column.type)


def serialize(table: Any) -> bytes:
    """A table or batch in Arrow's stream format. A pickle would hold all of a slice's base."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return sink.getvalue().to_pybytes()


def _unified(schemas: Sequence[Any]) -> Any:
    return pa.unify_schemas(schemas, promote_options="permissive")


def _common_type(known: Any, values: list[Any]) -> Any:
    try:
        return _unified([pa.schema({"": kind}) for kind in (known, pa.array(values).type)])[0].type
    except _NO_COMMON_TYPE:
        return None


def _lacks_fields(kind: Any) -> bool:
    """Parquet cannot hold an object that has no keys in any row."""
    inner = [kind.field(index).type for index in range(kind.num_fields)]
    return (pa.types.is_struct(kind) and not inner) or any(map(_lacks_fields, inner))


def _valid_text(value: Any) -> str:
    return as_text(value).encode(errors="backslashreplace").decode()


def _taken(table: Any, rows: list[int]) -> Any:
    try:
        return table.take(pa.array(rows, pa.int64()))
    except pa.ArrowNotImplementedError:  # for view types, such as string_view
        return pa.concat_tables([table[:0], *(table[row : row + 1] for row in rows)])


def _with_texts(array: Any, keys: list[str], texts: list[str]) -> Any:
    """`array` with these texts in place of the strings that `keys` lead to."""
    if not keys:
        return pa.array(texts, pa.string()).cast(array.type)
    children = [
        _with_texts(array.field(index), keys[1:], texts)
        if child.name == keys[0]
        else array.field(index)
        for index, child in enumerate(array.type)
    ]
    return pa.StructArray.from_arrays(children, fields=list(array.type), mask=array.is_null())
