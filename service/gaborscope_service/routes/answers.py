"""The routes that answer a shot, or say why: as JSON or as a picture."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from gaborscope.model.answers import Explanation, Prediction, Tabulation
from gaborscope.model.model import Model
from gaborscope_service.answering import service_of
from gaborscope_service.drawing import draw, drawing_lifespan
from gaborscope_service.page.shots import draw_logged, explain_upload
from gaborscope_service.page.views import explanation_picture, remembered_picture
from gaborscope_service.queries import ShotRoute
from gaborscope_service.uploads import UPLOAD_SCHEMA, ExcitationQuery, ShotQuery

router = APIRouter(tags=["answers"], lifespan=drawing_lifespan, route_class=ShotRoute)

_PNG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/png": {}}}}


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


class ExplainQuery(ExcitationQuery):
    format: Literal["json", "png"] = Field("json", description="A picture is never logged.")


@router.post("/explain", response_model=Explanation, responses=_PNG, openapi_extra=UPLOAD_SCHEMA)
async def explain(request: Request, query: Annotated[ExplainQuery, Query()]) -> Response:
    """Predict, and give the reasons, what would change the answer, and every contribution."""
    if query.format == "json":
        return await service_of(request).answer(
            request, query, lambda model, reading: model.explanation(reading, query.excitation)
        )
    model, explained = await explain_upload(request, query)
    return Response(
        await draw(request, explanation_picture, model, explained), media_type="image/png"
    )


@router.get("/shots/{id}/picture", response_class=Response, responses=_PNG)
async def logged_picture(request: Request, id: str, excitation: int = 0) -> Response:
    """Draw a logged shot from its stored image, with the version that answered it."""
    drawn = await draw_logged(request, id, excitation, explanation_picture, remembered_picture)
    return Response(drawn, media_type="image/png")
