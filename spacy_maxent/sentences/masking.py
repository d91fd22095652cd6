"""Keeping out of a model the addresses, numbers and codes that only one training text had."""

from collections import Counter
from collections.abc import Container, Iterable

import numpy as np

from ..features.identifiers import is_identifier
from ..tokens import TokenBatch
from .gold import GoldBatch
from .view import private_copy


def shared_identifiers(batches: Iterable[GoldBatch]) -> set[str]:
    """The identifiers that occur in several texts."""
    counts: Counter[str] = Counter()
    for batch, _ in batches:
        tokens = np.flatnonzero(np.isin(batch.ids, _identifiers(batch, batch.ids)))
        texts = batch.bounds.searchsorted(tokens, "right")
        pairs = set(zip(batch.ids[tokens].tolist(), texts.tolist(), strict=True))
        counts.update(batch.types.strings[word] for word, _ in pairs)
    return {text for text, count in counts.items() if count > 1}


def mask_identifiers(gold: GoldBatch, kept: Container[str], reads: Iterable[str] = ()) -> GoldBatch:
    """A copy in which each identifier that is not `kept` has only its shape, as xxx@xxxx.xx.

    `reads` are the columns to mask beside the tokens, such as LEMMA.
    """
    batch = private_copy(gold.batch, ())
    strings = batch.types.strings

    def masked(ids: np.ndarray) -> np.ndarray:
        words = [word for word in _identifiers(batch, ids) if strings[word] not in kept]
        numbers = np.arange(len(strings), dtype=np.int32)
        numbers[words] = batch.types.number(["".join(map(_mask, strings[word])) for word in words])
        return numbers[ids]

    for name in reads:
        batch.set_column(name, masked(gold.batch.column(name)))
    batch.ids[:] = masked(batch.ids)
    return GoldBatch(batch, gold.starts)


def _identifiers(batch: TokenBatch, ids: np.ndarray) -> list[int]:
    return [word for word in np.unique(ids).tolist() if is_identifier(batch.types.strings[word])]


def _mask(character: str) -> str:
    if not character.isalnum():
        return character
    if character.isalpha():
        return "X" if character.isupper() else "x" if character.islower() else "字"
    return "0"
