"""HTML that stands alone, for files and notebooks. Templates escape whatever they are given."""

from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gaborscope.errors import InvalidInputError
from gaborscope.images.files import printable
from gaborscope.images.shot import Shot
from gaborscope.model.answers import Contribution, Explanation
from gaborscope.model.card import ApparatusValues
from gaborscope.model.model import Model
from gaborscope.model.terms import NamedTerm, by_importance
from gaborscope.model.wording import CLASSES, percent
from gaborscope.plots.candidates import listed
from gaborscope.plots.canvas import Plot, spoken, uris_of
from gaborscope.plots.picture import (
    NO_CANDIDATE,
    SIMULATED,
    ExplainedShot,
    plots_of,
    provenance,
)
from gaborscope.plots.terms import importances_plot, term_plot

TEMPLATES = Path(__file__).parent / "templates"
STYLESHEET = TEMPLATES / "style.css"
# The most candidates that a page lists: those taken, and the others.
_MOST_LISTED = 40, 20
_OPTIONS: dict[str, Callable[[Any], str]] = {
    "angle": "angle {:g}°".format,
    "pixel_um": lambda sizes: f"pixel {' by '.join(map('{:g}'.format, dict.fromkeys(sizes)))} µm",
    "region": lambda edges: "region x {0} to {2}, y {1} to {3}".format(*edges),
    "saturation_counts": "saturation {:g} counts".format,
    "select": "array {}".format,
    "frames": lambda names: f"frames {', '.join(names)}",
    "stacked": "frames joined in {}".format,
    "species": str,
    "cross_section_um2": "cross-section {:g} µm²".format,
}
# A frame keeps the document's styles to itself. Its corner can be dragged to make it taller.
_FRAME = (
    '<iframe title="Explanation" sandbox srcdoc="{}" '
    'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
)


def render(template: Path, **context: Any) -> str:
    """Fill a template. It may extend `document.html`, and import `parts.html` with context.

    Plots of terms are drawn into the file, unless `plot_url` says where a browser can fetch them.
    """
    return printable(_environment(template.parent).get_template(template.name).render(context))


@cache
def _environment(folder: Path) -> Environment:
    loader = FileSystemLoader([folder, TEMPLATES])
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.filters |= {
        "spoken": spoken,
        "percent": percent,
        "by_importance": by_importance,
        "by_size": _by_size,
    }
    jinja.globals |= {
        "SIMULATED": SIMULATED,
        "NO_CANDIDATE": NO_CANDIDATE,
        "plot_url": None,
        "importances_plot": importances_plot,
        "term_plot": term_plot,
        "provenance": provenance,
    }
    return jinja


def explanation_document(model: Model, explained: ExplainedShot) -> str:
    """Return one self-contained file."""
    context = explanation_context(model, explained, uris_of)
    return render(TEMPLATES / "explanation_document.html", **context)


def notebook_frame(model: Model, shot: Shot, excitation: int, explanation: Explanation) -> str:
    """The shot is measured again: its reading would add a megabyte to every explanation."""
    explained = ExplainedShot.of(model, shot, explanation.shot, excitation)
    if explained.explanation != explanation:
        raise InvalidInputError("The image has changed since it was explained. Explain it again.")
    return _FRAME.format(escape(explanation_document(model, explained)))


def _by_size(parts: Sequence[Contribution]) -> dict[str, Contribution]:
    return {part.term: part for part in sorted(parts, key=lambda part: -abs(part.contribution))}


def detector_terms(model: Model) -> list[NamedTerm]:
    return model.detector.terms if model.detector else []


def explanation_context(
    model: Model, explained: ExplainedShot, draw: Callable[[list[Plot]], list[str]]
) -> dict[str, Any]:
    """Return what `explanation.html` needs. `draw` turns the panels into their URIs."""
    plots = plots_of(model, explained)
    label, chosen = explained.label, explained.chosen
    marks, rest = listed(explained.marks, *_MOST_LISTED)
    if chosen and chosen not in marks:
        marks.insert(0, chosen)
    return {
        "model": model,
        "explained": explained,
        "answer": explained.explanation,
        "plots": plots,
        "uris": draw(plots),
        "terms": {term.name: term for term in model.explainer.terms.get(label, [])},
        "detector_terms": {term.name: term for term in detector_terms(model)},
        "marks": marks,
        "unlisted": rest,
        "meanings": meanings(model),
        "in_force": _in_force(explained.values),
    }


def meanings(model: Model) -> dict[str, str]:
    """A model of other images may give the same names to other things."""
    return CLASSES if model.recipe.reads_clouds else {}


def _in_force(values: ApparatusValues) -> list[str]:
    """Word the apparatus's name, and each value that bore on the answer."""
    named = [f"apparatus {values.name}"] if values.name else []
    return named + [_OPTIONS[key](getattr(values, key)) for key in values.keys if key in _OPTIONS]
