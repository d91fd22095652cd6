"""The `maxent_textcat` factory, its scorer and its encoder."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

lazy from ..pipeline.textcat import MaxentTextcat
lazy from ..textcat.encoder import SentenceTransformerEncoder
lazy from ..textcat.spacy_scorer import score_cats

_UNWEIGHTED = ["score_desc", "accuracy", "macro_auc", "f_per_type"] + [
    f"{mean}_{measure}" for mean in ("micro", "macro") for measure in "prf"
]


@Language.factory(
    "maxent_textcat",
    assigns=["doc.cats", "doc._.maxent_labels"],
    default_config={
        "multilabel": False,
        "templates": "default",
        "values": None,
        "doc_features": None,
        "encoder": None,
        "min_confidence": 0.0,
        "target_precision": None,
        "other_label": None,
        "class_weights": None,
        "example_weight": None,
        "trainer": "lbfgs",
        "l2": None,
        "l1": 0.0,
        "max_features": None,
        "naive_bayes": True,
        "positive_label": None,
        "prefix": "",
        "scorer": {"@scorers": "spacy_maxent.textcat_scorer.v1"},
    },
    default_score_weights={
        "cats_score": 1.0,
        **{f"cats_{name}": None for name in _UNWEIGHTED},
    },
)
def make_textcat(
    nlp: Language,
    name: str,
    multilabel: bool,
    templates: str | list[str],
    values: str | None,
    doc_features: Callable[..., Any] | None,
    encoder: Callable[..., Any] | None,
    min_confidence: float,
    target_precision: float | None,
    other_label: str | None,
    class_weights: Any,
    example_weight: Callable[..., Any] | None,
    trainer: Any,
    l2: float | None,
    l1: float,
    max_features: int | None,
    naive_bayes: bool,
    positive_label: str | None,
    prefix: str,
    scorer: Callable[..., Any] | None,
) -> Any:
    settings = dict(locals())
    return MaxentTextcat(**settings)


def score_textcat(examples: Iterable[Example], **options: Any) -> dict[str, Any]:
    return score_cats(examples, **options)


@registry.scorers("spacy_maxent.textcat_scorer.v1")
def make_textcat_scorer() -> Callable:
    return score_textcat


@registry.misc("spacy_maxent.SentenceTransformer.v1")
def make_sentence_transformer(name: str) -> Callable:
    """`name` is a model on the Hugging Face Hub, or a folder."""
    return SentenceTransformerEncoder(name)
