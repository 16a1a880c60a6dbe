"""Class rates and position over time."""

from collections import Counter
from statistics import fmean, pstdev

from pydantic import Field

from gaborscope.features.status import status_of_count
from gaborscope.model.card import Record
from gaborscope_service.log.shots import LoggedShot


class Period(Record):
    """A run of consecutive shots."""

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
    runs = (shots[n * len(shots) // count : (n + 1) * len(shots) // count] for n in range(count))
    return Trend(outcomes=outcomes, periods=[_period(run, outcomes) for run in runs])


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
