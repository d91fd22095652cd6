"""Training: tune on held-out texts, then fit on all of them from a warm start."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..loglinear import LinearModel, select_features
from .calibration import tune_thresholds
from .design import Layout
from .examples import Examples
from .model import TextcatModel
from .scores import probabilities
from .tuning import Part, Settings, Tuning, held_out_rows
from .weights import Weights

# With more n-grams than this, those of only one text take most memory and add little.
_MAX_WITH_SINGLES = 300_000


def train(examples: Examples, settings: Settings) -> TextcatModel:
    everything = np.arange(len(examples.truth))
    if len(examples.features) > _MAX_WITH_SINGLES:
        examples = replace(examples.keep(examples.in_several(everything)), lacks_singles=True)
    else:
        examples = examples.keep(np.ones(len(examples.features), bool))
    weights = _weights(examples, settings.class_weights)
    blends = settings.naive_bayes and examples.features.values == "tfidf"
    settings = replace(settings, naive_bayes=blends and not settings.is_selective)
    held_out = held_out_rows(examples)
    if settings.is_selective:
        # The other folds have had a say in the choice, so they would flatter it.
        held_out = held_out[:1]
        examples = examples.keep(_selected(examples, held_out, weights, settings))

    tuning = Tuning(examples, held_out, weights, settings)
    l2, blend, parts = tuning.search()
    thresholds = np.zeros(len(examples.labels))
    if examples.multilabel:
        thresholds = tune_thresholds(probabilities(blend.scores(parts), True), tuning.held_out)
    record = tuning.record(l2, blend)
    layout = Layout(examples, everything, settings.is_selective)
    start = layout.spread(tuning.best, tuning.folds[0].layout) if tuning.folds else None
    del tuning

    fit = Part(layout, everything, weights, settings)
    fitted, report = settings.trainer.fit(fit.events, start=start, **fit.penalties(l2))
    record |= report.to_dict() | {"objectives": report.objectives}
    linear = fit.events.model(fitted)
    blended = blend.factors[0] * linear.weights
    if settings.naive_bayes:
        bayes, groups = layout.naive_bayes()
        blended += np.append(blend.factors[1:], np.float32(0))[groups] * bayes
    linear = LinearModel(linear.pairs, blended, blend.factors[0] * linear.intercepts + blend.shifts)
    return _assemble(layout, linear, thresholds, settings.is_selective, record)


def _selected(
    examples: Examples, held_out: list[np.ndarray], weights: np.ndarray, settings: Settings
) -> np.ndarray:
    """A mask of the n-grams that fit in `max_features` or, without that, survive `l1`."""
    rows = np.delete(np.arange(len(weights)), held_out[0] if held_out else [])
    layout = Layout(examples, rows)
    fit = Part(layout, rows, weights, settings)
    penalties = fit.penalties(settings.first_l2(examples))
    if settings.max_features:
        chosen = select_features(
            fit.events,
            settings.max_features,
            held_out=Part(layout, held_out[0], weights, settings).events if held_out else None,
            trainer=settings.trainer,
            l2=penalties["l2"],
        )
    else:
        fitted = settings.trainer.fit(fit.events, warn=False, **penalties).weights
        chosen = layout.owners[fit.events.model(fitted).weights != 0]
    if not len(chosen):
        raise ValueError("No feature is worth its penalty. Lower `l1` or `l2`, or add texts.")
    mask = np.zeros(layout.pairs.n_features, bool)
    mask[chosen] = True
    return mask[layout.is_gram]


def _weights(examples: Examples, class_weights: str | Mapping[str, float] | None) -> np.ndarray:
    """float32 (texts, 1), or (texts, labels) for independent labels: how much each counts."""
    truth, known, weights = examples.truth, examples.known, examples.weights[:, None]
    factors = np.ones(len(examples.labels))
    if isinstance(class_weights, Mapping):
        if unknown := sorted(set(class_weights) - set(examples.labels)):
            raise ValueError(
                f"`class_weights` names {unknown}, but the labels are {examples.labels[:20]}."
            )
        factors = np.array([class_weights.get(label, 1.0) for label in examples.labels])
    elif class_weights == "balanced":
        positive = np.einsum("tl,t->l", truth, examples.weights)
        others = 1 if known is None else np.einsum("tl,t->l", known & ~truth, examples.weights)
        factors = np.divide(others, positive, out=factors, where=(positive > 0) & (others > 0))
    if known is None:
        weights = weights * factors[truth.argmax(axis=1), None]
    else:
        weights = weights * np.where(truth, factors, known)
    return (weights / weights[weights > 0].mean()).astype(np.float32)


def _assemble(
    layout: Layout,
    linear: LinearModel,
    thresholds: np.ndarray,
    is_selective: bool,
    record: dict[str, Any],
) -> TextcatModel:
    """Move the scales into the weights, and drop the weights that are 0."""
    examples, pairs, is_gram = layout.examples, layout.pairs, layout.is_gram
    of_numbers = linear.weights[~is_gram[layout.owners]].reshape(-1, pairs.n_labels)
    kept = is_gram[layout.owners] & (linear.weights != 0)
    sizes = np.bincount(layout.owners[kept], minlength=pairs.n_features)[is_gram]
    weights = Weights(
        np.append(0, sizes.cumsum(dtype=np.int64)),
        pairs.labels[kept],
        (linear.weights * layout.gains[layout.owners])[kept],
        layout.scales[is_gram],
        pairs.n_labels,
    )
    return TextcatModel(
        labels=examples.labels,
        multilabel=examples.multilabel,
        features=examples.features,
        weights=weights,
        numbers=examples.numbers,
        number_weights=of_numbers,
        intercepts=linear.intercepts,
        thresholds=thresholds,
        is_selective=is_selective,
        usual_factors=np.array(layout.usual_factors()),
        training=record,
    )
