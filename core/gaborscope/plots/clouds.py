"""What was measured on a cloud. Row 0 is at the bottom, because top means the higher rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.geometry import COLUMNS, ROWS, Ellipse
from gaborscope.features.solitons.excitation import Excitation
from gaborscope.features.solitons.hat import Hats, Profiles
from gaborscope.plots.candidates import MARK, MarkedCandidate, show_cloud
from gaborscope.plots.canvas import BLUE, GREEN, GREY, INK, ORANGE, Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The depth of a faint dip in a profile, so that mere noise is not blown up to fill the plot.
_LEAST_ROOM = 3.0
# In a dip's widths: how far a close-up reaches, and the radius of the arrow around a core.
_CLOSE_UP_WIDTHS, _FLOW_WIDTHS = 7, 1.6
_OUTLINE_AND_CROSS: dict[str, Any] = {"lw": [1.1, 0.8, 1.1], "ls": ["-", "--", "-"]}
_TAG: dict[str, Any] = {"boxstyle": "round,pad=0.2", "fc": "#080814c0", "lw": 0}


def quadrants_plot(excitation: Excitation) -> Plot:
    """NIST's crop, with the filter's region and its quadrants' responses."""

    def draw(axes: "Axes") -> None:
        show_cloud(axes, excitation.crop.pixels)
        _frame(axes)
        _quadrants(axes, excitation)

    return Plot("The filter's response in each quadrant", draw)


def close_up_plot(image: Plane, mark: MarkedCandidate) -> Plot:
    """The whole thickness of the cloud around one excitation, where its shoulders show."""
    rows, columns = image.shape
    reach = max(_CLOSE_UP_WIDTHS * mark.width, 0.4 * rows)

    def draw(axes: "Axes") -> None:
        show_cloud(axes, image)
        axes.set_xlim(max(mark.column - reach, -0.5), min(mark.column + reach, columns - 0.5))
        axes.set(xlabel="column of the upright cloud (px)", ylabel="row (px)")
        if _sense(mark):
            draw_flows(axes, [mark], rows)
        else:
            axes.plot(mark.column, rows * 0.96, "v", mark.column, rows * 0.03, "^", color=MARK)

    if _sense(mark) and mark.excitation:
        return Plot(f"The core, and its {mark.excitation.variant} flow", draw)
    return Plot(f"Around {mark.title}", draw)


def draw_flows(axes: "Axes", marks: Sequence[MarkedCandidate], rows: int) -> None:
    """Dot each vortex's core, and circle it with an arrow. The image has so many `rows`."""
    for mark in filter(_sense, marks):
        radius = max(_FLOW_WIDTHS * mark.width, 0.08 * rows)
        turn = np.exp(1j * _sense(mark) * np.radians(np.linspace(110, 420, 32)))
        arc = complex(mark.column, mark.row) + radius * turn
        axes.plot(mark.column, mark.row, ".", ms=4, color=MARK)
        axes.plot(arc.real, arc.imag, color=MARK, lw=1.1)
        # A triangle's marker points up before it is turned.
        heading = np.angle(arc[-1] - arc[-2], deg=True) - 90
        corners = np.array([1j, -0.6 - 0.8j, 0.6 - 0.8j]) * np.exp(1j * np.radians(heading))
        head: Any = np.column_stack([corners.real, corners.imag])
        axes.plot(arc[-1].real, arc[-1].imag, marker=head, ms=8, mew=0, color=MARK)


def _sense(mark: MarkedCandidate) -> int:
    """Return 1 for a flow from +x towards +y, -1 for the reverse, and 0 for none."""
    variant = mark.excitation.variant if mark.excitation else ""
    return {"counterclockwise": 1, "clockwise": -1}.get(variant, 0)


def filter_plot(excitation: Excitation) -> Plot:
    """The real part of the optimised filter, where it answers most strongly, in the cloud's rim."""
    response, rim = excitation.response, excitation.crop.ellipse
    sigma_x, sigma_y, wavenumber = response.filter

    def draw(axes: "Axes") -> None:
        x, y = np.arange(COLUMNS) - response.x, np.arange(ROWS)[:, np.newaxis] - response.y
        wave = np.cos(wavenumber * x) - np.exp(-((wavenumber * sigma_x) ** 2) / 2)
        kernel = -wave * np.exp(-((x / sigma_x) ** 2 + (y / sigma_y) ** 2) / 2)
        axes.imshow(kernel, "berlin", vmin=-1, vmax=1, origin="lower", interpolation="none")
        axes.plot(*_outline(rim), color=GREY, lw=0.8, ls=":")
        size = f"σx {sigma_x:.1f} px, σy {sigma_y:.1f} px, k {wavenumber:.2f} rad/px"
        axes.text(COLUMNS / 2, 4, size, color="white", ha="center", size=8.5, bbox=_TAG)
        _frame(axes)

    return Plot("The optimised Gabor filter", draw)


def profile_plot(profiles: Profiles, hats: Hats | None) -> Plot:
    """Column sums less the cloud's own, for the whole cloud and each half, one above the other."""

    def draw(axes: "Axes") -> None:
        level = 0.0
        parts = ("bottom", "bottom half", ORANGE), ("top", "top half", BLUE)
        for part, name, colour in (*parts, ("whole", "whole cloud", GREEN)):
            profile = getattr(profiles, part)
            level += max(-profile.min(), _LEAST_ROOM)
            axes.plot(profile + level, color=colour, ls="", marker=".", ms=3, alpha=0.7)
            if hats:
                axes.plot(getattr(hats, part).curve() + level, color=colour, lw=1.5)
            axes.annotate(name, (1, level), (0, 5), textcoords="offset points", size=8.5)
            level += max(profile.max(), _LEAST_ROOM / 2)
        if hats:
            axes.axvline(hats.whole.centre, color=INK, lw=0.6, ls=":")
        axes.set(xlim=(0, COLUMNS - 1), ylim=(-0.03 * level, 1.03 * level), yticks=[])
        axes.set_xlabel("column of NIST's crop (px)")
        axes.set_ylabel("density less the smooth cloud")

    return Plot("The profiles, with their fits" if hats else "The profiles", draw, left=0.4)


def rims_plot(rims: Sequence[Ellipse], shape: tuple[int, int]) -> Plot:
    """Where each of several clouds lies in the upload. The first was measured."""

    def draw(axes: "Axes") -> None:
        axes.update_datalim([(0, 0), shape[::-1]])
        for index, rim in enumerate(rims):
            axes.fill(*_outline(rim), color=GREY if index else BLUE, alpha=0.35, lw=0)
            name = "left out" if index else "measured"
            axes.text(rim.x, rim.y, name, color=INK, ha="center", va="center", size=8.5)
        axes.margins(0)
        axes.set(aspect="equal", xlabel="column of the upload (px)", ylabel="row (px)")

    return Plot("Which cloud was measured", draw)


def _outline(rim: Ellipse) -> tuple[Floats, Floats]:
    angles = range(0, 361, 5)
    points = np.array([rim.radius(a) for a in angles]) * np.exp(1j * np.radians(angles))
    return rim.x + points.real, rim.y + points.imag


def _frame(axes: "Axes") -> None:
    axes.set(xlim=(-0.5, COLUMNS - 0.5), ylim=(-0.5, ROWS - 0.5))
    axes.set(xlabel="column of NIST's crop (px)", ylabel="row (px)")
    axes.text(3, ROWS - 4, "↑ top", color="white", va="top")


def _quadrants(axes: "Axes", excitation: Excitation) -> None:
    response = excitation.response
    columns = response.x + response.filter.sigma_x * np.array([-1, 0, 1])
    rows = response.y + response.filter.sigma_y * np.array([-1, 0, 1])
    axes.vlines(columns, rows[0], rows[-1], MARK, **_OUTLINE_AND_CROSS)
    axes.hlines(rows, columns[0], columns[-1], MARK, **_OUTLINE_AND_CROSS)
    for name, norm in response.quadrants._asdict().items():
        left, top = name.endswith("left"), name.startswith("top")
        x = columns[0] - 3 if left else columns[-1] + 3
        y = np.clip(rows[-1 if top else 0], 6, ROWS - 6)
        side = "right" if left else "left"
        axes.text(x, y, f"{norm:.3g}", color=MARK, ha=side, va="center", size=8.5, bbox=_TAG)
