"""A text's other columns, such as its channel or amount, as named numbers."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from spacy.tokens import Doc, Span

from ..features.typography import plain_form

Cells = Mapping[str, Any]

# How Python, NumPy, pandas and Arrow print a missing value.
_EMPTY = frozenset(["", "none", "nan", "<na>", "nat"])
# A longer number is a code, whose size means nothing.
_LARGEST_AMOUNT = 1e12


def column_rows(columns: Any) -> Iterator[Cells]:
    """The cells of each text, from a dict of columns, a data frame, an Arrow table or such rows."""
    names = getattr(columns, "column_names", None) or getattr(columns, "columns", None)
    if names is None and not isinstance(columns, Mapping):
        return iter(columns)
    names = list(columns if names is None else names)
    cells = [columns[name] for name in names]
    is_column = all(isinstance(own, Iterable) and not isinstance(own, str) for own in cells)
    if not is_column or len({len(own) for own in cells if isinstance(own, Sized)}) > 1:
        raise ValueError(
            "Give each column a cell for each text, as in {'channel': ['web', 'app']}."
        )
    return (dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True))


def cells_of(text: Doc | Span) -> Cells | None:
    """`doc._.columns`, which a Span shares."""
    cells = text.doc._.columns
    return cells if isinstance(cells, Mapping) else None


def is_missing(cell: Any) -> bool:
    return str(cell).strip().lower() in _EMPTY


def column_numbers(cells: Cells | None, names: Iterable[str]) -> dict[str, float]:
    """The features of the named cells.

    A category is a flag. A number is itself and a flag for its power of two, so that the model can
    tell middling amounts from both ends. A whole number may be a code, so it is a category too.
    """
    numbers = {}
    for name in names:
        if not isinstance(cells, Mapping) or name not in cells:
            raise ValueError(
                f"The model needs the column {name!r}. Give it in `columns=` or in "
                "`doc._.columns`, with None for an empty cell."
            )
        text = plain_form(str(cells[name])).strip().lower()
        if text in _EMPTY:
            continue
        number = _as_number(text)
        if number is None:
            numbers[f"{name}={text}"] = 1.0
            continue
        numbers[name] = number
        if number:
            bound = math.copysign(2.0 ** (math.frexp(number)[1] - 1), number)
            numbers[f"{name}={bound:g}..{2 * bound:g}"] = 1.0
        if number.is_integer():
            numbers[f"{name}={int(number)}"] = 1.0
    return numbers


def _as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if abs(number) < _LARGEST_AMOUNT else None
