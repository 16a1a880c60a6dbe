"""What was measured on a cloud. Row 0 is at the bottom, because top means the higher rows."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.geometry import Ellipse
from gaborscope.plots.candidates import MARK, TAG, show_cloud
from gaborscope.plots.canvas import BLUE, GREEN, GREY, INK, ORANGE, Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gaborscope.features.solitons.excitation import Excitation
    from gaborscope.features.solitons.hat import Hats, Profiles

# The depth of a faint dip in a profile, so that mere noise is not blown up to fill the plot.
_LEAST_ROOM = 3.0
_OUTLINE_AND_CROSS: dict[str, Any] = {"lw": [1.1, 0.8, 1.1], "ls": ["-", "--", "-"]}
# From the foot of the plot upwards.
_PARTS = {
    "bottom": ("bottom half", ORANGE),
    "top": ("top half", BLUE),
    "whole": ("whole cloud", GREEN),
}
_COLUMNS = "column of NIST's crop (px)"


def quadrants_plot(excitation: "Excitation") -> Plot:
    """NIST's crop, with the filter's region and its quadrants' responses."""
    response, sides = excitation.response, np.array([-1, 0, 1])
    columns = response.x + response.filter.sigma_x * sides
    rows = response.y + response.filter.sigma_y * sides
    norms = response.quadrants._asdict()
    draw = partial(_draw_quadrants, excitation.crop.pixels, columns, rows, norms)
    return Plot("The filter's response in each quadrant", draw)


def _draw_quadrants(
    crop: Plane, columns: Floats, rows: Floats, norms: dict[str, float], axes: "Axes"
) -> None:
    show_cloud(axes, crop)
    _label_crop(axes, crop)
    axes.vlines(columns, rows[0], rows[-1], MARK, **_OUTLINE_AND_CROSS)
    axes.hlines(rows, columns[0], columns[-1], MARK, **_OUTLINE_AND_CROSS)
    for name, norm in norms.items():
        left, top = name.endswith("left"), name.startswith("top")
        x = columns[0] - 3 if left else columns[-1] + 3
        y = np.clip(rows[-1 if top else 0], 6, len(crop) - 6)
        side = "right" if left else "left"
        axes.text(x, y, f"{norm:.3g}", color=MARK, ha=side, va="center", size=8.5, bbox=TAG)


def filter_plot(excitation: "Excitation") -> Plot:
    """The real part of the optimised filter, where it answers most strongly, in the cloud's rim."""
    response, (rows, columns) = excitation.response, excitation.crop.pixels.shape
    sigma_x, sigma_y, wavenumber = response.filter
    x, y = np.arange(columns) - response.x, np.arange(rows)[:, np.newaxis] - response.y
    wave = np.cos(wavenumber * x) - np.exp(-((wavenumber * sigma_x) ** 2) / 2)
    kernel = -wave * np.exp(-((x / sigma_x) ** 2 + (y / sigma_y) ** 2) / 2)
    size = f"σx {sigma_x:.1f} px, σy {sigma_y:.1f} px, k {wavenumber:.2f} rad/px"
    draw = partial(_draw_filter, kernel, excitation.crop.ellipse, size)
    return Plot("The optimised Gabor filter", draw)


def _draw_filter(kernel: Floats, rim: Ellipse, size: str, axes: "Axes") -> None:
    axes.imshow(kernel, "berlin", vmin=-1, vmax=1, origin="lower", interpolation="none")
    axes.set_autoscale_on(False)
    axes.plot(*_outline(rim), color=GREY, lw=0.8, ls=":")
    axes.text(kernel.shape[1] / 2, 4, size, color="white", ha="center", size=8.5, bbox=TAG)
    _label_crop(axes, kernel)


def _label_crop(axes: "Axes", crop: Plane | Floats) -> None:
    axes.set(xlabel=_COLUMNS, ylabel="row (px)")
    axes.text(3, len(crop) - 4, "↑ top", color="white", va="top")


def profile_plot(profiles: "Profiles", hats: "Hats | None") -> Plot:
    """Column sums less the cloud's own, for the whole cloud and each half, one above the other."""
    measured = {part: getattr(profiles, part) for part in _PARTS}
    if not hats:
        return Plot("The profiles", partial(_draw_profiles, measured, {}, 0.0), left=0.4)
    fitted = {part: getattr(hats, part).curve() for part in _PARTS}
    draw = partial(_draw_profiles, measured, fitted, hats.whole.centre)
    return Plot("The profiles, with their fits", draw, left=0.4)


def _draw_profiles(
    measured: dict[str, Floats], fitted: dict[str, Floats], centre: float, axes: "Axes"
) -> None:
    level = 0.0
    for part, (name, colour) in _PARTS.items():
        profile = measured[part]
        level += max(-profile.min(), _LEAST_ROOM)
        axes.plot(profile + level, color=colour, ls="", marker=".", ms=3, alpha=0.7)
        if fitted:
            axes.plot(fitted[part] + level, color=colour, lw=1.5)
        axes.annotate(name, (1, level), (0, 5), textcoords="offset points", size=8.5)
        level += max(profile.max(), _LEAST_ROOM / 2)
    if fitted:
        axes.axvline(centre, color=INK, lw=0.6, ls=":")
    axes.set(xlim=(0, len(profile) - 1), ylim=(-0.03 * level, 1.03 * level), yticks=[])
    axes.set(xlabel=_COLUMNS, ylabel="density less the smooth cloud")


def rims_plot(rims: Sequence[Ellipse], shape: tuple[int, int]) -> Plot:
    """Where each of several clouds lies in the upload. The first was measured."""
    return Plot("Which cloud was measured", partial(_draw_rims, rims, shape))


def _draw_rims(rims: Sequence[Ellipse], shape: tuple[int, int], axes: "Axes") -> None:
    axes.update_datalim([(0, 0), shape[::-1]])
    for index, rim in enumerate(rims):
        axes.fill(*_outline(rim), color=GREY if index else BLUE, alpha=0.35, lw=0)
        name = "left out" if index else "measured"
        axes.text(rim.x, rim.y, name, color=INK, ha="center", va="center", size=8.5)
    axes.margins(0)
    axes.set(aspect="equal", xlabel="column of the upload (px)", ylabel="row (px)")


def _outline(rim: Ellipse) -> tuple[Floats, Floats]:
    angles = range(0, 361, 5)
    points = np.array([rim.radius(a) for a in angles]) * np.exp(1j * np.radians(angles))
    return rim.x + points.real, rim.y + points.imag
