"""Scoring sentence boundaries by character offset, so that one inside a token counts as missed."""

import re
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from spacy.lang.lex_attrs import is_punct
from spacy.pipeline import Sentencizer

from ..formats import Record, make_docs
from ..pipeline.upstream import bare_copy
from ..tokens import TokenBatch
from .scoring import LabelCounts, Scorer, Worst, f1_interval, headline, in_context

_NOT_SPACE = re.compile(r"\S")
_STOPS = frozenset(Sentencizer.default_punct_chars)


class SentenceScorer(Scorer):
    task, needs = "sentencizer", "texts of several sentences"

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        self._tally, self._rule_tally, self._mistakes = LabelCounts(), LabelCounts(), Worst()

    def has_answer(self, record: Record) -> bool:
        return bool(record.sents)

    def add(self, records: list[Record]) -> None:
        for is_tokenized, run in groupby(records, lambda record: record.tokenized):
            group = list(run)
            texts: list[Any] = [record.text for record in group]
            if is_tokenized:
                texts = list(map(bare_copy, make_docs(self.component.nlp, group)))
            self._add_batch(group, self.component.upstream().training_batch(texts))

    def _add_batch(self, records: list[Record], batch: TokenBatch) -> None:
        by_rule = _rule_starts(batch)  # first, since the model may split tokens
        probabilities = self.component.apply(batch).probabilities
        ranges = pairwise(batch.bounds.tolist())
        for record, ruled, (start, end) in zip(records, by_rule, ranges, strict=True):
            offsets = batch.offsets[start:end]
            gold = _boundaries(record.text, [offset for offset, _ in record.sents or ()])
            found = _boundaries(record.text, offsets[batch.sent_starts[start:end] == 1].tolist())
            rivals = _boundaries(record.text, ruled)
            for tally, answer in (self._tally, found), (self._rule_tally, rivals):
                tally.add(*({"boundary": len(part)} for part in (answer & gold, answer, gold)))
            for offset in sorted(gold ^ found):
                token = int(offsets.searchsorted(offset, "right")) - 1
                probability = float(probabilities[start + token] * (offsets[token] == offset))
                kind, is_gold = ("missed", 1) if offset in gold else ("extra", 0)
                mistake = {"kind": kind, "probability": probability}
                self._mistakes.add(
                    abs(is_gold - probability), mistake | in_context(record, offset, offset)
                )

    def scores(self) -> dict[str, Any] | None:
        if not self._tally.gold.total():
            return None
        scores, rules = self._tally.overall(), self._rule_tally.overall()
        return {
            **headline("boundary F1", scores["f1"], "splitting after . ! and ?", rules["f1"]),
            "interval": f1_interval(self._tally),
            **scores,
            "boundaries": self._tally.gold.total(),
            "mistake_count": self._mistakes.count,
            "mistakes": self._mistakes.entries(),
        }


def _rule_starts(batch: TokenBatch) -> list[list[int]]:
    """Each text's offsets where spaCy's `sentencizer` splits: after a stop and its punctuation."""
    types, ids = np.unique(batch.ids, return_inverse=True)
    words = [batch.types.strings[number] for number in types.tolist()]
    is_stop = np.array([word in _STOPS for word in words], bool)[ids]
    is_word = ~is_stop & ~np.array(list(map(is_punct, words)), bool)[ids]
    starts = []
    for start, end in pairwise(batch.bounds.tolist()):
        (tokens,) = is_word[start:end].nonzero()
        follows_stop = np.diff(is_stop[start:end].cumsum()[tokens], prepend=0) > 0
        starts.append(batch.offsets[start + tokens[follows_stop]].tolist())
    return starts


def _boundaries(text: str, starts: list[int]) -> set[int]:
    """Where each sentence's first word is, but for the text's own first word, which is given."""
    first, *words = (_NOT_SPACE.search(text, start) for start in (0, *starts))
    return {word.start() for word in words if word and first and word.start() > first.start()}
