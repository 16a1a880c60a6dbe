"""What only the service shows: the page's fragments, and a logged shot whose model is gone."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import NotFoundError
from gaborscope.features.status import Status
from gaborscope.model.answers import Prediction
from gaborscope.model.model import Model
from gaborscope.model.terms import NamedTerm
from gaborscope.model.wording import missing_classes, summary_of
from gaborscope.plots.candidates import candidates_plot
from gaborscope.plots.canvas import Sheet, data_uri, uris_of
from gaborscope.plots.documents import (
    TEMPLATES,
    detector_terms,
    explanation_context,
    meanings,
    render,
)
from gaborscope.plots.images import image_plot
from gaborscope.plots.picture import ExplainedShot, picture
from gaborscope.plots.pixels import as_png
from gaborscope.plots.terms import importances_plot, term_plot

_TEMPLATES = Path(__file__).with_name("templates")
_GONE = "That version has been deleted, so its reasons cannot be shown."

# It calls a function with some arguments, in the drawing process.
Call = Callable[..., Any]


def model_facts(model: Model, in_use: bool) -> dict[str, Any]:
    """Return what the page needs to know of a version.

    The one in use goes by its bare name, so that the page follows `models use`.
    """
    exact, recipe = f"{model.name}:{model.version}", model.recipe
    return {
        "name": model.name,
        "version": model.version,
        "exact": exact,
        "reference": model.name if in_use else exact,
        "classes": model.tables.names,
        "missing": missing_classes(model.tables.names),
        "meanings": meanings(model),
        "simulated": model.card.simulated,
        "findsStripes": recipe.finds_stripes,
    }


def explanation_picture(call: Call, model: Model, explained: ExplainedShot) -> bytes:
    return bytes(call(picture(model, explained).png))


def explanation_fragment(call: Call, model: Model, explained: ExplainedShot) -> str:
    context = explanation_context(model, explained, partial(call, uris_of))
    return render(TEMPLATES / "explanation.html", plot_url=partial(_plot_url, model), **context)


def model_fragment(model: Model) -> str:
    context = {"model": model, "meanings": meanings(model), "plot_url": partial(_plot_url, model)}
    return render(_TEMPLATES / "model.html", **context)


def term_svg(call: Call, model: Model, label: str, name: str, values: Sequence[float]) -> str:
    """Return a term's plot, or without a name the importances.

    They are the class's, or without a label the detector's: no class has an empty name.
    """
    terms = model.explainer.terms.get(label, []) if label else detector_terms(model)
    if terms and not name:
        return str(call(importances_plot(terms).svg))
    for term in terms:
        if term.name == name and len(values) in (0, len(term.features)):
            return str(call(term_plot(term, values).svg))
    raise NotFoundError(f"{model.name}:{model.version} has no such class, term or values.")


def _plot_url(model: Model, term: NamedTerm, values: Sequence[float] | None) -> str:
    """Without `values`, not even an empty list, it asks for the importances beside the term."""
    label = "" if term in detector_terms(model) else term.label
    name = "" if values is None else term.name
    query = urlencode({"label": label, "term": name, "values": values or []}, True)
    return f"view/models/{model.name}:{model.version}/plot?{query}"


def frames_png(frames: Sequence[Array]) -> bytes:
    """Return the atoms and the light side by side on one scale, or a lone image. Top is up."""
    return as_png(np.hstack(frames[:2])[::-1], is_cloud=False)


def remembered_fragment(_: Call, answer: Prediction, image: Array | None) -> str:
    """Return a logged answer and its stored image, for which no model is needed."""
    shown = "" if image is None else data_uri(as_png(image, is_of_cloud(answer)))
    context = {"answer": answer, "summary": summary_of(answer), "image": shown, "note": _GONE}
    return render(_TEMPLATES / "remembered.html", **context)


def remembered_picture(call: Call, answer: Prediction, image: Array | None) -> bytes:
    plots = []
    if image is not None:
        is_cloud = is_of_cloud(answer)
        plots = [candidates_plot(image, [], None) if is_cloud else image_plot(image, answer.shape)]
    heading = f"{answer.shot or answer.id}, as {answer.model}:{answer.version} answered it"
    return bytes(call(Sheet(heading, [summary_of(answer), _GONE], plots).png))


def is_of_cloud(answer: Prediction) -> bool:
    """Tell without the model. Only clouds have their excitations counted."""
    return answer.count > 0 or answer.status is Status.NO_EXCITATION
