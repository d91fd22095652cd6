"""What a language says about each term of `gaps`, as bits."""

from functools import cache

import numpy as np

from ..splitting import cached_sentencizer
from .gaps import N_TERMS, find_gaps

FUNCTION_WORD, OPENER, ABBREVIATION = 1, 2, 4
# A sentence that opens with one of these cannot be understood without the one before it.
_OPENERS = {
    "en": "he she it they his her its their this that these those such "
    "and but or so yet however also thus hence instead then because"
}


@cache
def term_flags(lang: str) -> np.ndarray:
    """uint8 (terms)"""
    sentencizer = cached_sentencizer(lang)
    revision = sentencizer.fitted_model().classes.revision
    flags = np.zeros(N_TERMS, np.uint8)
    for flag, words in {
        FUNCTION_WORD: sentencizer.nlp.Defaults.stop_words,
        OPENER: _OPENERS.get(sentencizer.nlp.lang or "", "").split(),
        ABBREVIATION: sentencizer.abbreviations.groups(revision),
    }.items():
        flags[find_gaps(" ".join(words)).terms] |= flag
    flags[0] = FUNCTION_WORD
    return flags
