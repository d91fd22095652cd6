"""A language model together with the way it reads text, as it is saved."""

import mmap
import os
import weakref
from multiprocessing import context, reduction
from typing import Any

import numpy as np

from .. import storage
from ..features.attributes import get_attribute
from ..ngram.model import Model
from ..ngram.restoring import model_from_state
from .lm_units import UNITS, StreamReader, Units


class FittedLM:
    def __init__(self, ngrams: Model, units: Units, percentiles: np.ndarray | None = None) -> None:
        self.ngrams = ngrams
        self.units = units
        self.percentiles = percentiles  # float64 (101) of held-out perplexities
        self.reader = StreamReader(units, ngrams.encode)
        self._descriptor: int | None = None

    def to_state(self) -> storage.State:
        return {
            "ngrams": self.ngrams.to_state(),
            "attr": self.units.attribute.name,
            "unit": self.units.unit,
            "percentiles": self.percentiles,
        }

    @classmethod
    def from_state(cls, state: storage.State) -> FittedLM:
        storage.require(state["unit"] in UNITS, "its unit is unknown")
        if state["percentiles"] is not None:
            storage.require(not np.isnan(state["percentiles"]).any(), "a percentile is missing")
            storage.require(state["percentiles"].shape == (101,), "a percentile is missing")
        units = Units(get_attribute(state["attr"]), state["unit"])
        return cls(model_from_state(state["ngrams"]), units, state["percentiles"])

    def share_file(self, descriptor: int) -> None:
        """Name the open file that this was read from, so that new processes can map it too."""
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor)

    def __reduce__(self) -> tuple[Any, ...]:
        # Only a child process can inherit the open file, which stays whole if it is saved over.
        starts_child = context.get_spawning_popen() is not None and hasattr(reduction, "DupFd")
        if starts_child and self._descriptor is not None:
            return _map_file, (reduction.DupFd(self._descriptor), self.units, self.percentiles)
        return FittedLM, (self.ngrams, self.units, self.percentiles)


def _map_file(inherited: Any, units: Units, percentiles: np.ndarray | None) -> FittedLM:
    data = mmap.mmap(inherited.detach(), 0, access=mmap.ACCESS_READ)
    state = storage.from_bytes(data, "ngram_lm")["model"]
    return FittedLM(model_from_state(state["ngrams"]), units, percentiles)
