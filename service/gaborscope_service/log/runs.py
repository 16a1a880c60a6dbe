"""The runs in the log, and the scan of one."""

from itertools import chain, islice
from typing import Any

from pydantic import Field

from gaborscope.errors import NotFoundError
from gaborscope.model.card import Record
from gaborscope.runs.outcomes import Outcomes
from gaborscope.runs.results import Scan
from gaborscope.runs.scanning import scan_of
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.log.shots import ShotLog, iso_time

# A day of shots. A watched folder is one run however long it grows, and a scan must stay quick.
MOST_SCANNED = 20_000


class ListedRun(Record):
    run: str
    shots: int
    latest: str = Field(description="The id of its latest shot.")
    time: str = Field(description="When that was answered, in ISO 8601 and UTC.")


class RunPage(Record):
    runs: list[ListedRun]
    next: str = Field(description="Pass it as `before` for the next page. Empty on the last.")


def list_runs(log: ShotLog, limit: int, before: int) -> RunPage:
    with log.opened() as database:
        rows: list[Any] = database.execute(
            "SELECT run, shots, latest, time FROM runs WHERE latest < ? "
            "ORDER BY latest DESC LIMIT ?",
            (before, limit + 1),
        ).fetchall()
    runs = [
        ListedRun(run=run, shots=shots, latest=str(latest), time=iso_time(time))
        for run, shots, latest, time in rows[:limit]
    ]
    return RunPage(runs=runs, next=runs[-1].latest if rows[limit:] else "")


def scan_logged(log: ShotLog, wanted: ShotFilter, against: str) -> Scan:
    """A person's corrections count in place of the model's answers."""
    outcomes, shots = Outcomes(), chain.from_iterable(log.pages(wanted))
    for shot in islice(shots, MOST_SCANNED):
        outcomes.add(shot, shot.real_excitations(), shot.correction or shot.label)
    if not outcomes.shots:
        raise NotFoundError(
            f"The log has no such shots of a run {(wanted.run or '')[:100]!r}. "
            "/runs lists the runs. A shot names its own with run=NAME, or in its labscript file."
        )
    scan = scan_of(outcomes, against)
    if next(shots, None):
        scan.warnings.append(f"Only the latest {MOST_SCANNED:,} shots of the run are taken.")
    return scan
