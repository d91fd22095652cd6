"""Keeping neighbouring sentences together when they are about the same thing."""

import numpy as np

from ..compiled import kernel
from .costs import ACROSS_LINES, IN_SENTENCE, REFERS_BACK, SHARED_WORDS
from .gaps import N_TERMS, CutPlaces
from .terms import FUNCTION_WORD, OPENER, term_flags


def price_cohesion(gaps: CutPlaces, lang: str) -> None:
    """Raise the cost of each gap between sentences by what the two have in common."""
    _price(gaps.terms, gaps.breaks, term_flags(lang), np.zeros(N_TERMS, np.int32), gaps.costs)


@kernel
def _price(
    terms: np.ndarray,
    breaks: np.ndarray,
    flags: np.ndarray,
    last_seen: np.ndarray,
    gap_costs: np.ndarray,
) -> None:
    """`last_seen` (terms) is all 0, and gets the number of the last sentence with each term."""
    sentence, opening, shared = 2, 0, 0
    for gap in range(len(terms)):
        if gap and gap_costs[gap] < IN_SENTENCE:
            if opening:
                cost = SHARED_WORDS * shared / (shared + 2)
                cost += REFERS_BACK * (flags[terms[opening]] & OPENER > 0)
                gap_costs[opening] += cost * (ACROSS_LINES if breaks[opening] else 1)
            sentence, opening, shared = sentence + 1, gap, 0
        term = terms[gap]
        shared += (last_seen[term] == sentence - 1) & (flags[term] & FUNCTION_WORD == 0)
        last_seen[term] = sentence
