"""The contexts that the maximum entropy language model sees before a word."""

from typing import NamedTuple

import numpy as np

from .corpus import BEGIN, NO_HISTORY, depths

NO_CONTEXT = 0  # the key where a template reaches past the start of the sentence
_LONGEST_CLASS_HISTORY = 3


class Template(NamedTuple):
    """The words at these distances before a word, or their classes."""

    distances: tuple[int, ...]
    of_classes: bool
    variance: float  # of the prior on its weights; tuned on the ptb and Brown development sets

    @property
    def ngram_order(self) -> int:
        """Of the word n-grams that it makes, or 0 if it makes other features."""
        return 0 if self.of_classes or self.distances[0] > 1 else len(self.distances) + 1


def templates(order: int, skip: bool, classes: bool) -> list[Template]:
    spans = [tuple(range(1, n)) for n in range(2, order + 1)]
    found = [Template(span, False, {1: 1.2, 2: 0.9}.get(len(span), 0.5)) for span in spans]
    if skip:
        found.append(Template((2,), False, 0.35))
    if classes:
        found += [
            Template(span, True, {1: 0.6, 2: 0.4}.get(len(span), 0.15))
            for span in spans[:_LONGEST_CLASS_HISTORY]
        ]
    return found


def context_keys(stream: np.ndarray, classes: np.ndarray, chosen: list[Template]) -> np.ndarray:
    """uint64 (predicted words, templates): a hash of what each template sees."""
    places = np.flatnonzero(stream > BEGIN)
    before = depths(stream)[places]
    before -= stream[places - before] == NO_HISTORY
    keys = np.empty((len(places), len(chosen)), np.uint64)
    for column, template in enumerate(chosen):
        key = np.full(len(places), (column + 1) << 40, np.uint64)
        for distance in template.distances:
            words = stream.take(places - distance, mode="clip")
            key = mix(key, classes[words] if template.of_classes else words)
        keys[:, column] = np.where(before >= template.distances[-1], key, NO_CONTEXT)
    return keys


def keys_in_groups(keys: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The same contexts, told apart by the group that a choice is made in, as one column."""
    return np.where(keys == NO_CONTEXT, keys, mix(keys, groups[:, None])).reshape(-1, 1)


def mix(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Saved models hold these hashes, so this may never change."""
    mixed = (keys ^ values.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    return mixed * np.uint64(0xD6E8FEB86659FD93)
