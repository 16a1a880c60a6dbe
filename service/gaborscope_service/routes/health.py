"""The routes that monitoring calls. What they say is worked out then, never during a shot."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field

from gaborscope.errors import GaborscopeError
from gaborscope_service.answering import RunningService, Service
from gaborscope_service.log.drift import Drift, measure_drift

router = APIRouter(tags=["operations"])

VERSION = version("gaborscope")

_LITTLE_ROOM_BYTES = 100_000_000


class Health(BaseModel):
    status: Literal["ok", "degraded"] = Field(description="Shots are answered either way.")
    version: str
    logging: bool
    token_required: bool
    warnings: list[str]


@router.get("/health")
def health(service: RunningService, request: Request) -> Health:
    """Say whether anything needs a person's attention."""
    watcher = request.app.state.watcher
    own = [*_log_warnings(service), *_model_warnings(service), *_apparatus_warnings(service)]
    warnings = [*dict.fromkeys(own + (watcher.warnings() if watcher else []))]
    return Health(
        status="degraded" if warnings else "ok",
        version=VERSION,
        logging=service.settings.log and not service.writer.fault,
        token_required=service.settings.token is not None,
        warnings=warnings,
    )


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: RunningService) -> Response:
    """Give counts, latencies and drift for Prometheus, summed over the workers."""
    text = service.metrics.text(_drifts(service))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _drifts(service: Service) -> Iterator[Drift]:
    """A broken log or model is reported by /health, and must not take the other metrics along."""
    for name in service.store.names() if service.settings.log else ():
        with suppress(GaborscopeError):
            yield measure_drift(service.log, service.store.get(name))


def _log_warnings(service: Service) -> Iterator[str]:
    if service.writer.fault:
        yield service.writer.fault
    # Each worker knows only of its own failed writes, but all of them can see the disk.
    with suppress(OSError):
        free = shutil.disk_usage(service.settings.home).free
        if service.settings.log and free < _LITTLE_ROOM_BYTES:
            yield f"The log's disk has {free / 1e6:.0f} MB left. Logging stops when it is full."


def _apparatus_warnings(service: Service) -> Iterator[str]:
    for name in service.apparatus_folder.names():
        try:
            service.apparatus_folder.named(name)
        except GaborscopeError as error:
            yield str(error)


def _model_warnings(service: Service) -> Iterator[str]:
    for name in service.store.names():
        try:
            yield from service.store.resolve(name).warnings
        except GaborscopeError as error:
            yield str(error)
