"""Fitting the cloud's Thomas-Fermi shape."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.clouds.depth import CameraFrames, OpticalDepth
from gaborscope.features.clouds.overview import (
    Guess,
    Overview,
    clouds_by_atoms,
    overview_of,
    within,
)
from gaborscope.features.clouds.planes import binned, normalised
from gaborscope.features.clouds.refusals import (
    check_noise,
    fail_without_cloud,
    hint_at_frames,
)
from gaborscope.features.clouds.stale_rows import (
    MOST_ROWS,
    bridge,
    find_stale_rows,
    longest_run,
    too_many_rows,
)
from gaborscope.features.geometry import RADIUS_Y, Ellipse, View
from gaborscope.features.solitons import least_squares
from gaborscope.features.status import FailedShot, Status

if TYPE_CHECKING:
    from gaborscope.features.solitons.crop import Crop

_SMALLEST_RADIUS = 10.0
_WORST_MISFIT = 0.3
_MOST_REGION_PIXELS = 500_000
# In a cloud that is reduced, stale rows are sought in this many of its columns.
_COLUMNS_SAMPLED = 64


@dataclass(frozen=True)
class Cloud:
    """`plane` is the image around the cloud, and `view` places it in the caller's pixels.

    `ellipse` is in the caller's pixels. `peak` and `offset` are on the plane's own scale, and
    `misfit` is the root mean square residual as a share of the peak. `stale_rows` came from
    another frame, and were bridged. `others` are the rims of any other clouds.
    """

    plane: Plane
    view: View
    ellipse: Ellipse
    peak: float
    offset: float
    misfit: float
    stale_rows: int
    image_shape: tuple[int, int]
    overview: Overview = field(repr=False)
    others: tuple[Ellipse, ...] = ()
    # The log odds, by its noise, that this is the probe beam in a raw frame.
    odds_of_beam: float = -math.inf
    # The search for the axis often makes the very crop that is then measured.
    crops: dict[float, "Crop"] = field(default_factory=dict, repr=False)

    @cached_property
    def radii(self) -> tuple[float, float]:
        """The long and the short radius."""
        axis = self.ellipse.long_axis
        return self.ellipse.radius(axis), self.ellipse.radius(axis + 90)


class _Box(NamedTuple):
    """The part of a picture around a guess, and its density in blocks of about the crop's scale."""

    rows: slice
    columns: slice
    plane: Plane
    view: View


def find_cloud(depth: OpticalDepth) -> Cloud:
    """Return the fitted cloud with the most atoms, or fail the shot with what is there instead."""
    overview = overview_of(depth)
    guesses = clouds_by_atoms(overview, depth.step)
    box = _cut_out(depth, guesses[0])
    odds_of_beam = check_noise(depth, overview, (box.rows, box.columns))
    if _lose_stale_rows(depth, guesses[0], box):
        # They may have drawn the guess to themselves.
        overview = overview_of(depth)
        guesses = clouds_by_atoms(overview, depth.step)
        _lose_stale_rows(depth, guesses[0], _cut_out(depth, guesses[0]))
        box = _cut_out(depth, guesses[0])
    # An uneven background can outweigh the cloud, and then does not fit.
    for index, guess in enumerate(guesses if overview.fall < 2 * overview.rise else ()):
        others = [other.ellipse for other in guesses[index + 1 :]]
        cloud = _fit(depth, guess, _cut_out(depth, guess) if index else box, others)
        if cloud and _is_credible(cloud, guess.overview, depth.shot.shape):
            break
    else:
        fail_without_cloud(depth, overview)
    if cloud.radii[1] < _SMALLEST_RADIUS:
        if overview.rise < 2 * overview.fall:
            fail_without_cloud(depth, overview)
        raise FailedShot(
            Status.UNFAMILIAR,
            f"The cloud is only {2 * cloud.radii[1]:.0f} pixels across, too few to show an "
            "excitation. Raise the magnification or the time of flight."
            + hint_at_frames(depth, overview),
        )
    return replace(cloud, odds_of_beam=odds_of_beam)


def _is_credible(cloud: Cloud, overview: Overview, shape: tuple[int, int]) -> bool:
    """An uneven background also fits a cloud, but a poor one that is larger than the image."""
    reach_x, reach_y = cloud.ellipse.reach
    is_local = 1.5 * reach_y < shape[0] and 1.5 * reach_x < shape[1]
    return cloud.misfit < (
        _WORST_MISFIT if is_local or overview.rise > 2.5 * overview.fall else 0.07
    )


def _cut_out(depth: OpticalDepth, guess: Guess) -> _Box:
    narrowest = guess.ellipse.radius(guess.ellipse.long_axis + 90)
    rows, columns = box_around(guess.ellipse, 1.8, depth.shot.shape)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    block = max(1, int(narrowest / RADIUS_Y), math.isqrt(height * width // _MOST_REGION_PIXELS))
    values, view = depth.region(rows, columns, min(block, max(1, min(height, width) // 8)))
    return _Box(rows, columns, normalised(values, guess.overview.base, guess.overview.height), view)


def _lose_stale_rows(depth: OpticalDepth, guess: Guess, box: _Box) -> bool:
    """Mark them in the picture, and tell whether any was new. Too many fail the shot."""
    plane, block = box.plane, round(box.view.row_step)
    if len(plane) < box.rows.stop - box.rows.start:  # averaging has blurred their edges
        stride = (box.columns.stop - box.columns.start) // _COLUMNS_SAMPLED | 1
        values = depth.every_row(box.rows, slice(box.columns.start, box.columns.stop, stride))
        plane = normalised(values, guess.overview.base, guess.overview.height)
    stale, torn = find_stale_rows(plane, MOST_ROWS * block)
    if not (stale.any() or torn.any() or depth.lost.any()):
        return False
    if isinstance(depth, CameraFrames):
        # Rows that are unlit in both frames are the edge of the beam.
        unlit = np.isnan(plane).mean(axis=1) > 0.5
        torn &= ~(unlit | np.roll(unlit, 1))
    marks = np.zeros((2, len(depth.lost)), bool)
    marks[:, box.rows] = stale, torn
    crossing, _ = box_around(guess.ellipse, 1.0, depth.shot.shape)
    if marks[1, crossing].any() or longest_run(depth.lost, crossing) > MOST_ROWS * block:
        raise too_many_rows(hint_at_frames(depth, guess.overview))
    is_new = bool((marks[0] & ~depth.lost).any())
    depth.lose(marks[0])
    return is_new


def _fit(depth: OpticalDepth, guess: Guess, box: _Box, others: list[Ellipse]) -> Cloud | None:
    """Fit about 26 x 26 cells of the cloud. Other clouds are left out."""
    plane, view, (left, top) = box.plane, box.view, depth.shot.origin
    if stale_rows := int(np.count_nonzero(depth.lost[box.rows])):
        bridge(plane, depth.lost_blocks(box.rows, round(view.row_step)))
    start, *others = (e._replace(x=e.x + left, y=e.y + top) for e in (guess.ellipse, *others))
    size = math.sqrt(start.radius(start.long_axis) * start.radius(start.long_axis + 90))
    cell = max(1, min(round(size / 13 / view.column_step), min(plane.shape) // 8))
    cells = binned(plane, cell)
    points, data = _grid(cells.shape, cell), cells.ravel()
    for other in others:
        is_own = within(start.seen_from(view), points[0], points[1], 1)
        data[within(other.seen_from(view), points[0], points[1]) & ~is_own] = np.nan
    if math.isnan(data.sum()):
        points, data = np.ascontiguousarray(points[:, data == data]), data[data == data]
    if len(data) < 16:
        return None
    table = np.full((7, 3), (0.0, -math.inf, math.inf))
    table[:6, 0] = (1.0, *start.seen_from(view))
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
    return Cloud(
        plane,
        view,
        ellipse,
        peak,
        offset,
        misfit,
        stale_rows,
        depth.shot.shape,
        guess.overview,
        tuple(others),
    )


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
