"""Which (feature, label) pairs have a weight."""

from dataclasses import dataclass

import numpy as np

from .vectors import Array, take_ranges

MAX_LABELS = 2**16 - 1


@dataclass(frozen=True, eq=False)
class Pairs:
    """Feature `f` owns the weights `starts[f]:starts[f + 1]`, for those `labels`, ascending."""

    starts: Array  # int64 [features + 1]
    labels: Array  # uint16 [pairs]
    n_labels: int

    @classmethod
    def all(cls, n_features: int, n_labels: int) -> Pairs:
        """Every pair: the weights are a [features, labels] matrix, row by row."""
        starts = np.arange(n_features + 1, dtype=np.int64) * n_labels
        return cls(starts, np.tile(np.arange(n_labels, dtype=np.uint16), n_features), n_labels)

    @classmethod
    def where(cls, mask: Array) -> Pairs:
        """The pairs that are true in a [features, labels] matrix."""
        features, labels = np.divmod(np.flatnonzero(mask), mask.shape[1])
        starts = np.concatenate([[0], np.cumsum(np.bincount(features, minlength=len(mask)))])
        return cls(starts, labels.astype(np.uint16), mask.shape[1])

    @classmethod
    def join(cls, parts: list[Pairs]) -> Pairs:
        """The features of all parts, one after another."""
        counts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        labels = np.concatenate([part.labels for part in parts])
        return cls(np.cumsum(counts, dtype=np.int64), labels, parts[0].n_labels)

    @property
    def n_features(self) -> int:
        return len(self.starts) - 1

    def __len__(self) -> int:
        return int(self.starts[-1] - self.starts[0])

    def part(self, start: int, stop: int) -> Pairs:
        """A range of the features, which still points into the whole array of weights."""
        return Pairs(self.starts[start : stop + 1], self.labels, self.n_labels)

    def filled(self) -> Pairs:
        """These pairs, and every label for the features that have several, and a quarter of all.

        Those features are the frequent ones. Whole rows let them speak against a label too, and
        are added with vector instructions, so a few more weights train faster.
        """
        counts = np.diff(self.starts)
        is_full = counts >= max(2, self.n_labels / 4)
        new_counts = np.where(is_full, self.n_labels, counts)
        in_full = np.repeat(is_full, new_counts)
        labels = np.empty(len(in_full), np.uint16)
        labels[in_full] = Pairs.all(int(is_full.sum()), self.n_labels).labels
        labels[~in_full] = self.labels[np.repeat(~is_full, counts)]
        return Pairs(np.concatenate([[0], np.cumsum(new_counts)]), labels, self.n_labels)

    def take(self, features: Array) -> Pairs:
        """The pairs of these features, in this order."""
        starts, entries = take_ranges(self.starts, features)
        return Pairs(starts, self.labels[entries], self.n_labels)

    def features(self) -> Array:
        """The feature of each pair."""
        return np.repeat(np.arange(self.n_features, dtype=np.int32), np.diff(self.starts))

    def to_dense(self, weights: Array) -> Array:
        """The weights as a [features, labels] matrix, with zeros for the pairs that have none."""
        own = slice(self.starts[0], self.starts[-1])
        dense = np.zeros((self.n_features, self.n_labels), weights.dtype)
        dense[self.features(), self.labels[own]] = weights[own]
        return dense

    def check(self, n_features: int, n_labels: int) -> None:
        """Refuse pairs that would send a kernel outside its arrays."""
        starts, labels = self.starts, self.labels
        if not (
            (starts.dtype, starts.shape, self.n_labels) == (np.int64, (n_features + 1,), n_labels)
            and (starts[0], labels.dtype, labels.shape) == (0, np.uint16, (starts[-1],))
            and np.diff(starts).min(initial=0) >= 0
            and labels.max(initial=0) < n_labels
        ):
            raise ValueError(f"`pairs` must be for {n_features} features and {n_labels} labels.")
