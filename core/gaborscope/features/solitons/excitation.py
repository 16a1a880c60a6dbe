"""One excitation, with every measurement of it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.geometry import COLUMNS
from gaborscope.features.reading import Candidates
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.halves import Halves, filter_halves
from gaborscope.features.solitons.hat import Hats, Profiles, quality
from gaborscope.features.solitons.orientation import Axis
from gaborscope.features.solitons.position_error import position_error
from gaborscope.features.solitons.quads import Response, Search, quad_transform
from gaborscope.features.solitons.stripes import dip_kernel
from gaborscope.jit import compiled

# In the crop's pixels: the patch whose depth is reported, and the fade towards a neighbour.
_PATCH_ROWS, _PATCH_COLUMNS, _FADE = 8, 1, 6
# In columns: how far from a candidate its fit may start, and where the hat that finds it ends.
_START_REACH, _HAT_REACH = 4, 24
_HAT = dip_kernel(np.arange(-_HAT_REACH, _HAT_REACH + 1.0))


@dataclass
class Excitation:
    """The candidate `index`, whose deepest point is the column and row `at` in NIST's `crop`."""

    candidates: Candidates
    index: int
    crop: Crop
    at: tuple[float, float]
    axis: Axis
    profiles: Profiles
    hats: Hats
    response: Response
    noise: float

    @property
    def dip(self) -> Floats:
        """Its DIP_FEATURES."""
        row: Floats = self.candidates.rows[self.index]
        return row

    @property
    def twist(self) -> float:
        """Positive for the shoulders that a counterclockwise flow leaves."""
        return float(self.candidates.places[self.index, 3])

    @cached_property
    def halves(self) -> Halves:
        return filter_halves(self.crop, self.response.x)

    def place(self, core: bool) -> dict[str, float]:
        """Return the reply's figures, with lengths in the caller's pixels.

        It lies where the dip is deepest: in optical depth, or for a `core` in contrast.
        """
        crop, (column, row), width = self.crop, self.at, self.candidates.width(self.index)
        row = row if core else self.response.y
        depth, dip = _patch(crop.residual, crop.density, round(column), round(row))
        x, y = crop.view.point(column, row)
        return {
            "confidence": self.candidates.confidences.item(self.index),
            "x": x,
            "y": y,
            "position": (column - crop.ellipse.x) * crop.view.column_step,
            "position_error": position_error(crop, self.noise, width, dip),
            "width": width,
            "depth": min(max(depth, 0.0), 1.0),
            "quality": quality(tuple(self.hats.whole)),
        }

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


def describe(
    candidates: Candidates, crop: Crop, axis: Axis, search: Search, noise: float
) -> tuple[Excitation, ...]:
    """Return an excitation for each candidate that is taken."""
    if not candidates.taken:
        return ()
    excess = crop.excess
    profiles = Profiles.of(crop.density + excess)
    places = [crop.view.pixel(*candidates.point(index)) for index in candidates.taken]
    fits = [Hats.fit(profiles, _start(profiles.whole, round(column))) for column, _ in places]
    found = []
    for index, place, hats in zip(candidates.taken, places, fits, strict=True):
        alone = _alone(excess, hats, fits)
        response = quad_transform(alone, hats.whole.centre, search)
        found.append(
            Excitation(candidates, index, crop, place, axis, profiles, hats, response, noise)
        )
    return tuple(found)


def _alone(excess: Plane, own: Hats, fits: list[Hats]) -> Plane:
    """Fade the residual out half-way to each neighbour, so that the filter suits this dip."""
    for other in fits:
        if other is not own:
            middle = (own.whole.centre + other.whole.centre) / 2
            side = 1 if own.whole.centre > middle else -1
            columns = np.arange(COLUMNS, dtype=np.float32)
            excess = excess * np.clip(0.5 + side * (columns - middle) / _FADE, 0, 1)
    return excess


@compiled
def _start(profile: Floats, column: int) -> float:
    """Return the whole cloud's deepest column nearby, as NIST's hat sees it.

    A fit is held near its start, and a candidate's own place may come from one half.
    """
    best, deepest = min(max(column - _START_REACH, 0), COLUMNS - 1), -math.inf
    for centre in range(best, min(best + 2 * _START_REACH + 1, COLUMNS)):
        depth = 0.0
        for at in range(max(centre - _HAT_REACH, 0), min(centre + _HAT_REACH + 1, COLUMNS)):
            depth += _HAT[at - centre + _HAT_REACH] * profile[at]
        if depth > deepest:
            best, deepest = centre, depth
    return float(best)


@compiled
def _patch(residual: Plane, density: Plane, column: int, row: int) -> tuple[float, float]:
    """Return the depth around a point: as a share of the density, and in optical depth."""
    rows = slice(max(row - _PATCH_ROWS, 0), row + _PATCH_ROWS + 1)
    columns = slice(max(column - _PATCH_COLUMNS, 0), column + _PATCH_COLUMNS + 1)
    dip = residual[rows, columns]
    lacking = -float(dip.sum())
    return lacking / max(float(density[rows, columns].sum()), 1.0), lacking / max(dip.size, 1)
