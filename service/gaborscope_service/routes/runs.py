"""The routes of runs."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from gaborscope.conditions import LONGEST_NAME, LONGEST_TEXT
from gaborscope.errors import InvalidInputError
from gaborscope.runs.results import Scan
from gaborscope_service.answering import RunningService
from gaborscope_service.log.queries import EVERY_ID, ShotFilter, ShotId
from gaborscope_service.log.reports import RunPage, list_runs, scan_logged

router = APIRouter(tags=["shot log"])


class RunsQuery(BaseModel):
    limit: int = Field(50, ge=1, le=1000, description="Runs on a page.")
    before: ShotId | None = Field(None, description="A page's `next`.")


class ScanQuery(BaseModel):
    model_config = ConfigDict(extra="allow")

    against: str = Field(
        "",
        max_length=LONGEST_NAME,
        description="By default, the likeliest to have been scanned. "
        "var.NAME=VALUE takes only the shots with that value of another.",
    )
    model: str | None = Field(None, max_length=64, description="Only this model's shots.")


@router.get("/runs")
def runs(service: RunningService, query: Annotated[RunsQuery, Query()]) -> RunPage:
    """List the runs. That with the latest shot comes first."""
    return list_runs(service.log, query.limit, int(query.before or EVERY_ID.stop))


@router.get("/runs/{run:path}")
def scan(service: RunningService, run: str, query: Annotated[ScanQuery, Query()]) -> Scan:
    """Give a run's shots against a variable, with the fits of its oscillation and its lifetime."""
    if not 0 < len(run) <= LONGEST_TEXT:
        raise InvalidInputError("Name one of the runs that /runs lists.")
    wanted = ShotFilter.model_validate(dict(query.model_extra or {}, run=run, model=query.model))
    return scan_logged(service.log, wanted, query.against)
