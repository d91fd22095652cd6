"""What the scorers of all five tasks share. Each keeps counts, and only a few of the texts."""

import heapq
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, ClassVar

from spacy.tokens import Doc

from .. import formats
from ..corpora.long_texts import run_pipeline
from ..features.boundaries import mark_sentence_starts
from ..formats import Record, make_docs
from ..pipeline.upstream import bare_copy
from ..textcat.intervals import share_interval

MAX_MISTAKES = 30
_CONTEXT_CHARACTERS = 60
_SHOWN_CHARACTERS = 500


class Scorer:
    """Compares one component's answers with the data's, a batch at a time."""

    task: ClassVar[str]
    needs: ClassVar[str]  # completes "the data has no ..."

    def __init__(self, component: Any) -> None:
        self.component = component
        self.texts = 0

    def has_answer(self, record: Record) -> bool:
        raise NotImplementedError

    def add(self, records: list[Record]) -> None:
        """Run the component on records that have an answer, and count how it did."""
        raise NotImplementedError

    def scores(self) -> dict[str, Any] | None:
        """None if there was nothing to score. See `headline` for the keys that all share."""
        raise NotImplementedError

    def on_gold_tokens(self, records: list[Record]) -> list[tuple[Doc, Doc]]:
        """For each record, the pipeline's Doc from the file's own tokens, and the true Doc."""
        nlp = self.component.nlp
        golds = list(make_docs(nlp, records, gold_tokens=True))
        docs = list(map(bare_copy, golds))
        for record, doc in zip(records, docs, strict=True):
            # Text that has no spacing of its own is not what a sentencizer reads.
            if record.tokenized:
                mark_sentence_starts(doc, [start for start, _ in record.sents or ()])
        with nlp.select_pipes(
            disable=nlp.pipe_names[nlp.pipe_names.index(self.component.name) + 1 :]
        ):
            return list(zip(run_pipeline(nlp, docs), golds, strict=True))


def headline(metric: str, score: float, baseline_name: str, baseline: float) -> dict[str, Any]:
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


class LabelCounts:
    """Right, predicted and true answers of each label."""

    def __init__(self) -> None:
        self.right: Counter[str] = Counter()
        self.predicted: Counter[str] = Counter()
        self.gold: Counter[str] = Counter()

    def add(self, right: Iterable[str], predicted: Iterable[str], gold: Iterable[str]) -> None:
        self.right.update(right)
        self.predicted.update(predicted)
        self.gold.update(gold)

    def overall(self) -> dict[str, Any]:
        return precision_recall(self.right.total(), self.predicted.total(), self.gold.total())

    def by_label(self) -> dict[str, dict[str, Any]]:
        return {
            label: precision_recall(self.right[label], self.predicted[label], self.gold[label])
            | {"support": self.gold[label]}
            for label in sorted(self.gold | self.predicted)
        }


def precision_recall(right: int, predicted: int, gold: int) -> dict[str, Any]:
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(gold, 1),
        "f1": 2 * right / max(predicted + gold, 1),
    }


def f1_interval(tally: LabelCounts) -> tuple[float, float]:
    """The 95% interval. F1 is 2s / (1 + s), where s is the share of hits among hits and errors."""
    right = tally.right.total()
    low, high = share_interval(right, tally.predicted.total() + tally.gold.total() - right)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def confusions(pairs: Counter[tuple[str, str]]) -> list[dict[str, Any]]:
    """The cells of a confusion matrix that are not zero, largest first."""
    return [{"gold": g, "predicted": p, "count": count} for (g, p), count in pairs.most_common()]


def place(record: Record) -> dict[str, Any]:
    """Where a text begins, also in words. In a .spacy file, the line is the Doc's number."""
    name = "/".join(PurePath(record.path).parts[-2:])
    words = formats.place(name, record.line, record.row) if name else "the held-out part"
    return {"file": record.path, "line": record.line, "row": record.row, "place": words}


def label_names(labels: str | Iterable[str]) -> str:
    return labels if isinstance(labels, str) else ", ".join(sorted(labels)) or "(none)"


def shortened(text: str) -> str:
    return text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS)


def in_context(record: Record, start: int, end: int) -> dict[str, Any]:
    """Some characters of a text, and those on each side."""
    text, reach = record.text, _CONTEXT_CHARACTERS
    return place(record) | {
        "before": "…" * (start > reach) + text[max(start - reach, 0) : start],
        "text": text[start:end][: 4 * reach],
        "after": text[end : end + reach] + "…" * (end + reach < len(text)),
    }
