"""What was measured on a cloud. Row 0 is at the bottom, because top means the higher rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.solitons.excitation import Excitation
from gaborscope.features.solitons.geometry import COLUMNS, ROWS
from gaborscope.features.solitons.hat import Hats, Profiles
from gaborscope.plots.canvas import BLUE, GREEN, GREY, INK, ORANGE, Plot
from gaborscope.plots.pixels import cloud_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The depth of a faint dip in a profile, so that mere noise is not blown up to fill the plot.
_LEAST_ROOM = 3.0
_MARK = "#6ff0ff"
_OUTLINE_AND_CROSS: dict[str, Any] = {"lw": [1.1, 0.8, 1.1], "ls": ["-", "--", "-"]}
_TAG: dict[str, Any] = {"boxstyle": "round,pad=0.2", "fc": "#080814c0", "lw": 0}


def cloud_plot(image: Plane, found: Sequence[Excitation] = (), chosen: int = 0) -> Plot:
    """The upright crop, with the chosen excitation's region and its quadrants' responses."""

    def draw(axes: "Axes") -> None:
        axes.imshow(cloud_colours(image), origin="lower", interpolation="none")
        _frame(axes)
        if found:
            _quadrants(axes, found[chosen])
        for number, excitation in enumerate(found if len(found) > 1 else (), 1):
            axes.text(excitation.response.x, 4, str(number), color=_MARK, ha="center", bbox=_TAG)

    return Plot("The cloud, and the response in each quadrant" if found else "The cloud", draw)


def filter_plot(excitation: Excitation) -> Plot:
    """The real part of the optimised filter, where it answers most strongly, in the cloud's rim."""
    response, rim = excitation.response, excitation.crop.ellipse
    sigma_x, sigma_y, wavenumber = response.filter

    def draw(axes: "Axes") -> None:
        x, y = np.arange(COLUMNS) - response.x, np.arange(ROWS)[:, np.newaxis] - response.y
        wave = np.cos(wavenumber * x) - np.exp(-((wavenumber * sigma_x) ** 2) / 2)
        kernel = -wave * np.exp(-((x / sigma_x) ** 2 + (y / sigma_y) ** 2) / 2)
        axes.imshow(kernel, "berlin", vmin=-1, vmax=1, origin="lower", interpolation="none")
        angles = range(0, 361, 5)
        points = np.array([rim.radius(a) for a in angles]) * np.exp(1j * np.radians(angles))
        axes.plot(rim.x + points.real, rim.y + points.imag, color=GREY, lw=0.8, ls=":")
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
        axes.set_xlabel("column of the upright crop (px)")
        axes.set_ylabel("density less the smooth cloud")

    return Plot("The profiles, with their fits" if hats else "The profiles", draw, left=0.4)


def _frame(axes: "Axes") -> None:
    axes.set(xlim=(-0.5, COLUMNS - 0.5), ylim=(-0.5, ROWS - 0.5))
    axes.set(xlabel="column of the upright crop (px)", ylabel="row (px)")
    axes.text(3, ROWS - 4, "↑ top", color="white", va="top")


def _quadrants(axes: "Axes", excitation: Excitation) -> None:
    response = excitation.response
    columns = response.x + response.filter.sigma_x * np.array([-1, 0, 1])
    rows = response.y + response.filter.sigma_y * np.array([-1, 0, 1])
    axes.vlines(columns, rows[0], rows[-1], _MARK, **_OUTLINE_AND_CROSS)
    axes.hlines(rows, columns[0], columns[-1], _MARK, **_OUTLINE_AND_CROSS)
    for name, norm in response.quadrants._asdict().items():
        left, top = name.endswith("left"), name.startswith("top")
        x = columns[0] - 3 if left else columns[-1] + 3
        y = np.clip(rows[-1 if top else 0], 6, ROWS - 6)
        side = "right" if left else "left"
        axes.text(x, y, f"{norm:.3g}", color=_MARK, ha=side, va="center", size=8.5, bbox=_TAG)
