"""Named numbers from `doc_features` and from other columns, brought to a common size."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from numbers import Real
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span
lazy from scipy.sparse import csr_array

from ..storage import State, checked_array, checked_strings

DocFeatures = Callable[[Doc], Mapping[str, float]]

# The usual size of a document feature, beside the length 1 of all a text's n-grams, and the most.
_USUAL_SIZE, _MAX_SIZE = 0.5, 10.0
# The share of a feature's values, at each end, that may be outliers.
_TAIL = 0.02


@dataclass(frozen=True)
class Numbers:
    """Each enters the model as `(number - origin) / unit`, up to a limit."""

    names: list[str]
    origins: np.ndarray  # float64 (names)
    units: np.ndarray  # float64 (names)
    # Where they come from.
    columns: list[str]
    need_doc_features: bool

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def matrix(self, texts: Sequence[Mapping[str, float]]) -> csr_array:
        """float32 (texts, names), from each text's named numbers. Unknown names are left out."""
        places = self._places
        rows = [[(places[name], own[name]) for name in own if name in places] for own in texts]
        entries = np.array(list(chain.from_iterable(rows)), float).reshape(-1, 2)
        columns = entries[:, 0].astype(np.int32)
        values = self.scaled(entries[:, 1], columns).astype(np.float32)
        starts = np.fromiter(accumulate(map(len, rows), initial=0), np.int32)
        return csr_array((values, columns, starts), (len(rows), len(self.names)))

    def scaled(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return ((values - self.origins[columns]) / self.units[columns]).clip(-_MAX_SIZE, _MAX_SIZE)

    def to_state(self) -> State:
        return {
            "numbers": self.names,
            "origins": self.origins,
            "units": self.units,
            "columns": self.columns,
            "need_doc_features": self.need_doc_features,
        }

    @classmethod
    def from_state(cls, state: State) -> Numbers:
        names = checked_strings(state, "numbers")
        return cls(
            names,
            checked_array(state, "origins", np.float64, (len(names),)),
            checked_array(state, "units", np.float64, (len(names),), (1e-300, np.inf)),
            checked_strings(state, "columns") if "columns" in state else [],
            bool(state.get("need_doc_features", names)),
        )


def fit_scales(
    n_names: int, n_texts: int, columns: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The origins and units, from every value in the training texts with the number of its name."""
    texts = np.bincount(columns, minlength=n_names)
    ordered, last = values[np.lexsort((values, columns))], texts.cumsum() - 1
    first, tail = last + 1 - texts, np.ceil(_TAIL * texts).astype(int) * (texts >= 10)
    # Far outliers have no say in the scale, or they would squash all other values together.
    low, high = ordered[first + tail], ordered[last - tail]
    reach = np.where(low < high, high - low, np.inf)
    lowest = np.maximum(ordered[first], low - reach)
    highest = np.minimum(ordered[last], high + reach)
    # From the lowest value, so that years differ as much as counts, and none is negative.
    # A constant in only some texts is a flag, and keeps its size.
    origins = np.where((lowest < highest) | (texts == n_texts), lowest, np.minimum(lowest, 0))
    inside = values.clip(lowest[columns], highest[columns]) - origins[columns]
    sizes = np.sqrt(np.bincount(columns, inside**2, n_names) / texts)
    return origins, np.where(sizes > 0, sizes, 1) / _USUAL_SIZE


def read_numbers(function: DocFeatures, text: Doc | Span) -> Mapping[str, float]:
    """The user's document features. A Span has those of its Doc."""
    numbers = function(text.doc)
    if not isinstance(numbers, Mapping) or not all(map(_is_named_number, numbers.items())):
        raise ValueError(
            f"`doc_features` returned {numbers!r} for the text {text[:8].text!r}. Make it return "
            "a dict from names to finite numbers, and leave out those that are missing."
        )
    return numbers


def _is_named_number(item: tuple[Any, Any]) -> bool:
    name, value = item
    return isinstance(name, str) and isinstance(value, Real | np.bool_) and math.isfinite(value)
