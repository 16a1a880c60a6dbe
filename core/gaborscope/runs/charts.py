"""What the figures of a scan show, for the report and for the page alike."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from pydantic import Field

from gaborscope.arrays import Floats
from gaborscope.model.card import Record
from gaborscope.plots.canvas import shortened
from gaborscope.runs.lifetime import share_at
from gaborscope.runs.oscillation import position_at
from gaborscope.runs.points import share_of
from gaborscope.runs.results import Point, Scan
from gaborscope.runs.wording import length_unit, with_error

# About one for each pixel of a wide chart.
_CURVE_POINTS = 1200
_MOST_LETTERS = 11

# It reads one value and its error from a point, or gives 0 if the point has none.
Readout = Callable[[Point], tuple[float, float] | float]


class Dot(Record):
    """If the variable is text, `x` is a place among `names_of` the scan."""

    x: float
    y: float
    error: float
    tip: str


class Chart(Record):
    title: str
    unit: str
    dots: list[Dot]
    curve: list[tuple[float, float]] = Field(default_factory=list)
    is_share: bool = False


def names_of(scan: Scan) -> list[str]:
    """Return the variable's values if any is text, and else nothing."""
    is_text = any(point.text != "0" and not point.value for point in scan.points)
    return [shortened(point.text, _MOST_LETTERS) for point in scan.points if is_text]


def charts_of(scan: Scan) -> list[Chart]:
    return [chart for chart in _charts(scan) if chart.dots]


def dots_of(scan: Scan, read: Readout) -> list[Dot]:
    is_text = bool(names_of(scan))
    return [
        Dot(
            x=place if is_text else point.value,
            y=pair[0],
            error=pair[1],
            tip=f"At {point.text}: {with_error(*pair)}, from {point.shots} shots",
        )
        for place, point in enumerate(scan.points)
        if isinstance(pair := read(point), tuple)
    ]


def _charts(scan: Scan) -> Iterator[Chart]:
    swing, decay, dots = scan.oscillation, scan.survival, partial(dots_of, scan)

    def survival(one: Point) -> tuple[float, float]:
        """The fit leaves strays out, so its dots must too."""
        with_any = one.survival, one.survival_error
        return share_of(one.followed, one.shots) if decay.found else with_any

    yield Chart(
        title="Position",
        unit=length_unit(scan),
        dots=dots(lambda one: one.located and (one.position, one.position_error)),
        curve=_curve(scan, partial(position_at, swing)) if swing.found else [],
    )
    yield Chart(
        title="Survival",
        unit="share of shots",
        dots=dots(lambda one: one.shots and survival(one)),
        curve=_curve(scan, partial(share_at, decay)) if decay.found else [],
        is_share=True,
    )
    counts = dots(lambda one: one.shots and (one.count, one.count_error))
    yield Chart(title="Excitations", unit="mean number", dots=counts)
    atoms = dots(lambda one: one.atoms and (one.atoms / 1e3, one.atoms_error / 1e3))
    yield Chart(title="Atoms", unit="thousands", dots=atoms)


def _curve(scan: Scan, fit: Callable[[Floats], Floats]) -> list[tuple[float, float]]:
    first, *_, last = (point.value for point in scan.points if point.shots)
    values = np.linspace(first, last, _CURVE_POINTS)
    return [*zip(values, fit(values), strict=True)]
