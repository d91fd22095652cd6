"""Keeping neighbouring sentences together when they are about the same thing."""

from functools import cache

import numpy as np

from ..compiled import kernel
from ..splitting import cached_sentencizer
from .costs import ACROSS_LINES, IN_SENTENCE, REFERS_BACK, SHARED_WORDS
from .gaps import N_TERMS, Gaps, find_gaps

_CONTENT, _FUNCTION_WORD, _OPENER = range(3)
# A sentence that opens with one of these cannot be understood without the one before it.
_OPENERS = {
    "en": "he she it they his her its their this that these those such "
    "and but or so yet however also thus hence instead then because"
}


def price_cohesion(gaps: Gaps, lang: str) -> None:
    """Raise the cost of each gap between sentences by what the two have in common."""
    _price(gaps.terms, gaps.breaks, _term_roles(lang), np.zeros(N_TERMS, np.int32), gaps.costs)


@cache
def _term_roles(lang: str) -> np.ndarray:
    nlp = cached_sentencizer(lang).nlp
    roles = np.full(N_TERMS, _CONTENT, np.uint8)
    roles[find_gaps(" ".join(nlp.Defaults.stop_words)).terms] = _FUNCTION_WORD
    roles[find_gaps(_OPENERS.get(nlp.lang, "")).terms] = _OPENER
    roles[0] = _FUNCTION_WORD
    return roles


@kernel
def _price(
    terms: np.ndarray,
    breaks: np.ndarray,
    roles: np.ndarray,
    last_seen: np.ndarray,
    gap_costs: np.ndarray,
) -> None:
    """`last_seen` (terms) is all 0, and gets the number of the last sentence with each term."""
    sentence, opening, shared = 2, 0, 0
    for gap in range(len(terms)):
        if gap and gap_costs[gap] < IN_SENTENCE:
            if opening:
                cost = SHARED_WORDS * shared / (shared + 2)
                cost += REFERS_BACK * (roles[terms[opening]] == _OPENER)
                gap_costs[opening] += cost * (ACROSS_LINES if breaks[opening] else 1)
            sentence, opening, shared = sentence + 1, gap, 0
        term = terms[gap]
        shared += (last_seen[term] == sentence - 1) & (roles[term] == _CONTENT)
        last_seen[term] = sentence
