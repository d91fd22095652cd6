"""The trainers, by name."""

from typing import Any

from ...settings import check_choice
from .base import ConvergenceWarning, Fit, Report, Trainer
from .cg import ConjugateGradient
from .gis import GIS
from .gradient import GradientDescent
from .iis import IIS
from .lbfgs import LBFGS
from .scgis import SCGIS

__all__ = ["TRAINERS", "ConvergenceWarning", "Fit", "Report", "Trainer", "get_trainer"]

TRAINERS: dict[str, type[Trainer]] = {
    trainer.name: trainer
    for trainer in (LBFGS, GIS, IIS, SCGIS, ConjugateGradient, GradientDescent)
}


def get_trainer(setting: Any, **defaults: Any) -> Trainer:
    """The trainer for a `trainer` setting: a short name, or a trainer, which is kept as it is.

    `defaults` are a component's own `tolerance` and `max_iterations` for a short name.
    """
    if isinstance(setting, Trainer):
        return setting
    return TRAINERS[check_choice("trainer", setting, TRAINERS)](**defaults)
