"""Scoring sentence boundaries by character offset, so that one inside a token counts as missed."""

import re
from typing import Any

import numpy as np
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from ..formats import Record
from .scoring import Case, Result, Scorer, Tally, View, Worst, headline, in_context

_NOT_SPACE = re.compile(r"\S")


class SentenceScorer(Scorer):
    needs = "texts of several sentences"

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        self._rules = Sentencizer()
        self._tally, self._rule_tally, self._mistakes = Tally(), Tally(), Worst()

    def view(self, record: Record) -> View | None:
        return None if not record.sents else "tokens" if record.tokenized else "text"

    def add(self, case: Case) -> None:
        record, doc, _ = case
        offsets, marks = doc.to_array(["IDX", "SENT_START"]).view(np.int64).T
        gold = _boundaries(record.text, [start for start, _ in record.sents or ()])
        predicted = _boundaries(record.text, offsets[marks == 1].tolist())
        by_rule = _boundaries(record.text, offsets[self._rules.predict([doc])[0]].tolist())
        for tally, found in (self._tally, predicted), (self._rule_tally, by_rule):
            tally.add(*({"boundary": len(part)} for part in (found & gold, found, gold)))
        for offset in sorted(gold ^ predicted):
            probability = self._probability(doc, offsets, offset)
            kind, is_gold = ("missed", 1) if offset in gold else ("extra", 0)
            mistake = {"kind": kind, "probability": probability}
            self._mistakes.add(
                abs(is_gold - probability), mistake | in_context(record, offset, offset)
            )

    def result(self) -> Result | None:
        if not self._tally.gold.total():
            return None
        scores, rules = self._tally.overall(), self._rule_tally.overall()
        return {
            **headline("boundary F1", scores["f1"], "splitting after . ! and ?", rules["f1"]),
            **scores,
            "boundaries": self._tally.gold.total(),
            "mistake_count": self._mistakes.count,
            "mistakes": self._mistakes.entries(),
        }

    def _probability(self, doc: Doc, offsets: np.ndarray, offset: int) -> float:
        token = doc[int(offsets.searchsorted(offset, "right")) - 1]
        prefix = self.component.nlp.get_pipe_config(self.component.name)["prefix"]
        return (token._.get(f"{prefix}sent_start_prob") or 0.0) if token.idx == offset else 0.0


def _boundaries(text: str, starts: list[int]) -> set[int]:
    """Where each sentence's first word is, but for the text's own first word, which is given."""
    first, *words = (_NOT_SPACE.search(text, start) for start in (0, *starts))
    return {word.start() for word in words if word and first and word.start() > first.start()}
