"""Giving the categorizer in training the tokens and annotations that it will see in prediction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from spacy.language import FactoryMeta
from spacy.tokens import Doc
from spacy.training import Example

from ..settings import check_float
from .component import Component
from .upstream import shaping_components, with_predictions


class Upstream:
    """The earlier components that a categorizer's features depend on.

    `annotations` are the columns that its templates read. Its `doc_features` may read anything.
    """

    def __init__(
        self, textcat: Component, annotations: Sequence[str], reads_anything: bool, is_new: bool
    ) -> None:
        nlp = textcat.nlp
        self.annotations = annotations
        earlier = textcat.earlier_components() if reads_anything else shaping_components(textcat)
        retokenizes = any(
            component in earlier and _may_retokenize(component, nlp.get_pipe_meta(name))
            for name, component in nlp.components
        )
        # While spaCy initializes a pipeline, the networks that it will train are still random.
        random = [
            component
            for _, component in nlp.pipeline
            if is_new and component in earlier and getattr(component, "is_trainable", False)
        ]
        self.has_random = bool(random)
        needed = annotations or reads_anything or retokenizes
        self.components: list[Any] = [item for item in earlier if needed and item not in random]

    def training_doc(self, example: Example) -> Doc:
        """The predicted tokens, with the reference's categories and extensions."""
        reference, predicted = example.reference, example.predicted
        same_tokens = np.array_equal(reference.to_array("ORTH"), predicted.to_array("ORTH"))
        if same_tokens or self._stands_in(reference):
            return reference
        doc = predicted.copy()
        doc.cats, doc.user_data = reference.cats, reference.user_data
        return doc

    def as_seen(self, docs: list[Doc]) -> list[Doc]:
        if not self.components or all(map(self._stands_in, docs)):
            return docs
        copies = []
        for doc, copy in with_predictions(docs, self.components):
            copy.user_data = doc.user_data | copy.user_data
            for name in self.annotations:
                columns = [name, "ENT_IOB"] if name == "ENT_TYPE" else [name]
                if len(copy) == len(doc) and not copy.has_annotation(columns[-1]):
                    copy.from_array(columns, doc.to_array(columns))
            copies.append(copy)
        return copies

    def _stands_in(self, gold: Doc) -> bool:
        """Whether gold annotations must serve, because nothing can predict them yet."""
        cannot_predict = self.annotations and (self.has_random or not self.components)
        return bool(cannot_predict) and all(map(gold.has_annotation, self.annotations))


def _may_retokenize(component: Any, meta: FactoryMeta) -> bool:
    """spaCy's components say if they do. A user's may do anything, unless it says what it sets."""
    is_spacys = getattr(component, "__module__", "").startswith("spacy.")
    return meta.retokenizes or not (meta.assigns or is_spacys)


def weighted(
    docs: Iterable[Doc],
    weights: Iterable[float] | None,
    example_weight: Callable[[Doc], float] | None,
) -> Iterator[tuple[Doc, float]]:
    for doc, weight in zip_longest(docs, () if weights is None else weights):
        if weights is not None and (doc is None or weight is None):
            raise ValueError("Give one number in `weights` for each Doc.")
        if not isinstance(doc, Doc):
            raise TypeError(
                f"Expected a Doc with `cats`, not {type(doc).__name__}. Use nlp.make_doc(text)."
            )
        weight = 1.0 if weights is None else check_float("weights", weight, 0)
        if example_weight is not None:
            weight *= check_float("example_weight", example_weight(doc), 0)
        yield doc, weight
