"""Numbering features. A feature is a template together with a value for each of its parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compiled import inline_kernel, kernel
from ..key_table import ABSENT, KeyTable

# The id of a value that the model has not seen. No feature holds it.
UNKNOWN = 0


class FeatureIndex:
    """Turns the value ids of events, int32 (events, slots), into feature ids (events, templates).

    Each template is a list of the slots that it joins. An absent feature has the id ABSENT.
    """

    def __init__(
        self, templates: Sequence[Sequence[int]], features: np.ndarray | None = None
    ) -> None:
        self.templates = templates
        width = max(map(len, templates))
        # (templates, width). Short templates repeat their last slot, so the loop has no branch.
        self.joined = np.array(
            [[*slots, *[slots[-1]] * (width - len(slots))] for slots in templates], np.uint64
        )
        # A key is a random linear form of the values: two features share one with odds of 2**-63.
        random = np.random.default_rng(0)
        self.factors = random.integers(0, 2**64, self.joined.shape, np.uint64) | np.uint64(1)
        if features is None:
            features = np.empty((0, 1 + width), np.int32)
        self._blocks = [features]
        keys = (features[:, 1:].astype(np.uint64) * self.factors[features[:, 0]]).sum(axis=1)
        self.table = KeyTable(len(features))
        self.table.add(keys.reshape(-1, 1))
        if self.table.size != len(features):
            raise ValueError("The saved model is damaged: it lists a feature twice.")

    def __len__(self) -> int:
        return self.table.size

    @property
    def features(self) -> np.ndarray:
        """int32 (features, 1 + width): the template and the value ids of each feature."""
        if len(self._blocks) > 1:
            self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0]

    def find(self, values: np.ndarray) -> np.ndarray:
        return self.table.find(self._keys(values))[0].reshape(-1, len(self.joined))

    def add(self, values: np.ndarray) -> np.ndarray:
        """Like `find`, but new features get the next ids."""
        keys = self._keys(values)
        known = np.flatnonzero(keys)
        ids = np.full(len(keys), ABSENT, np.int32)
        ids[known], firsts = self.table.add(keys[known])
        events, templates = np.divmod(known[firsts], len(self.joined))
        parts = values[events[:, None], self.joined[templates]]
        self._blocks.append(np.column_stack([templates.astype(np.int32), parts]))
        return ids.reshape(-1, len(self.joined))

    def _keys(self, values: np.ndarray) -> np.ndarray:
        keys = np.empty((len(values) * len(self.joined), 1), np.uint64)
        make_keys(values, self.joined, self.factors, keys)
        return keys


@inline_kernel
def _part(joined: np.ndarray, factors: np.ndarray, template: int, part: int) -> tuple[Any, Any]:
    """A part's slot and factor. Past the last part, a factor of 0 leaves the key as it is."""
    if part < joined.shape[1]:
        return joined[template, part], factors[template, part]
    return joined[template, 0], np.uint64(0)


@kernel
def make_keys(
    values: np.ndarray, joined: np.ndarray, factors: np.ndarray, keys: np.ndarray
) -> None:
    """Fill `keys` (events * templates, 1). A feature with an UNKNOWN value gets the key 0."""
    n_templates, last = len(joined), joined.shape[1] - 1
    for template in range(n_templates):
        # Four parts at a time, held in registers while the events go by.
        for part in range(0, last + 1, 4):
            slot_a, factor_a = joined[template, part], factors[template, part]
            slot_b, factor_b = _part(joined, factors, template, part + 1)
            slot_c, factor_c = _part(joined, factors, template, part + 2)
            slot_d, factor_d = _part(joined, factors, template, part + 3)
            for event in range(len(values)):
                a, b = np.uint32(values[event, slot_a]), np.uint32(values[event, slot_b])
                c, d = np.uint32(values[event, slot_c]), np.uint32(values[event, slot_d])
                row = np.uint64(event * n_templates + template)
                key = a * factor_a + b * factor_b + c * factor_c + d * factor_d
                known = (a != UNKNOWN) & (b != UNKNOWN) & (c != UNKNOWN) & (d != UNKNOWN)
                if part:
                    key += keys[row, 0]
                    known &= keys[row, 0] != 0
                keys[row, 0] = key * np.uint64(known)
