"""Every refusal, with a `status` and a `message`."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gaborscope.errors import (
    DamagedArtifactError,
    GaborscopeError,
    NotFoundError,
    TooLargeError,
    first_fault,
)
from gaborscope_service.log.database import LogUnavailableError

_HTTP_CODES = {
    NotFoundError: 404,
    DamagedArtifactError: 409,
    TooLargeError: 413,
    LogUnavailableError: 503,
}


class Refusal(BaseModel):
    status: str
    message: str


def refusal(
    http_code: int, status: str, message: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    return JSONResponse(Refusal(status=status, message=message).model_dump(), http_code, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(GaborscopeError)
    async def ours(_: Request, error: GaborscopeError) -> JSONResponse:
        return refusal(_HTTP_CODES.get(type(error), 422), error.code, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return refusal(422, "invalid", first_fault(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def dropped(_: Request, error: ClientDisconnect) -> JSONResponse:
        return refusal(400, "unreadable", "The connection closed before the body was complete.")

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> JSONResponse:
        code = error.status_code
        status = TooLargeError.code if code == 413 else HTTPStatus(code).name.lower()
        return refusal(code, status, error.detail, error.headers)
