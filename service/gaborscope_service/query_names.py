"""Refusing a query name that the route does not know. FastAPI would ignore it."""

from difflib import get_close_matches

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute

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
