"""The routes that describe the models."""

from fastapi import APIRouter

from gaborscope.model.overview import ListedModel, ModelOverview, list_models, overview_of
from gaborscope_service.answering import RunningService

router = APIRouter(tags=["models"])


@router.get("/models")
def models(service: RunningService) -> list[ListedModel]:
    """List every version of every model."""
    return list_models(service.store)


@router.get("/models/{model}")
def overview(service: RunningService, model: str) -> ModelOverview:
    """Give the card of NAME or NAME:VERSION, with its importances, shapes and pair maps."""
    return overview_of(service.store.get(model))
