"""The models as a whole: a line on each stored version, and every table that one scores with."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from gaborscope.errors import DamagedArtifactError
from gaborscope.features.base import Feature
from gaborscope.model.card import Card, Record
from gaborscope.model.model import Model
from gaborscope.model.store import Store
from gaborscope.model.terms import NamedTerm, by_importance


class ListedModel(Record):
    """`fault` says why a version is refused, and is empty if it loads."""

    name: str
    version: int
    in_use: bool
    recipe: str = ""
    classes: list[str] = Field(default_factory=list)
    unlearned: list[str] = Field(default_factory=list)
    trained_on: str = ""
    simulated: bool = False
    accuracy: float = 0.0
    fault: str = ""


class DeclaredFeature(Record):
    name: str
    unit: str
    meaning: str


class Importance(Record):
    term: str
    importance: float = Field(description="The mean size of its contribution in training.")


class ShapeFunction(Record):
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
    shapes: list[ShapeFunction]
    pairs: list[PairMap]


class DetectorOverview(ClassOverview):
    """The model that says whether a candidate is real. Its `counts` are of candidates."""

    source: Literal["own", "bundled", "none"] = Field(
        description="A model stored without a detector uses the bundled one. `bank` needs none."
    )
    features: list[DeclaredFeature]


class ModelOverview(Record):
    name: str
    version: int
    recipe: str
    card: Card
    features: list[DeclaredFeature]
    unit: Literal["log-odds"] = "log-odds"
    explanations: dict[str, ClassOverview]
    detector: DetectorOverview


def list_models(store: Store) -> list[ListedModel]:
    return [
        _listed(store, name, version) for name in store.names() for version in store.versions(name)
    ]


def _listed(store: Store, name: str, version: int) -> ListedModel:
    in_use = version == store.in_use(name)
    try:
        model = store.get(f"{name}:{version}")
    except DamagedArtifactError as error:
        return ListedModel(name=name, version=version, in_use=in_use, fault=str(error))
    return ListedModel(
        name=name,
        version=version,
        in_use=in_use,
        recipe=model.recipe.name,
        classes=[*model.tables.names],
        unlearned=model.card.unlearned,
        trained_on=model.card.trained_on,
        simulated=model.card.simulated,
        accuracy=model.card.scores.accuracy,
    )


def overview_of(model: Model) -> ModelOverview:
    return ModelOverview(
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
            ShapeFunction(edges=t.edges[0].tolist(), **_tables(t))
            for t in terms
            if len(t.features) == 1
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
