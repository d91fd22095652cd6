"""Where to cut a sentence that is too long."""

import numpy as np

from ..compiled import kernel
from ..tokens import TokenBatch, TypeColumn
from .decide import START
from .kinds import Kind
from .model import SentenceModel
from .word_classes import BEFORE_NAME, BREAKS_SHIFT, CONTINUES, KIND_BITS, LISTED

# Words that open a clause, in the commonest languages. Elsewhere, marks and usage must do.
_WORDS = """
and but or so yet because although though while whereas when whenever where which who whose that
if unless until since whether then before after und aber oder weil dass wenn obwohl denn sondern
während et mais ou parce qui que lorsque quand puisque y pero porque cuando aunque donde
mientras ma perché che mentre mas quando maar omdat terwijl och men att og ale że który že и но
или что если когда который потому але що ve ama çünkü और लेकिन क्योंकि कि لكن لأن
"""
_CONJUNCTIONS = frozenset(_WORDS.split())
_OPENS_CLAUSE = TypeColumn(
    lambda texts: np.array([text.lower() in _CONJUNCTIONS for text in texts], bool)
)
_MIN_PIECE = 3


def cut_long_sentences(
    model: SentenceModel,
    batch: TokenBatch,
    probabilities: np.ndarray,
    is_preset: np.ndarray | None,
    max_tokens: int,
) -> None:
    """Mark more `batch.sent_starts`, but not on tokens whose mark `is_preset`."""
    if model.classes.revision == 1:
        allowed = probabilities > 0 if is_preset is None else (probabilities > 0) & ~is_preset
        ranks = likelihood_ranks(probabilities, batch.bounds, allowed)
        cut_at_likeliest(ranks, max_tokens, batch.sent_starts)
        return
    ranks = gap_ranks(model, batch, probabilities)
    if is_preset is not None:
        ranks[is_preset & (ranks >= 0)] = -2
    cut_at_clauses(ranks, max_tokens, batch.sent_starts)


def gap_ranks(model: SentenceModel, batch: TokenBatch, probabilities: np.ndarray) -> np.ndarray:
    """How good a cut before each token is, from 0 to 1, and -1 for whitespace."""
    traits = model.classes.traits.values(batch.types, batch.ids)
    ranks = np.empty(len(batch.ids), np.float32)
    conjunctions = _OPENS_CLAUSE.values(batch.types, batch.ids)
    _rank_gaps(batch.ids, traits, conjunctions, batch.spaces, batch.offsets, probabilities, ranks)
    return ranks


@kernel
def _rank_gaps(
    ids: np.ndarray,
    traits: np.ndarray,
    conjunctions: np.ndarray,
    spaces: np.ndarray,
    offsets: np.ndarray,
    probabilities: np.ndarray,
    ranks: np.ndarray,
) -> None:
    before, earlier, after_conjunction, is_spaced, breaks = 0, 0, False, False, 0
    for token in range(len(ids)):
        if offsets[token] == 0:  # a new text
            before, earlier, after_conjunction, is_spaced, breaks = 0, 0, False, False, 0
        own, is_conjunction = traits[ids[token]], conjunctions[ids[token]]
        kind, last = own & KIND_BITS, before & KIND_BITS
        if not kind:
            ranks[token], is_spaced = -1, True
            breaks += own >> BREAKS_SHIFT & 3
            continue
        is_open = last == Kind.OPEN_BRACKET.value or last == Kind.OPEN_SQUARE.value
        trails = Kind.DOT.value <= kind <= Kind.COLON.value or kind == Kind.DASH.value
        # Chinese and Japanese put no space after a comma.
        is_apart = is_spaced or Kind.UNCASED.value == kind
        is_abbreviated = (earlier if last == Kind.DOT.value else before) & (BEFORE_NAME | LISTED)
        if trails or is_open or kind == Kind.CLOSE_BRACKET.value:
            rank = 0.0
        elif last == Kind.DASH.value and (is_apart or kind <= Kind.UNCASED.value):
            rank = 0.8
        elif not is_apart:
            rank = 0.02
        elif is_abbreviated and Kind.LOWER_DOT.value <= last <= Kind.DOT.value:
            rank = 0.1
        elif last == Kind.COMMA.value:
            rank = 0.7 if is_conjunction else 0.6
        elif Kind.DOT.value <= last <= Kind.COLON.value:
            rank = 0.85
        elif not is_spaced:
            rank = 0.05
        elif breaks and (breaks > 1 or last > Kind.CITED.value or probabilities[token] == 0):
            rank = 0.8  # and not a mere wrap
        elif after_conjunction or (is_conjunction and before & CONTINUES):
            rank = 0.1
        elif is_conjunction:
            rank = 0.5
        elif kind == Kind.OPEN_BRACKET.value or last == Kind.CLOSE_BRACKET.value:
            rank = 0.4
        elif before & CONTINUES:
            rank = 0.1  # such as an article or a preposition, which opens its phrase
        else:
            rank = 0.3 if own & CONTINUES else 0.2
        ranks[token] = rank + 0.09 * probabilities[token] ** 0.25
        before, earlier, after_conjunction = own, before, is_conjunction
        is_spaced, breaks = spaces[token] != 0, 0


def cut_at_clauses(ranks: np.ndarray, max_tokens: int, starts: np.ndarray) -> None:
    """Mark more `starts`, until no sentence has over `max_tokens`. Negative ranks are never cut.

    Each piece ends at the best gap in its reach, and has three words or more where it can.
    """
    edges = np.append(np.flatnonzero(starts == START), len(starts))
    words = np.append(0, (ranks != -1).cumsum())  # before each token
    for sentence in np.flatnonzero(np.diff(edges) > max_tokens).tolist():
        first, end = edges[sentence : sentence + 2].tolist()
        while end - first > max_tokens:
            gaps = np.arange(first + 1, first + max_tokens + 1)
            shorter = np.minimum(words[gaps] - words[first], words[end] - words[gaps])
            # Of two equal gaps, take the one that leaves fewer pieces, and then more even ones.
            pieces = -((gaps - end) // max_tokens)
            evenness = np.minimum(gaps - first, (end - gaps) / pieces) / max_tokens
            scores = ranks[gaps] + 0.2 * evenness - 0.1 * pieces - 2 * (shorter < _MIN_PIECE)
            # Nor may the rest be too short for the pieces that it needs.
            scores -= words[end] - words[gaps] < _MIN_PIECE * pieces
            scores[(ranks[gaps] < 0) | (words[gaps] == words[edges[sentence]])] = -np.inf
            best = scores.argmax()
            if scores[best] > -np.inf:
                starts[gaps[best]] = START
            first = int(gaps[best if scores[best] > -np.inf else -1])


def cut_at_likeliest(ranks: np.ndarray, max_tokens: int, starts: np.ndarray) -> None:
    """As revision 1 does: cut a long sentence at its best gap, and the pieces likewise.

    That recursion cuts a gap exactly when the nearest better gaps on its two sides are too far
    apart, and a stack finds those in linear time. A gap of negative rank is never cut.
    """
    _cut(ranks, max_tokens, starts, np.empty(len(starts) + 1, np.int64))


@kernel
def _cut(ranks: np.ndarray, max_tokens: int, starts: np.ndarray, waiting: np.ndarray) -> None:
    waiting[0], top = 0, 0  # a sentence's start, then ever worse gaps
    for token in range(1, len(starts) + 1):
        is_boundary = token == len(starts) or starts[token] == START
        if is_boundary or ranks[token] >= 0:
            while top and (is_boundary or ranks[token] > ranks[waiting[top]]):
                if token - waiting[top - 1] > max_tokens:
                    starts[waiting[top]] = START
                top -= 1
            top += not is_boundary
            waiting[top] = token


def likelihood_ranks(
    probabilities: np.ndarray, bounds: np.ndarray, allowed: np.ndarray
) -> np.ndarray:
    """The gaps' order for cutting: by probability, and equal ones so that pieces come out even."""
    positions = np.arange(len(probabilities)) - np.repeat(bounds[:-1], np.diff(bounds))
    # Non-negative floats order as their bits do.
    ranks = probabilities.view(np.int32).astype(np.int64) << 32 | positions & -positions
    return np.where(allowed, ranks, -1)
