"""The routes that monitoring calls."""

from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field

from gaborscope_service.answering import RunningService
from gaborscope_service.monitoring import current_drifts, current_warnings

router = APIRouter(tags=["operations"])

VERSION = version("gaborscope")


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
    warnings = [*dict.fromkeys(current_warnings(service) + (watcher.warnings() if watcher else []))]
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
    text = service.metrics.text(current_drifts(service))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
