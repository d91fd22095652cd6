"""From the sums of a text's weights to its scores and probabilities.

These are kernels because, for one short text, each NumPy call would cost more than its work.
"""

import numpy as np

from ..compiled import kernel
from .weights import KNOWN, SQUARES

# Exponents stop here, above the subnormal numbers, which are slow.
_LOWEST_EXPONENT = np.float32(-80)


@kernel
def add_block(
    sums: np.ndarray, length: float, scores: np.ndarray, factors: np.ndarray, known: np.ndarray
) -> None:
    """Add a block's sums to the scores, with each text's values brought to `length` unless that is
    0. `factors` gets what they were multiplied by, and `known` is set if it has a known feature."""
    for row in range(len(sums)):
        factors[row] = length / np.sqrt(sums[row, SQUARES] + 1e-12) if length else 1
        known[row] |= sums[row, KNOWN] > 0
        for label in range(scores.shape[1]):
            scores[row, label] += factors[row] * sums[row, label]


def probabilities(scores: np.ndarray, multilabel: bool) -> np.ndarray:
    """The logistic function of each float32 score, or the softmax of each row."""
    out = np.empty_like(scores)
    _exponents(scores, multilabel, out)
    _normalise(np.exp(out, out), multilabel)
    return out


@kernel
def _exponents(scores: np.ndarray, multilabel: bool, out: np.ndarray) -> None:
    for row in range(len(scores)):
        best = scores[row, 0]
        for label in range(scores.shape[1]):
            best = max(best, scores[row, label])
        for label in range(scores.shape[1]):
            exponent = scores[row, label] if multilabel else scores[row, label] - best
            out[row, label] = min(max(exponent, _LOWEST_EXPONENT), -_LOWEST_EXPONENT)


@kernel
def _normalise(odds: np.ndarray, multilabel: bool) -> None:
    for row in range(len(odds)):
        total = 0.0
        for label in range(odds.shape[1]):
            total += odds[row, label]
        for label in range(odds.shape[1]):
            odds[row, label] /= (
                odds[row, label] + np.float32(1) if multilabel else np.float32(total)
            )
