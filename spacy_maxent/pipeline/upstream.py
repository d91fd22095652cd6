"""Showing a component in training the Docs that it will see in prediction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.tokens import Doc

from .component import Component, batches


def shaping_components(owner: Component) -> list[Any]:
    """The earlier components, less those that only set categories or custom attributes."""
    names = {id(component): name for name, component in owner.nlp.components}

    def may_shape(component: Any) -> bool:
        meta = owner.nlp.get_pipe_meta(names[id(component)])
        is_harmless = all(name == "doc.cats" or "._." in name for name in meta.assigns)
        return meta.retokenizes or not meta.assigns or not is_harmless

    return list(filter(may_shape, owner.earlier_components()))


def with_predictions(docs: Iterable[Doc], components: Sequence[Any]) -> Iterator[tuple[Doc, Doc]]:
    """Pair each Doc with a copy of its bare tokens on which `components` have run."""
    for batch in batches(docs):
        copies: Iterable[Doc] = map(bare_copy, batch)
        for component in components:
            copies = (
                component.pipe(copies) if hasattr(component, "pipe") else map(component, copies)
            )
        yield from zip(batch, copies, strict=True)


def bare_copy(doc: Doc) -> Doc:
    """The tokens of a Doc as a tokenizer leaves them."""
    copy = Doc(
        doc.vocab, words=[token.text for token in doc], spaces=doc.to_array("SPACY").tolist()
    )
    return copy.from_array(["NORM"], doc.to_array("NORM"))
