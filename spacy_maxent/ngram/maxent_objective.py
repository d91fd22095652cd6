"""The likelihood of one choice of the maximum entropy language model, for the shared trainers."""

import math
from collections.abc import Sequence

import numpy as np

from ..compiled import inline_kernel, kernel, map_threads
from ..key_table import KeyTable
from ..loglinear import Objective
from ..storage import State
from .maxent_features import NO_CONTEXT, keys_in_groups, mix

_MAX_LOG_FACTOR = 30  # far from any optimum; it keeps a line search's long steps from overflowing
_MAX_PARTS = 4  # of the events, for threads; each needs its own expected counts
_MIN_VISITS_PER_WEIGHT = 8  # in a part, or those counts cost more than the thread saves


class ChoiceObjective(Objective):
    """Outcomes were `chosen`, each from its group, in the contexts `keys` (events, templates).

    The weights are each outcome's own, then those of the (context, outcome) pairs seen more than
    their template's cutoff. A feature's value is the standard deviation of its prior, so that one
    L2 penalty serves all: `variances` has that of the own weights, then each template's.
    """

    def __init__(
        self,
        groups: np.ndarray,
        possible: np.ndarray,
        chosen: np.ndarray,
        keys: np.ndarray,
        variances: Sequence[float],
        cutoffs: Sequence[float],
    ) -> None:
        self._groups, self._possible, self.events = groups, possible, len(chosen)
        width, event_groups = len(groups), groups[chosen]
        rows = np.zeros(keys.shape, np.int32)
        row_keys, features = [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)]
        counts = [np.bincount(chosen, minlength=width)]
        for column, cutoff in enumerate(cutoffs):
            contexts = keys_in_groups(keys[:, column : column + 1], event_groups)
            ids, firsts = KeyTable().add(contexts)
            seen = (ids * np.int64(width) + chosen)[contexts[:, 0] != NO_CONTEXT]
            pairs, times = np.unique(seen, return_counts=True)
            owners, outcomes = np.divmod(pairs[times > cutoff], width)
            is_used = np.bincount(owners, minlength=len(firsts)) > 0
            row_of = is_used * (sum(map(len, row_keys)) + np.cumsum(is_used))
            rows[:, column] = row_of[ids]
            row_keys.append(contexts[firsts[is_used], 0])
            features.append(row_of[owners] * width + outcomes)
            counts.append(times[times > cutoff])
        self._keys = np.concatenate(row_keys)
        owners, outcomes = np.divmod(np.concatenate(features), width)
        self._outcomes = outcomes.astype(np.uint32)
        self._bounds = np.searchsorted(owners, np.arange(len(self._keys) + 2)).astype(np.uint32)
        self.feature_counts = list(map(len, counts))
        self.size = sum(self.feature_counts)
        self._deviations = np.sqrt(variances)
        self._values = np.repeat(self._deviations, self.feature_counts)
        self._observed = np.concatenate(counts) * self._values / self.events
        self._own_counts = counts[0]
        self._set_events(rows, event_groups)

    def _set_events(self, rows: np.ndarray, groups: np.ndarray) -> None:
        """Join the events that share a Z, and put those with the same first row together."""
        hashes = groups.astype(np.uint64) << np.uint64(32)
        for column in rows.T:
            hashes = mix(hashes, column)
        ids, firsts = KeyTable().add(hashes.reshape(-1, 1))
        order = np.argsort(rows[firsts, :1].sum(axis=1), kind="stable")
        events = rows[firsts[order]], groups[firsts[order]], np.bincount(ids)[order]
        work = np.cumsum(np.diff(self._bounds)[events[0]].sum(axis=1, dtype=np.int64))
        count = np.clip(work[-1] // (_MIN_VISITS_PER_WEIGHT * self.size), 1, _MAX_PARTS)
        cuts = np.searchsorted(work, work[-1] * np.arange(1, count) // count)
        self._parts = list(zip(*(np.split(array, cuts) for array in events), strict=True))

    def start(self) -> np.ndarray:
        """Weights that give each outcome about its share of its group."""
        logs = np.log(self._own_counts + 0.5)
        means = np.bincount(self._groups, logs) / np.bincount(self._groups)
        weights = np.zeros(self.size)
        weights[: len(logs)] = (logs - means[self._groups]) * self._possible
        return weights / self._values

    def evaluate(self, weights: np.ndarray, gradient: np.ndarray) -> float:
        def run(part: tuple[np.ndarray, np.ndarray, np.ndarray]) -> tuple[float, np.ndarray]:
            expected, by_total = np.zeros(self.size), np.zeros(len(totals))
            by_own, by_feature = expected[: len(own)], expected[len(own) :]
            features = self._bounds, self._outcomes, factors
            loss = _expect(*features, own, own.copy(), totals, *part, by_total, by_own, by_feature)
            by_own += by_total[self._groups] * own
            return loss, expected

        own, factors = self._factors(weights)
        totals = np.bincount(self._groups, own)
        losses, parts = zip(*map_threads(run, self._parts), strict=True)
        if not math.isfinite(sum(losses)):  # a step so long that rounding has swallowed a Z
            gradient[:] = np.nan
            return math.inf
        expected = parts[0]
        for other in parts[1:]:
            expected += other
        expected *= self._values
        expected /= self.events
        np.subtract(expected, self._observed, out=gradient)
        return sum(losses) / self.events - float(np.einsum("i,i", self._observed, weights))

    def curvature(self) -> np.ndarray:
        return (self._observed * self._values).astype(self.dtype)

    def observed(self) -> np.ndarray:
        return self._observed.astype(self.dtype)

    def largest_total(self) -> float:
        return float(self._deviations.sum())

    def blocks(self) -> list[tuple[slice, float]]:
        ends = np.cumsum(self.feature_counts).tolist()
        return [
            (slice(end - count, end), deviation)
            for end, count, deviation in zip(
                ends, self.feature_counts, self._deviations, strict=True
            )
            if count
        ]

    def choice_state(self, weights: np.ndarray) -> State:
        """What a `Choice` is made from."""
        own, factors = self._factors(weights)
        arrays = {"keys": self._keys, "bounds": self._bounds, "outcomes": self._outcomes}
        return {"own": own, "factors": factors.astype(np.float32), **arrays}

    def _factors(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        factors = weights * self._values
        np.exp(np.clip(factors, -_MAX_LOG_FACTOR, _MAX_LOG_FACTOR, out=factors), out=factors)
        return factors[: len(self._groups)] * self._possible, factors[len(self._groups) :]


@inline_kernel
def _apply_row(
    bounds: np.ndarray, outcomes: np.ndarray, factors: np.ndarray, row: int, scores: np.ndarray
) -> float:
    """Multiply a row's factors into `scores`, and return how much that adds to their sum."""
    added = 0.0
    for feature in range(bounds[row], bounds[row + 1]):
        before = scores[outcomes[feature]]
        scores[outcomes[feature]] = before * factors[feature]
        added += before * factors[feature] - before
    return added


@kernel
def _expect(
    bounds: np.ndarray,
    outcomes: np.ndarray,
    factors: np.ndarray,
    own: np.ndarray,
    scores: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    repeats: np.ndarray,
    by_total: np.ndarray,
    by_own: np.ndarray,
    by_feature: np.ndarray,
) -> float:
    """Add up the expected counts, and return the sum of log Z.

    An own weight's expected count is `by_own` plus its factor times its group's `by_total`.
    """
    log_totals = 0.0
    for event in range(len(rows)):
        total = totals[groups[event]]
        for column in range(rows.shape[1]):
            total += _apply_row(bounds, outcomes, factors, rows[event, column], scores)
        if not total > 1e-9 * totals[groups[event]]:
            return math.inf
        log_totals += repeats[event] * math.log(total)
        share = repeats[event] / total
        by_total[groups[event]] += share
        for column in range(rows.shape[1]):
            row = rows[event, column]
            for feature in range(bounds[row], bounds[row + 1]):
                by_feature[feature] += share * scores[outcomes[feature]]
        for column in range(rows.shape[1]):
            row = rows[event, column]
            for feature in range(bounds[row], bounds[row + 1]):
                outcome = outcomes[feature]
                by_own[outcome] += share * (scores[outcome] - own[outcome])
                scores[outcome] = own[outcome]
    return log_totals
