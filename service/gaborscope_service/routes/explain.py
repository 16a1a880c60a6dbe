"""The route that says why."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from gaborscope.model.answers import Explanation
from gaborscope_service.answering import service_of
from gaborscope_service.uploads import UPLOAD_SCHEMA, ExcitationQuery

router = APIRouter(tags=["answers"])


@router.post("/explain", response_model=Explanation, openapi_extra=UPLOAD_SCHEMA)
async def explain(request: Request, query: Annotated[ExcitationQuery, Query()]) -> Response:
    """Predict, and give every term's contribution to every class."""
    return await service_of(request).answer(
        request, query, lambda model, reading: model.explanation(reading, query.excitation)
    )
