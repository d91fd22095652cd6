"""Pairing training texts with their labels, weights and other columns, as callers give them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, compress, repeat
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

from ..settings import check_float
from ..tokens.reader import as_iterable
from .columns import Cells, cells_of, column_rows, is_missing

_NONES = repeat(None)


class Labelled(NamedTuple):
    text: Any  # a string, Doc or Span
    true: tuple[str, ...]  # the labels with 1
    stated: tuple[str, ...] | None  # those with 0 or 1; None for all
    weight: float  # 0 for a text that is left out
    cells: Cells | None


def side_by_side(texts: Iterable[Any], **others: Any) -> Iterator[tuple[Any, ...]]:
    """Each text with its item of each of `others`, or with None for one that is None."""
    given = {name: iter(as_iterable(own, name)) for name, own in others.items() if own is not None}
    streams = (chain(given[name], _too_short(name)) if name in given else _NONES for name in others)
    yield from zip(as_iterable(texts), *streams, strict=False)
    for name, stream in given.items():
        for _ in stream:
            raise ValueError(f"`{name}` is too long. Give one item for each text.")


def labelled_texts(
    texts: Iterable[Any],
    labels: Iterable[Any] | None,
    weights: Iterable[float] | None,
    columns: Any,
    multilabel: bool,
) -> Iterator[Labelled]:
    """Without `labels` or `columns`, a Doc has its own `cats` and `_.columns`."""
    rows = None if columns is None else column_rows(columns)
    for text, label, weight, cells in side_by_side(
        texts, labels=labels, weights=weights, columns=rows
    ):
        if labels is None:
            if not isinstance(text, Doc):
                raise TypeError(
                    f"Expected a Doc with `cats`, not {type(text).__name__}. With strings, pass "
                    "their labels too, as in fit(texts, labels=labels)."
                )
            label = text.cats
        true, stated = _read_label(text, label)
        if len(true) > 1 and not multilabel:
            raise ValueError(
                f"The text {str(text)[:40]!r} has several labels ({', '.join(true[:5])}). Set "
                "`multilabel` to true, or give each text one label."
            )
        weight = 1.0 if weights is None else check_float("weights", weight, 0)
        is_labelled = true or (multilabel and stated != ())
        if cells is None and isinstance(text, Doc | Span):
            cells = cells_of(text)
        yield Labelled(text, true, stated, weight if is_labelled else 0.0, cells)


def _read_label(text: Any, label: Any) -> tuple[tuple[str, ...], tuple[str, ...] | None]:
    """The true labels and the stated ones, from one label, a list of them or a dict of `cats`."""
    if isinstance(label, str):
        return ((str(label),), None) if label else ((), ())
    if isinstance(label, Mapping):
        values = list(label.values())
        if values.count(0) + values.count(1) < len(values):
            name = next(name for name in label if label[name] not in (0, 1))
            raise ValueError(
                f"The text {str(text)[:40]!r} has {label[name]!r} for the label {name!r}. "
                "Training needs 0 or 1 in `doc.cats`; leave out a label whose value is not known."
            )
        return tuple(compress(label, values)), tuple(label)
    if isinstance(label, Iterable):
        return tuple(dict.fromkeys(label)), None
    return ((), ()) if is_missing(label) else ((label,), None)


def _too_short(name: str) -> Iterator[Any]:
    raise ValueError(f"`{name}` is too short. Give one item for each text.")
    yield
