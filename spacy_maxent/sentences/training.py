"""Fitting a sentence model from scratch, and adapting one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..features.identifiers import private_words
from ..features.space import FeatureSpace
from ..loglinear import BinaryEvents, SparseDesign, Trainer
from .abbreviations import Abbreviations
from .describe import sentence_context, template_columns
from .gaps import Gaps
from .gold import GoldBatch, starts_on_words
from .masking import mask_identifiers
from .model import OPEN, SCREEN_CELLS, SentenceModel
from .presets import PRESETS
from .rules import REVISION, Rule
from .scan import (
    ALL_GAPS,
    CELL,
    CONTEXTS,
    EVENT_TOKEN,
    GAP,
    OPEN_GAP,
    PLAIN_GAPS,
    SCREEN_SHAPE,
    SIDES,
    STOP,
    WORD,
    Gap,
    Stop,
)
from .word_classes import KIND_BITS, WordClasses
from .word_usage import learn_word_classes

# A cell of the screen is settled once its boundaries are surely rarer than this, or the gaps
# that are none.
_SETTLED_BELOW = 0.004
_SURE_WITHIN = 0.002
# Every so many settled gaps are trained on too, for the sake of cells that training never met.
_SETTLED_SAMPLE = 40
# A kind of whitespace must be seen this often to be told from a space.
_MIN_GAP_COUNT = 3
# A few hundred sentences overfit easily, so their correction is held this much more firmly.
_ADAPTING_PENALTY = 5
_ALL_OPEN = np.full(SCREEN_CELLS, OPEN, np.float32)


@dataclass
class GoldCorpus:
    """Annotated text, how much it counts, and its language's abbreviations."""

    gold: GoldBatch
    abbreviations: Abbreviations
    weight: float = 1.0
    # How much more a boundary counts that has neither a stop nor a line break.
    unmarked_weight: float = 1.0


@dataclass(frozen=True)
class PenalisedTrainer:
    """The trainer and its penalties, which are set against the summed loss of the gaps."""

    trainer: Trainer
    l2: float
    l1: float = 0.0

    def fit(self, events: BinaryEvents, total_weight: float) -> tuple[np.ndarray, float, dict]:
        fit = self.trainer.fit(events, l2=self.l2 / total_weight, l1=self.l1 / total_weight)
        model = events.model(fit.weights)
        report = fit.report.to_dict() | {"objectives": fit.report.objectives}
        return model.weights, float(model.intercepts[0]), report


def fit_model(
    corpus: GoldCorpus, templates: list[str], trainer: PenalisedTrainer, base: SentenceModel | None
) -> SentenceModel:
    """A model from scratch, or a correction of `base`."""
    reads = template_columns(base.space.templates if base else templates)
    corpus = replace(corpus, gold=mask_identifiers(corpus.gold, public_words(corpus), reads))
    classes = learn_word_classes([corpus.gold], corpus.abbreviations)
    if base is None:
        if templates == PRESETS["classic"]:  # the published model, with none of our rules
            classes = WordClasses(classes.groups, classes.usage, classes.given, revision=1)
        return train([corpus], classes, templates, trainer)
    known = base.classes
    classes = WordClasses(
        {**classes.groups, **known.groups}, known.usage, classes.given, known.revision
    )
    return adapt(base, corpus, classes, trainer)


def public_words(corpus: GoldCorpus) -> set[str]:
    """The words that a model of this corpus may keep."""
    return private_words(corpus.gold.batch)[0] | set(corpus.abbreviations.groups(REVISION))


def train(
    corpora: Sequence[GoldCorpus],
    classes: WordClasses,
    templates: list[str],
    trainer: PenalisedTrainer,
    max_features: int | None = None,
) -> SentenceModel:
    space = FeatureSpace(templates, sentence_context(classes))
    screen, known_gaps = _learn_screen(corpora, classes)
    sample = _SETTLED_SAMPLE
    if templates == PRESETS["classic"]:
        screen, known_gaps, sample = _classic_screen(), PLAIN_GAPS, 0
    space, ids, outcomes, weights = _collect(space, corpora, classes, screen, known_gaps, sample)

    def fit(kept: np.ndarray) -> tuple[np.ndarray, float, dict]:
        numbers = np.full(len(space) + 1, -1, np.int32)
        numbers[kept] = np.arange(len(kept))
        design = SparseDesign.from_table(numbers[ids], len(kept))
        return trainer.fit(BinaryEvents(design, outcomes, weights=weights), weights.sum())

    kept = np.arange(len(space))
    fitted, intercept, report = fit(kept)
    if max_features is not None and len(kept) > max_features:
        kept = np.sort(np.argsort(-np.abs(fitted), kind="stable")[:max_features])
        fitted, intercept, report = fit(kept)
    space = FeatureSpace(templates, sentence_context(classes), space.to_state())
    space, fitted = _drop_zeros(space, kept, fitted)
    return SentenceModel(classes, space, fitted, intercept, screen, known_gaps, report)


def adapt(
    base: SentenceModel, corpus: GoldCorpus, classes: WordClasses, trainer: PenalisedTrainer
) -> SentenceModel:
    """Fit a correction to `base`. The penalty pulls towards its weights, so the rest stays."""
    screen = base.screen.copy()
    # A correction opens the screen for its two kinds of token, whatever their flags and context.
    by_flags = (len(CONTEXTS), SIDES // 2, 2, -1, SIDES // 2, 2)
    totals, boundaries, _ = _count_cells([corpus], classes)
    wrong = np.where(screen > 0.5, totals - boundaries, boundaries).reshape(by_flags)
    np.copyto(screen.reshape(by_flags), OPEN, where=wrong.any(axis=(0, 2, 5), keepdims=True))
    space = FeatureSpace(base.space.templates, sentence_context(classes), base.space.to_state())
    space, ids, outcomes, weights = _collect(
        space, [corpus], classes, screen, base.known_gaps, _SETTLED_SAMPLE
    )
    prior = np.zeros(len(space) + 1, np.float32)
    prior[: len(base.space)] = base.weights[:-1]
    offsets = prior[ids].sum(axis=1) + base.intercept
    design = SparseDesign.from_table(ids, len(space))
    events = BinaryEvents(design, outcomes, weights=weights, offsets=offsets, intercept=False)
    change, _, report = replace(trainer, l2=trainer.l2 * _ADAPTING_PENALTY).fit(
        events, weights.sum()
    )
    space, fitted = _drop_zeros(space, np.arange(len(space)), prior[:-1] + change)
    return replace(base, classes=classes, space=space, weights=fitted, screen=screen, report=report)


def _drop_zeros(
    space: FeatureSpace, features: np.ndarray, weights: np.ndarray
) -> tuple[FeatureSpace, np.ndarray]:
    used = weights != 0
    return space.keep(features[used]), np.append(weights[used], np.float32(0))


def _scan(gold: GoldBatch, classes: WordClasses, known_gaps: int) -> tuple[Gaps, np.ndarray]:
    """The gaps, with an event for each that no rule holds, and the gold mark of each event."""
    gaps, starts = Gaps(gold.batch, classes, _ALL_OPEN, known_gaps), gold.starts
    if view := gaps.view:
        if view.original is not None:  # the gold marks say nothing of a token's inside
            starts = np.where(view.original, starts[view.original.cumsum() - 1], 0)
        starts = starts_on_words(starts, gaps.traits[gaps.batch.ids] & KIND_BITS == 0)
        view.apply_rules(gaps.probabilities, gaps.rules)
        starts[np.isin(gaps.rules, (Rule.CODE, Rule.TABLE_ROW, Rule.RECORD))] = 0
    return gaps, starts[gaps.events[:, EVENT_TOKEN]]


def _count_cells(corpora: Sequence[GoldCorpus], classes: WordClasses) -> tuple[np.ndarray, ...]:
    """The gaps and the boundaries in each cell, and the gaps of each kind of whitespace."""
    totals, boundaries, whitespace = np.zeros(SCREEN_CELLS), np.zeros(SCREEN_CELLS), np.zeros(8)
    for corpus, own in _with_classes(corpora, classes):
        gaps, gold = _scan(corpus.gold, own, ALL_GAPS)
        words = gaps.events[gold != 0, WORD]
        cells = gaps.layout[CELL, words]
        totals += corpus.weight * np.bincount(cells, minlength=SCREEN_CELLS)
        boundaries += corpus.weight * np.bincount(cells, gold[gold != 0] == 1, SCREEN_CELLS)
        whitespace += np.bincount(gaps.layout[GAP, words], minlength=len(whitespace))
    return totals, boundaries, whitespace


def _with_classes(
    corpora: Sequence[GoldCorpus], classes: WordClasses
) -> Iterator[tuple[GoldCorpus, WordClasses]]:
    """Each corpus with the word classes of its language."""
    for corpus in corpora:
        if corpus.abbreviations is not classes.given:
            classes = classes.with_abbreviations(corpus.abbreviations)
        yield corpus, classes


def _learn_screen(corpora: Sequence[GoldCorpus], classes: WordClasses) -> tuple[np.ndarray, int]:
    totals, boundaries, whitespace = _count_cells(corpora, classes)
    totals, boundaries = totals.reshape(SCREEN_SHAPE), boundaries.reshape(SCREEN_SHAPE)
    rates = (boundaries + 0.25) / (totals + 0.5)
    pooled = (boundaries.sum(axis=0) + 0.25) / (totals.sum(axis=0) + 0.5)
    screen = np.where(
        rates < _SETTLED_BELOW, rates, np.where(pooled < _SETTLED_BELOW, pooled, OPEN)
    )
    # After a stop or a line break, only sure boundaries are settled, and only in a context.
    screen[:, :, OPEN_GAP] = np.where(rates > 1 - _SURE_WITHIN, rates, OPEN)[:, :, OPEN_GAP]
    screen[0, :, OPEN_GAP] = OPEN
    known = sum(1 << int(gap) for gap in np.flatnonzero(whitespace >= _MIN_GAP_COUNT))
    return screen.astype(np.float32).ravel(), PLAIN_GAPS | known


def _classic_screen() -> np.ndarray:
    """Only gaps after a stop are candidates."""
    screen = _ALL_OPEN.copy()
    screen.reshape(SCREEN_SHAPE)[:, :, :2] = 1e-9
    return screen


def _collect(
    space: FeatureSpace,
    corpora: Sequence[GoldCorpus],
    classes: WordClasses,
    screen: np.ndarray,
    known_gaps: int,
    sample: int,
) -> tuple[FeatureSpace, np.ndarray, np.ndarray, np.ndarray]:
    """The grown space, and the feature ids, outcome and weight of each training event."""
    ids, outcomes, weights = [], [], []
    for corpus, own in _with_classes(corpora, classes):
        if own is not classes:
            classes, space = own, _in_context(space, own)
        gaps, gold = _scan(corpus.gold, classes, known_gaps)
        # Sure boundaries are few, and teach the model what sentences start with.
        chosen = np.abs(screen[gaps.layout[CELL, gaps.events[:, WORD]]]) > 0.5
        if sample:
            chosen[::sample] = True
        chosen &= gold != 0
        ids.append(gaps.feature_ids(space, gaps.events[chosen]))
        outcomes.append(gold[chosen] == 1)
        events = gaps.events[chosen]
        is_unmarked = (events[:, STOP] == Stop.NONE) & (
            gaps.layout[GAP, events[:, WORD]] == Gap.SPACE
        )
        weights.append(
            corpus.weight * np.where(is_unmarked & outcomes[-1], corpus.unmarked_weight, 1)
        )
    if not any(map(len, ids)):
        raise ValueError("These templates decide only after stops, and the training text has none.")
    return space, np.concatenate(ids), np.concatenate(outcomes), np.concatenate(weights)


def _in_context(space: FeatureSpace, classes: WordClasses) -> FeatureSpace:
    """The same growing space, whose attributes read other word classes."""
    values = {"values": {name: own.strings for name, own in space.values.items()}, "features": None}
    other = FeatureSpace(space.templates, sentence_context(classes), values)
    other.index = space.index
    return other
