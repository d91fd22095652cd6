"""What `train` notes about each component in a pipeline's meta.json. It holds no text or path."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language

from ..formats import Record
from .held_out import text_of

_KEY = "spacy_maxent_training"


def history_of(meta: dict[str, Any], name: str) -> dict[str, Any]:
    return meta.get(_KEY, {}).get(name, {})


def set_history(nlp: Language, name: str, history: dict[str, Any]) -> None:
    nlp.meta.setdefault(_KEY, {})[name] = history


def bundled_components(meta: dict[str, Any]) -> list[str]:
    """Those that `train` added unasked, and that have learned nothing from the user's data."""
    return [name for name, history in meta.get(_KEY, {}).items() if history.get("bundled")]


def training_report(component: Any) -> dict[str, Any]:
    """What the model itself records. Its `objectives` are the training curve, if it has one."""
    model = component.fitted_model()
    return {"objectives": []} | (getattr(model, "training", None) or getattr(model, "report", {}))


class Fingerprint:
    """Counts texts, and sums their checksums: the same data in any order or format agrees."""

    def __init__(self) -> None:
        self.texts = self.characters = self._checksum = 0

    @classmethod
    def of(cls, records: Iterable[Record]) -> Fingerprint:
        fingerprint = cls()
        deque(fingerprint.reading(records), maxlen=0)
        return fingerprint

    def reading[Item: (Record, str)](self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            text = text_of(item)
            self.texts += 1
            self.characters += len(text)
            self._checksum += zlib.crc32(text.encode())
            yield item

    @property
    def value(self) -> str:
        return f"{self.texts}-{self._checksum:x}"
