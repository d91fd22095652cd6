"""The template engine: tokens in, feature ids out, alike in training and in prediction."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..compiled import kernel
from ..storage import State, checked_array, checked_strings, require
from ..tokens import TokenBatch, TypeColumn
from ..tokens.batch import Words
from .attributes import Attribute, get_attribute
from .index import FeatureIndex
from .lexicon import FIRST_VALUE, OUTSIDE, Values, value_ids
from .templates import Part, parse_template

NOWHERE = -1
_NO_PLACES = np.empty((0, 0), np.int32)


@dataclass(frozen=True)
class Context:
    """What a component adds to the template language."""

    # Attributes of its own, such as those that read a word list saved with the model.
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    # Parts that it works out for each event, with their possible values. They are the first slots.
    supplied: Mapping[Part, Sequence[str]] = field(default_factory=dict)
    # Names of the places that it finds for each event.
    places: Sequence[str] = ()


class FeatureSpace:
    """A list of templates, with the values and the features that were seen in training.

    A new space is growing: `feature_ids` numbers what it has not seen. `keep` gives the fixed
    space that a model holds. Each distinct part of the templates has a slot.
    """

    def __init__(
        self,
        templates: Sequence[str],
        context: Context | None = None,
        known: State | None = None,
        *,
        growing: bool = True,
    ) -> None:
        self.templates = list(templates)
        self.context = context = context or Context()
        self.growing = growing
        self.parsed = [parse_template(text) for text in templates]
        self.slots = list(dict.fromkeys([*context.supplied, *sum(self.parsed, ())]))
        gathered = self.slots[len(context.supplied) :]
        attributes = {part.attribute: self._attribute(part) for part in gathered}
        self.values = {name: Values(known["values"][name] if known else ()) for name in attributes}
        self.slot_values = [
            *map(Values, context.supplied.values()),
            *(self.values[part.attribute] for part in gathered),
        ]
        self.index = FeatureIndex(
            [[self.slots.index(part) for part in template] for template in self.parsed],
            known["features"] if known else None,
        )
        # The columns of the tokens that the templates read, beside their text.
        sources = list(dict.fromkeys(item.source for item in attributes.values()))
        self.reads = tuple(source for source in sources if source != "ORTH")
        self._plans = [
            self._plan(source, {n: a for n, a in attributes.items() if a.source == source})
            for source in sources
        ]

    def __len__(self) -> int:
        return len(self.index)

    def slot_ids(
        self,
        batch: TokenBatch,
        words: Words,
        events: np.ndarray | None = None,
        places: np.ndarray = _NO_PLACES,
        ids: np.ndarray | None = None,
    ) -> np.ndarray:
        """The value ids, int32 (events, slots). The caller fills the slots that it supplies.

        `events` are rising int32 word numbers, by default all. `places` is int32 (events, named
        places): word numbers, or NOWHERE. `ids` is an array to fill in place of a new one.
        Attributes are worked out only for the words that the events look at.
        """
        is_dense = events is None
        if events is None:
            events = np.arange(len(words.tokens), dtype=np.int32)
        if ids is None:
            ids = np.empty((len(events), len(self.slots)), np.int32)
        for source, column, plan in self._plans:
            types = batch.column(source)
            filled = column.filled(batch.types, types if is_dense else None)
            while gather(plan, types, filled.rows, filled.done, *words, events, places, ids):
                found = ids.take(plan[:, 0], axis=1)
                filled = column.filled(batch.types, -1 - found[found < 0])
        return ids

    def forget_words(self) -> None:
        """Work out each word's attributes anew, after a change to a table that they read."""
        self._plans = [(source, copy(column), plan) for source, column, plan in self._plans]

    def feature_ids(self, slot_ids: np.ndarray) -> np.ndarray:
        """int32 (events, templates), with ABSENT for what a fixed space does not hold."""
        return self.index.add(slot_ids) if self.growing else self.index.find(slot_ids)

    def name(self, feature: int) -> str:
        """For example `lower[-1]=mr. & shape[0]=Xxxx`."""
        template, *values = self.index.features[feature].tolist()
        return " & ".join(
            f"{self.slots[slot]}={self.slot_values[slot].name(value)}"
            for slot, value in zip(self.index.templates[template], values, strict=False)
        )

    def reveals(self, private: Collection[str], public: Collection[str]) -> np.ndarray:
        """A mask of the features that hold a value which only one of the `private` words has."""
        features = self.index.features
        slots = self.index.joined[features[:, 0]]  # (features, width)
        mask = np.zeros(len(features), bool)
        for name, values in self.values.items() if private else ():
            function = self._attribute(Part(name)).function
            pairs = {(function(word), word.lower()) for word in private}
            telling = {value for value, n in Counter(value for value, _ in pairs).items() if n == 1}
            telling = telling.difference(map(function, public)).intersection(values.ids)
            own = np.array([item is values for item in self.slot_values])[slots]
            mask |= (own & np.isin(features[:, 1:], [values.ids[v] for v in telling])).any(axis=1)
        return mask

    def keep(self, features: np.ndarray) -> FeatureSpace:
        """A fixed space of these features (ids or a mask), numbered anew in that order."""
        kept = self.index.features[features]
        slots = self.index.joined[kept[:, 0]]  # (features, width)
        strings = {}
        for name, values in self.values.items():
            own = np.array([item is values for item in self.slot_values])[slots]
            used = np.zeros(FIRST_VALUE + len(values.strings), bool)
            used[:FIRST_VALUE] = True
            used[kept[:, 1:][own]] = True
            kept[:, 1:][own] = (used.cumsum() - 1)[kept[:, 1:][own]]
            strings[name] = [values.strings[i] for i in np.flatnonzero(used[FIRST_VALUE:]).tolist()]
        known = {"values": strings, "features": kept}
        return FeatureSpace(self.templates, self.context, known, growing=False)

    def to_state(self) -> State:
        return {
            "templates": self.templates,
            "values": {name: values.strings for name, values in self.values.items()},
            "features": self.index.features,
        }

    @classmethod
    def from_state(cls, state: State, context: Context | None = None) -> FeatureSpace:
        templates = checked_strings(state, "templates")
        require(templates, "it has no templates")
        for name in state["values"]:
            checked_strings(state["values"], name)
        width = max(len(parse_template(text)) for text in templates)
        features = checked_array(state, "features", np.int32, (None, 1 + width), (0, 2**31))
        require((features[:, 0] < len(templates)).all(), "a feature has no template")
        space = cls(templates, context, state, growing=False)
        ends = np.array([FIRST_VALUE + len(values.strings) for values in space.slot_values])
        limits = ends[space.index.joined][features[:, 0]]
        require(((features[:, 1:] > 0) & (features[:, 1:] < limits)).all(), "a value is unknown")
        return space

    def _attribute(self, part: Part) -> Attribute:
        context = self.context
        if isinstance(part.place, str) and part.place not in context.places:
            places = "".join(f", or {place}" for place in context.places)
            raise ValueError(f"In the template part {part}, use an offset such as -1{places}.")
        others = [str(other) for other in context.supplied if other.attribute == part.attribute]
        if others:
            raise ValueError(f"Templates cannot read {part}. Use {' or '.join(others)}.")
        return context.attributes.get(part.attribute) or get_attribute(part.attribute)

    def _plan(
        self, source: str, attributes: dict[str, Attribute]
    ) -> tuple[str, TypeColumn, np.ndarray]:
        """The value ids of one column's strings, and the plan by which `gather` reads them."""
        pairs = [(attribute, self.values[name]) for name, attribute in attributes.items()]
        plan = []
        for slot, (name, place) in enumerate(self.slots):
            if name in attributes:
                named = isinstance(place, str)
                where = self.context.places.index(place) if isinstance(place, str) else place
                plan.append((slot, list(attributes).index(name), named, where))
        return source, TypeColumn(partial(value_ids, pairs, self.growing)), np.array(plan, np.int64)


@kernel
def gather(
    plan: np.ndarray,
    types: np.ndarray,
    values: np.ndarray,
    done: np.ndarray,
    words: np.ndarray,
    bounds: np.ndarray,
    events: np.ndarray,
    places: np.ndarray,
    ids: np.ndarray,
) -> bool:
    """Copy value ids into slots. A row of `plan` is (slot, column, is named, place or offset).

    Returns whether a word's values are not `done`. Its slots then hold -1 less its type.
    """
    doc, is_lacking = 0, False
    for event in range(len(events)):
        while events[event] >= bounds[doc + 1]:
            doc += 1
        first, end = bounds[doc], bounds[doc + 1]
        for step in range(len(plan)):
            where = plan[step, 3]
            word = places[event, where] if plan[step, 2] else events[event] + where
            value = OUTSIDE
            if first <= word < end:
                row = np.uint32(types[np.uint32(words[np.uint32(word)])])
                value = values[row, np.uint32(plan[step, 1])]
                if not done[row]:
                    value, is_lacking = -1 - types[words[word]], True
            ids[event, np.uint32(plan[step, 0])] = value
    return is_lacking
