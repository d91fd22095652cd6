"""Repeated training texts. One that is held out while its copy is trained on flatters a model."""

from collections.abc import Hashable, Iterable, Sequence
from hashlib import blake2b

import numpy as np

from ..features.typography import plain_form


def copy_key(text: str) -> int:
    """A 64-bit number, the same for texts that differ only in case, spacing or typography."""
    data = plain_form(text).lower().encode("utf8", "surrogatepass").translate(None, b" \t\r\n")
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)


def merge_copies(
    hashes: Sequence[int], answers: Iterable[Hashable], weights: Sequence[float]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first row of each distinct text and answer, its weight, and where each row went.

    A text's answers divide its weight by their votes. It counts as often as texts with that answer
    usually occur, so oversampling a label works, and one much repeated text cannot take over.
    """
    numbers: dict[Hashable, int] = {}
    answer = np.array([numbers.setdefault(item, len(numbers)) for item in answers])
    _, text, copies = np.unique(hashes, return_inverse=True, return_counts=True)
    _, rows, pair = np.unique(text * len(numbers) + answer, return_index=True, return_inverse=True)
    answer, copies = answer[rows], copies[text[rows]]
    usual = np.exp(np.bincount(answer, np.log(copies)) / np.bincount(answer))
    merged = np.bincount(pair, weights) / copies * usual[answer]
    order = rows.argsort()
    return rows[order], merged[order], order.argsort()[pair]
