"""spaCy's scores for categories, with the component's own decisions in place of one threshold."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.scorer import Scorer
from spacy.tokens import Doc
from spacy.training import Example


def score_cats(
    examples: Iterable[Example],
    *,
    labels: Sequence[str],
    multi_label: bool,
    positive_label: str | None = None,
    prefix: str = "",
    **_: Any,
) -> dict[str, Any]:
    """`Scorer.score_cats` on the labelled examples, and `cats_accuracy` for exclusive labels."""
    if multi_label:
        return _score_independent(list(examples), labels, f"{prefix}maxent_labels")
    labelled = [example for example in examples if any(example.reference.cats.values())]
    # A gold label that the model lacks is a mistake, and spaCy would score it as the first label.
    lacking = {
        label: None
        for example in labelled
        if not any(map(example.reference.cats.get, labels))
        for label, value in example.reference.cats.items()
        if value
    }
    scores = Scorer.score_cats(
        labelled,
        "cats",
        labels=[*labels, *lacking],
        multi_label=False,
        positive_label=positive_label,
    )
    return scores | {"cats_accuracy": scores["cats_micro_r"]}


def _score_independent(
    examples: list[Example], labels: Sequence[str], extension: str
) -> dict[str, Any]:
    predicted = {id(example.predicted) for example in examples}

    def decided(doc: Doc, _: str) -> dict[str, float]:
        return dict.fromkeys(doc._.get(extension) or (), 1.0) if id(doc) in predicted else doc.cats

    ranked = Scorer.score_cats(examples, "cats", labels=labels)
    scores = Scorer.score_cats(examples, "cats", labels=labels, getter=decided)
    return scores | {key: ranked[key] for key in ranked if "auc" in key or key == "cats_score"}
