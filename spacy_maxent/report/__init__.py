"""Results as HTML: whole pages, and explanations for Jupyter.

Everything is drawn by templates with autoescaping, so users' text stays text. A page has no script
and loads nothing, and its size does not grow with the data.
"""

from functools import cache
from pathlib import Path
from typing import Any

lazy import jinja2

from .. import __version__
from . import wording
lazy from ..storage import replacing
lazy from . import charts, shading
lazy from .explanations import as_view


def write_report(result: dict[str, Any], path: str | Path, title: str = "Report") -> None:
    """Save the result of `evaluate`, `train`, `inspect` or `annotate` as one page."""
    page = render_report(result, title)
    with replacing(Path(path).resolve()) as temporary:
        temporary.write_text(page, "utf-8", "backslashreplace")


def render_report(result: dict[str, Any], title: str = "Report") -> str:
    return _template("page.html").render(result=result, title=title, version=__version__)


def explanation_html(explanation: Any) -> str:
    """What any component's `explain` returns, as a fragment for `_repr_html_`."""
    return _template("explanation.html").render(as_view(explanation))


@cache
def _template(name: str) -> Any:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, shading=shading, wording=wording)
    environment.filters.update(percent=wording.percent, count="{:,}".format, real="{:,.1f}".format)
    return environment.get_template(name)
