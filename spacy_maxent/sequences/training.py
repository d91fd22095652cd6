"""Fitting a labeller to words with gold labels."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..features.identifiers import private_words
from ..features.space import FeatureSpace
from ..loglinear import MulticlassEvents, SparseDesign, Trainer
from .model import (
    MAX_LABELS,
    Labeller,
    SentenceBatch,
    chained_templates,
    feature_ids,
    previous_labels,
    transition_keys,
)
from .words import LEARNED, Tables, outline, sequence_context, usual_values

# Training holds about 20 bytes for each.
MAX_SCORES = 400_000_000
_FOLDS, _FOLD_RUN = 5, 500
# From this many words on, features that occur once are dropped: half the size, as accurate.
_PRUNE_FROM = 5000


@dataclass(frozen=True)
class Recipe:
    """A component's settings. The penalties are set against the summed loss of the words."""

    templates: list[str]
    word_lists: Tables
    trainer: Trainer
    l2: float
    l1: float

    def new_tables(self) -> Tables:
        return {name: {} for name in LEARNED} | self.word_lists

    def new_space(self, tables: Tables | None = None) -> FeatureSpace:
        return FeatureSpace(self.templates, sequence_context(tables or self.new_tables()))


def train(
    recipe: Recipe,
    sentences: SentenceBatch,
    labels: list[str],
    gold: np.ndarray,
    weights: np.ndarray | None = None,
) -> Labeller:
    """`gold` has the label of each word of `sentences`, or MISSING. `weights` has one per label."""
    known = gold >= 0
    n_events, n_labels = np.count_nonzero(known), len(labels)
    if n_labels > MAX_LABELS or n_events * n_labels > MAX_SCORES:
        raise ValueError(
            f"The data has {n_labels:,} labels on {n_events:,} words. Limits are {MAX_LABELS:,} "
            f"labels, and {MAX_SCORES:,} for labels times words. Merge labels or use fewer Docs."
        )
    tables = recipe.new_tables()
    space = recipe.new_space(tables)
    public, private = private_words(sentences.batch)
    ids = _held_out_features(space, tables, sentences, private, labels, gold)[known]
    kept = np.bincount(ids.ravel(), minlength=len(space)) >= (1 if n_events < _PRUNE_FROM else 2)
    kept &= ~space.reveals(private, public)
    space, ids = space.keep(kept), np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)[ids]

    chained = chained_templates(space)
    previous = previous_labels(gold, sentences.opens, n_labels)[known]
    rows = transition_keys(ids[:, chained], previous, n_labels)
    keys, numbers = np.unique(rows[rows >= 0], return_inverse=True)
    rows[rows >= 0] = len(space) + numbers
    ids[:, chained] = rows

    design = SparseDesign.from_table(ids, len(space) + len(keys))
    counted = None if weights is None else weights[gold[known]]
    events = MulticlassEvents(design, gold[known], n_labels, weights=counted, pairs="filled")
    fit = recipe.trainer.fit(events, l2=recipe.l2 / n_events, l1=recipe.l1 / n_events)
    report = fit.report.to_dict() | {"objectives": fit.report.objectives, "words": int(n_events)}
    return Labeller(labels, tables, space, keys, events.model(fit.weights), report)


def _held_out_features(
    space: FeatureSpace,
    tables: Tables,
    sentences: SentenceBatch,
    private: set[str],
    labels: list[str],
    gold: np.ndarray,
) -> np.ndarray:
    """The feature ids of all words. Leaves in `tables` what the whole data says of each word.

    Each fold sees tables that were learned from the others. Or else a word's usual labels would
    always hold the right one, and the model would never meet an unknown word.
    """
    batch, words = sentences.batch, sentences.words
    strings = list(map(batch.types.strings.__getitem__, batch.ids[words.tokens].tolist()))
    texts, text_ids = _numbered(strings, np.arange(len(strings)))
    is_public = np.array([text not in private for text in texts], bool)[text_ids]
    lowers, lower_ids = _numbered([text.lower() for text in texts], text_ids)
    cases, case_ids = _numbered([outline(text)[:2] for text in texts], text_ids)
    evidence = (labels, gold, gold >= 0), (cases, case_ids, ~sentences.opens)

    def learn(chosen: np.ndarray) -> None:
        for name, (names, values, counts) in zip(LEARNED, evidence, strict=True):
            used = chosen & counts & is_public
            tables[name].clear()
            tables[name].update(usual_values(lowers, names, lower_ids[used], values[used]))

    folds = _folds(text_ids, words.bounds)
    ids = np.empty((len(gold), len(space.templates)), np.int32)
    for fold in np.unique(folds):
        inside = folds == fold
        learn(~inside)
        space.forget_words()
        ids[inside] = feature_ids(space, sentences, np.flatnonzero(inside).astype(np.int32))
    learn(np.ones(len(gold), bool))
    return ids


def _folds(words: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Runs of words, as a name tends to recur within a text. Equal sentences share their folds."""
    places: dict[bytes, int] = {}
    shifts, size = [], 0
    for start, end in pairwise(bounds.tolist()):
        place = places.setdefault(words[start:end].tobytes(), size)
        size = max(size, place + end - start)
        shifts.append(place - start)
    positions = np.arange(len(words)) + np.repeat(shifts, np.diff(bounds))
    return positions // min(_FOLD_RUN, -(-size // _FOLDS)) % _FOLDS


def _numbered(values: list[str], ids: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct values, and the number among them of each of `values[ids]`."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), np.array([numbers[value] for value in values], np.int64)[ids]
