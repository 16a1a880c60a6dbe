"""The routes that take a shot."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from gaborscope.model.answers import Prediction, Tabulation
from gaborscope.model.model import Model
from gaborscope_service.answering import service_of
from gaborscope_service.queries import ShotRoute
from gaborscope_service.uploads import UPLOAD_SCHEMA, ExcitationQuery, ShotQuery

router = APIRouter(tags=["answers"], route_class=ShotRoute)


@router.post("/predict", response_model=Prediction, openapi_extra=UPLOAD_SCHEMA)
async def predict(request: Request, query: Annotated[ShotQuery, Query()]) -> Response:
    """Say what the shot holds, and how sure that is."""
    return await service_of(request).answer(request, query, Model.prediction)


@router.post("/predict/batch", response_model=list[Prediction], openapi_extra=UPLOAD_SCHEMA)
async def predict_batch(request: Request, query: Annotated[ShotQuery, Query()]) -> Response:
    """Answer repeated parts, or a stack whose first axis is the shots, in order."""
    return await service_of(request).answer_batch(request, query)


@router.post("/tabularize", response_model=Tabulation, openapi_extra=UPLOAD_SCHEMA)
async def tabularize(request: Request, query: Annotated[ExcitationQuery, Query()]) -> Response:
    """Give the features that the model reads from the shot."""
    return await service_of(request).answer(
        request, query, lambda model, reading: model.tabulation(reading, query.excitation)
    )
