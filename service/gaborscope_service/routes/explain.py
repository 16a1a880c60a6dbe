"""The routes that say why, as JSON or as a picture."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from gaborscope.model.answers import Explanation
from gaborscope_service.answering import service_of
from gaborscope_service.drawing import draw, drawing_lifespan
from gaborscope_service.page.shots import draw_logged, explain_upload
from gaborscope_service.page.views import explanation_picture, remembered_picture
from gaborscope_service.queries import ShotRoute
from gaborscope_service.uploads import UPLOAD_SCHEMA, ExcitationQuery

router = APIRouter(tags=["answers"], lifespan=drawing_lifespan, route_class=ShotRoute)

_PNG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/png": {}}}}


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
