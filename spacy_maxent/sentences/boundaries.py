"""The sentence boundaries of a batch: the model's probabilities, under the user's settings."""

from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ..compiled import kernel
from ..tokens import TokenBatch
from .decide import START, decide
from .gaps import Gaps
from .model import SentenceModel
from .retokenizing import Splits, split_at_boundaries
from .rules import REASONS, Rule
from .scan import Gap
lazy from . import clauses

_NEVER = 2**31


class BoundarySettings(Protocol):
    threshold: float
    newlines: str
    max_tokens: int | None
    overwrite: bool
    split_tokens: bool


class Boundaries(NamedTuple):
    """Each array has an item for each token. The starts are in the batch's `sent_starts`."""

    probabilities: np.ndarray  # float32: of a boundary before the token
    rules: np.ndarray  # int8: the Rule that decided, or 0 for the model
    records: np.ndarray  # int32: the probabilities as a Doc keeps them
    was_preset: bool  # whether any token but a text's first came with a mark
    splits: Splits
    gaps: Gaps


class Sentences(NamedTuple):
    """The sentences of one text, without the whitespace around them."""

    offsets: list[tuple[int, int]]  # in characters: (start, end)
    sentences: list[str]


def find_boundaries(
    model: SentenceModel, batch: TokenBatch, settings: BoundarySettings
) -> Boundaries:
    """Set `batch.sent_starts`. A token that holds a boundary may be split, in place."""
    newlines, threshold, overwrite = settings.newlines, settings.threshold, settings.overwrite
    gaps = model.score(batch, newlines != "never")
    probabilities, rules, traits = gaps.probabilities, gaps.rules, gaps.traits
    splits: Splits = {}
    if view := gaps.view:
        view.apply_rules(probabilities, rules)
        if view.original is not None:
            kept = view.original
            if settings.split_tokens:
                is_start = (probabilities >= threshold) & (probabilities > 0)
                kept, splits = split_at_boundaries(batch, view, is_start, traits, overwrite)
            probabilities, rules = probabilities[kept], rules[kept]
        traits = model.classes.traits.values(batch.types, batch.ids)

    # The line breaks that make a boundary certain. A model that never saw a blank line needs it.
    breaks = 1 if newlines == "always" else _NEVER
    if newlines == "auto" and not model.known_gaps >> Gap.BLANK_LINE & 1:
        breaks = 2
    starts, records = batch.sent_starts, np.empty(len(rules), np.int32)
    is_preset = None if settings.max_tokens is None or overwrite else starts != 0
    tokens = batch.ids, traits, batch.types.lengths, batch.bounds
    was_preset = decide(
        *tokens, threshold, breaks, overwrite, probabilities, rules, starts, records
    )
    if settings.max_tokens is not None:
        clauses.cut_long_sentences(model, batch, probabilities, is_preset, settings.max_tokens)
    return Boundaries(probabilities, rules, records, was_preset, splits, gaps)


def list_sentences(batch: TokenBatch) -> list[Sentences]:
    """The sentences that `batch.sent_starts` marks. A text of only whitespace has none."""
    ids, types = batch.ids, batch.types
    spans, bounds = np.empty((2, len(ids)), np.int32), np.empty_like(batch.bounds)
    tokens = ids, batch.offsets, batch.sent_starts, batch.bounds
    count = _find_spans(*tokens, types.is_space, types.lengths, spans, bounds)
    offsets = list(zip(*spans[:, :count].tolist(), strict=True))
    found = []
    for text, (first, end) in zip(batch.texts, pairwise(bounds.tolist()), strict=True):
        own = offsets[first:end]
        found.append(Sentences(own, [text[start:stop] for start, stop in own]))
    return found


@kernel
def _find_spans(
    ids: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    token_bounds: np.ndarray,
    is_space: np.ndarray,
    lengths: np.ndarray,
    spans: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """Fill `spans` (2, sentences) in characters, and each text's `bounds` in them."""
    count = bounds[0] = 0
    for text in range(len(token_bounds) - 1):
        is_new = True
        for token in range(np.uint64(token_bounds[text]), np.uint64(token_bounds[text + 1])):
            word = np.uint32(ids[token])
            is_new |= starts[token] == START
            if not is_space[word]:
                if is_new:
                    spans[0, count], count, is_new = offsets[token], count + 1, False
                spans[1, np.uint64(count - 1)] = offsets[token] + lengths[word]
        bounds[text + 1] = count
    return count


def explain_gap(
    model: SentenceModel, batch: TokenBatch, found: Boundaries, token: int
) -> tuple[str, list[tuple[str, float]]]:
    """For a batch of one text: a rule's reason, or "model" and the terms of the log odds."""
    if found.rules[token]:
        return REASONS[Rule(found.rules[token])], []
    gaps = found.gaps
    piece = gaps.batch.offsets.searchsorted(batch.offsets[token])
    return "model", model.contributions(gaps, int(piece))
