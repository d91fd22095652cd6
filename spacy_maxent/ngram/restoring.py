"""From a saved state to a model of any kind, checked so that no kernel can be misled."""

from ..storage import State, checked_array, checked_strings, require
from .backoff import BackoffModel, FlatModel
from .corpus import MARKERS
from .maxent import MaxEntModel
from .mixture import Mixture
from .model import Model

_KINDS = {kind.kind: kind for kind in (BackoffModel, FlatModel, MaxEntModel, Mixture)}


def model_from_state(state: State) -> Model:
    words = checked_strings(state, "words")
    require(words[: len(MARKERS)] == MARKERS, "the sentence markers are missing")
    require(isinstance(state["smoothing"], str), "the smoothing has no name")
    counts = state["word_counts"]
    if counts is not None:
        require(counts.dtype.kind == "i", "word_counts has the wrong type")
        checked_array(state, "word_counts", counts.dtype, (len(words),), (0, 2**63))
    kind = _KINDS[state["kind"]]
    if kind is Mixture:
        state = state | {"parts": list(map(model_from_state, state["parts"].values()))}
    return kind.from_parameters(state, words, smoothing=state["smoothing"], word_counts=counts)
