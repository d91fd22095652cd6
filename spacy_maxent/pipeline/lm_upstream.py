"""Giving the language model in training the tokens and sentences that it will score."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from spacy.tokens import Doc

from .component import Component
from .upstream import with_predictions


def shaping_components(lm: Component) -> list[Any]:
    """The earlier components, less those that only set categories or custom attributes."""
    names = {id(component): name for name, component in lm.nlp.components}

    def may_shape(component: Any) -> bool:
        meta = lm.nlp.get_pipe_meta(names[id(component)])
        is_harmless = all(name == "doc.cats" or "._." in name for name in meta.assigns)
        return meta.retokenizes or not meta.assigns or not is_harmless

    return list(filter(may_shape, lm.earlier_components()))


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
