"""What the scorers of all five tasks share. Each keeps counts, and only a few of the texts."""

import heapq
from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar, Literal, NamedTuple

from spacy.tokens import Doc, Span

from ..formats import Record

Result = dict[str, Any]
# What the pipeline is given: the text, the file's tokens, or its tokens and sentences.
View = Literal["text", "tokens", "sentences"]

MAX_MISTAKES = 30
_CONTEXT_CHARACTERS = 60


class Case(NamedTuple):
    record: Record
    predicted: Doc
    gold: Doc | None  # with the same tokens, in every view but "text"


class Scorer:
    """Compares one component's answers with the data's, a text at a time."""

    needs: ClassVar[str]  # completes "the data has no ..."

    def __init__(self, component: Any) -> None:
        self.component = component
        self.texts = 0

    def view(self, record: Record) -> View | None:
        """How to run the pipeline on this record, or None if it has no answer to compare."""
        raise NotImplementedError

    def add(self, case: Case) -> None:
        raise NotImplementedError

    def result(self) -> Result | None:
        """None if there was nothing to score. See `headline` for the keys that all share."""
        raise NotImplementedError


def headline(metric: str, score: float, baseline_name: str, baseline: float) -> Result:
    return {"metric": metric, "score": score, "baseline": baseline, "baseline_name": baseline_name}


class Worst:
    """The entries with the highest keys, and of equal ones the earliest."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Any]] = []
        self.count = 0

    def add(self, key: float, entry: Any) -> None:
        self.count += 1
        push = heapq.heappush if len(self._heap) < MAX_MISTAKES else heapq.heappushpop
        push(self._heap, (key, -self.count, entry))

    def entries(self) -> list[Any]:
        return [entry for _, _, entry in sorted(self._heap, reverse=True)]


class Tally:
    """Right, predicted and true answers of each label."""

    def __init__(self) -> None:
        self.right: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.gold: Counter[str] = Counter()

    def add(self, right: Iterable[str], predicted: Iterable[str], gold: Iterable[str]) -> None:
        self.right.update(right)
        self.predicted.update(predicted)
        self.gold.update(gold)

    def overall(self) -> Result:
        return precision_recall(self.right.total(), self.predicted.total(), self.gold.total())

    def by_label(self) -> dict[str, Result]:
        return {
            label: precision_recall(self.right[label], self.predicted[label], self.gold[label])
            | {"support": self.gold[label]}
            for label in sorted(self.gold | self.predicted)
        }


def precision_recall(right: int, predicted: int, gold: int) -> Result:
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(gold, 1),
        "f1": 2 * right / max(predicted + gold, 1),
    }


def confusions(pairs: Counter[tuple[str, str]]) -> list[Result]:
    """The cells of a confusion matrix that are not zero, largest first."""
    return [{"gold": g, "predicted": p, "count": count} for (g, p), count in pairs.most_common()]


def place(record: Record) -> Result:
    return {"file": record.path, "line": record.line}


def in_context(record: Record, start: int, end: int) -> Result:
    """Some characters of a text, and those on each side."""
    text, reach = record.text, _CONTEXT_CHARACTERS
    return place(record) | {
        "before": "…" * (start > reach) + text[max(start - reach, 0) : start],
        "text": text[start:end][: 4 * reach],
        "after": text[end : end + reach] + "…" * (end + reach < len(text)),
    }


def span_in_context(record: Record, span: Span) -> Result:
    return in_context(record, span.start_char, span.end_char)
