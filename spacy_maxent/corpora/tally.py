"""What a run counts, in a form that adds up over batches, shards and resumed runs."""

import json
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from ..formats import to_json

_SAMPLES = 5
_SAMPLE_CHARACTERS = 300


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)  # by name, or by "group:name"
    samples: dict[str, list[dict[str, str]]] = field(default_factory=dict)  # the first of a kind
    # A batch's rows that could not be labelled: path, line, reason, spreadsheet row and fields.
    bad_rows: list[tuple[str, int, str, int, Any]] = field(default_factory=list)

    def group(self, name: str) -> dict[str, int]:
        """The counts of one group, the largest first."""
        prefix, found = f"{name}:", self.counts.most_common()
        return {key.removeprefix(prefix): n for key, n in found if key.startswith(prefix)}

    def note(self, key: str, kind: str, row: Any, text: str) -> None:
        """Count `key`, and keep the text from this input row if there are few of its kind."""
        self.counts[key] += 1
        if len(samples := self.samples.setdefault(kind, [])) < _SAMPLES:
            samples.append({"place": row.record().place, "text": text[:_SAMPLE_CHARACTERS]})

    def add(self, other: Tally) -> None:
        """Bad rows are not gathered, since the caller writes them out as they come."""
        self.counts.update(other.counts)
        for kind, samples in other.samples.items():
            self.samples[kind] = [*self.samples.get(kind, ()), *samples][:_SAMPLES]

    def to_bytes(self) -> bytes:
        return to_json([self.counts, self.samples, self.bad_rows]).encode(errors="surrogatepass")

    @classmethod
    def from_bytes(cls, data: bytes) -> Tally:
        counts, samples, bad_rows = json.loads(data, parse_float=Decimal)
        return cls(Counter(counts), samples, bad_rows)
