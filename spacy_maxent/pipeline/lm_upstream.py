"""Giving the language model in training the tokens and sentences that it will score."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from spacy.tokens import Doc

from .component import Component
from .upstream import shaping_components, with_predictions


def has_untrained_network(lm: Component) -> bool:
    """While spaCy initializes a pipeline, the trainable components that it runs are random."""
    enabled = [component for _, component in lm.nlp.pipeline]
    return any(
        getattr(component, "is_trainable", False) and component in enabled
        for component in shaping_components(lm)
    )


def as_scored(docs: Iterable[Doc], components: list[Any], source: str) -> Iterator[Doc]:
    """Copies of the Docs after `components`. A `source` column that none of them set is kept."""
    if not components:
        yield from docs
        return
    for doc, copy in with_predictions(docs, components):
        if source != "ORTH" and len(copy) == len(doc) and not copy.to_array(source).any():
            columns: Any = [source, "ENT_IOB"] if source == "ENT_TYPE" else [source]
            copy.from_array(columns, cast(Any, doc.to_array(columns)))
        yield copy
