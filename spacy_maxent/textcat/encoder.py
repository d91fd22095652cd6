"""Sentence embeddings as features: calling an encoder, and the weights of its vectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np

from ..extras import require as require_extra
from ..features.typography import plain_form
from ..storage import State, checked_array

Encoder = Callable[[list[str]], Any]

_TEXTS_AT_ONCE = 512
# A model knows its encoder by the vectors of these texts, so they never change.
_PROBES = ["The parcel arrived two days late.", "Can I change my password? Merci, 42!"]
# The share of their length by which vectors may differ on other hardware or in half precision.
_TOLERANCE = 0.02


class SentenceTransformerEncoder:
    """A model of the sentence-transformers library, loaded on first use."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, texts: list[str]) -> np.ndarray:
        return self._model.encode(texts, show_progress_bar=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)

    @cached_property
    def _model(self) -> Any:
        library = require_extra("sentence_transformers", "embeddings", "This encoder")
        return library.SentenceTransformer(self.name)


def encode(encoder: Encoder, texts: Sequence[str]) -> np.ndarray:
    """float32 (texts, dimensions), with each distinct text encoded once."""
    distinct: dict[str, int] = {}
    rows = [distinct.setdefault(plain_form(text).strip(), len(distinct)) for text in texts]
    blocks = []
    for some in batched(distinct, _TEXTS_AT_ONCE, strict=False):
        vectors = np.asarray(encoder(list(some)), np.float32)
        is_table = vectors.ndim == 2 and len(vectors) == len(some) and vectors.size
        if not (is_table and np.isfinite(vectors).all()):
            raise ValueError(
                f"`encoder` must return a row of finite numbers for each text. For {len(some)} "
                f"texts it returned an array of shape {vectors.shape}."
            )
        blocks.append(vectors)
    return np.concatenate(blocks)[rows]


def fingerprint(encoder: Encoder) -> np.ndarray:
    return encode(encoder, _PROBES)


@dataclass(frozen=True)
class EncoderWeights:
    """The encoder's term of the scores is `(vectors - mean) @ weights`."""

    name: str
    fingerprint: np.ndarray  # float32 (probes, dimensions)
    mean: np.ndarray  # float32 (dimensions)
    weights: np.ndarray  # float32 (dimensions, labels)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean) @ self.weights

    def check(self, encoder: Encoder | None) -> None:
        """Refuse any encoder but the one of training."""
        own = self.fingerprint
        found = None if encoder is None else fingerprint(encoder)
        if (
            found is None
            or found.shape != own.shape
            or np.linalg.norm(found - own) > _TOLERANCE * np.linalg.norm(own)
        ):
            fault = "`encoder` is not set" if found is None else "this one gives other vectors"
            raise ValueError(
                f"The model was trained with the encoder {self.name}, and {fault}. Set `encoder` "
                "to that one, or train again."
            )

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State, n_labels: int) -> EncoderWeights:
        mean = checked_array(state, "mean", np.float32, (None,))
        return cls(
            str(state["name"]),
            checked_array(state, "fingerprint", np.float32, (len(_PROBES), len(mean))),
            mean,
            checked_array(state, "weights", np.float32, (len(mean), n_labels)),
        )
