"""A model's global explanation: every table that it scores with, and what lies behind each."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from gaborscope.features.declaration import Feature
from gaborscope.model.card import Card, Record
from gaborscope.model.model import Model
from gaborscope.model.terms import NamedTerm, by_importance


class DeclaredFeature(Record):
    name: str
    unit: str
    meaning: str


class Importance(Record):
    term: str
    importance: float = Field(description="The mean size of its contribution in training.")


class Shape(Record):
    """A term of one feature. Bin i holds `edges[i] <= value < edges[i + 1]`."""

    term: str
    edges: list[float]
    scores: list[float]
    spread: list[float] = Field(description="The standard deviation of `scores` over the bags.")
    counts: list[int] = Field(description="The training images in each bin.")
    hits: list[int] = Field(description="Those among them of this class.")


class PairMap(Record):
    """A term of two features. Its tables have a row for each bin of the first."""

    term: str
    features: list[str]
    row_edges: list[float]
    column_edges: list[float]
    scores: list[list[float]]
    spread: list[list[float]]
    counts: list[list[int]]
    hits: list[list[int]]


class ClassOverview(Record):
    """Each list has the most important term first."""

    intercept: float
    importances: list[Importance]
    shapes: list[Shape]
    pairs: list[PairMap]


class DetectorOverview(ClassOverview):
    """The model that says whether a candidate is real. Its `counts` are of candidates."""

    source: Literal["own", "bundled", "none"] = Field(
        description="A model stored without a detector uses the bundled one. `bank` needs none."
    )
    features: list[DeclaredFeature]


class Overview(Record):
    name: str
    version: int
    recipe: str
    card: Card
    features: list[DeclaredFeature]
    unit: Literal["log-odds"] = "log-odds"
    explanations: dict[str, ClassOverview]
    detector: DetectorOverview


def overview_of(model: Model) -> Overview:
    return Overview(
        name=model.name,
        version=model.version,
        recipe=model.recipe.name,
        card=model.card,
        features=_declared(model.recipe.features),
        explanations={
            table.name: _class_overview(table.intercept, model.explainer.terms[table.name])
            for table in model.tables.classes
        },
        detector=_detector_overview(model),
    )


def _detector_overview(model: Model) -> DetectorOverview:
    if not (detector := model.detector):
        return DetectorOverview(source="none", features=[], **dict(_class_overview(0.0, [])))
    return DetectorOverview(
        source="own" if model.artifact.detector else "bundled",
        features=_declared(detector.features),
        **dict(_class_overview(detector.table.intercept, detector.terms)),
    )


def _declared(features: Sequence[Feature]) -> list[DeclaredFeature]:
    return [DeclaredFeature(name=f.name, unit=f.unit, meaning=f.meaning) for f in features]


def _class_overview(intercept: float, terms: list[NamedTerm]) -> ClassOverview:
    terms = by_importance(terms)
    return ClassOverview(
        intercept=intercept,
        importances=[Importance(term=t.name, importance=t.table.importance) for t in terms],
        shapes=[
            Shape(edges=t.edges[0].tolist(), **_tables(t)) for t in terms if len(t.features) == 1
        ],
        pairs=[
            PairMap(
                features=[feature.name for feature in t.features],
                row_edges=t.edges[0].tolist(),
                column_edges=t.edges[1].tolist(),
                **_tables(t),
            )
            for t in terms
            if len(t.features) == 2
        ],
    )


def _tables(term: NamedTerm) -> dict[str, Any]:
    names = ("scores", "spread", "counts", "hits")
    return {"term": term.name} | {name: getattr(term.table, name).tolist() for name in names}
