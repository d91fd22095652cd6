"""The `maxent_tagger` factory and its scorer."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.language import Language
from spacy.scorer import Scorer
from spacy.training import Example
from spacy.util import registry

lazy from ..pipeline.tagger import MaxentTagger


@Language.factory(
    "maxent_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={
        "templates": "default",
        "word_lists": {},
        "overwrite": False,
        "trainer": "lbfgs",
        "l2": 1.0,
        "l1": 0.0,
        "scorer": {"@scorers": "spacy_maxent.tagger_scorer.v1"},
    },
    default_score_weights={"tag_acc": 0.5, "pos_acc": 0.5},
)
def make_tagger(
    nlp: Language,
    name: str,
    templates: str | list[str],
    word_lists: dict[str, list[str]],
    overwrite: bool,
    trainer: Any,
    l2: float,
    l1: float,
    scorer: Callable[..., Any] | None,
) -> Any:
    settings = dict(locals())
    return MaxentTagger(**settings)


def score_tags(examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
    """spaCy's `tag_acc` and `pos_acc`. Each is None where the gold Docs lack that column."""
    examples = list(examples)
    return Scorer.score_token_attr(examples, "tag") | Scorer.score_token_attr(examples, "pos")


@registry.scorers("spacy_maxent.tagger_scorer.v1")
def make_tagger_scorer() -> Callable[..., Any]:
    return score_tags
