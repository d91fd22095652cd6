"""Reading a batch of Docs into one array."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from spacy.attrs import IDS
from spacy.tokens import Doc, Span

# What shows that an earlier component has set each column.
_EVIDENCE = {name: name for name in ("LEMMA", "POS", "TAG", "MORPH", "DEP")} | {
    "ENT_TYPE": "ENT_IOB"
}


def join_columns(arrays: list[np.ndarray]) -> np.ndarray:
    """The results of `to_array` as one flat array. For short Docs, `np.concatenate` is slower."""
    return np.frombuffer(bytearray().join(arrays), np.uint64)  # type: ignore[arg-type]


class ColumnReader:
    """Reads the named columns of Docs or Spans, such as ORTH and SPACY."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._ids = [int(IDS[name]) for name in names]
        # The columns that only an earlier component can set.
        self.annotations = [name for name in names if name in _EVIDENCE]

    def read(self, docs: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The uint64 columns (tokens, names) and each Doc's int64 bounds in them (docs + 1)."""
        if self.annotations:
            self._check(docs)
        ids = self._ids
        if len(docs) == 1:
            columns = docs[0].to_array(ids)
            bounds = np.array((0, len(columns)))
        else:
            arrays = [doc.to_array(ids) for doc in docs]
            bounds = np.array([0, *accumulate(map(len, arrays))])
            columns = join_columns(arrays)
        return columns.reshape(-1, len(ids)), bounds

    def _check(self, docs: Sequence[Doc | Span]) -> None:
        for doc in (item.doc for item in docs):
            for name in self.annotations:
                if not doc.has_annotation(_EVIDENCE[name]) and doc.text.strip():
                    raise ValueError(
                        f"The model reads {name}, which is not set on the text {doc[:8].text!r}. "
                        f"Put a component that sets {name} earlier in the pipeline, or choose "
                        "another attribute."
                    )
