"""Keeping out of a model the addresses, numbers and codes that only one training text had."""

from collections.abc import Container, Iterable
from copy import copy

import numpy as np

from ..features.identifiers import is_identifier
from .gold import GoldBatch


def mask_identifiers(gold: GoldBatch, kept: Container[str], reads: Iterable[str] = ()) -> GoldBatch:
    """A copy in which each identifier that is not `kept` has only its shape, as xxx@xxxx.xx.

    `reads` are the columns to mask beside the tokens, such as LEMMA.
    """
    batch = copy(gold.batch)
    strings = batch.types.strings

    def masked(ids: np.ndarray) -> np.ndarray:
        words = [word for word in np.unique(ids).tolist() if strings[word] not in kept]
        words = [word for word in words if is_identifier(strings[word])]
        numbers = np.arange(len(strings), dtype=np.int32)
        numbers[words] = batch.types.number(["".join(map(_mask, strings[word])) for word in words])
        return numbers[ids]

    for name in reads:
        batch.set_column(name, masked(gold.batch.column(name)))
    batch.ids = masked(batch.ids)
    return GoldBatch(batch, gold.starts)


def _mask(character: str) -> str:
    if not character.isalnum():
        return character
    if character.isalpha():
        return "X" if character.isupper() else "x" if character.islower() else "字"
    return "0"
