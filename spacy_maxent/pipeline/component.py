"""What every component shares: spaCy's routes to fitting, batching and saving."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from .. import storage

MODEL_FILE = "model.maxent"
# A batch's Docs should stay in the processor's cache, and be gone before they count as long-lived
# and set off full garbage collections.
_BATCH_TOKENS = 5000
# With `max_epochs = -1`, spaCy gives `initialize` only this many examples.
_STREAMING_SAMPLE = 100


class NoLabelsError(ValueError):
    """The training data holds nothing that the component can learn from."""


class Setting:
    """A setting that can be changed on a component, as in `threshold = Setting(check_float, 0, 1)`.

    A new value goes through `check(name, value, *limits)`, and into the pipeline's config, which
    is what saving keeps. With no `__get__`, reading it costs no more than any attribute.
    """

    def __init__(self, check: Callable[..., Any], *limits: Any, optional: bool = False) -> None:
        self._check, self._limits, self._optional = check, limits, optional

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, component: Component, value: Any) -> None:
        if not (self._optional and value is None):
            value = self._check(self._name, value, *self._limits)
        vars(component)[self._name] = value
        component.own_config()[self._name] = value


class Component(Pipe):
    """A component that is trained in one full batch.

    A subclass sets `factory` and provides `fit`, `annotate` and `restore`. Its `model` is None
    until then, is replaced in one assignment, and has a `to_state()` method.
    """

    factory: ClassVar[str]
    memory_mapped: ClassVar[bool] = False

    def __init__(self, nlp: Language, name: str, scorer: Callable[..., Any] | None) -> None:
        self.nlp = nlp
        self.vocab = nlp.vocab
        self.name = name
        self.scorer = scorer
        self.model: Any = None
        self._initializing = False

    def __setattr__(self, attribute: str, value: Any) -> None:
        # A pipeline that sources a component tells it nothing, but sets its name. Like the name,
        # the component then belongs to that pipeline, whose earlier components it must run.
        caller = sys._getframe(1).f_locals.get("self") if attribute == "name" else None
        if isinstance(caller, Language):
            self.check_pipeline(caller, value)
            self.nlp = caller
        super().__setattr__(attribute, value)

    def own_config(self) -> dict[str, Any]:
        """The component's section of its pipeline's config; empty while it is in no pipeline."""
        for name, component in self.nlp.components:
            if component is self:
                return self.nlp.get_pipe_config(name)
        return {}

    def check_pipeline(self, nlp: Language, name: str) -> None:
        """Raise if the component cannot serve in this pipeline under this name."""

    def fit(self, docs: Iterable[Doc]) -> Any:
        """Train on annotated Docs, read once, in place of any earlier model."""
        raise NotImplementedError

    def annotate(self, docs: list[Doc]) -> None:
        """Set the predictions on a batch of Docs."""
        raise NotImplementedError

    def restore(self, state: storage.State) -> Any:
        """The model whose `to_state()` was saved, checked so that no kernel can be misled."""
        raise NotImplementedError

    def training_doc(self, example: Example) -> Doc:
        """The annotated Doc that `fit` learns from, for one of spaCy's examples."""
        return example.reference

    def fitted_model(self) -> Any:
        if self.model is None:
            raise ValueError(
                f"The component '{self.name}' has no model yet. Train it with "
                f"nlp.get_pipe('{self.name}').fit(docs), nlp.initialize(lambda: examples) or "
                "`spacy train`, or load a trained pipeline."
            )
        return self.model

    def __call__(self, doc: Doc) -> Doc:
        self.annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in batches(stream, batch_size):
            try:
                self.annotate(batch)
            except Exception:
                # One at a time, so that the error handler gets only the Docs at fault.
                yield from super().pipe(batch)
            else:
                yield from batch

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: Callable[[Language], Iterable[Example]] | None = None,
    ) -> None:
        """Fit on the examples, or on `corpus` where `[initialize.components]` names a reader."""
        self.nlp = nlp or self.nlp
        examples = iter(corpus(self.nlp) if corpus else get_examples())
        first = list(islice(examples, _STREAMING_SAMPLE + 1))
        if corpus is None:
            if _is_placeholder(first):
                return
            if len(first) == _STREAMING_SAMPLE and self.nlp.config["training"]["max_epochs"] == -1:
                raise ValueError(
                    f"With `max_epochs = -1`, spaCy gives '{self.name}' only the first 100 "
                    "examples. Set `max_epochs = 0`, or name a reader under "
                    f"[initialize.components.{self.name}.corpus]."
                )
        self._initializing = True
        try:
            self.fit(map(self.training_doc, chain(first, examples)))
        finally:
            self._initializing = False

    def earlier_components(self) -> list[Any]:
        """The components that will have run on a Doc before this one does."""
        # spaCy disables frozen and sourced components only while it initializes the others.
        skipped = () if self._initializing else self.nlp.disabled
        earlier: list[Any] = []
        for name, component in self.nlp.components:
            if component is self:
                return earlier
            if name not in skipped:
                earlier.append(component)
        return []

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.to_bytes(self.factory, self._state())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        return self._load(storage.from_bytes(data, self.factory))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        storage.to_file(Path(path) / MODEL_FILE, self.factory, self._state())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        file = Path(path) / MODEL_FILE
        return self._load(storage.from_file(file, self.factory, mapped=self.memory_mapped))

    def _state(self) -> storage.State:
        return {"model": None if self.model is None else self.model.to_state()}

    def _load(self, state: storage.State) -> Any:
        with storage.reading_model():
            self.model = None if state["model"] is None else self.restore(state["model"])
        return self


def batches(docs: Iterable[Doc], max_docs: int = 1000) -> Iterator[list[Doc]]:
    """Consecutive Docs, in lists that end at `max_docs` or once they hold enough tokens."""
    batch: list[Doc] = []
    tokens = 0
    for doc in docs:
        if not isinstance(doc, Doc):
            raise TypeError(
                f"Expected a Doc, not {type(doc).__name__}. Make Docs with nlp.make_doc(text)."
            )
        batch.append(doc)
        tokens += len(doc)
        if tokens >= _BATCH_TOKENS or len(batch) >= max_docs:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def _is_placeholder(examples: list[Example]) -> bool:
    """Whether this is the one made-up example that a bare `nlp.initialize()` passes."""
    return (
        len(examples) == 1
        and examples[0].reference.text == "x y z "
        and not examples[0].reference.cats
    )
