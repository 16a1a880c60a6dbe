"""A scan as one HTML file, with figures that can be saved for a talk."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.plots.canvas import BLUE, GREEN, GREY, INK, ORANGE, Plot, data_uri, shortened
from gaborscope.plots.documents import render
from gaborscope.runs.lifetime import share_at
from gaborscope.runs.oscillation import position_at
from gaborscope.runs.points import share_of
from gaborscope.runs.results import Point, Scan
from gaborscope.runs.wording import findings, length_unit, remarks, table_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SAMPLES_A_PERIOD = 40
_MOST_LETTERS = 40


def scan_document(scan: Scan, name: str, unit: str = "") -> str:
    """`unit` is that of the variable."""
    figures = [
        (key, plot, data_uri(plot.svg(follows_mode=False).encode(), "image/svg+xml"))
        for key, plot in _Figures(scan, unit).plots()
    ]
    header, *rows = table_of(scan)
    return render(
        Path(__file__).with_name("report.html"),
        name=name,
        scan=scan,
        findings=findings(scan, unit),
        remarks=remarks(scan),
        figures=figures,
        header=header,
        rows=rows,
    )


class _Figures:
    def __init__(self, scan: Scan, unit: str) -> None:
        self.scan, self.found = scan, findings(scan, unit)
        self.label = shortened(scan.against + f" ({unit})" * bool(unit), _MOST_LETTERS)
        self.is_text = any(point.text != "0" and not point.value for point in scan.points)

    def plots(self) -> Iterator[tuple[str, Plot]]:
        points = self.scan.points
        if any(point.located for point in points):
            title = self._titled("Position", "Frequency")
            yield "position", Plot(title, self._position, wide=True)
        yield "survival", Plot(self._titled("Survival", "Lifetime"), self._survival)
        yield "count", Plot("Excitations in a shot", self._count)
        if len(self.scan.classes) > 1 and any(point.count for point in points):
            yield "classes", Plot("Classes", self._classes)
        if any(point.atoms for point in points):
            yield "atoms", Plot("Atom number", self._atoms)

    def _titled(self, title: str, finding: str) -> str:
        value = self.found.get(finding)
        return f"{title}: {finding.lower()} {value}" if value else title

    def _position(self, axes: "Axes") -> None:
        self._dots(axes, lambda one: one.located and (one.position, one.position_error))
        if (fit := self.scan.oscillation).found:
            values = self._values(fit.frequency)
            axes.plot(values, position_at(fit, values), color=ORANGE, lw=1.3, zorder=1)
        axes.set_ylabel(f"position ({length_unit(self.scan)})")

    def _survival(self, axes: "Axes") -> None:
        fit = self.scan.survival
        if fit.found and any(map(_has_strays, self.scan.points)):
            self._dots(
                axes, lambda one: _has_strays(one) and (one.survival, 0), GREY, "with strays"
            )
            axes.legend(loc="upper right", handletextpad=0.1)
        if fit.found:
            self._dots(axes, lambda one: one.shots and _bounded(*share_of(one.followed, one.shots)))
            values = self._values()
            axes.plot(values, share_at(fit, values), color=ORANGE, lw=1.3, zorder=1)
        else:
            self._dots(axes, lambda one: one.shots and _bounded(one.survival, one.survival_error))
        axes.set(ylabel="share of shots with the excitation", ylim=(-0.06, 1.06))

    def _count(self, axes: "Axes") -> None:
        self._dots(axes, lambda one: one.shots and (one.count, one.count_error))
        axes.set_ylabel("mean count")

    def _atoms(self, axes: "Axes") -> None:
        self._dots(axes, lambda one: one.atoms and (one.atoms / 1e3, one.atoms_error / 1e3))
        axes.set_ylabel("atoms (thousands)")

    def _classes(self, axes: "Axes") -> None:
        scan, colours = self.scan, cycle((BLUE, ORANGE, GREEN, GREY, INK))
        for index, name in enumerate(scan.classes):

            def share(one: Point, index: int = index) -> Sequence[float] | float:
                return one.count and _bounded(one.shares[index], one.share_errors[index])

            if any(point.shares[index] for point in scan.points):
                self._dots(axes, share, next(colours), shortened(name, _MOST_LETTERS // 2))
        axes.set(ylabel="share of the excitations", ylim=(-0.06, 1.3), yticks=[0, 0.5, 1])
        axes.legend(loc="upper center", ncols=3, handletextpad=0.1, columnspacing=0.6, borderpad=0)

    def _dots(
        self,
        axes: "Axes",
        figure: Callable[[Point], Sequence[float] | float],
        colour: str = BLUE,
        label: str = "",
    ) -> None:
        """`figure` gives a point's value and its error, or those below and above it, or else 0."""
        points = self.scan.points
        places = range(len(points)) if self.is_text else [point.value for point in points]
        rows = [
            (x, pair[0], pair[1], pair[-1])
            for x, pair in zip(places, map(figure, points), strict=True)
            if isinstance(pair, Sequence)
        ]
        x, y, *errors = np.reshape(rows, (-1, 4)).T
        axes.errorbar(x, y, errors, fmt="o", ms=3.5, lw=0.9, color=colour, label=label)
        axes.set_xlabel(self.label)
        if self.is_text:
            axes.set_xticks(places, [shortened(point.text, 12) for point in points])

    def _values(self, frequency: float = 0.0) -> Floats:
        """Return where to draw a curve: over the values that have shots."""
        first, *_, last = (point.value for point in self.scan.points if point.shots)
        return np.linspace(first, last, 200 + round(_SAMPLES_A_PERIOD * frequency * (last - first)))


def _bounded(share: float, error: float) -> tuple[float, float, float]:
    return share, min(error, share), min(error, 1 - share)


def _has_strays(point: Point) -> bool:
    return round(point.survival * point.shots) > point.followed
