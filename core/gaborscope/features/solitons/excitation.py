"""One excitation, with every measurement of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.halves import Halves, filter_halves
from gaborscope.features.solitons.hat import Hats, Profiles
from gaborscope.features.solitons.quads import Response
from gaborscope.features.solitons.quality import quality


class Place(NamedTuple):
    """Lengths are in the caller's pixels, and `depth` is a share of the density there."""

    x: float
    y: float
    position: float
    width: float
    depth: float
    quality: float


@dataclass(frozen=True)
class Excitation:
    crop: Crop
    profiles: Profiles
    hats: Hats
    response: Response

    @cached_property
    def halves(self) -> Halves:
        return filter_halves(self.crop, self.response.x)

    def place(self) -> Place:
        crop, hat = self.crop, self.hats.whole
        column, row = hat.deepest_column(), self.response.y
        nearest = self.response.x
        patch = slice(max(row - 8, 0), row + 9), slice(nearest - 1, nearest + 2)
        depth = -float(crop.residual[patch].sum()) / max(float(crop.density[patch].sum()), 1.0)
        x, y = crop.view.point(column, row)
        step = crop.view.column_step
        position = (column - crop.ellipse.x) * step
        return Place(x, y, position, hat.width * step, min(max(depth, 0.0), 1.0), quality(hat))

    def region(self) -> dict[str, float]:
        """Return the optimised filter and its place, in the caller's pixels."""
        view, (sigma_x, sigma_y, wavenumber) = self.crop.view, self.response.filter
        x, y = view.point(self.response.x, self.response.y)
        return {
            "x": x,
            "y": y,
            "sigma_x": sigma_x * view.column_step,
            "sigma_y": sigma_y * view.row_step,
            "wavenumber": wavenumber / view.column_step,
        }

    def variant(self, label: str) -> str:
        """Name the side of a partial soliton or the sense of a vortex, by NIST's signs."""
        if label == "partial":
            return "top" if self.hats.amplitude_difference > 0 else "bottom"
        if label == "vortex":
            return "clockwise" if self.hats.skew_difference < 0 else "counterclockwise"
        return ""
