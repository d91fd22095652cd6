"""The methods that use no lower order: all unseen outcomes share alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..settings import check_float
from .backoff import FlatModel
from .corpus import Corpus
from .estimate import log10, pruned, pruning_masks
from .model import Model
from .smoothing import Smoothing, counted
from .table import Level, Table, histories


class FlatSmoothing(Smoothing):
    """A seen outcome gets `kept(count) / (total + added * outcomes)`."""

    added = 0.0

    def kept(self, counts: np.ndarray) -> np.ndarray:
        return counts + self.added

    def estimate(self, corpus: Corpus, order: int, prune: Sequence[int] = ()) -> Model:
        orders = counted(corpus, order)
        masks = pruning_masks(orders, prune)
        outcomes = float(len(corpus.words) - 1)
        conditional, joint, unseen = [], [], []
        for n, (level, mask) in enumerate(zip(orders, masks, strict=True), 1):
            groups, size = histories(level.bounds), len(level.bounds) - 1
            stays = (level.counts > 0) if mask is None else mask
            seen, rest = self._divide(level.counts, stays, groups, size, outcomes)
            conditional.append(Level(level.bounds, level.words, log10(seen), log10(rest)))
            # The joint form has one history. An n-gram that holds <s> is not one of its outcomes.
            inside = np.arange(len(level.counts)) >= level.openers
            seen, rest = self._divide(
                level.counts * inside, stays & inside, np.zeros_like(groups), 1, outcomes**n
            )
            with np.errstate(divide="ignore"):  # in float64, because these can be tiny
                values, rest = np.log10(seen).astype(np.float32), np.log10(rest)
            joint.append(Level(level.bounds, level.words, values, np.zeros(size, np.float32)))
            unseen.append(rest[0])
        tables = Table.build(pruned(conditional, masks)), Table.build(pruned(joint, masks))
        return FlatModel(corpus.words, *tables, np.array(unseen), self.name, orders[0].counts)

    def _divide(
        self,
        counts: np.ndarray,
        stays: np.ndarray,
        groups: np.ndarray,
        size: int,
        outcomes: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each n-gram's probability, and that of any unseen outcome of each of `size` histories."""
        kept = self.kept(counts.astype(float)) * stays
        totals = np.bincount(groups, counts, size) + self.added * outcomes
        given_up = np.bincount(groups, counts - kept + self.added * stays, size)
        unseen = outcomes - np.bincount(groups, stays, size)
        with np.errstate(all="ignore"):
            # What has no unseen outcome to go to is shared among all.
            each = (given_up / np.where(unseen, unseen, outcomes) + self.added) / totals
            each[totals == 0] = 1 / outcomes
            own = kept / totals[groups]
        returned = np.where(unseen, 0, given_up / outcomes / np.maximum(totals, 1))
        return np.where(stays, own + returned[groups], each[groups]), each


@dataclass
class MLE(FlatSmoothing):
    """Relative frequencies, which give an unseen word no probability."""

    name = "mle"


@dataclass
class Lidstone(FlatSmoothing):
    name = "lidstone"
    added: float = 0.01

    def __post_init__(self) -> None:
        check_float("added", self.added, 1e-9, 1e6)


@dataclass
class Laplace(FlatSmoothing):
    name = "laplace"
    added = 1.0


@dataclass
class AbsoluteDiscount(FlatSmoothing):
    name = "absolute"
    discount: float = 0.75

    def __post_init__(self) -> None:
        check_float("discount", self.discount, 1e-6, 0.999999)

    def kept(self, counts: np.ndarray) -> np.ndarray:
        return counts - self.discount


@dataclass
class LinearDiscount(FlatSmoothing):
    name = "linear_discount"
    discount: float = 0.3

    def __post_init__(self) -> None:
        check_float("discount", self.discount, 1e-6, 0.999999)

    def kept(self, counts: np.ndarray) -> np.ndarray:
        return counts * (1 - self.discount)
