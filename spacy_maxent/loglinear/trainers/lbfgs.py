"""Limited-memory BFGS (Nocedal and Wright, chapter 7)."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from ...settings import check_int
from ..vectors import Array, add_scaled, dot
from .base import Trainer
from .search import Search


@dataclass(frozen=True, kw_only=True)
class LBFGS(Trainer):
    """`history` is how many past steps shape the next; each costs two copies of the weights."""

    name = "lbfgs"

    history: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("history", self.history, 1, 100)

    def _iterate(self, search: Search) -> Iterator[None]:
        past: deque[tuple[Array, Array, float]] = deque(maxlen=self.history)
        while True:
            before, direction, shares = search.gradient.copy(), -search.gradient, []
            for move, change, product in reversed(past):
                shares.append(dot(move, direction) / product)
                add_scaled(direction, -shares[-1], change)
            if past:
                direction *= past[-1][2] / dot(past[-1][1], past[-1][1])
            for move, change, product in past:
                add_scaled(direction, shares.pop() - dot(change, direction) / product, move)
            step = search.move(direction, 1.0 if past else None, 0.5)
            if not step:
                return
            direction *= step
            change = search.gradient - before
            if (product := dot(direction, change)) > 0:
                past.append((direction, change, product))
            yield
