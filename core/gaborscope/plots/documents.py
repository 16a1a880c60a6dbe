"""HTML, for the page and for files that stand alone. Templates escape whatever they are given."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gaborscope.errors import NotFoundError
from gaborscope.images.files import printable
from gaborscope.model.model import Model
from gaborscope.model.reasons import percent
from gaborscope.model.terms import NamedTerm, by_importance
from gaborscope.plots.canvas import spoken
from gaborscope.plots.picture import SIMULATED, Subject, plots_of, provenance
from gaborscope.plots.terms import importances_plot, term_plot

TEMPLATES = Path(__file__).parent / "templates"
STYLESHEET = TEMPLATES / "style.css"


def render(template: Path, **context: Any) -> str:
    """Fill a template. It may extend `document.html`, and import `parts.html` with context.

    Plots of terms are drawn into the file, unless `deferred` leaves them for the page to fetch.
    """
    loader = FileSystemLoader([template.parent, TEMPLATES])
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.filters |= {"spoken": spoken, "percent": percent, "by_importance": by_importance}
    jinja.globals |= {
        "SIMULATED": SIMULATED,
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
    return render(TEMPLATES / "model.html", deferred=True, model=model)


def deferred_plot(model: Model, label: str, term: str, values: Sequence[float]) -> str:
    """Return a term's plot as SVG, or without a term the class's importances."""
    terms = model.explainer.terms.get(label, [])
    if terms and not term:
        return importances_plot(terms).svg()
    for candidate in terms:
        if candidate.name == term and len(values) in (0, len(candidate.features)):
            return term_plot(candidate, values).svg()
    raise NotFoundError(f"{model.name}:{model.version} has no such class, term or values.")


def _plot_query(label: str, term: NamedTerm | None = None, values: Sequence[float] = ()) -> str:
    return urlencode({"label": label, "term": term.name if term else "", "values": values}, True)


def _about(model: Model, subject: Subject) -> dict[str, Any]:
    answer, label = subject.explanation, subject.label
    parts = answer.explanations[label].contributions if label else []
    terms = model.explainer.terms.get(label, [])
    return {
        "model": model,
        "subject": subject,
        "answer": answer,
        "plots": plots_of(model, subject),
        "terms": {term.name: term for term in terms},
        "parts": {p.term: p for p in sorted(parts, key=lambda p: -abs(p.contribution))},
    }
