"""The registered names of the n-gram language model."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

lazy from ..ngram.methods import METHODS
lazy from ..pipeline.ngram_lm import NgramLM, corpus_scores


@Language.factory(
    "ngram_lm",
    default_config={
        "order": 5,
        "smoothing": "kneser_ney",
        "attr": "ORTH",
        "unit": "token",
        "min_count": 1,
        "max_words": None,
        "prune": [],
        "pieces": 8000,
        "sentencepiece": None,
        "memory": None,
        "mapped": False,
        "prefix": "",
        "scorer": {"@scorers": "spacy_maxent.ngram_lm_scorer.v1"},
    },
    assigns=[
        *(
            f"{owner}._.{name}"
            for owner in ("doc", "span")
            for name in ("perplexity", "log10_prob", "oov_rate")
        ),
        "token._.surprisal",
        "token._.matched_order",
    ],
    # spaCy maximises weighted scores and shows them as percentages; neither suits these.
    default_score_weights={"perplexity": None, "oov_rate": None},
)
def make_ngram_lm(
    nlp: Language,
    name: str,
    order: int,
    smoothing: Any,
    attr: str,
    unit: str,
    min_count: int,
    max_words: int | None,
    prune: list[int],
    pieces: int,
    sentencepiece: Any,
    memory: int | str | None,
    mapped: bool,
    prefix: str,
    scorer: Callable | None,
) -> Any:
    return NgramLM(
        nlp, name, order=order, smoothing=smoothing, attr=attr, unit=unit, min_count=min_count,
        max_words=max_words, prune=prune, pieces=pieces, sentencepiece=sentencepiece,
        memory=memory, mapped=mapped, prefix=prefix, scorer=scorer,
    )  # fmt: skip


def score_ngram_lm(examples: Iterable[Example], *, prefix: str = "", **_: Any) -> dict[str, Any]:
    """The perplexity and unknown-word rate of all the predicted Docs as one text."""
    return corpus_scores((example.predicted for example in examples), prefix)


@registry.scorers("spacy_maxent.ngram_lm_scorer.v1")
def make_ngram_lm_scorer() -> Callable:
    return score_ngram_lm


def _smoothing(name: str, **settings: Any) -> Any:
    """A setting of None keeps the method's default, so that each default is written once."""
    return METHODS[name](**{key: value for key, value in settings.items() if value is not None})


@registry.misc("spacy_maxent.KneserNey.v1")
def kneser_ney(discounts: list[float] | None = None) -> Any:
    return _smoothing("kneser_ney", discounts=discounts)


@registry.misc("spacy_maxent.Katz.v1")
def katz(max_count: int | None = None) -> Any:
    return _smoothing("katz", max_count=max_count)


@registry.misc("spacy_maxent.Backoff.v1")
def backoff(share: float | None = None, cutoff: int | None = None) -> Any:
    return _smoothing("backoff", share=share, cutoff=cutoff)


@registry.misc("spacy_maxent.Interpolation.v1")
def interpolation(weights: list[float] | None = None, held_out: float | None = None) -> Any:
    return _smoothing("interpolation", weights=weights, held_out=held_out)


@registry.misc("spacy_maxent.Lidstone.v1")
def lidstone(added: float | None = None) -> Any:
    return _smoothing("lidstone", added=added)


@registry.misc("spacy_maxent.AbsoluteDiscount.v1")
def absolute_discount(discount: float | None = None) -> Any:
    return _smoothing("absolute", discount=discount)


@registry.misc("spacy_maxent.LinearDiscount.v1")
def linear_discount(discount: float | None = None) -> Any:
    return _smoothing("linear_discount", discount=discount)


@registry.misc("spacy_maxent.MaxEnt.v1")
def maxent(
    skip: bool | None = None,
    classes: int | None = None,
    variance: float | None = None,
    trainer: Any = None,
) -> Any:
    return _smoothing("maxent", skip=skip, classes=classes, variance=variance, trainer=trainer)
