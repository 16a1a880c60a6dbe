"""One excitation, with every measurement of it. Each is made when a feature first asks for it."""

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

# In the crop's pixels: the patch whose depth is reported, and the fade towards a neighbour.
_PATCH_ROWS, _PATCH_COLUMNS, _FADE = 8, 1, 6
_START_REACH = 4
_HATS = dip_kernel(np.subtract.outer(np.arange(COLUMNS), np.arange(COLUMNS)).clip(-24.0, 24.0))


@dataclass(frozen=True)
class Excitation:
    """The candidate `index`, in NIST's `crop`. `fits` has the hats of all that were taken."""

    candidates: Candidates
    index: int
    crop: Crop
    axis: Axis
    profiles: Profiles
    fits: dict[int, Hats]
    search: Search
    noise: float

    @property
    def hats(self) -> Hats:
        return self.fits[self.index]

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
    def response(self) -> Response:
        return quad_transform(self._alone(), self.hats.whole.centre, self.search)

    @cached_property
    def halves(self) -> Halves:
        return filter_halves(self.crop, self.response.x)

    def place(self, core: bool) -> dict[str, float]:
        """Return the reply's figures, with lengths in the caller's pixels.

        It lies where the dip is deepest: in optical depth, or for a `core` in contrast.
        """
        crop = self.crop
        column, row = crop.view.pixel(*self.candidates.point(self.index))
        row = row if core else self.response.y
        patch = _around(row, _PATCH_ROWS), _around(column, _PATCH_COLUMNS)
        dip, width = crop.residual[patch], self.candidates.width(self.index)
        lacking = -float(dip.sum())
        depth = lacking / max(float(crop.density[patch].sum()), 1.0)
        x, y = crop.view.point(column, row)
        return {
            "confidence": float(self.candidates.confidences[self.index]),
            "x": x,
            "y": y,
            "position": (column - crop.ellipse.x) * crop.view.column_step,
            "position_error": position_error(crop, self.noise, width, lacking / max(dip.size, 1)),
            "width": width,
            "depth": min(max(depth, 0.0), 1.0),
            "quality": quality(self.hats.whole),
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

    def _alone(self) -> Plane:
        """Fade the residual out half-way to each neighbour, so that the filter suits this dip."""
        residual, own = self.crop.excess, self.hats.whole.centre
        for other in (hats.whole.centre for hats in self.fits.values() if hats is not self.hats):
            middle = (own + other) / 2
            side = 1 if own > middle else -1
            columns = np.arange(COLUMNS, dtype=np.float32)
            residual = residual * np.clip(0.5 + side * (columns - middle) / _FADE, 0, 1)
        return residual


def describe(
    candidates: Candidates, crop: Crop, axis: Axis, search: Search, noise: float
) -> tuple[Excitation, ...]:
    """Return an excitation for each candidate that is taken."""
    if not candidates.taken:
        return ()
    profiles = Profiles.of(crop.pixels)
    columns = (round(crop.view.pixel(*candidates.point(index))[0]) for index in candidates.taken)
    fits = {
        index: Hats.fit(profiles, _start(profiles.whole, column))
        for index, column in zip(candidates.taken, columns, strict=True)
    }
    return tuple(
        Excitation(candidates, index, crop, axis, profiles, fits, search, noise) for index in fits
    )


def _start(profile: Floats, column: int) -> float:
    """Return the whole cloud's deepest column nearby, as NIST's hat sees it.

    A fit is held near its start, and a candidate's own place may come from one half.
    """
    first = min(max(column - _START_REACH, 0), COLUMNS - 1)
    return float(first + (_HATS[first : first + 2 * _START_REACH + 1] @ profile).argmax())


def _around(centre: float, reach: int) -> slice:
    return slice(max(round(centre) - reach, 0), round(centre) + reach + 1)
