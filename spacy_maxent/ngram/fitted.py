"""A language model together with the way it reads text, as it is saved and sent to workers."""

import math
import mmap
import os
import tempfile
from multiprocessing.connection import Connection
from multiprocessing.reduction import ForkingPickler
from typing import IO, Any

import numpy as np

from .. import storage
from ..features.attributes import get_attribute
from ..tokens import TokenBatch
from .model import Model
from .restoring import model_from_state
from .scores import ScoredTokens
from .subwords import Subwords
from .units import UNITS, Spelling, StreamReader, Units

KIND = "ngram_lm"


class FittedLM:
    def __init__(
        self,
        ngrams: Model,
        units: Units,
        percentiles: np.ndarray | None = None,
        limits: dict[str, float] | None = None,
    ) -> None:
        self.ngrams = ngrams
        self.units = units
        self.percentiles = percentiles  # float64 (101) of held-out perplexities
        self.limits = limits or {}  # for cleaning, from held-out text
        known = ngrams.vocabulary
        number = known.encode_plain if units.is_plain else known.encode
        self.reader = StreamReader(Spelling(units, number, known=known))
        self.line_reader = StreamReader(Spelling(units, known.encode, are_lines=True))
        self._file: Any = None

    def score(self, batch: TokenBatch, are_lines: bool = False) -> ScoredTokens:
        stream, edges = (self.line_reader if are_lines else self.reader).read(batch)
        return ScoredTokens(self.ngrams, stream, edges, batch.bounds)

    def to_state(self) -> storage.State:
        subwords = self.units.subwords
        return {
            "ngrams": self.ngrams.to_state(),
            "attr": self.units.attribute.name,
            "unit": self.units.unit,
            "sentencepiece": None if subwords is None else subwords.model,
            "plain_typography": self.units.is_plain,
            "percentiles": self.percentiles,
            "limits": {name: float(limit) for name, limit in self.limits.items()},
        }

    @classmethod
    def from_state(cls, state: storage.State) -> FittedLM:
        unit, percentiles, limits = state["unit"], state["percentiles"], state.get("limits", {})
        storage.require(unit in UNITS, "its unit is unknown")
        if percentiles is not None:
            is_whole = percentiles.shape == (101,) and not np.isnan(percentiles).any()
            storage.require(is_whole, "a percentile is missing")
        for name, limit in limits.items():
            storage.require(isinstance(name, str) and not math.isnan(limit), "a limit is missing")
        subwords = Subwords(state["sentencepiece"]) if unit == "subword" else None
        is_plain = state.get("plain_typography") is True
        units = Units(get_attribute(state["attr"]), unit, subwords, is_plain)
        return cls(model_from_state(state["ngrams"]), units, percentiles, limits)

    def share(self, file: IO[bytes]) -> None:
        """Let workers map this open file, which holds the model and is never written again."""
        # A Connection is how multiprocessing hands a descriptor to another process.
        self._file = Connection(os.dup(file.fileno())) if os.name == "posix" else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.ngrams.to_state(), self.units, self.percentiles, self.limits)


def map_saved(descriptor: int) -> storage.State:
    """The state in an open model file. Its arrays are views, which processes share."""
    storage.require(os.fstat(descriptor).st_size, "its file is empty")
    return storage.from_bytes(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ), KIND)


def _rebuilt(ngrams: storage.State, *others: Any) -> FittedLM:
    return FittedLM(model_from_state(ngrams), *others)


def _send(fitted: FittedLM) -> tuple[Any, ...]:
    """All workers map one copy. It has no name, so nothing can change it or leave it behind."""
    if fitted._file is None:
        with tempfile.TemporaryFile() as file:
            storage.write(file, KIND, {"model": {"ngrams": fitted.ngrams.to_state()}})
            file.flush()
            fitted.share(file)
    return _received, (fitted._file, fitted.units, fitted.percentiles, fitted.limits)


def _received(file: Connection, *others: Any) -> FittedLM:
    fitted = _rebuilt(map_saved(file.fileno())["model"]["ngrams"], *others)
    fitted._file = file
    return fitted


if os.name == "posix":
    ForkingPickler.register(FittedLM, _send)
