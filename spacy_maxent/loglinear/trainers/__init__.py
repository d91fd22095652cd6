"""The trainers, by name."""

from typing import Any

from ...settings import check_choice
from .base import ConvergenceWarning, Fit, Report, Trainer
from .cg import ConjugateGradient
from .gis import GIS
from .lbfgs import LBFGS

__all__ = [
    "GIS",
    "LBFGS",
    "TRAINERS",
    "ConjugateGradient",
    "ConvergenceWarning",
    "Fit",
    "Report",
    "Trainer",
    "get_trainer",
]

TRAINERS: dict[str, type[Trainer]] = {
    trainer.name: trainer for trainer in (LBFGS, GIS, ConjugateGradient)
}


def get_trainer(setting: Any, **defaults: Any) -> Trainer:
    """The trainer for a `trainer` setting: a short name, or a trainer, which is kept as it is.

    `defaults` are a component's own `tolerance` and `max_iterations` for a short name.
    """
    if isinstance(setting, Trainer):
        return setting
    return TRAINERS[check_choice("trainer", setting, TRAINERS)](**defaults)
