"""The trainers as registered functions, for configs that set their parameters.

A parameter that is left out keeps the trainer's own default.
"""

from collections.abc import Callable
from typing import Any

from spacy import registry

lazy from ..loglinear import get_trainer


def _make(name: str, **settings: Any) -> Any:
    return get_trainer(name, **{key: value for key, value in settings.items() if value is not None})


@registry.misc("spacy_maxent.LBFGS.v1")
def make_lbfgs(
    max_iterations: int | None = None, tolerance: float | None = None, history: int | None = None
) -> Any:
    return _make("lbfgs", max_iterations=max_iterations, tolerance=tolerance, history=history)


def _register_classic(title: str) -> Callable[..., Any]:
    @registry.misc(f"spacy_maxent.{title}.v1")
    def make(
        max_iterations: int | None = None,
        tolerance: float | None = None,
        accelerate: bool | None = None,
    ) -> Any:
        return _make(
            title.lower(), max_iterations=max_iterations, tolerance=tolerance, accelerate=accelerate
        )

    return make


make_gis = _register_classic("GIS")
make_iis = _register_classic("IIS")
make_scgis = _register_classic("SCGIS")
make_cg = _register_classic("CG")
make_gradient = _register_classic("Gradient")
