"""The cloud as NIST frames it: turned upright, centred, at the model's scale and peak."""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.clouds.planes import has_gaps, resample
from gaborscope.features.geometry import (
    COLUMNS,
    MIDDLE_X,
    MIDDLE_Y,
    PEAK,
    RADIUS_X,
    RADIUS_Y,
    ROWS,
    Ellipse,
    View,
)
from gaborscope.features.solitons.cloud import FittedCloud
from gaborscope.features.solitons.fringes import Fringes, remove_fringes
from gaborscope.jit import compiled

# NIST's rule is stated in pixels, so a cloud of about their size keeps its pixels.
_NATIVE_X, _NATIVE_Y = (46.0, 82.0), (38.0, 69.0)
# In pixels: how far off the middle row NIST's clouds lie. Along the axis it is twice that.
_CENTRED = 4.0
# In optical depth. The rim is the thinner part of the cloud, and all beyond it.
_RIM_DEPTH = PEAK / 4
# NIST's classes are defined on shots as they are, so fainter fringes are removed only for counting.
_INTRUSIVE_FRINGES = 0.2
# The upright cloud's margin in radii, and the most pixels in its short and its long radius.
_MARGIN, _MOST_PIXELS = 1.3, (70.0, 400.0)

_Planes = tuple[Plane, Plane, Array, Array, float]


class Crop(NamedTuple):
    """`density` is the fitted cloud, and `raw` the image less that.

    `measured` is false where the image is missing or masked. `ellipse` is in the crop's own
    pixels. `missing` is the share of the cloud that lies off the image or in the dark.
    """

    density: Plane
    raw: Plane
    measured: Array
    ellipse: Ellipse
    view: View
    angle: float
    missing: float
    fringes: Fringes

    @property
    def residual(self) -> Plane:
        return self.fringes.cleaned if self.fringes.strongest > _INTRUSIVE_FRINGES else self.raw

    @property
    def excess(self) -> Plane:
        """The residual within the cloud, which is what the filters see."""
        return _within_cloud(self.residual, self.density)

    @property
    def pixels(self) -> Plane:
        """The optical depth, zeroed outside the cloud as at NIST."""
        return self.density + self.excess

    @property
    def image(self) -> Plane:
        """The optical depth with all its background, which can be read again as a shot."""
        return self.density + self.raw


def crop_cloud(cloud: FittedCloud, angle: float) -> Crop:
    """Return the cloud as NIST frames it, with `angle` as its x axis."""
    if angle not in cloud.crops:
        view = _nist_view(cloud, angle)
        ellipse, (density, raw, measured, rim, missing) = _cut_out(cloud, view, (ROWS, COLUMNS))
        fringes = remove_fringes(raw, measured, rim)
        cloud.crops[angle] = Crop(density, raw, measured, ellipse, view, angle, missing, fringes)
    return cloud.crops[angle]


def in_proportion(cloud: FittedCloud, crop: Crop) -> Crop:
    """Return the same upright cloud unstretched: squeezing a long one would lose narrow stripes."""
    if _is_native(cloud, crop.angle):
        return crop
    view, shape = _proportional_view(cloud, crop.angle)
    ellipse, (density, raw, measured, _, _) = _cut_out(cloud, view, shape)
    cleaned = raw
    if not np.may_share_memory(crop.fringes.cleaned, crop.raw):
        waves = np.empty(shape, np.float32)
        resample(crop.raw - crop.fringes.cleaned, tuple(view.seen_from(crop.view)), waves)
        cleaned = raw - np.where(np.isnan(waves), np.float32(0), waves)
        measured = measured & ~np.isnan(waves)
    fringes = crop.fringes._replace(cleaned=cleaned)
    return Crop(density, raw, measured, ellipse, view, crop.angle, crop.missing, fringes)


def is_nist_crop(cloud: FittedCloud) -> bool:
    off_centre = max(abs(cloud.ellipse.x - MIDDLE_X) / 2, abs(cloud.ellipse.y - MIDDLE_Y))
    return cloud.image_shape == (ROWS, COLUMNS) and off_centre < _CENTRED


def _cut_out(cloud: FittedCloud, view: View, shape: tuple[int, int]) -> tuple[Ellipse, _Planes]:
    ellipse, image = cloud.ellipse.seen_from(view), cloud.plane
    if view != cloud.view or image.shape != shape or has_gaps(image):
        image = np.empty(shape, np.float32)
        resample(cloud.plane, tuple(view.seen_from(cloud.view)), image)
    return ellipse, _subtract_cloud(image, tuple(ellipse), cloud.offset, cloud.peak)


def _is_native(cloud: FittedCloud, angle: float) -> bool:
    across, along = cloud.ellipse.radius(angle), cloud.ellipse.radius(angle + 90)
    if across <= _NATIVE_X[0] or along <= _NATIVE_Y[0]:
        return False
    return (across < _NATIVE_X[1] and along < _NATIVE_Y[1]) or (angle == 0 and is_nist_crop(cloud))


def _nist_view(cloud: FittedCloud, angle: float) -> View:
    if not _is_native(cloud, angle):
        across, along = cloud.ellipse.radius(angle), cloud.ellipse.radius(angle + 90)
        return _centred(cloud, angle, (across / RADIUS_X, along / RADIUS_Y), (ROWS, COLUMNS))
    if angle == 0 and is_nist_crop(cloud):
        return View.upright(0.0, 0.0, 1.0)
    return _centred(cloud, angle, (1.0, 1.0), (ROWS, COLUMNS))


def _proportional_view(cloud: FittedCloud, angle: float) -> tuple[View, tuple[int, int]]:
    (long, short), block = cloud.ellipse.radii, cloud.view.column_step
    step = max(block, short / _MOST_PIXELS[0], long / _MOST_PIXELS[1])
    reach_x, reach_y = cloud.ellipse.seen_from(_centred(cloud, angle, (step, step), (1, 1))).reach
    shape = 2 * math.ceil(_MARGIN * reach_y), 2 * math.ceil(_MARGIN * reach_x)
    view = _centred(cloud, angle, (step, step), shape)
    # Starting on a pixel, a view along the camera's axes is not blurred by interpolation.
    x, y = cloud.view.point(*map(round, view.seen_from(cloud.view)[:2]))
    return view._replace(x=x, y=y), shape


def _centred(
    cloud: FittedCloud, angle: float, steps: tuple[float, float], shape: tuple[int, int]
) -> View:
    (step_x, step_y), centre = steps, cloud.ellipse[:2]
    cos, sin = round(math.cos(math.radians(angle)), 12), round(math.sin(math.radians(angle)), 12)
    axes = View(*centre, step_x * cos, step_x * sin, -step_y * sin, step_y * cos)
    x, y = axes.point((1 - shape[1]) / 2, (1 - shape[0]) / 2)
    return axes._replace(x=x, y=y)


@compiled
def _subtract_cloud(
    image: Plane, ellipse: tuple[float, ...], offset: float, peak: float
) -> _Planes:
    """Return a Crop's three planes, the measured part of the rim, and the share missing."""
    (x, y, xx, xy, yy), (rows, columns) = ellipse, image.shape
    density, raw = np.empty_like(image), np.empty_like(image)
    measured, rim = np.zeros(image.shape, np.bool_), np.zeros(image.shape, np.bool_)
    zero, gain, level = np.float32(0), np.float32(PEAK / peak), np.float32(offset)
    total = missing = zero
    for row in range(rows):
        dy = row - y
        rest, cross, square = np.float32(1 - yy * dy * dy), np.float32(2 * xy * dy), np.float32(xx)
        for column in range(columns):
            dx, value = np.float32(np.int32(column)) - np.float32(x), image[row, column]
            depth = max(rest - dx * (cross + square * dx), zero)
            density[row, column] = model = np.float32(PEAK) * depth * np.sqrt(depth)
            raw[row, column] = (value - level) * gain - model if value == value else zero
            total += model
            missing += zero if value == value else model
        # A mask leaves the image flat. The comparison is also false for a missing pixel.
        for column in range(columns - 2):
            left, value, right = image[row, column], image[row, column + 1], image[row, column + 2]
            flat = not abs(value - left) + abs(value - right) > zero
            thin = density[row, column + 1] < np.float32(_RIM_DEPTH)
            measured[row, column + 1], rim[row, column + 1] = not (thin & flat), thin & (not flat)
    return density, raw, measured, rim, float(missing / total)


@compiled
def _within_cloud(values: Plane, density: Plane) -> Plane:
    kept = np.empty_like(values)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            kept[row, column] = values[row, column] * np.float32(density[row, column] > 0)
    return kept


def in_square_pixels(cloud: FittedCloud, aspect: float) -> FittedCloud:
    """Return the cloud in units of a pixel's shorter side. `aspect` is its height over width."""
    if aspect == 1:
        return cloud
    squares = View.upright(0, 0, 1).seen_from(_callers_pixels(aspect))
    return cloud._replace(
        view=cloud.view.seen_from(squares), ellipse=cloud.ellipse.seen_from(squares)
    )


def in_callers_pixels(crop: Crop, aspect: float) -> Crop:
    return crop if aspect == 1 else crop._replace(view=crop.view.seen_from(_callers_pixels(aspect)))


def _callers_pixels(aspect: float) -> View:
    return View(0, 0, max(1 / aspect, 1), 0, 0, max(aspect, 1))
