"""The count-based models: one table, read in two ways."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..storage import State, checked_array
from .corpus import BEGIN, NO_HISTORY, depths
from .model import Model
from .table import Table


class BackoffModel(Model):
    """An unseen n-gram gets its history's weight times what the order below gives, as in ARPA."""

    kind = "backoff"

    def __init__(
        self, words: list[str], table: Table, smoothing: str, word_counts: np.ndarray | None = None
    ) -> None:
        super().__init__(words, table.order, smoothing, word_counts)
        self.table = table

    def score(self, stream: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.table.score(stream)

    def ngram_counts(self) -> list[int]:
        return self.table.ngram_counts()

    def parameters(self) -> State:
        return {"table": self.table.to_state()}

    @classmethod
    def from_parameters(cls, state: State, words: list[str], **shared: Any) -> Model:
        return cls(words, Table.from_state(state["table"], len(words)), **shared)


class FlatModel(Model):
    """Only the longest history counts: the words never seen after it all get the same share.

    In `table`, that share stands where a back-off weight would. `joint` holds the same n-grams,
    smoothed as outcomes in their own right, and `unseen` what any other of each order gets.
    """

    kind = "flat"

    def __init__(
        self,
        words: list[str],
        table: Table,
        joint: Table,
        unseen: np.ndarray,
        smoothing: str,
        word_counts: Any,
    ) -> None:
        super().__init__(words, table.order, smoothing, word_counts)
        self.table = table
        self.joint = joint
        self.unseen = unseen

    def score(self, stream: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, orders = self.table.score(stream, backs_off=False)
        before = depths(stream)
        before -= stream[np.arange(len(stream)) - before] == NO_HISTORY
        unseen_history = np.roll(orders, 1) < np.minimum(before, self.order - 1)
        values[unseen_history] = -np.log10(len(self.words) - 1)
        return values, orders

    def joint_log10_prob(self, ids: Sequence[int]) -> float:
        if not 0 < len(ids) <= self.order or BEGIN in ids:
            return super().joint_log10_prob(ids)
        values, orders = self.joint.score(np.array(ids, np.int32), backs_off=False)
        return float(values[-1] if orders[-1] == len(ids) else self.unseen[len(ids) - 1])

    def ngram_counts(self) -> list[int]:
        return self.table.ngram_counts()

    def parameters(self) -> State:
        return {
            "table": self.table.to_state(),
            "joint": self.joint.to_state(),
            "unseen": self.unseen,
        }

    @classmethod
    def from_parameters(cls, state: State, words: list[str], **shared: Any) -> Model:
        table, joint = (Table.from_state(state[name], len(words)) for name in ("table", "joint"))
        unseen = checked_array(state, "unseen", np.float64, (table.order,), (-np.inf, np.inf))
        return cls(words, table, joint, unseen, **shared)
