"""Reports on many logged shots: as CSV, as a trend over time, and run by run."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import fmean, pstdev
from typing import Any

from pydantic import Field

from gaborscope.conditions import column_of
from gaborscope.errors import NotFoundError
from gaborscope.features.status import status_of_count
from gaborscope.model.card import Record
from gaborscope.model.rows import MAYBE_UNKNOWN, MEASURES, OF_CLOUD, rows_of, variable_cells
from gaborscope.runs.outcomes import Outcomes
from gaborscope.runs.results import Scan
from gaborscope.runs.scanning import scan_of
from gaborscope.spreadsheet import csv_lines
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.log.shots import LoggedShot, ShotLog, iso_time

_OF_SHOT = "id", "time", "shot", "model", "version", "status", "label", "correction", "count"
_OF_EXCITATION = "excitation", "probability", "variant", *MEASURES, "excitation_correction"
_COLUMNS = *_OF_SHOT, *_OF_EXCITATION, *MAYBE_UNKNOWN, *OF_CLOUD

# A day of shots. A watched folder is one run however long it grows, and a scan must stay quick.
MOST_SCANNED = 20_000


def csv_chunks(pages: Iterable[list[LoggedShot]], variables: Iterable[str]) -> Iterator[str]:
    """Yield the header, then each page. A shot has one row an excitation, and at least one."""
    header = [*_COLUMNS, *(column_of(name, _COLUMNS) for name in variables)]
    yield from csv_lines([header])
    for page in pages:
        yield "".join(csv_lines(cells for shot in page for cells in _rows(shot, header)))


def _rows(shot: LoggedShot, header: list[str]) -> Iterator[Iterable[object]]:
    of_shot = {name: getattr(shot, name) for name in _OF_SHOT} | variable_cells(shot, _COLUMNS)
    for row, correction in zip(rows_of(shot), shot.excitation_corrections or [""], strict=True):
        # Here `label` is that of the whole shot.
        own = {
            "excitation": row["label"] if shot.count else "",
            "excitation_correction": correction,
        }
        yield map((row | of_shot | own).get, header)


class Period(Record):
    """Consecutive shots."""

    start: str
    end: str
    shots: int
    rates: list[float] = Field(description="The share of each of `outcomes`, in that order.")
    located: int = Field(description="How many excitations the position is the mean of.")
    position: float
    position_spread: float = Field(description="The standard deviation.")


class Trend(Record):
    outcomes: list[str] = Field(description="The classes, then other labels and statuses.")
    periods: list[Period] = Field(description="Oldest first.")


def trend_of(shots: list[LoggedShot], most_periods: int) -> Trend:
    """Split shots, oldest first, into periods of equal counts: experiments run in bursts."""
    classes = [name for shot in shots for name in shot.probabilities]
    outcomes = [*dict.fromkeys([*classes, *sorted(map(_outcome, shots))])]
    count = min(most_periods, len(shots))
    parts = (shots[n * len(shots) // count : (n + 1) * len(shots) // count] for n in range(count))
    return Trend(outcomes=outcomes, periods=[_period(part, outcomes) for part in parts])


def _outcome(shot: LoggedShot) -> str:
    if shot.correction or not any(shot.excitation_corrections):
        return shot.correction or shot.label or shot.status.value
    real = shot.real_excitations()
    return real[0].label if len(real) == 1 else status_of_count(len(real))[0].value


def _period(shots: list[LoggedShot], outcomes: list[str]) -> Period:
    counts = Counter(map(_outcome, shots))
    positions = [found.position for shot in shots for found in shot.real_excitations()]
    return Period(
        start=shots[0].time,
        end=shots[-1].time,
        shots=len(shots),
        rates=[counts[outcome] / len(shots) for outcome in outcomes],
        located=len(positions),
        position=fmean(positions or [0]),
        position_spread=pstdev(positions or [0]),
    )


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
