"""What every component shares: spaCy's routes to fitting, batching and saving."""

import contextlib
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import raise_error

from .. import storage
from ..tokens import TokenBatch, reader_of
from ..tokens.reader import Text, in_groups
from .upstream import Upstream

MODEL_FILE = "model.maxent"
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

    if TYPE_CHECKING:

        def __get__(self, component: Component, owner: type) -> Any: ...

    def __set__(self, component: Component, value: Any) -> None:
        if not (self._optional and value is None):
            value = self._check(self._name, value, *self._limits)
        vars(component)[self._name] = value
        component.own_config()[self._name] = value


class Component(Pipe):
    """A component that is trained in one full batch, and predicts on batches of tokens.

    A subclass sets `factory` and provides the methods that raise NotImplementedError. Its `model`
    is None until it is fitted, is replaced in one assignment, and has a `to_state()` method.
    """

    factory: ClassVar[str]
    # The columns that its answers depend on, beside the tokens: "SENT_START", "TAG" and the like.
    reads: tuple[str, ...] = ()
    # Whether `apply` needs the tokens' offsets and spaces, which take time to read from Docs.
    reads_positions: ClassVar[bool] = True

    def __init__(self, nlp: Language, name: str, scorer: Callable[..., Any] | None) -> None:
        self.nlp = nlp
        self.vocab = nlp.vocab
        self.name = name
        self.scorer = scorer
        self.model: Any = None
        self.is_initializing = False
        self._upstream: Upstream | None = None
        # Hashes of the examples that `initialize` was given. None once `update` need say no more.
        self._examples: set[int] | None = set()

    def __setattr__(self, attribute: str, value: Any) -> None:
        if attribute == "name":
            # A pipeline that sources a component tells it nothing, but sets its name. Like the
            # name, the component then belongs to that pipeline, whose earlier components it runs.
            frame: Any = inspect.currentframe()
            if isinstance(caller := frame.f_back.f_locals.get("self"), Language):
                self.check_pipeline(caller, value)
                self.nlp, self._upstream = caller, None
        elif "_examples" in vars(self) and attribute in self.own_config():
            # Or the change would be lost on saving, or have no effect at all.
            can_change = hasattr(getattr(type(self), attribute, None), "__set__")
            if not can_change and attribute != "scorer":
                raise AttributeError(
                    f"`{attribute}` cannot be changed on '{self.name}'. Set it when the component "
                    f"is made or loaded, as in config={{{attribute!r}: ...}}."
                )
        super().__setattr__(attribute, value)

    def own_config(self) -> dict[str, Any]:
        """The component's section of its pipeline's config; empty while it is in no pipeline."""
        for name, component in self.nlp.components:
            if component is self:
                return self.nlp.get_pipe_config(name)
        return {}

    def check_pipeline(self, nlp: Language, name: str) -> None:
        """Raise if the component cannot serve in this pipeline under this name."""

    def fit(self, docs: Iterable[Any], /) -> Any:
        """Train on annotated Docs, read once, in place of any earlier model."""
        raise NotImplementedError

    def apply(self, batch: TokenBatch) -> Any:
        """Run the model. The columns that later components read are also written to the batch."""
        raise NotImplementedError

    def set_annotations(self, docs: list[Doc], batch: TokenBatch, result: Any) -> None:
        """Put the result of `apply` on the batch's Docs."""
        raise NotImplementedError

    def answers(self, batch: TokenBatch, result: Any) -> list[Any]:
        """The result of `apply` as plain values, one for each text."""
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
                f"nlp.get_pipe('{self.name}').fit(...), nlp.initialize(lambda: examples) or "
                "`spacy train`, or load a trained pipeline."
            )
        return self.model

    def predict(self, texts: Iterable[Text]) -> list[Any]:
        """An answer for each of `texts`: any iterable of strings, Docs or Spans.

        A string is tokenized as the pipeline would, and goes through the earlier components that
        the answer depends on. Docs and Spans are read as they are, and left unchanged.
        """
        answers: list[Any] = []
        for group in in_groups(texts):
            batch = self.read(group)
            answers += self.answers(batch, self.apply(batch))
        return answers

    def batches(self, texts: Iterable[Text]) -> Iterator[TokenBatch]:
        """The texts of `predict`, ready for `apply`."""
        return map(self.read, in_groups(texts))

    def read(self, texts: list[Any]) -> TokenBatch:
        """One batch, from a list of strings or a list of Docs and Spans."""
        if isinstance(texts[0], str):
            return self.upstream().read(texts)
        return reader_of(self.nlp).read(texts, self.reads_positions)

    def upstream(self) -> Upstream:
        """The earlier components that the answers depend on, in the pipeline as it is now."""
        found = self._upstream
        if found is None or not found.is_current(self):
            found = self._upstream = Upstream(self)
        return found

    def prepare(self, batch: TokenBatch, needed: Sequence[str] | None) -> None:
        """Write to a batch what later components read: the `needed` columns, or all if None."""
        self.apply(batch)

    def annotate(self, docs: list[Doc]) -> None:
        batch = reader_of(self.nlp).read(docs, self.reads_positions)
        self.set_annotations(docs, batch, self.apply(batch))

    def __call__(self, doc: Doc) -> Doc:
        if not isinstance(doc, Doc):
            raise _not_a_doc(doc)
        self.annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        if self.get_error_handler() is not raise_error:
            # One at a time, so that the handler gets only the Docs at fault.
            yield from super().pipe(stream)
            return
        for docs in batches(stream, batch_size):
            self.annotate(docs)
            yield from docs

    def update(self, examples: Iterable[Example], **_: Any) -> None:
        """spaCy's step of training, which can only say how to train on examples that are new."""
        if self._examples is not None and not self._examples.issuperset(map(_hash, examples)):
            self._examples = None
            warnings.warn(
                f"'{self.name}' is trained in one full batch, so nlp.update and `spacy train` "
                f"leave its model as it is. To train it again, call nlp.get_pipe('{self.name}')"
                ".fit(...) on all the data, or give it a `factory` in place of a `source`. To "
                "keep it, list it under `frozen_components`.",
                stacklevel=3,
            )

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: Callable[[Language], Iterable[Example]] | None = None,
    ) -> None:
        """Fit on the examples, or on `corpus` where `[initialize.components]` names a reader."""
        self.nlp = nlp or self.nlp
        # A corpus's Docs end with the fit, so its words need not stay in `vocab/strings.json`.
        with self.nlp.memory_zone() if corpus else contextlib.nullcontext():
            self._fit_examples(get_examples, corpus)

    def _fit_examples(self, get_examples: Callable[[], Iterable[Example]], corpus: Any) -> None:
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
        seen: set[int] = set()

        def docs() -> Iterator[Doc]:
            for example in chain(first, examples):
                seen.add(_hash(example))
                yield self.training_doc(example)

        self._examples, self.is_initializing = None if corpus else seen, True
        try:
            self.fit(docs())
        finally:
            self.is_initializing = False

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.to_bytes(self.factory, self._state())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Any:
        return self._load(storage.from_bytes(data, self.factory))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        storage.to_file(Path(path) / MODEL_FILE, self.factory, self._state())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Any:
        file = Path(path) / MODEL_FILE
        return self._load(storage.from_file(file, self.factory))

    def _state(self) -> storage.State:
        return {"model": None if self.model is None else self.model.to_state()}

    def _load(self, state: storage.State) -> Any:
        with storage.reading_model():
            self.model = None if state["model"] is None else self.restore(state["model"])
        return self


def batches(docs: Iterable[Doc], max_docs: int = 1000) -> Iterator[list[Doc]]:
    """Consecutive Docs, in lists that end at `max_docs` or once they hold enough tokens."""
    for group in in_groups(docs, max_docs):
        if set(map(type, group)) != {Doc}:
            for doc in group:
                if not isinstance(doc, Doc):
                    raise _not_a_doc(doc)
        yield group


def _not_a_doc(item: Any) -> TypeError:
    return TypeError(
        f"Expected a Doc, not {type(item).__name__}. Make one with nlp.make_doc(text)."
    )


def _hash(example: Example) -> int:
    return hash(example.reference.to_array("ORTH").tobytes())


def _is_placeholder(examples: list[Example]) -> bool:
    """Whether this is the one made-up example that a bare `nlp.initialize()` passes."""
    return (
        len(examples) == 1
        and examples[0].reference.text == "x y z "
        and not examples[0].reference.cats
    )
