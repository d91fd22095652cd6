"""Running a pipeline over a whole corpus. docs/annotate.md is the manual.

One process reads the input and cuts it into batches, workers do the same thing to each batch, and
the results are taken in the input's order. So nothing depends on where the workers are.
"""

from .annotating import Summary, annotate
from .cluster import Cluster
from .counting import fit_language_model
from .filters import Filter

__all__ = ["Cluster", "Filter", "Summary", "annotate", "fit_language_model"]
