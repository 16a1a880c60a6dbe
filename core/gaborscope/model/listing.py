"""A line on each stored model."""

from pydantic import Field

from gaborscope.errors import DamagedArtifactError
from gaborscope.model.card import Record
from gaborscope.model.store import Store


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
