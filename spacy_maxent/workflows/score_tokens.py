"""Scoring tags and entities, on the data's own tokens."""

from collections import Counter
from itertools import batched
from typing import Any

from spacy.tokens import Doc, Span

from ..formats import Record
from ..textcat.intervals import share_interval
from .scoring import LabelCounts, Scorer, Worst, confusions, f1_interval, headline, in_context
from .tasks import has_annotation


class _TokenScorer(Scorer):
    def has_answer(self, record: Record) -> bool:
        return has_annotation(self.task, record)

    def add(self, records: list[Record]) -> None:
        for record, (doc, reference) in zip(records, self.on_gold_tokens(records), strict=True):
            self.compare(record, doc, reference)

    def compare(self, record: Record, doc: Doc, reference: Doc) -> None:
        raise NotImplementedError


class TagScorer(_TokenScorer):
    task, needs = "tagger", "tags of the kind that the model sets"

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        # The first of these that both the data and the model have is scored in detail.
        self._pairs: dict[str, Counter[tuple[str, str]]] = {"pos": Counter(), "tag": Counter()}
        self._mistakes = {"pos": Worst(), "tag": Worst()}

    def compare(self, record: Record, doc: Doc, reference: Doc) -> None:
        # The pipeline may have split or merged tokens, so they are matched by their offsets.
        holders = doc.to_array("IDX").searchsorted(reference.to_array("IDX"), "right") - 1
        for gold, token in zip(reference, map(doc.__getitem__, holders.tolist()), strict=True):
            for column, pair in ("pos", (gold.pos_, token.pos_)), ("tag", (gold.tag_, token.tag_)):
                if all(pair) and not token.is_space:
                    self._pairs[column][pair] += 1
                    if pair[0] != pair[1]:
                        where = in_context(record, gold.idx, gold.idx + len(gold))
                        mistake = {"gold": pair[0], "predicted": pair[1]} | where
                        self._mistakes[column].add(0, mistake)

    def scores(self) -> dict[str, Any] | None:
        tallies = {column: _tally(pairs) for column, pairs in self._pairs.items() if pairs}
        if not tallies:
            return None
        accuracies = {f"{name}_accuracy": t.overall()["recall"] for name, t in tallies.items()}
        column, tally = next(iter(tallies.items()))
        (commonest, count), tokens = tally.gold.most_common(1)[0], tally.gold.total()
        score = accuracies[f"{column}_accuracy"]
        return {
            **headline(f"{column.upper()} accuracy", score, f"always {commonest}", count / tokens),
            "interval": share_interval(tally.right.total(), tokens),
            **accuracies,
            "tokens": tokens,
            "labels": tally.by_label(),
            "confusions": confusions(self._pairs[column]),
            "mistake_count": self._mistakes[column].count,
            "mistakes": self._mistakes[column].entries(),
        }


def _tally(pairs: Counter[tuple[str, str]]) -> LabelCounts:
    tally = LabelCounts()
    for (gold, predicted), count in pairs.items():
        tally.add({gold: count * (gold == predicted)}, {predicted: count}, {gold: count})
    return tally


class EntityScorer(_TokenScorer):
    task, needs = "ner", "entities"

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        self._tally, self._mistakes = LabelCounts(), Worst()
        self._capitalized: Counter[str] = Counter()  # the true label of each run of capitals
        self._runs = 0

    def compare(self, record: Record, doc: Doc, reference: Doc) -> None:
        gold = set(map(_entity, reference.ents))
        predicted = {
            (start, end, label)
            for start, end, label in map(_entity, doc.ents)
            if all(
                t.ent_iob for t in reference.char_span(start, end, alignment_mode="expand") or ()
            )
        }
        self._tally.add(*([e[2] for e in part] for part in (gold & predicted, predicted, gold)))
        for start, end, label in sorted(gold ^ predicted):
            kind = "missed" if (start, end, label) in gold else "extra"
            where = in_context(record, start, end)
            self._mistakes.add(0, {"kind": kind, "label": label} | where)
        marks = [False, *(t.is_title and not t.is_sent_start for t in reference), False]
        edges = [i for i in range(len(reference) + 1) if marks[i] != marks[i + 1]]
        runs = {_entity(reference[start:end])[:2] for start, end in batched(edges, 2, strict=True)}
        self._runs += len(runs)
        self._capitalized.update(label for start, end, label in gold if (start, end) in runs)

    def scores(self) -> dict[str, Any] | None:
        if not (entities := self._tally.gold.total()):
            return None
        scores, commonest = self._tally.overall(), self._tally.gold.most_common(1)[0][0]
        baseline = 2 * self._capitalized[commonest] / (self._runs + entities)
        return {
            **headline("entity F1", scores["f1"], f"capitalised words as {commonest}", baseline),
            "interval": f1_interval(self._tally),
            **scores,
            "entities": entities,
            "labels": self._tally.by_label(),
            "mistake_count": self._mistakes.count,
            "mistakes": self._mistakes.entries(),
        }


def _entity(span: Span) -> tuple[int, int, str]:
    """By characters, since the pipeline may have split or merged tokens."""
    return span.start_char, span.end_char, span.label_
