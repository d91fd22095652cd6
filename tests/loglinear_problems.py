"""Small random problems of every kind, each with its loss as a plain dense formula."""

import numpy as np
from scipy.special import log_softmax

from spacy_maxent.loglinear import (
    BinaryEvents,
    CandidateEvents,
    FactoredDesign,
    MulticlassEvents,
    SparseDesign,
)

KINDS = ["multiclass", "seen", "factored", "binary", "multilabel", "candidates"]


def random_matrix(rng, rows, columns):
    """Eighths, which float32 holds exactly. Totals differ, and the last feature never occurs."""
    matrix = rng.integers(1, 17, (rows, columns)) / 8 * (rng.random((rows, columns)) < 0.3)
    matrix[:, -1] = 0
    return matrix


def make_problem(kind, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    size, n_labels = 48, 1 if kind in ("binary", "candidates") else 4
    matrix = random_matrix(rng, size, 9)
    design = SparseDesign.from_matrix(matrix)
    if kind in ("seen", "binary"):
        table = np.where(rng.random((size, 3)) < 0.8, rng.integers(0, 6, (size, 3)), -99) + [
            0,
            6,
            12,
        ]
        design = SparseDesign.from_table(table, 19)
        matrix = (table[:, :, None] == np.arange(19)).sum(axis=1)
    elif kind == "factored":
        left, right = random_matrix(rng, size, 6), random_matrix(rng, 6, 8)
        design = FactoredDesign(design, *map(SparseDesign.from_matrix, (left, right)))
        matrix = np.hstack([matrix, left @ right])
    counts, offsets = rng.integers(0, 4, size), rng.normal(size=(size, n_labels))
    options = {"offsets": offsets, "dtype": dtype}
    pairs = "all" if kind == "multiclass" else "seen"

    def scores(weights):
        model = events.model(weights)
        return matrix @ model.dense() + model.intercepts + offsets

    if kind == "candidates":
        starts, right = np.array([0, 1, *range(3, size + 1, 5)]), 1.0 * (rng.random(size) < 0.2)
        right[starts[:-1]] = 1
        counts = counts[: len(starts) - 1]
        events = CandidateEvents(design, starts, right, weights=counts, **options)

        def losses(weights):
            groups = zip(
                *(np.split(a, starts[1:-1]) for a in (scores(weights)[:, 0], right)), strict=True
            )
            return [-np.average(log_softmax(own), weights=credit) for own, credit in groups]

    elif kind in ("binary", "multilabel"):
        outcomes, known = rng.random((2, size, n_labels)) < [[[0.3]], [[0.9]]]
        events = BinaryEvents(design, outcomes, known=known, weights=counts, pairs=pairs, **options)

        def losses(weights):
            return (known * np.logaddexp(0, np.where(outcomes, -1, 1) * scores(weights))).sum(
                axis=1
            )

    else:
        labels = rng.integers(0, n_labels, size)
        events = MulticlassEvents(design, labels, n_labels, weights=counts, pairs=pairs, **options)

        def losses(weights):
            return -log_softmax(scores(weights), axis=1)[np.arange(size), labels]

    return events, lambda weights: np.average(losses(weights), weights=counts)
