"""The sentence model: a screen that settles the easy gaps, and logistic regression on the rest."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiled import kernel
from ..features.lexicon import FIRST_VALUE
from ..features.space import FeatureSpace
from ..key_table import ABSENT
from ..loglinear.prediction import logistic, strongest_first
from ..storage import State, checked_array, require
from ..tokens import TokenBatch
from .abbreviations import Abbreviations
from .describe import sentence_context
from .gaps import Gaps
from .kinds import KIND_NAMES
from .scan import (
    CELL,
    CONTEXTS,
    EVENT_TOKEN,
    OPEN_GAP,
    PLAIN_GAPS,
    SCREEN_GAPS,
    SCREEN_SHAPE,
    STOP_CONTEXTS,
    TOKEN,
    WORD,
)
from .word_classes import WordClasses

SCREEN_CELLS = math.prod(SCREEN_SHAPE)
OPEN = -1.0
# Events whose features are held at once, so that they stay in the processor's cache.
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class SentenceModel:
    classes: WordClasses
    space: FeatureSpace
    # float32 (features + 1). The last is 0, which is where the id ABSENT points.
    weights: np.ndarray
    intercept: float
    # float32 (cells): a settled gap's probability, or OPEN.
    screen: np.ndarray
    # The kinds of whitespace that training showed, as bits. Others are read as a space.
    known_gaps: int
    report: dict[str, Any]

    def score(self, batch: TokenBatch, by_lines: bool) -> Gaps:
        """The gaps of a batch, with the probability of a boundary at each."""
        gaps = Gaps(batch, self.classes, self.screen, self.known_gaps, by_lines)
        events, space = gaps.events, self.space
        if len(events):
            slots = gaps.slot_ids(space, events)
            for start in range(0, len(events), _BLOCK):
                block = slice(start, start + _BLOCK)
                ids = space.feature_ids(slots[block])
                _score_events(ids, self.weights, self.intercept, events[block], gaps.probabilities)
        return gaps

    def contributions(self, gaps: Gaps, token: int) -> list[tuple[str, float]]:
        """Named terms that add up to the log odds at a token of one text, largest first.

        Markup that opens a sentence has the terms of the word after it.
        """
        tokens = gaps.layout[TOKEN, : gaps.word_bounds[1]]
        word = tokens.searchsorted(token)
        event = gaps.events[gaps.events[:, WORD] == word]
        if len(event):
            ids = gaps.feature_ids(self.space, event)[0]
            terms = [(self.space.name(i), float(self.weights[i])) for i in ids[ids != ABSENT]]
            return strongest_first([("intercept", self.intercept), *terms])
        cell = gaps.layout[CELL, word]
        probability = float(self.screen[cell])
        return [(_cell_name(cell), math.log(probability / (1 - probability)))]

    def to_state(self) -> State:
        cells = np.flatnonzero(self.screen != OPEN).astype(np.int32)
        return {
            "classes": self.classes.to_state(),
            "space": self.space.to_state(),
            "weights": self.weights[:-1],
            "intercept": self.intercept,
            "settled_cells": cells,
            "settled_probabilities": self.screen[cells],
            "known_gaps": self.known_gaps,
            "report": self.report,
        }

    @classmethod
    def from_state(cls, state: State, abbreviations: Abbreviations) -> SentenceModel:
        classes = WordClasses.from_state(state["classes"], abbreviations)
        space = FeatureSpace.from_state(state["space"], sentence_context(classes))
        weights = np.append(checked_array(state, "weights", np.float32, (len(space),)), 0)
        cells = checked_array(state, "settled_cells", np.int32, (None,), (0, SCREEN_CELLS))
        screen = np.full(SCREEN_CELLS, OPEN, np.float32)
        screen[cells] = checked_array(
            state, "settled_probabilities", np.float32, cells.shape, (1e-30, 1)
        )
        intercept, known_gaps = state["intercept"], state["known_gaps"]
        require(type(intercept) is float and math.isfinite(intercept), "it has no intercept")
        require(type(known_gaps) is int and 0 < known_gaps < 256, "its gaps are unknown")
        require(known_gaps & PLAIN_GAPS == PLAIN_GAPS, "it lacks the plain gaps")
        weights = weights.astype(np.float32)
        return cls(classes, space, weights, intercept, screen, known_gaps, state["report"])


def _cell_name(cell: int) -> str:
    context, before, gap, after = map(int, np.unravel_index(cell, SCREEN_SHAPE))
    kind_before, kind_after = (KIND_NAMES[side // 2 - FIRST_VALUE] for side in (before, after))
    gap_name, where = SCREEN_GAPS[gap], (STOP_CONTEXTS if gap == OPEN_GAP else CONTEXTS)[context]
    return (
        f"kind[-1]={kind_before}{' (rarely last)' * (before % 2)} & gap[0]={gap_name} & "
        f"kind[0]={kind_after}{' (often first)' * (after % 2)}{f' ({where})' if where else ''}"
    )


@kernel
def _score_events(
    ids: np.ndarray,
    weights: np.ndarray,
    intercept: float,
    events: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    for event in range(len(ids)):
        score = intercept
        for template in range(ids.shape[1]):
            score += weights[ids[event, template]]
        probabilities[events[event, EVENT_TOKEN]] = logistic(score)
