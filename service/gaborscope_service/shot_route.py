"""A quicker way into the routes that take a shot."""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from gaborscope_service.query_names import check_query_names


class ShotRoute(APIRoute):
    """For `async def route(request, query) -> Response`, where `query` is a pydantic model.

    A route without `query` is left to FastAPI.

    FastAPI inspects the annotation of every query field anew in each request, which takes a tenth
    as long as classifying the shot. It still describes the route, and pydantic still validates.
    It runs no dependencies here, so the one that every route has is called by hand.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        endpoint = self.endpoint
        query_model: type[BaseModel] | None = get_type_hints(endpoint).get("query")
        if query_model is None:
            return super().get_route_handler()

        async def handle(request: Request) -> Response:
            await check_query_names(request)
            try:
                query = query_model.model_validate(dict(request.query_params))
            except ValidationError as error:
                faults = [fault | {"loc": ("query", *fault["loc"])} for fault in error.errors()]
                raise RequestValidationError(faults) from None
            response: Response = await endpoint(request, query)
            return response

        return handle
