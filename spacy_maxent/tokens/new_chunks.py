"""Splitting the chunks that the table of chunks lacks."""

from functools import cached_property
from operator import is_

import numpy as np
from spacy.tokenizer import Tokenizer

from ..key_table import KeyTable
from .rules import Rules
from .skeletons import Skeletons
from .types import with_room

MAX_PIECES = 4_000_000
_MAX_SKELETONS = 200_000
# A few short texts would not repay the reading of the patterns.
_WARM_UP = 2000


class Lists:
    """Numbered lists of integers. Row `i` of `heads` is list `i`'s start in `items`, and a tag."""

    def __init__(self) -> None:
        self.keys = KeyTable()
        self.heads, self.items = np.zeros((1, 2), np.int32), np.zeros(0, np.int32)
        self.count = self.n_items = 0

    def extend(self, sizes: np.ndarray, tags: np.ndarray, items: np.ndarray) -> None:
        count, n_items = self.count + len(sizes), self.n_items + len(items)
        self.heads, self.items = with_room(self.heads, count + 1), with_room(self.items, n_items)
        self.heads[self.count : count, 1] = tags
        self.heads[self.count + 1 : count + 1, 0] = self.n_items + sizes.cumsum()
        self.items[self.n_items : n_items] = items
        self.count, self.n_items = count, n_items


class ChunkSplitter:
    """Finds the sizes of new chunks' tokens: by the rules, or from a chunk of the same skeleton."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.used_specials = [""]  # a chunk's tag is its place here
        self._special_numbers: dict[str, int] = {}
        self._seen = 0
        self._known = Lists()  # the sizes for each skeleton; empty where its chunks differ

    @cached_property
    def _skeletons(self) -> Skeletons | None:
        self.rules.speed_up()
        return Skeletons.of(self.rules)

    def split(
        self, text: str, codes: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each chunk its number of tokens and its special case; and the sizes of all tokens."""
        self._seen += len(starts)
        skeletons = self._skeletons if self._seen > _WARM_UP else None
        if skeletons is None or len(starts) == 1:
            return self._by_rules(text, starts, ends)
        if self._known.count > _MAX_SKELETONS or self._known.n_items > MAX_PIECES:
            self._known = Lists()
        known = self._known
        numbers, new = known.keys.add(skeletons.keys(codes, starts, ends))
        if len(new):
            known.extend(*self._by_rules(text, starts[new], ends[new], skeletons))
        firsts, specials = known.heads.take(numbers, 0).T
        counts, items = known.heads[numbers + 1, 0] - firsts, known.items
        if len(odd := (counts == 0).nonzero()[0]):
            counts[odd], specials[odd], sizes = self._by_rules(text, starts[odd], ends[odd])
            items = known.items = with_room(items, known.n_items + len(sizes))
            items[known.n_items : known.n_items + len(sizes)] = sizes  # past the lists' end
            firsts[odd] = known.n_items + counts[odd].cumsum() - counts[odd]
        places = (firsts + counts - counts.cumsum()).repeat(counts)
        return counts, specials, items[places + np.arange(len(places))]

    def is_stale(self, tokenizer: Tokenizer, used: list[int] | None) -> bool:
        """Whether one of these special cases, or any, has since been given other tokens."""
        now, then = tokenizer.rules, self.rules.specials
        if used is None:
            return not all(map(is_, now.values(), then.values(), strict=False))
        return any(
            now[text] is not then[text] for text in map(self.used_specials.__getitem__, used)
        )

    def _by_rules(
        self, text: str, starts: np.ndarray, ends: np.ndarray, skeletons: Skeletons | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        counts, specials, all_sizes = [], [], []
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            pieces, special = self.rules.split(chunk := text[start:end])
            sizes = list(map(len, pieces))
            if skeletons and not skeletons.is_typical(chunk, sizes):
                sizes = []
            if special and special not in self._special_numbers:
                self._special_numbers[special] = len(self.used_specials)
                self.used_specials.append(special)
            counts.append(len(sizes))
            specials.append(self._special_numbers[special] if special else 0)
            all_sizes += sizes
        return np.array(counts), np.array(specials), np.array(all_sizes, np.int32)
