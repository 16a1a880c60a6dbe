"""Reading a query: refusing names that FastAPI would ignore, and quickly for a shot's routes."""

from collections.abc import Callable, Coroutine
from difflib import get_close_matches
from typing import Any, get_type_hints

from fastapi import Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from gaborscope.conditions import PREFIX
from gaborscope.errors import InvalidInputError
from gaborscope_service.access import is_page_file

_MOST_NAMED = 5
_LONGEST_NAME = 40
# Every route that takes a run takes variables too.
_ANY_VARIABLE = f"{PREFIX}NAME"

_names_by_route: dict[str, list[str]] = {}


async def check_query_names(request: Request) -> None:
    """Every route calls this first. A link to the page may carry any query."""
    if not request.scope["query_string"] or is_page_file(request.scope["path"]):
        return
    known = _known_names(request.scope["route"])
    unknown = [
        name[:_LONGEST_NAME]
        for name in request.query_params
        if name not in known and not (name.startswith(PREFIX) and _ANY_VARIABLE in known)
    ]
    if unknown:
        faults = " ".join(_fault(name, known) for name in unknown[:_MOST_NAMED])
        raise InvalidInputError(f"{faults} This route takes {', '.join(known) or 'no query'}.")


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


def _known_names(route: APIRoute) -> list[str]:
    if route.unique_id not in _names_by_route:
        own = {field.alias for field in get_flat_params(route.dependant)}
        own |= {_ANY_VARIABLE} if "run" in own else set()
        _names_by_route[route.unique_id] = sorted(own - route.param_convertors.keys())
    return _names_by_route[route.unique_id]


def _fault(name: str, known: list[str]) -> str:
    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    return f"The query name `{name}` is unknown" + (
        f": did you mean `{nearest[0]}`?" if nearest else "."
    )
