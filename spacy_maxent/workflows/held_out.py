"""Setting part of the data aside while it streams past."""

import heapq
import math
from collections.abc import Iterable, Iterator

from ..formats import Record
from ..settings import check_float
from ..textcat.copies import copy_key

_HASHES = 2**64


def text_of(item: Record | str) -> str:
    return item if isinstance(item, str) else item.text


class HeldOutSample[Item: (Record, str)]:
    """The texts with the lowest hashes: a random sample that is the same on every run.

    Copies of a text fall on the same side, so that none is scored after it was learned. The first
    text of each label is never held out, so that the model knows every label.
    """

    def __init__(
        self,
        share: float,
        max_texts: float = math.inf,
        max_characters: float = math.inf,
        *,
        seed: int = 0,
    ) -> None:
        self._limit = check_float("held_out", share, 0, 0.9) * _HASHES
        self._max_texts, self._max_characters = max_texts, max_characters
        self._heap: list[tuple[int, int, Item]] = []  # minus the hash, position, item
        self._characters = 0
        self._salt = f"{seed}:"

    @property
    def items(self) -> list[Item]:
        """In the order of the data. Complete once `rest` has been read to its end."""
        return [item for _, _, item in sorted(self._heap, key=lambda entry: entry[1])]

    def rest(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items that are not held out."""
        if not self._limit:
            yield from items
            return
        labels: set[str] = set()
        firsts: set[int] = set()
        for position, item in enumerate(items):
            text = text_of(item)
            key = copy_key(self._salt + text) % _HASHES
            own = () if isinstance(item, str) else item.labels or ()
            if not position or not labels.issuperset(own):
                labels.update(own)
                firsts.add(key)
            if key >= self._limit or key in firsts or len(text) > self._max_characters:
                yield item
                continue
            heapq.heappush(self._heap, (-key, position, item))
            self._characters += len(text)
            if len(self._heap) > self._max_texts or self._characters > self._max_characters:
                yield from self._release()

    def _release(self) -> Iterator[Item]:
        """Give up the highest hashes, with all their copies, until the sample fits again."""
        while len(self._heap) > self._max_texts or self._characters > self._max_characters:
            self._limit = -self._heap[0][0]
            while self._heap and -self._heap[0][0] == self._limit:
                item = heapq.heappop(self._heap)[2]
                self._characters -= len(text_of(item))
                yield item
