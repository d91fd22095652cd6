"""Scoring a language model: the perplexity of all the text, and how it is spread over the texts."""

import math
import random
from array import array
from itertools import chain, groupby, pairwise
from typing import Any

import numpy as np

from ..formats import Record
from ..ngram.scores import perplexity
from .scoring import Scorer, headline, place

_BAND_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_SAMPLES_PER_BAND = 3
_SAMPLE_TOKENS = 80
_SAMPLE_CHARACTERS = 5_000
# The samples are chosen among this many random texts, since the bands are known only at the end.
_RESERVOIR = 500
_BINS = 40
_ZIPF_POINTS = 200


class PerplexityScorer(Scorer):
    task, needs = "lm", "words"

    def __init__(self, component: Any) -> None:
        super().__init__(component)
        self._perplexities = array("d")
        self._sums = np.zeros(4)  # log10 probability, predictions, units and unknown units
        self._reservoir: list[tuple[float, Record]] = []
        self._random = random.Random(0)

    def has_answer(self, record: Record) -> bool:
        return True

    def add(self, records: list[Record]) -> None:
        for _, run in groupby(records, lambda record: record.tokenized):
            group = list(run)
            sums = self._sums_of(group)
            self._sums += sums.sum(axis=1)
            for record, log10_prob, predictions in zip(group, *sums[:2].tolist(), strict=True):
                if (found := perplexity(log10_prob, predictions)) is not None:
                    self._keep(found, record)

    def _sums_of(self, records: list[Record]) -> np.ndarray:
        """float64 (4, records), for records of which all or none are tokenized."""
        lm, sizes = self.component, [1] * len(records)
        if self._are_lines(records[0]):
            lines = list(map(_lines, records))
            scored, sizes = lm.apply_lines(chain.from_iterable(lines)), list(map(len, lines))
        else:
            scored = map(lm.apply, lm.batches(self._texts(records)))
        totals = (batch.totals() for batch in scored)
        sums = np.hstack([[t.log10_prob, t.predictions, t.units, t.unknown] for t in totals])
        return np.add.reduceat(sums, np.cumsum(sizes) - sizes, axis=1)

    def _are_lines(self, record: Record) -> bool:
        return record.tokenized and self.component.model.units.attribute.source == "ORTH"

    def _texts(self, records: list[Record]) -> list[Any]:
        if records[0].tokenized:
            return [doc for doc, _ in self.on_gold_tokens(records)]
        return [record.text for record in records]

    def _keep(self, found: float, record: Record) -> None:
        self._perplexities.append(found)
        if not record.tokenized:
            record = Record(
                record.text[:_SAMPLE_CHARACTERS], record.path, record.line, row=record.row
            )
        if len(self._reservoir) < _RESERVOIR:
            self._reservoir.append((found, record))
        elif (slot := self._random.randrange(len(self._perplexities))) < _RESERVOIR:
            self._reservoir[slot] = found, record

    def scores(self) -> dict[str, Any] | None:
        if not self._perplexities:
            return None
        found = np.array(self._perplexities)
        log10_prob, predictions, units, unknown = self._sums.tolist()
        pooled = perplexity(log10_prob, predictions) or 0.0
        size = self.component.summary()["vocabulary_size"]
        percentiles = np.percentile(found, range(101), method="nearest").tolist()
        return {
            **headline("perplexity", pooled, "a uniform guess", size - 1),
            "perplexity": pooled,
            "oov_rate": unknown / max(units, 1),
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

    def _sample(self, found: float, record: Record) -> dict[str, Any]:
        lm = self.component
        if self._are_lines(record):
            words = [f"{word} " for word in record.words or ()]
            bits = np.hstack([scored.surprisals() for scored in lm.apply_lines(_lines(record))])
        else:
            batch = lm.read(self._texts([record]))
            offsets = [*batch.offsets.tolist(), None]
            words = [batch.texts[0][start:end] for start, end in pairwise(offsets)]
            bits = lm.apply(batch).surprisals()
        shown: list[list[Any]] = [
            [word[:60], None if math.isnan(own) else own]
            for word, own in zip(words[:_SAMPLE_TOKENS], bits.tolist(), strict=False)
        ]
        shown += [["…", None]] * (len(words) > _SAMPLE_TOKENS)
        text = "".join(word for word, _ in shown)
        return place(record) | {"perplexity": found, "text": text, "surprisals": shown}


def _lines(record: Record) -> list[str]:
    return [record.text[start:end] for start, end in record.sents or [(0, len(record.text))]]


def zipf_points(frequencies: dict[str, int]) -> list[list[int]]:
    """Ranks that are evenly spaced on a log scale, each with its word's count."""
    counts = list(frequencies.values())
    ranks = np.geomspace(1, len(counts), _ZIPF_POINTS).tolist() if counts else []
    return [[rank, counts[rank - 1]] for rank in sorted(set(map(round, ranks)))]


def _histogram(perplexities: np.ndarray) -> dict[str, Any]:
    counts, edges = np.histogram(np.log10(perplexities), min(_BINS, 5 + len(perplexities) // 5))
    return {"edges": (10**edges).tolist(), "counts": counts.tolist()}
