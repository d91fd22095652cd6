"""What the tagger and the entity recognizer share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from spacy.attrs import IS_SPACE
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token
from spacy.training import Example

from ..features.columns import join_columns
from ..features.templates import expand_presets
from ..loglinear import get_trainer
from ..sentences.gold import project_starts
from ..sequences.model import LabelExplanation, Labeller
from ..sequences.presets import list_templates
from ..sequences.training import Recipe
from ..sequences.words import Batch, list_table, read_batch
from ..settings import check_strings
from .component import Component, batches
from .upstream import bare_copy, with_predictions

# On held-out data, accuracy stops rising long before the objective stops falling.
_TOLERANCE = 0.05


class LabellingComponent(Component):
    """A component that gives each word a label. docs/tagger-and-ner.md describes the settings."""

    presets: ClassVar[Mapping[str, Sequence[str]]]

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        templates: str | list[str],
        word_lists: Mapping[str, list[str]],
        trainer: Any,
        l2: float,
        l1: float,
        scorer: Callable[..., Any] | None,
    ) -> None:
        super().__init__(nlp, name, scorer)
        templates, tables = expand_presets(templates, self.presets), {}
        for title, entries in word_lists.items():
            if not title.isidentifier():
                raise ValueError(f"Name each of `word_lists` like 'first_names', not {title!r}.")
            texts = check_strings(f"word_lists.{title}", entries)
            tables[f"in_{title}"] = list_table(map(nlp.make_doc, texts))
            templates += [text for text in list_templates(f"in_{title}") if text not in templates]
        trainer = get_trainer(trainer, tolerance=_TOLERANCE)
        self.recipe = Recipe(templates, tables, trainer, *trainer.check_penalty(l2, l1))
        self._reads_annotations = bool(self.recipe.new_space().reader.annotations)

    def copy_labels(self, example: Example, doc: Doc) -> None:
        """Put the reference's labels on `doc`, which has the predicted tokens."""
        raise NotImplementedError

    def training_doc(self, example: Example) -> Doc:
        reference, predicted = example.reference, example.predicted
        needs_reference = self._reads_annotations and not self.earlier_components()
        if needs_reference or _same_tokens(reference, predicted):
            return reference
        doc = bare_copy(predicted)
        doc.from_array(["SENT_START"], project_starts(reference, predicted).view(np.uint64))
        self.copy_labels(example, doc)
        return doc

    def training_data(self, docs: Iterable[Doc]) -> tuple[list[Doc], list[Doc], Batch]:
        """The Docs that the templates read, those with the labels, and their words."""
        seen = gold = [doc for batch in batches(docs) for doc in batch]
        if self._reads_annotations and (earlier := self.earlier_components()):
            seen = [copy for _, copy in with_predictions(gold, earlier)]
            for index, copy in enumerate(seen):
                if not _same_tokens(gold[index], copy):
                    example, gold[index] = Example(copy, gold[index]), bare_copy(copy)
                    self.copy_labels(example, gold[index])
        return seen, gold, read_batch(self.recipe.new_space(), seen)

    def explain_word(
        self, labeller: Labeller, token: Token, read_labels: Callable[[Doc, Batch], np.ndarray]
    ) -> LabelExplanation:
        """Explain the label that `token` has, or would get if it has none."""
        if not isinstance(token, Token):
            raise TypeError("Pass a token, as in explain(doc[3]).")
        if token.is_space:
            raise ValueError("Whitespace is labelled by rule. Pass a token that is a word.")
        batch = read_batch(labeller.space, [token.doc])
        word = int(batch.words.tokens.searchsorted(token.i))
        path = read_labels(token.doc, batch)
        if path[word] < 0:
            path = read_labels(self(token.doc.copy()), batch)
        if path[word] < 0:
            raise ValueError(f"'{self.name}' did not give {token.text!r} its label.")
        return labeller.explain(batch, path, word, token.text)


def string_ids(labels: Iterable[str]) -> np.ndarray:
    return np.array([get_string_id(label) for label in labels], np.uint64)


def add_strings(docs: Sequence[Doc], labels: Sequence[str]) -> None:
    """On every call, because a memory zone may drop labels that it met first as words."""
    for vocab in {id(doc.vocab): doc.vocab for doc in docs}.values():
        for label in labels:
            vocab.strings.add(label)


def read_columns(docs: Sequence[Doc], columns: list[int]) -> np.ndarray:
    """uint64 (tokens, columns), whether they are set or not."""
    return join_columns([doc.to_array(columns) for doc in docs]).reshape(-1, len(columns))


def write_columns(docs: Sequence[Doc], columns: list[int], values: np.ndarray) -> None:
    start = 0
    for doc in docs:
        if size := len(doc):
            doc.from_array(columns, values[start : start + size])
            start += size


def positions_in(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The index of each value in `known`, or -1."""
    order = known.argsort()
    found = order[known.searchsorted(values, sorter=order).clip(max=len(known) - 1)]
    return np.where(known[found] == values, found, -1)


def label_strings(docs: Sequence[Doc], column: int) -> list[str]:
    """The sorted strings that a column has on words, which skips whitespace."""
    found: dict[int, str] = {}
    for doc in docs:
        values, is_space = doc.to_array([column, IS_SPACE]).T
        for key in set(values[is_space == 0].tolist()).difference(found):
            found[key] = doc.vocab.strings[key]
    return sorted(set(found.values()) - {""})


def _same_tokens(one: Doc, other: Doc) -> bool:
    return np.array_equal(one.to_array("ORTH"), other.to_array("ORTH"))
