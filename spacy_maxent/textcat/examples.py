"""The training texts as sparse matrices."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..features.identifiers import is_identifier
from ..features.lexicon import FIRST_VALUE
from .bags import Bags
from .encoder import EncoderWeights
from .features import TextFeatures
from .numbers import Numbers


@dataclass(frozen=True)
class Block:
    """Bags as a float32 matrix (rows, features)."""

    matrix: csr_array
    # float32 (rows): the sum of the squared values of the features that were left out.
    unknown: np.ndarray

    @classmethod
    def join(cls, parts: list[Bags], n_features: int) -> Block:
        starts = np.concatenate([[0], *(np.diff(bags.starts) for bags in parts)]).cumsum()
        _, ids, values, unknown = zip(*parts, strict=True)
        starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
        arrays = np.concatenate(values), np.concatenate(ids), starts
        return cls(csr_array(arrays, (len(starts) - 1, n_features)), np.concatenate(unknown))

    def take(self, rows: np.ndarray) -> Block:
        return (
            self if len(rows) == len(self.unknown) else Block(self.matrix[rows], self.unknown[rows])
        )

    def keep(self, mask: np.ndarray) -> Block:
        dropped = with_values(self.matrix, self.matrix.data**2) @ (~mask).astype(np.float32)
        return Block(self.matrix[:, np.flatnonzero(mask)], self.unknown + dropped)


@dataclass(frozen=True)
class Examples:
    """The character n-grams of the texts are `types.matrix @ characters.matrix`."""

    features: TextFeatures
    words: Block  # (texts, word n-grams)
    types: Block  # (texts, word types)
    characters: Block  # (word types, character n-grams)
    type_strings: list[str]
    # float32: how many word n-grams each text had, and telling n-grams each type, before `keep`.
    word_counts: np.ndarray
    telling_counts: np.ndarray
    numbers: Numbers
    number_values: csr_array  # (texts, named numbers)
    # The weights of `encoder` are the one factor by which `vectors` were scaled.
    encoder: EncoderWeights | None
    vectors: np.ndarray  # float32 (texts, dimensions), centred and about 1 long; or (texts, 0)
    labels: list[str]
    truth: np.ndarray  # bool (texts, labels)
    known: np.ndarray | None  # bool (texts, labels); None where the labels are exclusive
    weights: np.ndarray  # float64 (texts), with a mean of 1
    # Texts with the same features and labels are one row. Those that differ only in case, labels
    # or other columns stay apart, and have the first of their rows as their original.
    originals: np.ndarray  # int64 (texts)
    sources: np.ndarray  # int64 (texts that were passed): the row of each, or -1 if left out
    mean_tokens: float
    lacks_singles: bool = False  # whether the n-grams of only one text were dropped
    # float32 (texts, 1), or (texts, labels) for independent labels: see `weighted`.
    loss_weights: Any = None

    @property
    def multilabel(self) -> bool:
        return self.known is not None

    @cached_property
    def strata(self) -> np.ndarray:
        """Each text's rarest label, or -1 for none."""
        by_size = np.argsort(self.truth.sum(axis=0), kind="stable")
        return np.where(self.truth.any(axis=1), by_size[self.truth[:, by_size].argmax(axis=1)], -1)

    @cached_property
    def is_alone(self) -> np.ndarray:
        """Whether each text, with its copies, is the only one of its rarest label."""
        strata, size = self.strata + 1, len(self.truth)
        distinct = np.unique(strata * size + self.originals) // size
        return np.bincount(distinct)[strata] == 1

    def in_several(self, rows: np.ndarray) -> np.ndarray:
        """A mask of the n-grams that more than one of these texts, or of their word types, has."""
        texts = np.bincount(rows, minlength=len(self.truth)).astype(np.float32)
        of_words, of_types = (texts @ presence(block.matrix) for block in (self.words, self.types))
        return np.concatenate([of_words, of_types @ presence(self.characters.matrix)]) > 1

    def impersonal(self) -> np.ndarray:
        """A mask of all n-grams but those of an identifier that one text and its copies had."""
        space = self.features.words
        flags = {
            id(values): np.append([False] * FIRST_VALUE, _are_identifiers(values.strings))
            for values in space.slot_values
        }
        features, personal = space.index.features, np.zeros(len(space), bool)
        for template, slots in enumerate(space.index.templates):
            (own,) = np.nonzero(features[:, 0] == template)
            for part, slot in enumerate(slots, 1):
                personal[own] |= flags[id(space.slot_values[slot])][features[own, part]]
        personal[personal] = ~in_several_originals(self.words.matrix[:, personal], self.originals)

        grams, is_open = self.characters.matrix, ~_are_identifiers(self.type_strings)
        kept = is_open.astype(np.float32) @ grams > 0
        in_texts = self.types.matrix[:, ~is_open] @ grams[~is_open][:, ~kept]
        kept[~kept] = in_several_originals(in_texts, self.originals)
        return np.concatenate([~personal, kept])

    def keep(self, mask: np.ndarray) -> Examples:
        """With only the n-grams that are true in `mask`, in a fixed space."""
        words, characters = np.split(mask, [len(self.features.words)])
        return replace(
            self,
            features=self.features.keep(mask),
            words=self.words if words.all() else self.words.keep(words),
            characters=self.characters if characters.all() else self.characters.keep(characters),
        )

    def weighted(self, class_weights: str | Mapping[str, float] | None) -> Examples:
        """With `loss_weights`: how much each text, or each of its labels, counts in the loss."""
        truth, known, weights = self.truth, self.known, self.weights[:, None]
        factors = np.ones(len(self.labels))
        if isinstance(class_weights, Mapping):
            if unknown := sorted(set(class_weights) - set(self.labels)):
                raise ValueError(
                    f"`class_weights` names {unknown}, but the labels are {self.labels[:20]}."
                )
            factors = np.array([class_weights.get(label, 1.0) for label in self.labels])
        elif class_weights == "balanced":
            positive = np.einsum("tl,t->l", truth, self.weights)
            others = 1 if known is None else np.einsum("tl,t->l", known & ~truth, self.weights)
            factors = np.divide(others, positive, out=factors, where=(positive > 0) & (others > 0))
        if known is None:
            weights = weights * factors[truth.argmax(axis=1), None]
        else:
            weights = weights * np.where(truth, factors, known)
        return replace(self, loss_weights=(weights / weights[weights > 0].mean()).astype("f4"))


def unlearnable(examples: Examples) -> str | None:
    """Why nothing can be learnt from these texts, and what to do about it."""
    labels, truth, known = examples.labels, examples.truth, examples.known
    if known is None and np.count_nonzero(truth.any(axis=0)) < 2:
        return (
            f"All have the label {labels[truth[0].argmax()]!r}. Add texts with another label, or "
            "set `multilabel` to true and give the other texts 0 for this one."
        )
    if known is not None:
        has_one, has_zero = truth.any(axis=0), (known & ~truth).any(axis=0)
        advice = (
            "With `multilabel`, a label that is missing from `doc.cats` is unknown: set it to 0 "
            "where it does not apply."
        )
        if not (has_one & has_zero).any():
            return f"No label has both a text with 1 and a text with 0. {advice}"
        if (unopposed := ~has_zero & ~known.all(axis=0)).any():
            return (
                f"No text has 0 for {labels[unopposed.argmax()]!r}, so all would get it. {advice}"
            )
    return None if len(examples.features) or examples.numbers.names else "They have no words."


def in_several_originals(matrix: csr_array, originals: np.ndarray) -> np.ndarray:
    """A mask of the columns that have entries in texts that are not copies of each other."""
    owners = originals.repeat(np.diff(matrix.indptr))
    any_owner, several = np.zeros(matrix.shape[1], np.int64), np.zeros(matrix.shape[1], bool)
    any_owner[matrix.indices] = owners
    several[matrix.indices[owners != any_owner[matrix.indices]]] = True
    return several


def _are_identifiers(strings: list[str]) -> np.ndarray:
    return np.fromiter(map(is_identifier, strings), bool, len(strings))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """A matrix with the same entries and other values."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def presence(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones_like(matrix.data))
