"""Which rows are kept."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..formats import listed
from ..settings import check_bool, check_float, check_int, check_strings
from .fields import Categories, Category, Fields, Perplexity


class Condition(NamedTuple):
    """A field's allowed range, or its allowed labels."""

    field: str
    low: float = -math.inf
    high: float = math.inf
    labels: tuple[str, ...] | None = None

    def objection(self, value: Any) -> str | None:
        """Why a row with this value in the field is rejected, if it is."""
        if value is None:
            return "no score" if self.labels is None else "no label"
        if self.labels is not None:
            found = value if isinstance(value, list) else [value]
            return None if any(label in self.labels for label in found) else "other label"
        if value < self.low:
            return f"{self.field} below {self.low:g}"
        return f"{self.field} above {self.high:g}" if value > self.high else None


@dataclass(frozen=True)
class Filter:
    """A row is kept if it meets every condition that is set. Limits are inclusive."""

    min_perplexity: float | None = None
    max_perplexity: float | None = None
    min_percentile: int | None = None  # of the held-out perplexities saved with the model
    max_percentile: int | None = None
    max_oov_rate: float | None = None
    keep_label: Sequence[str] = ()
    min_confidence: float | None = None
    filter_by: Sequence[str] = ()  # the components meant, where a pipeline has two of a kind
    clean: bool = False  # apply the limits of `Cleaner`
    # Each of these implies `clean`.
    limit: Mapping[str, float | None] = frozendict()  # changes to those limits; None turns one off
    drop_lines: bool = False  # remove junk lines first

    def __post_init__(self) -> None:
        for names, check, high in (
            (("min_perplexity", "max_perplexity"), check_float, math.inf),
            (("min_percentile", "max_percentile"), check_int, 100),
            (("max_oov_rate", "min_confidence"), check_float, 1),
        ):
            for name in names:
                if getattr(self, name) is not None:
                    check(name, getattr(self, name), 0, high)
        check_strings("keep_label", self.keep_label)
        check_strings("filter_by", self.filter_by)
        check_bool("clean", self.clean)
        check_bool("drop_lines", self.drop_lines)

    def cleaning(self, groups: Sequence[Fields]) -> dict[str, Any] | None:
        """The keywords of a Cleaner, if one is wanted."""
        if not (self.clean or self.limit or self.drop_lines):
            return None
        has_lm = any(isinstance(group, Perplexity) for group in groups)
        lm = self.choose(groups, Perplexity).name if has_lm else None
        return {"limits": dict(self.limit), "drop_lines": self.drop_lines, "lm": lm}

    def rules(self, groups: Sequence[Fields]) -> list[Condition]:
        """The conditions, in terms of this pipeline's fields."""
        scoring = [group.name for group in groups if isinstance(group, Perplexity | Category)]
        if unknown := [name for name in self.filter_by if name not in scoring]:
            raise ValueError(
                f"`filter_by` names {listed(unknown)}, but the pipeline's language models and "
                f"classifiers are {listed(scoring) or 'none'}."
            )
        rules = []
        lows = self.min_perplexity, self.min_percentile
        highs = self.max_perplexity, self.max_percentile
        if any(limit is not None for limit in (*lows, *highs, self.max_oov_rate)):
            scores = self.choose(groups, Perplexity)
            perplexity, _, oov_rate = scores.names
            lm = scores.component
            low = max(_perplexities(lm, *lows), default=-math.inf)
            high = min(_perplexities(lm, *highs), default=math.inf)
            if low > high:
                raise ValueError(f"No perplexity is at least {low:g} and at most {high:g}.")
            rules.append(Condition(perplexity, low, high))
            if self.max_oov_rate is not None:
                rules.append(Condition(oov_rate, high=self.max_oov_rate))
        if self.keep_label or self.min_confidence is not None:
            category = self.choose(groups, Category)
            label, confidence, _ = category.names
            labels = tuple(category.component.labels)
            if unknown := [name for name in self.keep_label if name not in labels]:
                raise ValueError(
                    f"`keep_label` names {listed(unknown)}, but the model's labels are "
                    f"{listed(labels)}."
                )
            rules.append(Condition(confidence, low=self.min_confidence or 0))
            # Where a classifier declines to answer, a row is rejected however high its score.
            if self.keep_label or not isinstance(category, Categories):
                rules.append(Condition(label, labels=tuple(self.keep_label) or labels))
        return rules

    def choose(self, groups: Sequence[Fields], kind: type[Fields]) -> Fields:
        """The language model or the classifier that is meant."""
        noun = "language model" if kind is Perplexity else "classifier"
        found = [group for group in groups if isinstance(group, kind)]
        if not found:
            raise ValueError(f"This option needs a pipeline with a {noun}. Train or add one.")
        found = [group for group in found if group.name in self.filter_by] or found
        if len(found) > 1:
            raise ValueError(
                f"The pipeline has more than one {noun}. Set `filter_by` to one of "
                f"{listed(group.name for group in found)}."
            )
        return found[0]


def _perplexities(lm: Any, perplexity: float | None, percentile: int | None) -> list[float]:
    limits = [] if perplexity is None else [perplexity]
    if percentile is not None:
        if not lm.percentiles:
            raise ValueError(
                f"'{lm.name}' was saved with no percentiles. Train it with held-out text, or set "
                "`min_perplexity` and `max_perplexity` instead."
            )
        limits.append(lm.percentiles[percentile])
    return limits
