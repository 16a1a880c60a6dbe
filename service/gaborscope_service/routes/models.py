"""The routes that describe the models."""

from fastapi import APIRouter

from gaborscope.model.listing import ListedModel, list_models
from gaborscope_service.answering import RunningService

router = APIRouter(tags=["models"])


@router.get("/models")
def models(service: RunningService) -> list[ListedModel]:
    """List every version of every model."""
    return list_models(service.store)
