"""The `maxent_sentencizer` factory."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language

lazy from ..pipeline.sentencizer import MaxentSentencizer


@Language.factory(
    "maxent_sentencizer",
    assigns=["token.is_sent_start", "doc.sents", "token._.sent_start_prob"],
    retokenizes=True,
    default_config={
        "threshold": 0.5,
        "newlines": "auto",
        "abbreviations": [],
        "max_tokens": None,
        "overwrite": False,
        "split_tokens": True,
        "prefix": "",
        "templates": "default",
        "adapt": False,
        "trainer": "lbfgs",
        "l2": 1.0,
        "l1": 0.0,
        "scorer": {"@scorers": "spacy.senter_scorer.v1"},
    },
    default_score_weights={"sents_f": 1.0, "sents_p": 0.0, "sents_r": 0.0},
)
def make_sentencizer(
    nlp: Language,
    name: str,
    threshold: float,
    newlines: str,
    abbreviations: list[str],
    max_tokens: int | None,
    overwrite: bool,
    split_tokens: bool,
    prefix: str,
    templates: str | list[str],
    adapt: bool,
    trainer: Any,
    l2: float,
    l1: float,
    scorer: Callable[..., Any] | None,
) -> Any:
    settings = dict(locals())
    return MaxentSentencizer(**settings)
