"""Repeated training texts. One that is held out while its copy is trained on flatters a model."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np


def merge_copies(
    hashes: Sequence[int], answers: Iterable[Hashable], weights: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct text and answer, and its weight.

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
    return rows[order], merged[order]
