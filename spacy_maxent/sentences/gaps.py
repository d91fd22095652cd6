"""The gaps of a batch of Docs, and the features of those that the model must decide."""

from collections.abc import Iterator, Sequence

import numpy as np
from spacy.tokens import Doc

from ..features.space import FeatureSpace, Words
from .describe import PLACES, describe
from .scan import CELL, INSIDE, TOKEN, WORD, find_events, lay_out

# Events whose features are held at once, so that memory does not grow with a Doc's length.
_BLOCK = 1024


class Gaps:
    """`probabilities` (tokens) holds the settled gaps, and is negative at each event."""

    def __init__(
        self, space: FeatureSpace, docs: Sequence[Doc], screen: np.ndarray, known_gaps: int
    ) -> None:
        self.space = space
        self.tokens = columns, bounds, types = space.read(docs)
        size = len(columns)
        self.layout = np.empty((CELL + 1, size), np.int32)
        self.lines = np.empty(size + 1, np.int32)
        self.word_bounds = np.empty_like(bounds)
        lay_out(*types[0], columns, bounds, known_gaps, self.layout, self.lines, self.word_bounds)
        self.probabilities = np.zeros(size, np.float32)
        events = np.empty((size, INSIDE + 1), np.int32)
        count = find_events(self.layout, self.word_bounds, screen, events, self.probabilities)
        self.events = events[:count]

    def event_tokens(self) -> np.ndarray:
        """The token after each event's gap."""
        return self.layout[TOKEN, self.events[:, WORD]]

    def feature_ids(self, events: np.ndarray) -> Iterator[np.ndarray]:
        """The ids (events, templates) of some of `self.events`, a block at a time."""
        words = Words(self.layout[TOKEN], self.word_bounds)
        for start in range(0, len(events), _BLOCK):
            block = events[start : start + _BLOCK]
            places = np.empty((len(block), len(PLACES)), np.int32)
            slots = np.empty((len(block), len(self.space.slots)), np.int32)
            describe(self.layout, self.lines, self.word_bounds, block, places, slots)
            self.space.slot_ids(self.tokens, words, block[:, WORD].copy(), places, slots)
            yield self.space.feature_ids(slots)
