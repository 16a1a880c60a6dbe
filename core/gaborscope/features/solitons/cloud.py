"""Fitting the cloud's Thomas-Fermi shape."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.clouds.coarse import (
    CoarseImage,
    Guess,
    clouds_by_atoms,
    coarse_image,
    within,
)
from gaborscope.features.clouds.depth import CameraFrames, OpticalDepth
from gaborscope.features.clouds.planes import binned, normalised
from gaborscope.features.clouds.refusals import (
    CLEAR_RISE,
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
from gaborscope.jit import compiled

if TYPE_CHECKING:
    from gaborscope.features.solitons.crop import Crop

# In pixels. The narrowest soliton that optics resolve would fill a smaller cloud.
_SMALLEST_RADIUS = 10.0
# The rest were chosen on simulated shots, good and failed.
# A coarse image that falls this many times further than it rises shows a shadow. One that rises
# less than so many times its fall may show only noise.
_MOSTLY = 2.0
# As shares of the peak: the worst misfit of a cloud, and of one that may be an uneven background.
# So may one whose bounding box, at this many radii, is larger than the image.
_WORST_MISFIT, _WORST_OF_BACKGROUND, _LOCAL = 0.3, 0.07, 1.5
# The tip of a huge ellipse fits any background, so this share of the height must be seen.
_LEAST_SEEN = 0.4
# In radii of the first guess: what is cut out around it.
_SURROUNDINGS = 1.8
# These bound the time. In a cloud that is reduced, stale rows are sought in so many columns.
_MOST_REGION_PIXELS, _COLUMNS_SAMPLED = 500_000, 64
# The fit takes so many cells a radius. It needs so many a side, and so many that are known.
_CELLS_A_RADIUS, _FEWEST_A_SIDE, _FEWEST_CELLS = 13, 8, 16
_TOLERANCE = 1e-3


class FittedCloud(NamedTuple):
    """`plane` is the image around the cloud, and `view` places it in the caller's pixels.

    `ellipse` is in the caller's pixels. `peak` and `offset` are on the plane's own scale, and
    `misfit` is the root mean square residual as a share of the peak. `stale_rows` came from
    another frame, and were bridged. `others` are the rims of any other clouds. `odds_of_beam` are
    the log odds, by its noise, that this is the probe beam in a raw frame. `crops` keeps those
    made so far, by their angle: the search for the axis often makes the one that is measured.
    """

    plane: Plane
    view: View
    ellipse: Ellipse
    peak: float
    offset: float
    misfit: float
    stale_rows: int
    image_shape: tuple[int, int]
    coarse: CoarseImage
    others: tuple[Ellipse, ...]
    odds_of_beam: float
    crops: dict[float, "Crop"]


class _Box(NamedTuple):
    """The part of a shot around a guess, and its density in blocks of about the crop's scale."""

    rows: slice
    columns: slice
    plane: Plane
    view: View


def find_cloud(depth: OpticalDepth) -> FittedCloud:
    """Return the fitted cloud with the most atoms, or fail the shot with what is there instead."""
    coarse = coarse_image(depth)
    guesses = clouds_by_atoms(coarse, depth.step)
    box = _cut_out(depth, guesses[0])
    odds_of_beam = check_noise(depth, coarse, (box.rows, box.columns))
    if _lose_stale_rows(depth, guesses[0], box):
        # They may have drawn the guess to themselves.
        coarse = coarse_image(depth)
        guesses = clouds_by_atoms(coarse, depth.step)
        _lose_stale_rows(depth, guesses[0], _cut_out(depth, guesses[0]))
        box = _cut_out(depth, guesses[0])
    # An uneven background can outweigh the cloud, and then does not fit.
    for index, guess in enumerate(guesses if coarse.fall < _MOSTLY * coarse.rise else ()):
        box = _cut_out(depth, guess) if index else box
        cloud = _fit(depth, guesses[index:], box, odds_of_beam)
        if cloud and _is_credible(cloud):
            break
    else:
        fail_without_cloud(depth, coarse)
    if (radius := cloud.ellipse.radii[1]) < _SMALLEST_RADIUS:
        if coarse.rise < _MOSTLY * coarse.fall:
            fail_without_cloud(depth, coarse)
        raise FailedShot(
            Status.UNFAMILIAR,
            f"The cloud is only {2 * radius:.0f} pixels across, too few to show an "
            "excitation. Raise the magnification or the time of flight."
            + hint_at_frames(depth, coarse),
        )
    return cloud


def _is_credible(cloud: FittedCloud) -> bool:
    """An uneven background also fits a cloud, but a poor one that is larger than the image."""
    (reach_x, reach_y), (rows, columns) = cloud.ellipse.reach, cloud.image_shape
    is_local = _LOCAL * reach_y < rows and _LOCAL * reach_x < columns
    is_clear = is_local or cloud.coarse.rise > CLEAR_RISE * cloud.coarse.fall
    return cloud.misfit < (_WORST_MISFIT if is_clear else _WORST_OF_BACKGROUND)


def _cut_out(depth: OpticalDepth, guess: Guess) -> _Box:
    rows, columns = box_around(guess.ellipse, _SURROUNDINGS, depth.shape)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    for_time = math.isqrt(height * width // _MOST_REGION_PIXELS)
    block = max(int(guess.ellipse.radii[1] / RADIUS_Y), for_time)
    block = max(1, min(block, min(height, width) // _FEWEST_A_SIDE))
    values, view = depth.region(rows, columns, block)
    return _Box(rows, columns, normalised(values, guess.coarse.base, guess.coarse.height), view)


def _lose_stale_rows(depth: OpticalDepth, guess: Guess, box: _Box) -> bool:
    """Mark them in `depth`, and tell whether any was new. Too many fail the shot."""
    plane, most_rows = box.plane, MOST_ROWS * round(box.view.row_step)
    if len(plane) < box.rows.stop - box.rows.start:  # averaging has blurred their edges
        stride = (box.columns.stop - box.columns.start) // _COLUMNS_SAMPLED | 1
        values = depth.every_row(box.rows, slice(box.columns.start, box.columns.stop, stride))
        plane = normalised(values, guess.coarse.base, guess.coarse.height)
    marks = find_stale_rows(plane, most_rows)
    if not (np.count_nonzero(marks) or depth.has_lost_rows):
        return False
    if isinstance(depth, CameraFrames):
        # Rows that are mostly unlit in both frames are the edge of the beam.
        unlit = np.isnan(plane).mean(axis=1) > 0.5
        marks[1] &= ~(unlit | np.roll(unlit, 1))
    stale, torn = np.pad(marks, [(0, 0), (box.rows.start, len(depth.lost) - box.rows.stop)])
    crossing, _ = box_around(guess.ellipse, 1.0, depth.shape)
    if torn[crossing].any() or longest_run(depth.lost, crossing) > most_rows:
        raise too_many_rows(hint_at_frames(depth, guess.coarse))
    is_new = bool((stale & ~depth.lost).any())
    depth.lose(stale)
    return is_new


def _fit(depth: OpticalDepth, guesses: list[Guess], box: _Box, odds: float) -> FittedCloud | None:
    """Fit the first of the guesses. The others are left out."""
    (rows, _, plane, view), (left, top), stale_rows = box, depth.shot.origin, 0
    if depth.has_lost_rows and (stale_rows := int(np.count_nonzero(depth.lost[rows]))):
        bridge(plane, depth.lost_blocks(rows, round(view.row_step)))
    start, *others = [guess.ellipse.scaled(1, left, top) for guess in guesses]
    cell = round(math.sqrt(math.prod(start.radii)) / _CELLS_A_RADIUS / view.column_x)
    cell = max(1, min(cell, min(plane.shape) // _FEWEST_A_SIDE))
    cells, side = binned(plane, cell), cell * view.column_x
    corner = view.point((cell - 1) / 2, (cell - 1) / 2)
    grid = View.upright(*corner, side)
    start = start.seen_from(grid)
    for other in others:
        cells[within(other.seen_from(grid), cells.shape) & ~within(start, cells.shape, 1)] = np.nan
    best, seen, misfit = _fit_cells(cells, tuple(start))
    peak, x, y, xx, xy, yy, offset = best.tolist()
    if not (peak > 0 and seen > _LEAST_SEEN and xx > 0 and xx * yy > xy * xy):
        return None
    fitted = Ellipse(x, y, xx, xy, yy).scaled(side, *corner), peak, offset, misfit
    coarse = guesses[0].coarse
    return FittedCloud(
        plane, view, *fitted, stale_rows, depth.shape, coarse, tuple(others), odds, {}
    )


@compiled
def _fit_cells(cells: Floats, start: tuple[float, ...]) -> tuple[Floats, float, float]:
    """Return the parameters, how far the fit rises among the cells, and its misfit over that."""
    known = 0
    for value in cells.flat:
        known += value == value
    if known < _FEWEST_CELLS:
        return np.zeros(7), 0.0, math.inf
    points, data, count = np.empty((2, known)), np.empty(known), 0
    for row in range(len(cells)):
        for column in range(cells.shape[1]):
            if cells[row, column] == cells[row, column]:
                points[0, count], points[1, count], data[count] = column, row, cells[row, column]
                count += 1
    table = np.empty((7, 3))
    for index, first in enumerate((1.0, *start, 0.0)):
        table[index, 0], table[index, 1], table[index, 2] = first, -math.inf, math.inf
    best, residuals = least_squares.fit(least_squares.CLOUD, table, points, data, _TOLERANCE)
    lowest, highest, squares = math.inf, -math.inf, 0.0
    for index in range(known):
        fitted = data[index] - residuals[index]
        lowest, highest = min(lowest, fitted), max(highest, fitted)
        squares += residuals[index] ** 2
    return best, highest - lowest, math.sqrt(squares / known) / (highest - lowest)


def box_around(ellipse: Ellipse, radii: float, shape: tuple[int, int]) -> tuple[slice, slice]:
    """Return the rows and columns of an image within so many radii of the centre."""
    reach_x, reach_y = ellipse.reach
    return _span(ellipse.y, radii * reach_y, shape[0]), _span(ellipse.x, radii * reach_x, shape[1])


def _span(centre: float, reach: float, length: int) -> slice:
    start = min(max(int(centre - reach), 0), length - 1)
    return slice(start, min(max(int(centre + reach) + 2, start + 1), length))
