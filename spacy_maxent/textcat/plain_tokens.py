"""A batch as it would be with plain typography, token by token."""

import numpy as np

from ..features.typography import plain_form
from ..tokens import TokenBatch, TypeColumn


class PlainReader:
    """Gives the batch in which each token has the type of its plain form."""

    def __init__(self) -> None:
        self._is_unusual = TypeColumn(_are_unusual)

    def __call__(self, batch: TokenBatch, reads_columns: bool) -> TokenBatch:
        if batch.docs is None and not reads_columns and all(map(str.isascii, batch.texts)):
            return batch
        return _PlainTokens(batch, self._is_unusual)


class _PlainTokens(TokenBatch):
    """Has only what templates read: the types of each column, and the words among them."""

    def __init__(self, batch: TokenBatch, is_unusual: TypeColumn) -> None:
        self.types, self.bounds, self._batch = batch.types, batch.bounds, batch
        self._columns, self._is_unusual = {}, is_unusual
        self.ids = self._read_column("ORTH")

    def _read_column(self, name: str) -> np.ndarray:
        ids, types = self._batch.column(name), self.types
        (places,) = self._is_unusual.values(types, ids).take(ids).nonzero()
        if len(places):
            unusual, which = np.unique(ids[places], return_inverse=True)
            # A token of invisible marks alone counts as whitespace.
            forms = [plain_form(types.strings[word]) or " " for word in unusual.tolist()]
            ids = ids.copy()
            ids[places] = types.number(forms)[which]
        return ids


def is_unusual(word: str) -> bool:
    return word != plain_form(word)


def _are_unusual(words: list[str]) -> np.ndarray:
    return np.fromiter(map(is_unusual, words), bool, len(words))
