"""The trainers as registered functions, for configs that set their parameters.

A parameter that is left out keeps the trainer's own default.
"""

from typing import Any

from spacy import registry


def _make(name: str, **settings: Any) -> Any:
    from ..loglinear import get_trainer

    return get_trainer(name, **{key: value for key, value in settings.items() if value is not None})


@registry.misc("spacy_maxent.LBFGS.v1")
def make_lbfgs(
    max_iterations: int | None = None, tolerance: float | None = None, history: int | None = None
) -> Any:
    return _make("lbfgs", max_iterations=max_iterations, tolerance=tolerance, history=history)


def _register_plain(title: str, name: str) -> None:
    @registry.misc(f"spacy_maxent.{title}.v1")
    def make(max_iterations: int | None = None, tolerance: float | None = None) -> Any:
        return _make(name, max_iterations=max_iterations, tolerance=tolerance)


def _register_scaling(title: str, name: str) -> None:
    @registry.misc(f"spacy_maxent.{title}.v1")
    def make(
        max_iterations: int | None = None,
        tolerance: float | None = None,
        accelerate: bool | None = None,
    ) -> Any:
        return _make(
            name, max_iterations=max_iterations, tolerance=tolerance, accelerate=accelerate
        )


_register_plain("CG", "cg")
_register_plain("Gradient", "gradient")
_register_scaling("GIS", "gis")
_register_scaling("IIS", "iis")
_register_scaling("SCGIS", "scgis")
