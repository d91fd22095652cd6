"""Running a pipeline over a whole corpus. docs/annotate.md is the manual.

One process reads the input and cuts it into batches, workers do the same thing to each batch, and
the results are taken in the input's order. So nothing depends on where the workers are.
"""

lazy from .annotating import Summary, annotate
lazy from .chunking import chunk_corpus
lazy from .cluster import Cluster
lazy from .counting import fit_language_model
lazy from .filters import Filter
lazy from .predicting import predict
lazy from .writing import exact_text

__all__ = [
    "Cluster",
    "Filter",
    "Summary",
    "annotate",
    "chunk_corpus",
    "exact_text",
    "fit_language_model",
    "predict",
]
