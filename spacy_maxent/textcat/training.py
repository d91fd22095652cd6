"""Training: tune on held-out texts, then fit on all of them from a warm start."""

from dataclasses import replace

import numpy as np

from ..loglinear import LinearModel
from .calibration import Blend, HeldOutLabels, tune_thresholds
from .design import FeatureLayout
from .encoder import EncoderWeights
from .examples import Examples
from .folds import Regression, TrainingSettings, make_folds, with_selected_features
from .model import TextcatModel, least_known
from .precision import count_outcomes
from .router import Router, Verdicts, familiarity_limit, judge
from .tuning import Tuning
from .weights import Weights

# With more n-grams than this, those of only one text take most memory and add little.
_MAX_WITH_SINGLES = 300_000
# More held-out texts than this would hardly narrow the bounds of a precision.
_TEXTS_FOR_PRECISION = 20_000


class Training:
    """Tunes on construction. `verdicts` are then those of the held-out texts in `rows`.

    With `folds`, every text is held out once. `for_precision` holds out as many as are useful.
    """

    def __init__(
        self,
        examples: Examples,
        settings: TrainingSettings,
        folds: int | None = None,
        for_precision: bool = False,
    ) -> None:
        kept = examples.impersonal()
        if len(examples.features) > _MAX_WITH_SINGLES:
            kept &= examples.in_several(np.arange(len(examples.truth)))
            examples = replace(examples, lacks_singles=True)
        self.examples = examples = examples.keep(kept).weighted(settings.class_weights)
        blends = settings.naive_bayes and examples.features.values == "tfidf"
        self.settings = replace(settings, naive_bayes=blends and not settings.is_selective)
        thorough = bool(folds or for_precision)
        self.held_out = make_folds(examples, folds, thorough)
        if not folds and self.held_out:
            del self.held_out[1 + _TEXTS_FOR_PRECISION // len(self.held_out[0]) :]
        self._tuning = Tuning(examples, self.held_out, self.settings)
        self.rows, scores, known = self._tuning.out_of_fold(thorough)
        known = known.clip(least_known(settings.is_selective, examples.numbers, examples.encoder))
        self.verdicts = judge(scores, known, examples.multilabel)
        self.router = self._fit_router(self.verdicts)

    def model(self) -> TextcatModel:
        """Fit on all texts. This lets go of the folds, so it can be called once."""
        examples, settings, tuning = self.examples, self.settings, self._tuning
        everything = np.arange(len(examples.truth))
        if tuning.folds:
            examples = tuning.folds[0].layout.examples
        elif settings.is_selective:
            examples = with_selected_features(examples, everything[:0], settings)
        layout = FeatureLayout(examples, everything, settings.is_selective)
        record, blend, penalties = tuning.record(), tuning.blend, tuning.penalties
        starts: list = tuning.starts or [None] * len(penalties)
        if tuning.folds:
            starts[0] = layout.spread(starts[0], tuning.folds[0].layout)
        del tuning, self._tuning

        regressions = [Regression.of_ngrams(layout, everything, settings)]
        if examples.vectors.size:
            regressions.append(Regression.of_vectors(examples, everything))
        for regression, start in zip(regressions, starts, strict=True):
            regression.weights = start
        fits = [own.fit(l2, warn=True) for own, l2 in zip(regressions, penalties, strict=True)]
        report = regressions[0].report
        record |= report.to_dict() | {"objectives": report.objectives}
        weights, number_weights = self._blend_weights(layout, fits, blend)
        intercepts = blend.factors[: len(fits)] @ np.array([fit.intercepts for fit in fits])
        encoder: EncoderWeights | None = examples.encoder
        if encoder is not None:
            encoder = replace(encoder, weights=blend.factors[1] * encoder.weights * fits[1].dense())
        return TextcatModel(
            features=examples.features,
            weights=weights,
            numbers=examples.numbers,
            number_weights=number_weights,
            encoder=encoder,
            intercepts=intercepts + blend.shifts,
            router=self.router,
            is_selective=settings.is_selective,
            usual_factors=np.array(layout.usual_factors()),
            training=record,
        )

    def _fit_router(self, verdicts: Verdicts) -> Router:
        examples, rows = self.examples, self.rows
        truth = examples.truth[rows]
        thresholds = np.zeros(len(examples.labels))
        if examples.multilabel:
            labels = HeldOutLabels(truth, examples.loss_weights[rows], True)
            thresholds = tune_thresholds(verdicts.probabilities, labels)
        is_right = truth[np.arange(len(rows)), verdicts.best]
        # A model of a few features knows little of any text.
        limit = -np.inf if self.settings.is_selective else familiarity_limit(verdicts, is_right)
        router = Router(examples.labels, examples.multilabel, thresholds, limit, None)
        stated = None if examples.known is None else examples.known[rows]
        outcomes = count_outcomes(
            router.chosen(verdicts), verdicts.probabilities, truth, stated, examples.weights[rows]
        )
        return replace(router, outcomes=outcomes)

    def _blend_weights(
        self, layout: FeatureLayout, fits: list[LinearModel], blend: Blend
    ) -> tuple[Weights, np.ndarray]:
        """The weights of the n-grams, with their scales moved in and zeros dropped, and of the
        document features."""
        pairs, is_gram = layout.pairs, layout.is_gram
        blended = blend.factors[0] * fits[0].weights
        if self.settings.naive_bayes:
            bayes, groups = layout.naive_bayes()
            blended += np.append(blend.factors[len(fits) :], np.float32(0))[groups] * bayes
        of_grams = is_gram[layout.owners]
        kept = of_grams & (blended != 0)
        sizes = np.bincount(layout.owners[kept], minlength=pairs.n_features)[is_gram]
        weights = Weights(
            np.append(0, sizes.cumsum(dtype=np.int64)),
            pairs.labels[kept],
            (blended * layout.gains[layout.owners])[kept],
            layout.scales[is_gram],
            pairs.n_labels,
        )
        return weights, blended[~of_grams].reshape(-1, pairs.n_labels)
