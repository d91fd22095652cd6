"""What the tagger and the entity recognizer share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example

from ..features.boundaries import SentenceGuesser
from ..features.templates import expand_presets
from ..loglinear import get_trainer
from ..sentences.gold import project_starts
from ..sequences.model import LabelExplanation, Labeller, SentenceBatch
from ..sequences.presets import list_templates
from ..sequences.training import Recipe
from ..sequences.words import list_table
from ..settings import check_strings
from ..tokens import TokenBatch, reader_of
from .component import Component, batches
from .upstream import Upstream, bare_copy

# On held-out data, accuracy stops rising long before the objective stops falling.
_TOLERANCE = 0.05


class LabellingComponent(Component):
    """A component that gives each word a label. docs/tagger-and-ner.md describes the settings."""

    presets: ClassVar[Mapping[str, Sequence[str]]]
    own_columns: ClassVar[tuple[str, ...]]  # in which it keeps what earlier components have set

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
        self.template_columns = self.recipe.new_space().reads

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return "SENT_START", *self.own_columns, *(self.model or self).template_columns

    def copy_labels(self, example: Example, doc: Doc) -> None:
        """Put the reference's labels on `doc`, which has the predicted tokens."""
        raise NotImplementedError

    def training_doc(self, example: Example) -> Doc:
        reference, predicted = example.reference, example.predicted
        if _same_tokens(reference, predicted) or (
            self.template_columns
            and Upstream(self, self.template_columns).gold_stands_in(reference)
        ):
            return reference
        return self._relabelled(Example(predicted, reference))

    def training_data(self, docs: Iterable[Doc]) -> tuple[SentenceBatch, TokenBatch]:
        """The sentences that the templates read, and the same tokens with their gold labels."""
        gold = [doc for batch in batches(docs) for doc in batch]
        # Gold sentences serve, unless other components' predictions are wanted too.
        columns = ("SENT_START", *self.template_columns) if self.template_columns else ()
        upstream, seen = Upstream(self, columns), []
        for index, copy in enumerate([c for b in batches(gold) for c in upstream.training_docs(b)]):
            if not _same_tokens(gold[index], copy):
                gold[index] = self._relabelled(Example(copy, gold[index]))
            seen.append(copy if columns else gold[index])
        reader = reader_of(self.nlp)
        return SentenceBatch.of(reader.read(seen), SentenceGuesser()), reader.read(gold)

    def explain_word(
        self, labeller: Labeller, token: Token, read_labels: Callable[[SentenceBatch], np.ndarray]
    ) -> LabelExplanation:
        """Explain the label that `token` has, or would get if it has none."""
        if not isinstance(token, Token):
            raise TypeError("Pass a token, as in explain(doc[3]).")
        if token.is_space:
            raise ValueError("Whitespace is labelled by rule. Pass a token that is a word.")
        sentences = SentenceBatch.of(self.read([token.doc]), labeller.guesser)
        word = int(sentences.words.tokens.searchsorted(token.i))
        if (path := read_labels(sentences))[word] < 0:
            self.apply(sentences.batch)
            path = read_labels(sentences)
        if path[word] < 0:
            raise ValueError(f"'{self.name}' did not give {token.text!r} its label.")
        return labeller.explain(sentences, path, word, token.text)

    def _relabelled(self, example: Example) -> Doc:
        """The predicted tokens, with the reference's sentences and labels."""
        doc = bare_copy(example.predicted)
        starts = project_starts(example.reference, example.predicted)
        self.copy_labels(example, doc.from_array(["SENT_START"], starts.view(np.uint64)))
        return doc


def _same_tokens(one: Doc, other: Doc) -> bool:
    return np.array_equal(one.to_array("ORTH"), other.to_array("ORTH"))
