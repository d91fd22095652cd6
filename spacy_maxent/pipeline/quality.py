"""The `text_quality` component."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..quality.limits import Signals
from ..quality.signals import SignalReader, as_dicts
from ..tokens import TokenBatch
from .component import Component
from .extensions import check_prefix, register_getter, storage_key


class TextQuality(Component):
    """Sets `doc._.quality`, a dict of named signals (docs/quality.md). It needs no training."""

    factory = "text_quality"

    def __init__(self, nlp: Language, name: str, *, lm: str | None, prefix: str) -> None:
        super().__init__(nlp, name, None)
        self.lm = lm
        self.prefix = check_prefix(prefix)
        self._key = storage_key(f"{prefix}text_quality_signals")
        self._signals = SignalReader(nlp.Defaults.stop_words)
        register_getter(Doc, f"{prefix}quality", partial(_stored, self._key))

    @property
    def reads(self) -> tuple[str, ...]:  # type: ignore[override]
        return columns_for(self._language_model())

    def _language_model(self) -> Any:
        names = self.nlp.pipe_names
        earlier = names[: names.index(self.name)] if self.name in names else names
        return language_model(self.nlp, self.lm, earlier)

    def initialize(self, get_examples: Any = None, *, nlp: Language | None = None) -> None:  # type: ignore[override]
        """There is nothing to learn."""

    def update(self, examples: Any, **_: Any) -> None:
        """There is nothing to learn."""

    def apply(self, batch: TokenBatch) -> Signals:
        return self._signals.read(batch, self._language_model())

    def answers(self, batch: TokenBatch, result: Signals) -> list[dict[str, float | None]]:
        return as_dicts(result)

    def set_annotations(self, docs: list[Doc], batch: TokenBatch, result: Signals) -> None:
        for doc, signals in zip(docs, as_dicts(result), strict=True):
            doc.user_data[self._key] = signals


def language_model(nlp: Language, wanted: str | None, among: Iterable[str]) -> Any:
    """Of the components with these names, the `ngram_lm` that is wanted, the only one, or None."""
    names = [name for name in among if nlp.get_pipe_meta(name).factory == "ngram_lm"]
    if wanted is None and len(names) < 2:
        return nlp.get_pipe(names[0]) if names else None
    if wanted not in names:
        raise ValueError(
            f"Set `lm` to the name of the language model to use, not {wanted!r}. The choices are: "
            f"{', '.join(names) or 'none'}."
        )
    return nlp.get_pipe(wanted)


def columns_for(lm: Any) -> tuple[str, ...]:
    """The annotations that the signals need: a language model's, less the sentences."""
    return () if lm is None else tuple(name for name in lm.reads if name != "SENT_START")


def _stored(key: Any, doc: Doc) -> dict[str, float | None] | None:
    return doc.user_data.get(key)
