"""Scoring a language model: the perplexity of all the text, and how it is spread over the texts."""

import random
from array import array
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..formats import Record
from ..pipeline import lm_scores
from .scoring import Scorer, headline, place

_BAND_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_SAMPLES_PER_BAND = 3
_SAMPLE_TOKENS = 80
# The samples are chosen among this many random texts, since the bands are known only at the end.
_RESERVOIR = 500
_BINS = 40
_ZIPF_POINTS = 200


class PerplexityScorer(Scorer):
    task, needs = "lm", "words"

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        self._perplexities = array("d")
        self._log10_prob = self._predictions = self._unknown = self._units = 0.0
        self._reservoir: list[tuple[float, dict[str, Any], Doc]] = []
        self._random = random.Random(0)

    def has_answer(self, record: Record) -> bool:
        return True

    def add(self, records: list[Record]) -> None:
        seen = [r if r.tokenized else Record(r.text) for r in records]
        for record, (doc, _) in zip(records, self.on_gold_tokens(seen), strict=True):
            self._compare(record, doc)

    def _compare(self, source: Record, doc: Doc) -> None:
        record = doc.user_data[lm_scores.record_key(self.component.prefix)]
        perplexity, log10_prob, oov_rate, predictions = record[: len(lm_scores.Totals._fields)]
        if not predictions:
            return
        is_by_token = self.component.units.unit == "token"
        units = len(doc) - int(doc.to_array("IS_SPACE").sum()) if is_by_token else predictions
        self._log10_prob += log10_prob
        self._predictions += predictions
        self._unknown += oov_rate * units
        self._units += units
        self._perplexities.append(perplexity)
        entry = perplexity, place(source), doc
        if len(self._reservoir) < _RESERVOIR:
            self._reservoir.append(entry)
        elif (slot := self._random.randrange(len(self._perplexities))) < _RESERVOIR:
            self._reservoir[slot] = entry

    def scores(self) -> dict[str, Any] | None:
        if not self._perplexities:
            return None
        found = np.array(self._perplexities)
        perplexity = lm_scores.perplexity(self._log10_prob, self._predictions) or 0.0
        size = self.component.summary()["vocabulary_size"]
        percentiles = np.percentile(found, range(101), method="nearest").tolist()
        return {
            **headline("perplexity", perplexity, "a uniform guess", size - 1),
            "perplexity": perplexity,
            "oov_rate": self._unknown / self._units,
            "percentiles": percentiles,
            "histogram": _histogram(found[np.isfinite(found)]),
            "zipf": zipf_points(self.component.word_frequencies()),
            "bands": self._bands(found, percentiles),
        }

    def _bands(self, found: np.ndarray, percentiles: list[float]) -> list[dict[str, Any]]:
        """Each holds the texts above the band before it, up to its own highest perplexity."""
        self._random.shuffle(self._reservoir)
        bands = []
        for start, end in pairwise(_BAND_PERCENTILES):
            low, high = percentiles[start] if start else 0, percentiles[end]
            if len(inside := found[(found > low) & (found <= high)]):
                samples = [entry for entry in self._reservoir if low < entry[0] <= high]
                samples = sorted(samples[:_SAMPLES_PER_BAND], key=lambda entry: entry[0])
                band: dict[str, Any] = {
                    "from_percentile": start,
                    "to_percentile": end,
                    "texts": len(inside),
                }
                band |= {"lowest": float(inside.min()), "highest": high}
                bands.append(band | {"samples": [self._sample(*entry) for entry in samples]})
        return bands

    def _sample(self, perplexity: float, where: dict[str, Any], doc: Doc) -> dict[str, Any]:
        name = f"{self.component.prefix}surprisal"
        words = [[token.text_with_ws[:60], token._.get(name)] for token in doc[:_SAMPLE_TOKENS]]
        words += [["…", None]] * (len(doc) > _SAMPLE_TOKENS)
        text = "".join(word for word, _ in words)
        return where | {"perplexity": perplexity, "text": text, "surprisals": words}


def zipf_points(frequencies: dict[str, int]) -> list[list[int]]:
    """Ranks that are evenly spaced on a log scale, each with its word's count."""
    counts = list(frequencies.values())
    ranks = np.geomspace(1, len(counts), _ZIPF_POINTS).tolist() if counts else []
    return [[rank, counts[rank - 1]] for rank in sorted(set(map(round, ranks)))]


def _histogram(perplexities: np.ndarray) -> dict[str, Any]:
    counts, edges = np.histogram(np.log10(perplexities), min(_BINS, 5 + len(perplexities) // 5))
    return {"edges": (10**edges).tolist(), "counts": counts.tolist()}
