"""Limits on the signals: the defaults, those that trusted text gives, and applying them."""

import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from ..settings import check_float

type Signals = dict[str, np.ndarray]  # each is float64 (texts), and NaN where it does not apply


class Limit(NamedTuple):
    """A bound on a signal, which gives way by `allowance / sqrt(n)` for a text of n words or lines.

    That is how the chance variation of a share grows as a text gets shorter.
    """

    value: Any  # a number, or None while the limit is off
    allowance: float = 0
    per: str = "words"


# A text is rejected for the first of these that it breaks, so the most telling come first.
LIMITS = frozendict(
    min_words=Limit(10),
    min_letter_share=Limit(0.75, 0.3),
    max_symbol_share=Limit(0.035, 0.06),
    max_mean_word_length=Limit(10, 3),  # Gopher
    min_mean_word_length=Limit(3, 2),  # Gopher
    max_repeated_share=Limit(0.35, 0.3),
    max_duplicate_line_share=Limit(0.3, 0.3, "lines"),  # Gopher, down to the ellipses
    max_duplicate_line_char_share=Limit(0.2, 0.3, "lines"),
    max_duplicate_paragraph_share=Limit(0.3, 0.3, "lines"),
    max_duplicate_paragraph_char_share=Limit(0.2, 0.3, "lines"),
    max_top_2gram_share=Limit(0.2, 1.2),
    max_top_3gram_share=Limit(0.18, 1.4),
    max_top_4gram_share=Limit(0.16, 1.6),
    **{f"max_duplicate_{n}gram_share": Limit((20 - n) / 100, 1.5) for n in range(5, 11)},
    max_hash_ratio=Limit(0.1, 0.2),
    max_bullet_line_share=Limit(0.9, 0.2, "lines"),
    max_ellipsis_ratio=Limit(0.1, 0.2),
    max_ellipsis_line_share=Limit(0.3, 0.8, "lines"),
    max_short_line_share=Limit(0.67, 0.4, "lines"),  # FineWeb, as is the next
    max_line_break_ratio=Limit(0.3, 0.3),
    max_stamped_line_share=Limit(0.6, 0.5, "lines"),
    min_alpha_word_share=Limit(0.6, 0.35),
    max_capitalized_share=Limit(0.6, 0.5),
    max_oov_char_share=Limit(None, 0.4),
    min_unspaced_share=Limit(None, 0.3),
    max_unspaced_share=Limit(None, 0.3),
    min_stop_word_share=Limit(0.25, 0.3),
    max_keyword_repetition=Limit(0.04, 0.16),
    min_fluency=Limit(None, 0.07),
    max_dropped_share=Limit(0.75),
)
# In these languages spaCy's stop words make up over two fifths of the words of news. Elsewhere the
# lists cover too little for one limit to suit them all, and only trusted text can set it.
_RICH_IN_STOP_WORDS = "af bg ca da de el en es fa fr hi id it lb mk ms nb nl pt ro sv tl vi"

# How far the limits lie from trusted text, on the way to wholly unknown words and to no stop words.
# Both leave room for good text on other subjects.
_UNKNOWN_STEP, _STOP_WORD_STEP = 0.68, 0.45
_LEAST_FLUENCY_GAP = 0.1
_OFTEN = 0.2  # a smaller share of trusted texts that break a limit may be junk among them
_LEAST_WORDS, _LEAST_TEXTS, _LEAST_WORDS_IN_TEXT = 300, 20, 20


def limits_in_force(
    lang: str | None,
    learned: Mapping[str, float],
    changes: Mapping[str, float | None] = frozendict(),
    signals: Collection[str] = (),
) -> dict[str, Limit]:
    """The limits that are on: a language's defaults, then learned values, then a user's changes.

    A change may name any of `signals`, and holds as it is given at every length.
    """
    values: dict[str, float | None] = {name: limit.value for name, limit in LIMITS.items()}
    if lang not in _RICH_IN_STOP_WORDS.split():
        values["min_stop_word_share"] = None
    values |= learned
    limits = {name: limit._replace(value=values[name]) for name, limit in LIMITS.items()}
    known = [f"{side}_{signal}" for signal in signals for side in ("min", "max")]
    for name, value in changes.items():
        if name not in known:
            raise ValueError(
                f"There is no limit {name!r}. A limit is min_ or max_ before a signal's name, "
                f"such as {get_close_matches(str(name), known, 1, 0)[0]}."
            )
        limits[name] = Limit(None if value is None else check_float(name, value, -math.inf))
    return {name: limit for name, limit in limits.items() if limit.value is not None}


def line_limits(limits: Mapping[str, Limit]) -> dict[str, Limit]:
    """Wider limits, as a page has many lines and a wrong verdict on any leaves a hole in good text.

    Limits with no allowance, a user's among them, are about whole pages.
    """
    return {
        name: limit._replace(allowance=limit.allowance * (10 if name == "min_fluency" else 3))
        for name, limit in limits.items()
        if limit.allowance
    }


def first_broken(limits: Mapping[str, Limit], signals: Signals) -> list[str | None]:
    """The name of the first limit that each text breaks."""
    names = [name for name in limits if name[4:] in signals]
    broken = [_margins(name, limits[name], signals) < 0 for name in names]
    firsts = np.argmax([*broken, np.ones(len(signals["words"]), bool)], axis=0)
    return np.array([*names, None], object)[firsts].tolist()


def _margins(name: str, limit: Limit, signals: Signals) -> np.ndarray:
    """How far inside a limit each text is."""
    allowed = limit.allowance / np.sqrt(np.maximum(signals[limit.per], 1))
    return _sign(name) * (limit.value - signals[name[4:]]) + allowed


def _sign(name: str) -> int:
    return 1 if name.startswith("max_") else -1


def learn_limits(trusted: Signals, shuffled: Signals) -> dict[str, float]:
    """Limits from the signals of trusted texts, and of the same with their words shuffled."""
    if trusted["words"].sum() < _LEAST_WORDS:
        return {}
    unknown = _mean(trusted, "oov_char_share")
    learned = {"max_oov_char_share": unknown + _UNKNOWN_STEP * (1 - unknown)}
    # Fluency is a log likelihood ratio, so text on any subject crosses over near 0, however high
    # the trusted text scores. The limit is lower only for a model whose gains are all low.
    good, bad = _mean(trusted, "fluency"), _mean(shuffled, "fluency")
    if good - bad > _LEAST_FLUENCY_GAP:
        learned["min_fluency"] = min((good + bad) / 2, 0)
    if stop_words := _mean(trusted, "stop_word_share"):
        learned["min_stop_word_share"] = min(
            (1 - _STOP_WORD_STEP) * stop_words, LIMITS["min_stop_word_share"].value
        )
    # A model of characters or subwords knows bits of other scripts, so few words are unknown.
    if (unspaced := _mean(trusted, "unspaced_share")) > 0.5:
        learned["min_unspaced_share"] = unspaced / 2
    else:
        learned["max_unspaced_share"] = unspaced + 0.3

    # A limit that trusted text often breaks does not suit its language or genre, and is moved.
    long_enough = trusted["words"] >= _LEAST_WORDS_IN_TEXT
    for name, limit in limits_in_force(None, learned).items():
        if name[4:] in trusted:
            margins = _margins(name, limit, trusted)[long_enough]
            margins = margins[~np.isnan(margins)]
            if len(margins) >= _LEAST_TEXTS and np.mean(margins < 0) > _OFTEN:
                learned[name] = limit.value - _sign(name) * np.quantile(margins, 0.01)
    return {name: round(float(value), 4) for name, value in learned.items()}


def _mean(signals: Signals, name: str) -> float:
    """Over all words, so that it does not depend on how the text is cut. 0 if it never applies."""
    weights = signals["words"] * np.isfinite(signals[name])
    return float(np.nan_to_num(signals[name]) @ weights / max(weights.sum(), 1))
