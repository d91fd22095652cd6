"""Log-linear models on arrays. Nothing here knows of text, and importing it loads no SciPy.

    design = SparseDesign(starts, ids, values, n_features=n)    # or .from_table, .from_matrix
    events = MulticlassEvents(design, labels, n_labels, pairs="filled")    # or BinaryEvents
    weights, report = get_trainer("lbfgs").fit(events, l2=1 / design.n_events)
    model = events.model(weights)
    model.scores(other_design), model.dense(), model.pairs, model.weights, model.intercepts

- A `Design` is the matrix of events by features: a `SparseDesign`, or a `FactoredDesign` where
  part of it is a product. `take(rows)` gives a part to hold out.
- Events add the outcomes, example `weights`, which `Pairs` of feature and label get a weight,
  intercepts, and fixed score `offsets`. To adapt a model, pass its scores as offsets and add the
  fitted weights to its own: that centres the penalty on it.
- A `Trainer` minimises the *mean* loss plus `l2 / 2 * |w|² + l1 * |w|₁`, so scikit-learn's C is
  `1 / (l2 * events)`. `fit(..., start=weights)` starts warm; events that are given the same
  `pairs` object have the same layout of weights. `report.to_dict()` can be saved with a model.
- A model with a normaliser of its own subclasses `Objective`, which is all that trainers see.
- `select_features(events, budget, held_out=...)` gives the ids of the features that gain most.
- `MaxentModel` takes named features f(x, y) and candidates; `maximum_entropy` takes constraints.
"""

from .candidates import CandidateEvents
from .constraints import maximum_entropy
from .design import Design, FactoredDesign, SparseDesign
from .events import BinaryEvents, MulticlassEvents
from .general import MaxentModel
from .linear import LinearModel
from .objective import Objective
from .pairs import Pairs
from .selection import select_features
from .trainers import TRAINERS, ConvergenceWarning, Fit, Report, Trainer, get_trainer

__all__ = [
    "TRAINERS",
    "BinaryEvents",
    "CandidateEvents",
    "ConvergenceWarning",
    "Design",
    "FactoredDesign",
    "Fit",
    "LinearModel",
    "MaxentModel",
    "MulticlassEvents",
    "Objective",
    "Pairs",
    "Report",
    "SparseDesign",
    "Trainer",
    "get_trainer",
    "maximum_entropy",
    "select_features",
]
