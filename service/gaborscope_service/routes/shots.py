"""The routes of the shot log."""

from contextlib import suppress
from itertools import chain
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from gaborscope.errors import GaborscopeError
from gaborscope.features.status import Status
from gaborscope.images.formats.npy import processed_file
from gaborscope.model.store import DEFAULT_MODEL
from gaborscope_service.answering import RunningService
from gaborscope_service.log.drift import Drift, measure_drift
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.log.reports import Trend, csv_chunks, trend_of
from gaborscope_service.log.shots import LoggedShot, ShotPage

router = APIRouter(tags=["shot log"])

_BYTES = "application/octet-stream"


class ShotsQuery(ShotFilter):
    limit: int = Field(50, ge=1, le=1000, description="Shots on a page.")
    format: Literal["json", "csv"] = Field("json", description="CSV holds every page.")


class TrendQuery(BaseModel):
    model: str | None = Field(None, max_length=64, description="A model's name. Any if absent.")
    last: int = Field(500, ge=1, le=5000, description="How many of the latest shots.")
    periods: int = Field(25, ge=1, le=5000)


class Correction(BaseModel):
    label: str = Field(description="A class, or `no_excitation`. Empty takes a correction back.")
    excitation: int | None = Field(
        None, strict=True, description="Which of `excitations`, from 0. The whole shot if absent."
    )
    new: bool = Field(False, description="True starts a class of your own.")


@router.get("/shots", response_model=ShotPage, responses={200: {"content": {"text/csv": {}}}})
def shots(service: RunningService, query: Annotated[ShotsQuery, Query()]) -> ShotPage | Response:
    """List logged shots, newest or least certain first."""
    if query.format == "json":
        return service.log.page(query, query.limit)
    pages = service.log.pages(query)
    # The first page is read now, while a fault can still become a refusal.
    first = next(pages)
    chunks = csv_chunks(chain([first], pages), service.log.variable_names(query))
    download = {"Content-Disposition": 'attachment; filename="shots.csv"'}
    return StreamingResponse(chunks, media_type="text/csv", headers=download)


@router.get("/shots/{id}")
def shot(service: RunningService, id: str) -> LoggedShot:
    """Give the reply that a shot got, with its time and any correction."""
    return service.log.shot(id)


@router.get(
    "/shots/{id}/image", response_class=Response, responses={200: {"content": {_BYTES: {}}}}
)
def image(service: RunningService, id: str) -> Response:
    """Give the processed image as .npy. To explain it, post it with `angle=0&log=false`."""
    return Response(processed_file(service.log.image(id)), media_type=_BYTES)


@router.put("/shots/{id}/label")
def correct(service: RunningService, id: str, correction: Correction) -> LoggedShot:
    """Label a shot, or one of its excitations. The log then keeps it, and training can use it."""
    logged = service.log.shot(id)
    # The shots of a version that is gone can still be labelled.
    unlearned, detects = [], logged.count > 0 or logged.status is Status.NO_EXCITATION
    with suppress(GaborscopeError):
        model = service.store.get(f"{logged.model}:{logged.version}")
        unlearned, detects = model.card.unlearned, model.detector is not None
    known = [*logged.probabilities, *unlearned, *([Status.NO_EXCITATION.value] if detects else [])]
    return service.log.correct(
        logged, correction.label, known, correction.excitation, correction.new
    )


@router.get("/trend")
def trend(service: RunningService, query: Annotated[TrendQuery, Query()]) -> Trend:
    """Give class rates and position over the latest shots. A correction replaces the label."""
    latest = service.log.page(ShotFilter(model=query.model), query.last).shots
    return trend_of(latest[::-1], query.periods)


@router.get("/drift")
def drift(service: RunningService, model: str = DEFAULT_MODEL) -> Drift:
    """Say what has moved in the latest shots: from the training data, or from earlier shots."""
    return measure_drift(service.log, service.store.get(model))
