"""Labels as the columns of a batch, and of its Docs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.strings import get_string_id
from spacy.tokens import Doc

from ..tokens import TokenBatch, WordTypes


class LabelStrings:
    """Some labels, as spaCy's hashes and as the word types of the table last used."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self.hashes = np.array([get_string_id(label) for label in labels], np.uint64)
        self._types: tuple[Any, Any] = None, None

    def types(self, table: WordTypes) -> np.ndarray:
        if (found := self._types)[0] is not table:
            found = self._types = table, table.number(self.labels)
        return found[1]

    def numbers(self, table: WordTypes, types: np.ndarray) -> np.ndarray:
        """The place among the labels of each of these types, or -1."""
        known = self.types(table)
        order = known.argsort()
        found = order[known.searchsorted(types, sorter=order).clip(max=len(known) - 1)]
        return np.where(known[found] == types, found, -1)

    def __reduce__(self) -> tuple[Any, ...]:
        return LabelStrings, (self.labels,)


def add_strings(docs: Sequence[Doc], labels: Sequence[str]) -> None:
    """On every call, because a memory zone may drop labels that it met first as words."""
    for vocab in {id(doc.vocab): doc.vocab for doc in docs}.values():
        for label in labels:
            vocab.strings.add(label)


def write_columns(docs: Sequence[Doc], columns: list[int], values: np.ndarray) -> None:
    start = 0
    for doc in docs:
        if size := len(doc):
            doc.from_array(columns, values[start : start + size])
            start += size


def labels_in(batch: TokenBatch, column: str) -> list[str]:
    """The sorted strings that a column has on words, which skips whitespace."""
    types = batch.preset(column)
    found = [] if types is None else np.unique(types[batch.words.tokens]).tolist()
    return sorted(filter(None, map(batch.types.strings.__getitem__, found)))
