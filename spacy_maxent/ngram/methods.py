"""The smoothing methods by their short names."""

from typing import Any

from ..settings import check_choice
from .flat_smoothing import MLE, AbsoluteDiscount, Laplace, Lidstone, LinearDiscount
from .maxent_smoothing import MaxEnt
from .smoothing import Backoff, Interpolation, Katz, KneserNey, Smoothing, WittenBell

METHODS: dict[str, type[Smoothing]] = {
    method.name: method
    for method in (
        KneserNey, WittenBell, Katz, Backoff, Interpolation,
        MLE, Laplace, Lidstone, AbsoluteDiscount, LinearDiscount, MaxEnt,
    )
}  # fmt: skip


def get_smoothing(setting: Any) -> Smoothing:
    """A method itself, or the one with this short name, with its defaults."""
    if isinstance(setting, Smoothing):
        return setting
    return METHODS[check_choice("smoothing", setting, METHODS)]()
