"""The user's document features, brought to a common size."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from spacy.tokens import Doc, Span

from .features import DocFeatures, read_numbers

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

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def entries(self, function: DocFeatures, text: Doc | Span) -> dict[int, float]:
        """The values of a text's known document features, by their number."""
        numbers = read_numbers(function, text)
        known = [name for name in numbers if name in self._columns]
        columns = [self._columns[name] for name in known]
        values = self.scaled(np.array([numbers[name] for name in known], float), columns)
        return dict(zip(columns, values.tolist(), strict=True))

    def scaled(self, values: np.ndarray, columns: np.ndarray | list[int]) -> np.ndarray:
        return ((values - self.origins[columns]) / self.units[columns]).clip(-_MAX_SIZE, _MAX_SIZE)


def fit_numbers(names: list[str], n_texts: int, columns: np.ndarray, values: np.ndarray) -> Numbers:
    """From every value in the training texts, with the number of its name."""
    texts = np.bincount(columns, minlength=len(names))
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
    sizes = np.sqrt(np.bincount(columns, inside**2, len(names)) / texts)
    return Numbers(names, origins, np.where(sizes > 0, sizes, 1) / _USUAL_SIZE)
