"""A run's scan as the page draws it: dots, fitted curves and words."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.model.card import Record
from gaborscope.plots.canvas import shortened
from gaborscope.runs.lifetime import share_at
from gaborscope.runs.oscillation import position_at
from gaborscope.runs.points import share_of
from gaborscope.runs.results import Point, Scan
from gaborscope.runs.wording import findings, length_unit, remarks, with_error

# About one for each pixel of a wide chart.
_CURVE_POINTS = 1200
_MOST_LETTERS = 11


class Dot(Record):
    x: float
    y: float
    error: float
    tip: str


class Chart(Record):
    title: str
    unit: str
    dots: list[Dot]
    curve: list[tuple[float, float]]
    is_share: bool


class RunView(Record):
    """If the variable is text, `names` holds its values, and each `x` is a place among them."""

    against: str
    variables: list[str]
    shots: int
    names: list[str]
    findings: dict[str, str]
    remarks: list[str]
    charts: list[Chart]


def view_of(scan: Scan) -> RunView:
    is_text = any(point.text != "0" and not point.value for point in scan.points)
    return RunView(
        against=scan.against,
        variables=scan.variables,
        shots=scan.shots,
        names=[shortened(point.text, _MOST_LETTERS) for point in scan.points] if is_text else [],
        findings=findings(scan),
        remarks=remarks(scan),
        charts=[chart for chart in _charts(scan, is_text) if chart.dots],
    )


def _charts(scan: Scan, is_text: bool) -> Iterator[Chart]:
    swing, decay = scan.oscillation, scan.survival

    def chart(
        title: str,
        unit: str,
        figure: Callable[[Point], tuple[float, float] | float],
        fit: Callable[[Floats], Floats] | None = None,
    ) -> Chart:
        """`figure` gives a point's value and its error, or 0 if it has none."""
        dots = [
            Dot(
                x=place if is_text else point.value,
                y=pair[0],
                error=pair[1],
                tip=_tip(point, *pair),
            )
            for place, point in enumerate(scan.points)
            if isinstance(pair := figure(point), tuple)
        ]
        curve = []
        if fit:
            first, *_, last = (point.value for point in scan.points if point.shots)
            values = np.linspace(first, last, _CURVE_POINTS)
            curve = [*zip(values, fit(values), strict=True)]
        return Chart(title=title, unit=unit, dots=dots, curve=curve, is_share=title == "Survival")

    def survival(one: Point) -> tuple[float, float]:
        """The fit leaves strays out, so its dots must too."""
        return (
            share_of(one.followed, one.shots) if decay.found else (one.survival, one.survival_error)
        )

    yield chart(
        "Position",
        length_unit(scan),
        lambda one: one.located and (one.position, one.position_error),
        partial(position_at, swing) if swing.found else None,
    )
    yield chart(
        "Survival",
        "share of shots with the excitation",
        lambda one: one.shots and survival(one),
        partial(share_at, decay) if decay.found else None,
    )
    yield chart(
        "Excitations", "mean number", lambda one: one.shots and (one.count, one.count_error)
    )
    yield chart(
        "Atoms", "thousands", lambda one: one.atoms and (one.atoms / 1e3, one.atoms_error / 1e3)
    )


def _tip(point: Point, value: float, error: float) -> str:
    return f"At {point.text}: {with_error(value, error)}, from {point.shots} shots"
