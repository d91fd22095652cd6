"""A design of dense vectors, whose products are BLAS's."""

from collections.abc import Callable

import numpy as np

from ..loglinear import Design, Pairs, SparseDesign


class DenseDesign(Design):
    """A float32 matrix (events, features), in which every feature has a weight for every label."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self.n_events, self.n_features = matrix.shape

    def scores(self, pairs: Pairs, weights: np.ndarray, out: np.ndarray) -> None:
        np.matmul(self.matrix, weights[: len(pairs)].reshape(self.n_features, -1), out=out)

    def gradient(self, pairs: Pairs, residuals: np.ndarray, out: np.ndarray) -> None:
        np.matmul(self.matrix.T, residuals, out=out[: len(pairs)].reshape(self.n_features, -1))

    def seen(self, targets: np.ndarray) -> Pairs:
        return Pairs.all(self.n_features, targets.shape[1])

    def mapped(self, function: Callable[[np.ndarray], np.ndarray]) -> DenseDesign:
        return DenseDesign(function(self.matrix))

    def has_negatives(self) -> bool:
        return bool(self.matrix.min(initial=0) < 0)

    def explicit(self) -> SparseDesign:
        return SparseDesign.from_matrix(self.matrix)
