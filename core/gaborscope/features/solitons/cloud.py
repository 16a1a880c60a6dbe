"""Finding the cloud, and fitting its Thomas-Fermi shape."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NoReturn

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.solitons import least_squares
from gaborscope.features.solitons.exposure import CameraFrames, Picture
from gaborscope.features.solitons.geometry import RADIUS_Y, Ellipse, View
from gaborscope.features.solitons.planes import binned, normalised, ranked_extreme, smoothed
from gaborscope.features.status import FailedShot, Status
from gaborscope.jit import compiled

_SMALLEST_RADIUS = 10.0
_WORST_MISFIT = 0.3
_MOST_REGION_PIXELS = 500_000
# The outline at this share of the peak lies at 0.71 radii, so its spread is a radius over 2.82.
_OUTLINE, _RADIUS_PER_SPREAD = 0.35, 2.82

NOT_ON_A_BACKGROUND = (
    "This is not a bright cloud on an even background. If it is a raw camera frame, "
    "send it with its light and dark frames."
)
NOT_A_CONDENSATE = (
    "There is something in the image, but it is not shaped like one condensate in a harmonic "
    "trap. Check the trap, the probe's strength and the focus."
)


@dataclass(frozen=True)
class Cloud:
    """`plane` is the image around the cloud, and `view` places it in the caller's pixels.

    `ellipse` is in the caller's pixels. `peak` and `offset` are on the plane's own scale, and
    `misfit` is the root mean square residual as a share of the peak.
    """

    plane: Plane
    view: View
    ellipse: Ellipse
    peak: float
    offset: float
    misfit: float

    @cached_property
    def radii(self) -> tuple[float, float]:
        """The long and the short radius."""
        axis = self.ellipse.long_axis
        return self.ellipse.radius(axis), self.ellipse.radius(axis + 90)


@dataclass(frozen=True)
class _Survey:
    """The levels of a smoothed overview. Noise and fringes rise and fall alike; atoms only rise."""

    samples: Floats
    smooth: Floats
    base: float
    rise: float
    fall: float
    height: float


def find_cloud(picture: Picture) -> Cloud:
    """Return the fitted cloud, or fail the shot with what is there instead."""
    survey = _survey(picture.overview())
    cloud = _fit(picture, survey) if survey.fall < 2 * survey.rise else None
    if cloud is None or not _is_credible(cloud, survey, picture.shot.shape):
        _fail_without_cloud(picture, survey)
    if cloud.radii[1] < _SMALLEST_RADIUS:
        if survey.rise < 2 * survey.fall:
            _fail_without_cloud(picture, survey)
        raise FailedShot(
            Status.UNFAMILIAR,
            f"The cloud is only {2 * cloud.radii[1]:.0f} pixels across, too few to show an "
            "excitation. Raise the magnification or the time of flight.",
        )
    return cloud


def _is_credible(cloud: Cloud, survey: _Survey, shape: tuple[int, int]) -> bool:
    """An uneven background also fits a cloud, but a poor one that is larger than the image."""
    reach_x, reach_y = cloud.ellipse.reach
    is_local = 1.5 * reach_y < shape[0] and 1.5 * reach_x < shape[1]
    return cloud.misfit < (_WORST_MISFIT if is_local or survey.rise > 2.5 * survey.fall else 0.07)


def _survey(samples: Floats) -> _Survey:
    # A few hundred samples give the levels. An odd stride does not keep to a few columns.
    ranked = np.sort(samples.ravel()[:: samples.size // 400 | 1])
    ranked = ranked[ranked.searchsorted(-math.inf, "right") : ranked.searchsorted(math.inf)]
    if len(ranked) < 16:
        raise FailedShot(
            Status.NO_LIGHT, "Nearly every pixel is missing or unlit. Check the probe beam."
        )
    base, median = float(ranked[len(ranked) // 5]), float(ranked[len(ranked) // 2])
    # Leaving out the extreme samples keeps a cluster of hot pixels from passing for the cloud.
    smooth = smoothed(
        samples, median, ranked_extreme(samples, -1.0, 7), ranked_extreme(samples, 1.0, 7)
    )
    top = float(smooth.max())
    return _Survey(samples, smooth, base, top - median, median - float(smooth.min()), top - base)


def _fit(picture: Picture, survey: _Survey) -> Cloud | None:
    guess = Ellipse(*_outline(survey.smooth, survey.base + _OUTLINE * survey.height))
    guess = guess.seen_from(View.upright(0.0, 0.0, 1 / picture.step))
    size, narrowest = (
        (guess.xx * guess.yy - guess.xy**2) ** -0.25,
        guess.radius(guess.long_axis + 90),
    )
    rows, columns = box_around(guess, 1.8, picture.shot.shape)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    block = max(1, int(narrowest / RADIUS_Y), math.isqrt(height * width // _MOST_REGION_PIXELS))
    values, view = picture.region(rows, columns, min(block, max(1, min(height, width) // 8)))
    plane = normalised(values, survey.base, survey.height)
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
    return Cloud(plane, view, ellipse, peak, offset, misfit)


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


@compiled
def _outline(smooth: Floats, level: float) -> tuple[float, float, float, float, float]:
    """Return the ellipse of the patch above `level` that holds the highest sample.

    It grows outwards with a margin, so it crosses a deep stripe but leaves distant specks out.
    """
    points = np.empty((2, smooth.size))
    count, highest, x, y = 0, level, 0.0, 0.0
    for row in range(len(smooth)):
        for column in range(smooth.shape[1]):
            if smooth[row, column] > level:
                points[0, count], points[1, count] = column, row
                count += 1
                if smooth[row, column] > highest:
                    highest, x, y = smooth[row, column], float(column), float(row)
    xx, xy, yy, previous = 1 / 64, 0.0, 1 / 64, 0.0
    for _ in range(30):
        total = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for i in range(count):
            dx, dy = points[0, i] - x, points[1, i] - y
            near = 1.0 if xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy < 1.5 else 0.0
            total, sum_x, sum_y = total + near, sum_x + near * dx, sum_y + near * dy
            sum_xx += near * dx * dx
            sum_xy += near * dx * dy
            sum_yy += near * dy * dy
        if total == previous or total == 0:
            break
        dx, dy, previous = sum_x / total, sum_y / total, total
        var_x, var_y = sum_xx / total - dx * dx + 0.1, sum_yy / total - dy * dy + 0.1
        covariance = sum_xy / total - dx * dy
        scale = (var_x * var_y - covariance * covariance) * _RADIUS_PER_SPREAD**2
        x, y, xx, xy, yy = x + dx, y + dy, var_y / scale, -covariance / scale, var_x / scale
    return x, y, xx, xy, yy


def _fail_without_cloud(picture: Picture, survey: _Survey) -> NoReturn:
    frames = isinstance(picture, CameraFrames)
    span = 2 * (survey.rise + survey.fall)
    scatter = np.nanstd(survey.samples.clip(survey.base - span, survey.base + span))
    # Smoothing leaves a third of white noise, and most of anything larger.
    structured = survey.smooth.std() > 0.6 * scatter
    shadow = survey.fall > max(1.7 * survey.rise, 2 * scatter)
    if frames and shadow:
        raise FailedShot(
            Status.SWAPPED_FRAMES,
            "The cloud's shadow is in the light frame. Send them in the order atoms, light, dark.",
        )
    if survey.rise > max(2.5 * survey.fall, 2 * scatter):
        raise FailedShot(Status.UNFAMILIAR, NOT_A_CONDENSATE)
    is_counts = survey.base > 0
    if not frames and (shadow or (structured and is_counts)):
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    raise FailedShot(
        Status.NO_ATOMS,
        "No cloud stands out from the background. Check the trap's loading, the probe's "
        "frequency, and that the atoms are in the camera's view.",
    )
