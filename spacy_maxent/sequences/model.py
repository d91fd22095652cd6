"""The sequence labeller: p(label | previous label, words), and the likeliest path under it."""

from dataclasses import dataclass
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from ..features.boundaries import SentenceGuesser
from ..features.lexicon import FIRST_VALUE
from ..features.space import FeatureSpace
from ..loglinear import LinearModel, Pairs
from ..loglinear.prediction import (
    add_binary_features,
    feature_weights,
    probabilities,
    strongest_first,
)
from ..storage import State, checked_array, checked_strings, require
from ..tokens import TokenBatch
from ..tokens.batch import Words
from .viterbi import Limits, Transitions, best_path
from .words import ANY_LABEL, PREVIOUS, Tables, sequence_context
lazy from ..report import explanation_html

MAX_LABELS = 2000
# The label of a word that has none.
MISSING = -1
# Scores that are decoded at once, so that a long Doc needs little memory.
_CHUNK_SCORES = 2**17
_WEIGHTS = (-1e6, 1e6)


class SentenceBatch(NamedTuple):
    """What a labeller reads."""

    batch: TokenBatch
    words: Words  # bounded by sentences, so that templates see nothing beyond them
    opens: np.ndarray  # bool (words): the first of each sentence

    @classmethod
    def of(cls, batch: TokenBatch, guesser: SentenceGuesser) -> SentenceBatch:
        words = guesser.sentences(batch)
        opens = np.zeros(len(words.tokens), bool)
        opens[words.bounds[:-1]] = True
        return cls(batch, words, opens)


@dataclass(frozen=True)
class LabelExplanation:
    """Why a token has its label and not the `rival`, the likeliest of the others.

    `probability` is that of `label` after `previous`. `features`, the strongest first, add up to
    the log odds of `label` against `rival`.
    """

    text: str
    label: str
    probability: float
    previous: str
    rival: str
    features: list[tuple[str, float]]

    def _repr_html_(self) -> str:
        return explanation_html(self)


class Labeller:
    """`linear` has a row for each feature of `space`, and then one for each of `keys`.

    A feature that reads the previous label has its weights in those later rows, under the keys
    feature * (labels + 1) + previous. Before a sentence, `previous` is the number of labels.
    """

    def __init__(
        self,
        labels: list[str],
        tables: Tables,
        space: FeatureSpace,
        keys: np.ndarray,
        linear: LinearModel,
        report: dict[str, Any],
        any_line_break: bool = True,
    ) -> None:
        self.labels, self.tables, self.space = labels, tables, space
        self.keys, self.linear, self.report = keys, linear, report
        # Models of format version 1 took only line feeds for line breaks.
        self.any_line_break = any_line_break
        self.guesser = SentenceGuesser(*[methodcaller("count", "\n")] * (not any_line_break))
        self.chained = chained_templates(space)
        self.transitions = Transitions.of(linear, keys)

    def decode(self, sentences: SentenceBatch, limits: Limits) -> np.ndarray:
        """The label of each word, on the likeliest path through its sentence."""
        bounds, n_words = sentences.words.bounds, len(sentences.opens)
        path = np.empty(n_words, np.int64)
        size, stop = _CHUNK_SCORES // len(self.labels), 0
        while (start := stop) < n_words:
            stop = n_words if start + size >= n_words else bounds[bounds.searchsorted(start + size)]
            words = None if stop - start == n_words else np.arange(start, stop, dtype=np.int32)
            ids = feature_ids(self.space, sentences, words)
            path[start:stop] = best_path(
                self._scores(ids),
                ids[:, self.chained],
                sentences.opens[start:stop],
                self.transitions,
                Limits(limits.follows, limits.masks, limits.choices[start:stop]),
            )
        return path

    def explain(
        self, sentences: SentenceBatch, path: np.ndarray, word: int, text: str
    ) -> LabelExplanation:
        label, previous = path[word], previous_labels(path, sentences.opens, len(self.labels))[word]
        ids = feature_ids(self.space, sentences, np.array([word], np.int32))[0]
        keys = transition_keys(ids[None, self.chained], previous[None], len(self.labels))[0]
        found = np.flatnonzero(np.isin(self.keys, keys))
        plain = ids[~self.chained & (ids >= 0)]
        rows = np.concatenate([plain, len(self.space) + found])
        features = np.concatenate([plain, self.keys[found] // (len(self.labels) + 1)])
        pairs, intercepts = self.linear.pairs, self.linear.intercepts
        scores = self._scores(rows[None].astype(np.int32))
        rival = np.where(np.arange(len(intercepts)) == label, -np.inf, scores[0]).argmax()
        mix = np.zeros(len(intercepts))
        mix[label] += 1
        mix[rival] -= 1
        weights = feature_weights(pairs.starts, pairs.labels, self.linear.weights, rows, mix)
        before = [*self.labels, "<edge>", "<unknown>"][previous]
        names = ["intercept", *(self.space.name(i).replace(ANY_LABEL, before) for i in features)]
        named = zip(names, [float(intercepts @ mix), *weights.tolist()], strict=True)
        probability = float(probabilities(scores)[0, label])
        terms = strongest_first(term for term in named if term[1])
        return LabelExplanation(
            text, self.labels[label], probability, before, self.labels[rival], terms
        )

    def to_state(self) -> State:
        return {
            "labels": self.labels,
            # Lists, because a word could be any key, even one that the file format reserves.
            "tables": {
                name: {"words": list(table), "values": list(table.values())}
                for name, table in self.tables.items()
            },
            "space": self.space.to_state(),
            "keys": self.keys,
            "pair_counts": np.diff(self.linear.pairs.starts).astype(np.uint16),
            "pair_labels": self.linear.pairs.labels,
            "weights": self.linear.weights,
            "intercepts": self.linear.intercepts,
            "report": self.report,
            "any_line_break": self.any_line_break,
        }

    @classmethod
    def from_state(cls, state: State) -> Labeller:
        labels = checked_strings(state, "labels")
        size = len(labels)
        require(0 < size == len(set(labels) - {""}) <= MAX_LABELS, "its labels are invalid")
        tables = {}
        for name, table in state["tables"].items():
            words, values = checked_strings(table, "words"), checked_strings(table, "values")
            require(len(words) == len(values), "a word has no value")
            tables[name] = dict(zip(words, values, strict=True))
        space = FeatureSpace.from_state(state["space"], sequence_context(tables))
        keys = checked_array(state, "keys", np.int64, (None,), (0, len(space) * (size + 1)))
        require((np.diff(keys) > 0).all(), "its transitions are out of order")
        n_rows = len(space) + len(keys)
        counts = checked_array(state, "pair_counts", np.uint16, (n_rows,), (0, size + 1))
        starts = np.append(0, counts.cumsum(dtype=np.int64))
        shape = (int(starts[-1]),)
        # Copies, because a read-only array would have each kernel compiled again.
        linear = LinearModel(
            Pairs(
                starts,
                checked_array(state, "pair_labels", np.uint16, shape, (0, size)).copy(),
                size,
            ),
            checked_array(state, "weights", np.float32, shape, _WEIGHTS).copy(),
            checked_array(state, "intercepts", np.float32, (size,), _WEIGHTS),
        )
        require(isinstance(state["report"], dict), "it has no report")
        return cls(
            labels, tables, space, keys, linear, state["report"], bool(state.get("any_line_break"))
        )

    def _scores(self, ids: np.ndarray) -> np.ndarray:
        pairs, scores = self.linear.pairs, self.linear.intercepts[None].repeat(len(ids), axis=0)
        add_binary_features(pairs.starts, pairs.labels, self.linear.weights, ids, scores)
        return scores


def chained_templates(space: FeatureSpace) -> np.ndarray:
    """A mask of the templates that read the previous label."""
    return np.array([PREVIOUS in template for template in space.parsed])


def feature_ids(
    space: FeatureSpace, sentences: SentenceBatch, words: np.ndarray | None
) -> np.ndarray:
    slots = space.slot_ids(sentences.batch, sentences.words, words)
    slots[:, 0] = FIRST_VALUE
    return space.feature_ids(slots)


def previous_labels(path: np.ndarray, opens: np.ndarray, n_labels: int) -> np.ndarray:
    return np.where(opens, n_labels, np.roll(path, 1))


def transition_keys(ids: np.ndarray, previous: np.ndarray, n_labels: int) -> np.ndarray:
    """int64 (words, templates), and negative where the feature or the previous label is missing."""
    keys = ids.astype(np.int64) * (n_labels + 1) + previous[:, None]
    return np.where((ids >= 0) & (previous[:, None] >= 0), keys, MISSING)
