"""The gaps of a batch of Docs, and the features of those that the model must decide."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..features.space import FeatureSpace, Words
from .describe import PLACES, describe, describe_lines
from .scan import CELL, INSIDE, TOKEN, WORD, find_events, lay_out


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

    def feature_ids(self, events: np.ndarray) -> np.ndarray:
        """The ids (events, templates) of some rows of `self.events`."""
        space = self.space
        places = np.empty((len(events), len(PLACES)), np.int32)
        slots = np.empty((len(events), len(space.slots)), np.int32)
        if describe(self.layout, self.lines, self.word_bounds, events, places, slots):
            describe_lines(self.layout, self.lines, self.word_bounds, events, slots)
        words = Words(self.layout[TOKEN], self.word_bounds)
        space.slot_ids(self.tokens, words, events[:, WORD].copy(), places, slots)
        return space.feature_ids(slots)
