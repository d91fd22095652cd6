"""The gaps of a batch of tokens, and the features of those that the model must decide."""

import numpy as np

from ..features.space import FeatureSpace
from ..tokens import TokenBatch
from ..tokens.batch import Words
from .describe import PLACES, describe, describe_lines
from .scan import CASING, CELL, PLAIN_GAPS, TOKEN, WORD, find_events, lay_out
from .view import View
from .word_classes import WordClasses


class Gaps:
    """`probabilities` (tokens) holds the settled gaps, and is negative at each event.

    Where the text has markup or inner stops, `view` is set, and `batch` is the view's. Without
    `by_lines`, a line break counts as a space.
    """

    view: View | None = None

    def __init__(
        self,
        batch: TokenBatch,
        classes: WordClasses,
        screen: np.ndarray,
        known_gaps: int,
        by_lines: bool = True,
    ) -> None:
        known_gaps, has_rules = known_gaps if by_lines else PLAIN_GAPS, classes.revision > 1
        hints = np.empty(len(batch.bounds) - 1, np.int64)
        if self._lay_out(batch, classes, known_gaps, hints) and has_rules:
            self.view = View(batch, classes, hints, by_lines)
            if self.view.batch is not batch:
                self._lay_out(self.view.batch, classes, known_gaps, hints)
        size = len(self.batch.ids)
        self.probabilities, self.rules = np.zeros(size, np.float32), np.zeros(size, np.int8)
        events = np.empty((size, CASING + 1), np.int32)
        count = find_events(
            self.layout, self.word_bounds, screen, has_rules, events, self.probabilities, self.rules
        )
        self.events = events[:count]

    def feature_ids(self, space: FeatureSpace, events: np.ndarray) -> np.ndarray:
        """The ids (events, templates) of some rows of `self.events`."""
        return space.feature_ids(self.slot_ids(space, events))

    def slot_ids(self, space: FeatureSpace, events: np.ndarray) -> np.ndarray:
        places = np.empty((len(events), len(PLACES)), np.int32)
        slots = np.empty((len(events), len(space.slots)), np.int32)
        if describe(self.layout, self.lines, self.word_bounds, events, places, slots):
            describe_lines(self.layout, self.lines, self.word_bounds, events, slots)
        words = Words(self.layout[TOKEN], self.word_bounds)
        return space.slot_ids(self.batch, words, events[:, WORD].copy(), places, slots)

    def _lay_out(
        self, batch: TokenBatch, classes: WordClasses, known_gaps: int, hints: np.ndarray
    ) -> int:
        ids, bounds = batch.ids, batch.bounds
        self.batch, self.traits = batch, classes.traits.values(batch.types, ids)
        self.layout = np.empty((CELL + 1, len(ids)), np.int32)
        self.lines = np.empty(len(ids) + 1, np.int32)
        self.word_bounds = np.empty(len(bounds), np.int64)
        outputs = self.layout, self.lines, self.word_bounds, hints
        return lay_out(ids, self.traits, batch.spaces, bounds, known_gaps, *outputs)
