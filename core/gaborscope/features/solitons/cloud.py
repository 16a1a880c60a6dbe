"""Fitting the cloud's Thomas-Fermi shape."""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.geometry import Ellipse, View
from gaborscope.features.solitons import least_squares
from gaborscope.features.solitons.exposure import Picture
from gaborscope.features.solitons.geometry import RADIUS_Y
from gaborscope.features.solitons.planes import binned, normalised
from gaborscope.features.solitons.stale_rows import bridge_stale_rows
from gaborscope.features.solitons.survey import (
    Survey,
    fail_without_cloud,
    likely_cloud,
    take_survey,
)
from gaborscope.features.status import FailedShot, Status

if TYPE_CHECKING:
    from gaborscope.features.solitons.crop import Crop

_SMALLEST_RADIUS = 10.0
_WORST_MISFIT = 0.3
_MOST_REGION_PIXELS = 500_000


@dataclass(frozen=True)
class Cloud:
    """`plane` is the image around the cloud, and `view` places it in the caller's pixels.

    `ellipse` is in the caller's pixels. `peak` and `offset` are on the plane's own scale, and
    `misfit` is the root mean square residual as a share of the peak. `stale_rows` came from
    another frame, and were bridged.
    """

    plane: Plane
    view: View
    ellipse: Ellipse
    peak: float
    offset: float
    misfit: float
    stale_rows: int
    image_shape: tuple[int, int]
    # The search for the axis often makes the very crop that is then measured.
    crops: dict[float, "Crop"] = field(default_factory=dict, repr=False)

    @cached_property
    def radii(self) -> tuple[float, float]:
        """The long and the short radius."""
        axis = self.ellipse.long_axis
        return self.ellipse.radius(axis), self.ellipse.radius(axis + 90)


def find_cloud(picture: Picture) -> Cloud:
    """Return the fitted cloud, or fail the shot with what is there instead."""
    survey = take_survey(picture.overview())
    cloud = _fit(picture, survey) if survey.fall < 2 * survey.rise else None
    if cloud is None or not _is_credible(cloud, survey, picture.shot.shape):
        fail_without_cloud(picture, survey)
    if cloud.radii[1] < _SMALLEST_RADIUS:
        if survey.rise < 2 * survey.fall:
            fail_without_cloud(picture, survey)
        raise FailedShot(
            Status.UNFAMILIAR,
            f"The cloud is only {2 * cloud.radii[1]:.0f} pixels across, too few to show an "
            "excitation. Raise the magnification or the time of flight.",
        )
    return cloud


def _is_credible(cloud: Cloud, survey: Survey, shape: tuple[int, int]) -> bool:
    """An uneven background also fits a cloud, but a poor one that is larger than the image."""
    reach_x, reach_y = cloud.ellipse.reach
    is_local = 1.5 * reach_y < shape[0] and 1.5 * reach_x < shape[1]
    return cloud.misfit < (_WORST_MISFIT if is_local or survey.rise > 2.5 * survey.fall else 0.07)


def _fit(picture: Picture, survey: Survey) -> Cloud | None:
    """Fit about 26 x 26 cells of the cloud, in a region reduced to about the crop's scale."""
    guess = likely_cloud(survey, picture.step)
    narrowest = guess.radius(guess.long_axis + 90)
    size = math.sqrt(narrowest * guess.radius(guess.long_axis))
    rows, columns = box_around(guess, 1.8, picture.shot.shape)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    block = max(1, int(narrowest / RADIUS_Y), math.isqrt(height * width // _MOST_REGION_PIXELS))
    values, view = picture.region(rows, columns, min(block, max(1, min(height, width) // 8)))
    plane = normalised(values, survey.base, survey.height)
    stale_rows = round(bridge_stale_rows(plane) * view.row_step)
    cell = max(1, min(round(size / 13 / view.column_step), min(plane.shape) // 8))
    cells = binned(plane, cell)
    points, data = _grid(cells.shape, cell), cells.ravel()
    if math.isnan(data.sum()):
        points, data = np.ascontiguousarray(points[:, data == data]), data[data == data]
    if len(data) < 16:
        return None
    table = np.full((7, 3), (0.0, -math.inf, math.inf))
    table[:6, 0] = (1.0, *guess.seen_from(view))
    best, residuals = least_squares.fit(least_squares.CLOUD, table, points, data, 1e-3)
    peak, x, y, xx, xy, yy, offset = best.tolist()
    # The tip of a huge ellipse fits any background, so the peak counts only as far as it is seen.
    fitted = data - residuals
    seen = float(fitted.max() - fitted.min())
    if not (peak > 0 and seen > 0.4 and xx > 0 and xx * yy > xy * xy):
        return None
    scale = view.column_step**2
    ellipse = Ellipse(*view.point(x, y), xx / scale, xy / scale, yy / scale)
    misfit = math.sqrt(residuals @ residuals / len(data)) / seen
    return Cloud(plane, view, ellipse, peak, offset, misfit, stale_rows, picture.shot.shape)


def box_around(ellipse: Ellipse, radii: float, shape: tuple[int, int]) -> tuple[slice, slice]:
    """Return the rows and columns of an image within so many radii of the centre."""
    reach_x, reach_y = ellipse.reach
    return _span(ellipse.y, radii * reach_y, shape[0]), _span(ellipse.x, radii * reach_x, shape[1])


def _span(centre: float, reach: float, length: int) -> slice:
    start = min(max(int(centre - reach), 0), length - 1)
    return slice(start, min(max(int(centre + reach) + 2, start + 1), length))


@lru_cache(maxsize=16)
def _grid(shape: tuple[int, int], cell: int) -> Floats:
    """Return the x and the y of each cell's centre."""
    corners = np.indices(shape, np.float64)[::-1].reshape(2, -1) * cell
    return corners + (cell - 1) / 2
