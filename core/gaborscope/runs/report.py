"""A scan as one HTML file, with figures that can be saved for a talk."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gaborscope.plots.canvas import BLUE, GREEN, GREY, INK, ORANGE, Plot, data_uri, shortened
from gaborscope.plots.documents import render
from gaborscope.runs.charts import Chart, Dot, charts_of, dots_of, names_of
from gaborscope.runs.results import Point, Scan
from gaborscope.runs.wording import findings, remarks, table_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LETTERS = 40
# The finding that a chart's title gives.
_FINDINGS = {"Position": "Frequency", "Survival": "Lifetime"}


def scan_document(scan: Scan, name: str, unit: str = "") -> str:
    """`unit` is that of the variable."""
    figures = [
        (key, plot, data_uri(plot.svg(follows_mode=False).encode(), "image/svg+xml"))
        for key, plot in _plots(scan, unit)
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


def _plots(scan: Scan, unit: str) -> Iterator[tuple[str, Plot]]:
    found = findings(scan, unit)
    for chart in charts_of(scan):
        title, finding = chart.title, _FINDINGS.get(chart.title, "")
        title += f": {finding.lower()} {found[finding]}" if finding in found else ""
        draw = partial(_draw_chart, scan, unit, chart)
        yield chart.title.lower(), Plot(title, draw, wide=finding == "Frequency")
    if len(scan.classes) > 1 and any(point.count for point in scan.points):
        yield "classes", Plot("Classes", partial(_draw_classes, scan, unit))


def _draw_chart(scan: Scan, unit: str, chart: Chart, axes: "Axes") -> None:
    _draw_dots(axes, chart.dots, chart.is_share)
    axes.plot(*np.reshape(chart.curve, (-1, 2)).T, color=ORANGE, lw=1.3, zorder=1)
    _label(axes, scan, unit, f"{chart.title.lower()} ({chart.unit})")
    if chart.is_share:
        axes.set_ylim(-0.06, 1.06)


def _draw_classes(scan: Scan, unit: str, axes: "Axes") -> None:
    def share(index: int, one: Point) -> tuple[float, float] | float:
        return one.count and (one.shares[index], one.share_errors[index])

    colours = cycle((BLUE, ORANGE, GREEN, GREY, INK))
    for index, name in enumerate(scan.classes):
        if any(point.shares[index] for point in scan.points):
            dots = dots_of(scan, partial(share, index))
            _draw_dots(axes, dots, True, next(colours), shortened(name, _MOST_LETTERS // 2))
    _label(axes, scan, unit, "share of the excitations")
    axes.set(ylim=(-0.06, 1.3), yticks=[0, 0.5, 1])
    axes.legend(loc="upper center", ncols=3, handletextpad=0.1, columnspacing=0.6, borderpad=0)


def _draw_dots(
    axes: "Axes", dots: list[Dot], is_share: bool, colour: str = BLUE, label: str = ""
) -> None:
    x, y, errors = np.array([(dot.x, dot.y, dot.error) for dot in dots]).T
    bars = np.minimum(errors, [y, 1 - y]) if is_share else errors
    axes.errorbar(x, y, bars, fmt="o", ms=3.5, lw=0.9, color=colour, label=label)


def _label(axes: "Axes", scan: Scan, unit: str, quantity: str) -> None:
    against = shortened(scan.against, _MOST_LETTERS)
    axes.set(xlabel=f"{against} ({unit})" if unit else against, ylabel=quantity)
    if names := names_of(scan):
        axes.set_xticks(range(len(names)), names)
