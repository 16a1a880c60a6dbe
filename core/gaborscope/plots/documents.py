"""HTML, for the page and for files that stand alone. Templates escape whatever they are given."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gaborscope.arrays import Array
from gaborscope.errors import NotFoundError
from gaborscope.images.files import printable
from gaborscope.model.answers import Contribution, Prediction
from gaborscope.model.card import ApparatusValues
from gaborscope.model.glossary import CLASSES
from gaborscope.model.model import Model
from gaborscope.model.reasons import percent
from gaborscope.model.summaries import summary_of
from gaborscope.model.terms import NamedTerm, by_importance
from gaborscope.plots.candidates import listed
from gaborscope.plots.canvas import data_uri, spoken
from gaborscope.plots.picture import (
    NO_CANDIDATE,
    SIMULATED,
    Subject,
    is_of_cloud,
    plots_of,
    provenance,
)
from gaborscope.plots.pixels import as_png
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


def render(template: Path, **context: Any) -> str:
    """Fill a template. It may extend `document.html`, and import `parts.html` with context.

    Plots of terms are drawn into the file, unless `deferred` leaves them for the page to fetch.
    """
    loader = FileSystemLoader([template.parent, TEMPLATES])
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
        "deferred": False,
        "importances_plot": importances_plot,
        "term_plot": term_plot,
        "plot_query": _plot_query,
        "provenance": provenance,
    }
    return printable(jinja.get_template(template.name).render(context))


def explanation_document(model: Model, subject: Subject) -> str:
    """Return one self-contained file."""
    return render(TEMPLATES / "explanation_document.html", **_about(model, subject))


def explanation_fragment(model: Model, subject: Subject) -> str:
    return render(TEMPLATES / "explanation.html", deferred=True, **_about(model, subject))


def model_fragment(model: Model) -> str:
    return render(TEMPLATES / "model.html", deferred=True, model=model, meanings=meanings(model))


def remembered_fragment(answer: Prediction, image: Array | None, note: str) -> str:
    """Return a logged answer and its stored image, for which no model is needed."""
    shown = "" if image is None else data_uri(as_png(image, is_of_cloud(answer)))
    context = {"answer": answer, "summary": summary_of(answer), "image": shown, "note": note}
    return render(TEMPLATES / "remembered.html", **context)


def deferred_plot(model: Model, label: str, term: str, values: Sequence[float]) -> str:
    """Return a term's plot as SVG, or without a term the importances.

    They are the class's, or without a label the detector's: no class has an empty name.
    """
    terms = model.explainer.terms.get(label, []) if label else _detector_terms(model)
    if terms and not term:
        return importances_plot(terms).svg()
    for candidate in terms:
        if candidate.name == term and len(values) in (0, len(candidate.features)):
            return term_plot(candidate, values).svg()
    raise NotFoundError(f"{model.name}:{model.version} has no such class, term or values.")


def _plot_query(model: Model, term: NamedTerm, values: Sequence[float] | None) -> str:
    """Without `values`, not even an empty list, it asks for the importances beside the term."""
    label = "" if term in _detector_terms(model) else term.label
    name = "" if values is None else term.name
    return urlencode({"label": label, "term": name, "values": values or []}, True)


def _by_size(parts: Sequence[Contribution]) -> dict[str, Contribution]:
    return {part.term: part for part in sorted(parts, key=lambda part: -abs(part.contribution))}


def _detector_terms(model: Model) -> list[NamedTerm]:
    return model.detector.terms if model.detector else []


def _about(model: Model, subject: Subject) -> dict[str, Any]:
    label, chosen = subject.label, subject.chosen
    marks, rest = listed(subject.marks, *_MOST_LISTED)
    if chosen and all(mark is not chosen for mark in marks):
        marks.insert(0, chosen)
    return {
        "model": model,
        "subject": subject,
        "answer": subject.explanation,
        "plots": plots_of(model, subject),
        "terms": {term.name: term for term in model.explainer.terms.get(label, [])},
        "detector_terms": {term.name: term for term in _detector_terms(model)},
        "marks": marks,
        "unlisted": rest,
        "meanings": meanings(model),
        "in_force": _in_force(subject.values),
    }


def meanings(model: Model) -> dict[str, str]:
    """A model of other images may give the same names to other things."""
    return CLASSES if model.recipe.reads_clouds else {}


def _in_force(values: ApparatusValues) -> list[str]:
    """Word the apparatus's name, and each value that bore on the answer."""
    named = [f"apparatus {values.name}"] if values.name else []
    return named + [_OPTIONS[key](getattr(values, key)) for key in values.keys if key in _OPTIONS]
