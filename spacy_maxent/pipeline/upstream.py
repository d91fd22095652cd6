"""Which tokens and annotations a component sees in use, so that strings and training get them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..tokens import TokenBatch, reader_of
from ..tokens.batch import ANNOTATIONS
from ..tokens.reader import make_doc, with_texts

# In a component's `reads`: it hands the Doc to a user's function, which may read anything.
ANYTHING = "anything"
# The column that each of spaCy's `assigns` stands for.
_ASSIGNED = {f"token.{name.lower()}": name for name in ANNOTATIONS} | {
    "token.is_sent_start": "SENT_START",
    "doc.sents": "SENT_START",
    "doc.ents": "ENT_TYPE",
}


class Upstream:
    """The earlier `components` on which the answers of `owner` depend.

    `reads` names the columns that count, by default those of the owner.
    """

    def __init__(self, owner: Any, reads: Sequence[str] | None = None) -> None:
        self.nlp: Language = owner.nlp
        self.reads = tuple(owner.reads if reads is None else reads)
        components, disabled = list(self.nlp.components), set(self.nlp.disabled)
        self._state = components, disabled, self.reads, owner.is_initializing
        self._reader = reader_of(self.nlp)
        self.annotations = [name for name in self.reads if name in ANNOTATIONS]
        # spaCy disables frozen and sourced components only while it initializes the others.
        needed = list(self._needed(owner, () if owner.is_initializing else self.nlp.disabled))
        # The networks that it will then train are still random.
        random = [
            component
            for _, component in self.nlp.pipeline
            if owner.is_initializing
            and component in needed
            and getattr(component, "is_trainable", False)
        ]
        self.has_random = bool(random)
        self.components = [component for component in needed[::-1] if component not in random]
        self.needs_docs = bool({ANYTHING, "NORM"} & set(self.reads)) or not all(
            is_ours(component) and not {ANYTHING, "NORM"} & set(component.reads)
            for component in self.components
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A component's copy gets None in its place, and works it out anew."""
        return type(None), ()

    def is_current(self, owner: Any) -> bool:
        """Whether the owner and its pipeline are still as they were."""
        # `nlp.pipeline` is the public way, but takes a sixth of the time of a call on a short text.
        nlp = owner.nlp
        return self._state == (nlp._components, nlp._disabled, owner.reads, owner.is_initializing)

    def read(self, texts: list[str]) -> TokenBatch:
        """Strings as the owner sees them in the pipeline. Docs are made only if they are needed."""
        if self.needs_docs:
            docs = list(self._run(make_doc(self.nlp.tokenizer, text) for text in texts))
            return with_texts(self._reader.read(docs), texts)
        batch = self._reader.read(texts)
        return self.prepare(batch) if self.components else batch

    def prepare(self, batch: TokenBatch) -> TokenBatch:
        """Run the components on a batch of bare tokens, in place. Not where Docs are needed."""
        for component in self.components:
            component.prepare(batch, self.reads if component is self.components[-1] else None)
        return batch

    def training_batch(self, texts: list[Any]) -> TokenBatch:
        """Training strings, or Docs that are left unchanged, as the owner will see them in use."""
        if isinstance(texts[0], str):
            return self.read(texts)
        if not self.components or self.needs_docs or self.annotations or self.has_random:
            return self._reader.read(self.training_docs(texts), "SENT_START" in self.reads)
        return self.prepare(self._reader.read(texts).bare())

    def training_docs(self, docs: list[Doc]) -> list[Doc]:
        """Copies with the components' predictions, or the Docs themselves if nothing would change.

        A copy keeps its Doc's extensions, and those annotations that no component has set.
        """
        if not self.components or all(map(self.gold_stands_in, docs)):
            return docs
        copies = list(self._run(map(bare_copy, docs)))
        for doc, copy in zip(docs, copies, strict=True):
            copy.user_data = doc.doc.user_data | copy.user_data
            for name in self.annotations:
                if len(copy) == len(doc) and not copy.has_annotation(ANNOTATIONS[name]):
                    columns = list({name, ANNOTATIONS[name]})
                    copy.from_array(columns, doc.to_array(columns))
        return copies

    def gold_stands_in(self, gold: Doc) -> bool:
        """Whether a Doc's own annotations must serve, because nothing can predict them yet."""
        if not self.annotations:
            return self.has_random and "SENT_START" in self.reads
        cannot_predict = self.has_random or not self.components
        return cannot_predict and all(gold.has_annotation(ANNOTATIONS[n]) for n in self.annotations)

    def source_doc(self, example: Example) -> Doc:
        """The side of one of spaCy's examples whose tokens the owner should learn from."""
        return example.reference if self.gold_stands_in(example.reference) else example.predicted

    def _needed(self, owner: Any, skipped: Sequence[str]) -> Iterator[Any]:
        """From the owner backwards, as what one component reads makes others needed."""
        names = [name for name, component in self.nlp.components if component is owner]
        earlier = self.nlp.components[: self.nlp.component_names.index(names[0])] if names else []
        wanted = set(self.reads) - {"NORM"}
        for name, component in reversed(earlier):
            meta = self.nlp.get_pipe_meta(name)
            if name in skipped:
                continue
            is_spacys = getattr(component, "__module__", "").startswith("spacy.")
            if is_ours(component) or meta.assigns:
                sets_wanted = any(_ASSIGNED.get(item) in wanted for item in meta.assigns)
            else:  # a user's may do anything, and spaCy's rulers may set any column
                sets_wanted = bool(wanted) or not is_spacys
            if sets_wanted or meta.retokenizes or ANYTHING in wanted:
                wanted.update(component.reads if is_ours(component) else [ANYTHING])
                # Only a user's function could read categories or scores, which may be unfitted.
                is_aside = all(item == "doc.cats" or "._." in item for item in meta.assigns)
                if ANYTHING in self.reads or meta.retokenizes or not (meta.assigns and is_aside):
                    yield component

    def _run(self, docs: Iterable[Doc]) -> Iterable[Doc]:
        for component in self.components:
            docs = component.pipe(docs) if hasattr(component, "pipe") else map(component, docs)
        return docs


def is_ours(component: Any) -> bool:
    """Whether a component can work on a batch of tokens, with no Doc."""
    return hasattr(component, "prepare") and hasattr(component, "reads")


def bare_copy(doc: Doc) -> Doc:
    """The tokens of a Doc as a tokenizer leaves them."""
    copy = Doc(
        doc.vocab, words=[token.text for token in doc], spaces=doc.to_array("SPACY").tolist()
    )
    return copy.from_array(["NORM"], doc.to_array("NORM"))
