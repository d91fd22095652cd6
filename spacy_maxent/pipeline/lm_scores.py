"""Scores as they are kept on a Doc, and the extensions that read them.

A Doc holds one record: perplexity, log10 probability, unknown-word rate, predictions made, its
tokens' hashes and a row of float32 for each token. The hashes show whether it was retokenized.
"""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc, Span, Token

from ..compiled import kernel
from ..ngram.corpus import END, UNKNOWN
from ..ngram.model import Model
from ..ngram.table import MAX_ORDER
from .extensions import register_getter, storage_key
from .lm_units import Layout

_OWN, _END, _UNITS, _ENDS, _UNKNOWN, _ORDER = range(6)  # a token's row
_ROW_BYTES = 24
_ORTHS, _ROWS = 4, 5  # in a record, after the Totals
_ORTH = int(ORTH)


class Totals(NamedTuple):
    perplexity: float | None
    log10_prob: float
    oov_rate: float | None
    predictions: int


def records(model: Model, layout: Layout) -> Iterator[tuple[Any, ...]]:
    """The record of each Doc in a batch."""
    stream, ranges, orths, bounds = layout
    rows, totals = np.empty((len(ranges), 6), np.float32), np.empty((len(bounds) - 1, 4))
    _collect(stream, *model.score(stream), ranges, bounds, rows, totals)
    orth_bytes, row_bytes = orths.tobytes(), rows.tobytes()
    for found, (start, end) in zip(totals.tolist(), pairwise(bounds.tolist())):  # noqa: B905
        yield (
            *found,
            orth_bytes[8 * start : 8 * end],
            row_bytes[_ROW_BYTES * start : _ROW_BYTES * end],
        )


@kernel
def _collect(
    stream: np.ndarray,
    values: np.ndarray,
    orders: np.ndarray,
    ranges: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    totals: np.ndarray,
) -> None:
    for doc in range(len(bounds) - 1):
        log10_prob, all_units, all_ends, all_unknown = 0.0, 0, 0, 0
        for i in range(bounds[doc], bounds[doc + 1]):
            own, end, ends, unknown, order = 0.0, 0.0, 0, 0, MAX_ORDER
            for item in range(ranges[i, 0], ranges[i, 1]):
                if stream[item] == END:
                    end, ends = values[item], 1
                else:
                    own += values[item]
                    unknown += stream[item] == UNKNOWN
                    order = orders[item] if orders[item] < order else order
            units = ranges[i, 1] - ranges[i, 0] - ends
            rows[i, _OWN], rows[i, _END], rows[i, _UNITS], rows[i, _ENDS] = own, end, units, ends
            rows[i, _UNKNOWN], rows[i, _ORDER] = unknown, order
            log10_prob += rows[i, _OWN] + end
            all_units += units
            all_ends += ends
            all_unknown += unknown
        totals[doc, 0] = math.exp(-math.log(10) * log10_prob / (all_units + all_ends))
        totals[doc, 1], totals[doc, 2] = log10_prob, all_unknown / all_units
        totals[doc, 3] = all_units + all_ends


def record_key(prefix: str) -> Any:
    return storage_key(f"{prefix}ngram_lm_scores")


def register(prefix: str) -> None:
    key = record_key(prefix)
    for field, name in enumerate(Totals._fields[:3]):
        register_getter(Doc, prefix + name, partial(_doc_score, key, field))
        register_getter(Span, prefix + name, partial(_span_score, key, field))
    register_getter(Token, f"{prefix}surprisal", partial(_surprisal, key))
    register_getter(Token, f"{prefix}matched_order", partial(_matched_order, key))


def perplexity(log10_prob: float, predictions: float) -> float | None:
    with np.errstate(over="ignore"):
        return float(np.power(10.0, -log10_prob / predictions)) if predictions else None


def corpus_scores(docs: Iterable[Doc], prefix: str) -> dict[str, float | None]:
    """Of all the scored Docs as one text. spaCy saves scores as JSON, which has no infinity."""
    key = record_key(prefix)
    rows = (_rows(key, doc, 0, len(doc)) for doc in docs)
    sums = sum((part.sum(axis=0, dtype=float) for part in rows if part is not None), np.zeros(6))
    totals = _totals(sums)
    finite = None if totals.perplexity == math.inf else totals.perplexity
    return {f"{prefix}perplexity": finite, f"{prefix}oov_rate": totals.oov_rate}


def _totals(sums: np.ndarray) -> Totals:
    own, end, units, ends, unknown, _ = sums.tolist()
    return Totals(
        perplexity(own + end, units + ends),
        own + end,
        unknown / units if units else None,
        units + ends,
    )


def _doc_score(key: Any, field: int, doc: Doc) -> float | None:
    record = doc.user_data.get(key)
    if record is None or record[_ORTHS] != doc.to_array(_ORTH).tobytes():
        return None
    value = record[field]
    return value if value == value else None  # NaN where the Doc has no words


def _span_score(key: Any, field: int, span: Span) -> float | None:
    rows = _rows(key, span.doc, span.start, span.end)
    return None if rows is None else _totals(rows.sum(axis=0, dtype=float))[field]


def _surprisal(key: Any, token: Token) -> float | None:
    rows = _rows(key, token.doc, token.i, token.i + 1)
    return None if rows is None or not rows[0, _UNITS] else 0 - float(rows[0, _OWN]) / math.log10(2)


def _matched_order(key: Any, token: Token) -> int | None:
    rows = _rows(key, token.doc, token.i, token.i + 1)
    return None if rows is None or not rows[0, _UNITS] else int(rows[0, _ORDER])


def _rows(key: Any, doc: Doc, start: int, end: int) -> np.ndarray | None:
    """The rows of some tokens, unless they or the words in their histories have changed.

    Checking the whole Doc would make reading every token's score quadratic.
    """
    record = doc.user_data.get(key)
    if record is None or len(record[_ORTHS]) != 8 * len(doc):
        return None
    rows = np.frombuffer(record[_ROWS], np.float32).reshape(-1, 6)
    first = max(start - MAX_ORDER, 0)
    while first and np.count_nonzero(rows[first:start, _UNITS]) < MAX_ORDER - 1:
        if not rows[start:end, _UNITS].any():  # whitespace has no history
            break
        first = max(2 * first - start, 0)  # whitespace tokens are no context: look further back
    # Span.to_array is several times as slow as this loop.
    scored = np.frombuffer(record[_ORTHS], np.uint64)[first:end].tolist()
    return rows[start:end] if [token.orth for token in doc[first:end]] == scored else None
