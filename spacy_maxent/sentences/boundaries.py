"""The sentence boundaries of a batch: the model's probabilities, under the user's settings."""

from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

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
    firsts = (batch.sent_starts == START).nonzero()[0]
    starts, bounds = batch.offsets[firsts].tolist(), firsts.searchsorted(batch.bounds).tolist()
    found = []
    for text, (first, last) in zip(batch.texts, pairwise(bounds), strict=True):
        offsets, sentences = [], []
        for start, end in pairwise([*starts[first:last], len(text)]):
            padded = text[start:end].rstrip()
            if sentence := padded.lstrip():
                end = start + len(padded)
                offsets.append((end - len(sentence), end))
                sentences.append(sentence)
        found.append(Sentences(offsets, sentences))
    return found


def explain_gap(
    model: SentenceModel, batch: TokenBatch, found: Boundaries, token: int
) -> tuple[str, list[tuple[str, float]]]:
    """For a batch of one text: a rule's reason, or "model" and the terms of the log odds."""
    if found.rules[token]:
        return REASONS[Rule(found.rules[token])], []
    gaps = found.gaps
    piece = gaps.batch.offsets.searchsorted(batch.offsets[token])
    return "model", model.contributions(gaps, int(piece))
