"""The `maxent_ner` factory."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language

lazy from ..pipeline.ner import MaxentEntityRecognizer


@Language.factory(
    "maxent_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={
        "templates": "default",
        "word_lists": {},
        "trainer": "lbfgs",
        "l2": 1.0,
        "l1": 0.0,
        "scorer": {"@scorers": "spacy.ner_scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_ner(
    nlp: Language,
    name: str,
    templates: str | list[str],
    word_lists: dict[str, list[str]],
    trainer: Any,
    l2: float,
    l1: float,
    scorer: Callable[..., Any] | None,
) -> Any:
    settings = dict(locals())
    return MaxentEntityRecognizer(**settings)
