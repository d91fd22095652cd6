"""Special cases that the patterns tear apart, as "m." in "5m." or "EE. UU." at its space.

spaCy joins these in a last pass over the whole text, so the answer can depend on other chunks.
"""

from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from .batch import TokenBatch
from .rules import Rules
from .types import WordTypes

_CHUNK_END = 2**31 - 1
_LONGEST_REMEMBERED = 20


class TornCases:
    def __init__(self, rules: Rules, types: WordTypes) -> None:
        self._rules, self._types = rules, types
        phrases = [phrase for phrase, is_whole in rules.phrases.items() if is_whole]
        words = list(dict.fromkeys(chain.from_iterable(phrases)))
        ids = dict(zip(words, types.number(words).tolist(), strict=True))
        self._neighbours = {(ids[a], ids[b]) for phrase in phrases for a, b in pairwise(phrase)}
        # How a phrase can begin: with two tokens of a chunk, or with a chunk's last token.
        pairs = {ids[phrase[0]] << 32 | ids[phrase[1]] for phrase in phrases if len(phrase) > 1}
        # The first tokens of the special cases that hold whitespace.
        self._spaced = set()
        for text in rules.specials:
            if len(text) > 1 and text.split() != [text]:
                tokens, spaces = rules.tokenize(text, with_specials=False)
                self._spaced.add(first := ids.get(tokens[0], _CHUNK_END))
                if spaces[0] or any(map(str.isspace, tokens[:2])):
                    pairs.add(first << 32 | _CHUNK_END)
        self._pairs = np.array([*sorted(pairs), 2**63 - 1])
        # The few phrases of one token whose special case has several.
        self._singles = [
            ids[word]
            for word, *rest in phrases
            if not rest and len(rules.specials.get(word, "")) > 1
        ]
        self._remembered = lru_cache(5000)(self._changes)

    def find(self, ids: np.ndarray, counts: np.ndarray) -> list[int]:
        """The chunks that may need mending, of some that have `counts` of these tokens."""
        ends, keys = counts.cumsum(), np.empty(len(ids), np.int64)
        keys[:-1] = ids[1:]
        keys[ends - 1] = _CHUNK_END
        keys |= ids.astype(np.int64) << 32
        begins = self._pairs.take(self._pairs.searchsorted(keys)) == keys
        if self._singles:
            begins |= np.isin(ids, self._singles)
        found = []
        for chunk in dict.fromkeys(ends.searchsorted(begins.nonzero()[0], "right").tolist()):
            own = tuple(ids[ends[chunk] - counts[chunk] : ends[chunk]].tolist())
            # Other chunks can block a change inside this one, but cannot cause it.
            if not self._spaced.isdisjoint(own) or self._changes(own, (0,) * len(own)):
                found.append(chunk)
        return found

    def mend(self, batch: TokenBatch, firsts: np.ndarray, counts: np.ndarray) -> None:
        """Restore the special cases around the chunks that have these first tokens and sizes."""
        texts = batch.bounds.searchsorted(firsts, "right")
        lows, highs = batch.bounds[texts - 1].tolist(), batch.bounds[texts].tolist()
        ids, spaces, neighbours = batch.ids.data, batch.spaces.data, self._neighbours
        changes, end = [], 0
        chunks = zip(firsts.tolist(), (firsts + counts).tolist(), lows, highs, strict=True)
        for first, chunk_end, low, high in chunks:
            if chunk_end <= end:
                continue
            # Widen the range until no phrase can cross its ends.
            first, low, end = max(first, end), max(low, end), chunk_end
            while first > low and (ids[first - 1], ids[first]) in neighbours:
                first -= 1
            while end < high and (ids[end - 1], ids[end]) in neighbours:
                end += 1
            find = self._remembered if end - first <= _LONGEST_REMEMBERED else self._changes
            for a, b, pieces in find(tuple(ids[first:end]), tuple(spaces[first:end])):
                changes.append((first + a, first + b, pieces))
        batch.replace(changes)

    def _changes(
        self, ids: tuple[int, ...], spaces: tuple[int, ...]
    ) -> list[tuple[int, int, list]]:
        tokens = [self._types.strings[word] for word in ids]
        return [(a, b, new) for a, b, new in self._rules.mend(tokens, spaces) if new != tokens[a:b]]
