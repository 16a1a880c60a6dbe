"""The cloud as NIST frames it: turned upright, centred, at the model's scale and peak."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.clouds.planes import resample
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
from gaborscope.features.solitons.cloud import Cloud
from gaborscope.features.solitons.fringes import Fringes, remove_fringes
from gaborscope.jit import compiled

# NIST's rule is stated in pixels, so a cloud of about their size keeps its pixels.
_NATIVE_X, _NATIVE_Y = (46.0, 82.0), (38.0, 69.0)
_CENTRED = 4.0
# NIST's classes are defined on shots as they are, so fainter fringes are removed only for counting.
_INTRUSIVE_FRINGES = 0.2
# The upright cloud's margin in radii, and the most pixels in its short and its long radius.
_MARGIN, _MOST_PIXELS = 1.3, (70.0, 400.0)


@dataclass(frozen=True)
class Crop:
    """`density` is the fitted cloud, and `raw` the image less that.

    `inside` is 1 within the fitted rim, and `measured` is 0 where the image is missing or masked.
    `ellipse` is in the crop's own pixels. `missing` is the share of the cloud that lies off the
    image or in the dark.
    """

    density: Plane
    raw: Plane
    inside: Plane
    measured: Plane
    ellipse: Ellipse
    view: View
    angle: float
    missing: float
    fringes: Fringes

    @property
    def residual(self) -> Plane:
        return self.fringes.cleaned if self.fringes.strongest > _INTRUSIVE_FRINGES else self.raw

    @cached_property
    def excess(self) -> Plane:
        """The residual within the cloud, which is what the filters see."""
        return self.residual * self.inside

    @cached_property
    def pixels(self) -> Plane:
        """The optical depth, zeroed outside the cloud as at NIST."""
        return self.density + self.excess

    @property
    def image(self) -> Plane:
        """The optical depth with all its background, which can be read again as a shot."""
        return self.density + self.raw


def crop_cloud(cloud: Cloud, angle: float) -> Crop:
    """Return the cloud as NIST frames it, with `angle` as its x axis."""
    if angle not in cloud.crops:
        view = _nist_view(cloud, angle)
        ellipse, planes, missing = _cut_out(cloud, view, (ROWS, COLUMNS))
        density, raw, inside, measured, rim = planes
        fringes = remove_fringes(raw, measured, rim)
        crop = Crop(density, raw, inside, measured, ellipse, view, angle, missing, fringes)
        cloud.crops[angle] = crop
    return cloud.crops[angle]


def in_proportion(cloud: Cloud, crop: Crop) -> Crop:
    """Return the same upright cloud unstretched: squeezing a long one would lose narrow stripes."""
    if _is_native(cloud, crop.angle):
        return crop
    view, shape = _proportional_view(cloud, crop.angle)
    ellipse, (density, raw, inside, measured, _), _ = _cut_out(cloud, view, shape)
    cleaned = raw
    if crop.fringes.cleaned is not crop.raw:
        waves = np.empty(shape, np.float32)
        resample(crop.raw - crop.fringes.cleaned, tuple(view.seen_from(crop.view)), waves)
        cleaned = raw - np.where(np.isnan(waves), np.float32(0), waves)
        measured = measured * ~np.isnan(waves)
    fringes = crop.fringes._replace(cleaned=cleaned)
    return Crop(density, raw, inside, measured, ellipse, view, crop.angle, crop.missing, fringes)


def is_nist_crop(cloud: Cloud) -> bool:
    off_centre = max(abs(cloud.ellipse.x - MIDDLE_X) / 2, abs(cloud.ellipse.y - MIDDLE_Y))
    return cloud.image_shape == (ROWS, COLUMNS) and off_centre < _CENTRED


def _cut_out(cloud: Cloud, view: View, shape: tuple[int, int]) -> tuple[Ellipse, Plane, float]:
    ellipse, image, in_plane = (
        cloud.ellipse.seen_from(view),
        cloud.plane,
        view.seen_from(cloud.view),
    )
    if in_plane != View.upright(0, 0, 1) or image.shape != shape or math.isnan(image.max()):
        image = np.empty(shape, np.float32)
        resample(cloud.plane, tuple(in_plane), image)
    planes = np.empty((5, *shape), np.float32)
    return ellipse, planes, _subtract_cloud(image, tuple(ellipse), cloud.offset, cloud.peak, planes)


def _is_native(cloud: Cloud, angle: float) -> bool:
    across, along = cloud.ellipse.radius(angle), cloud.ellipse.radius(angle + 90)
    if across <= _NATIVE_X[0] or along <= _NATIVE_Y[0]:
        return False
    return (across < _NATIVE_X[1] and along < _NATIVE_Y[1]) or (angle == 0 and is_nist_crop(cloud))


def _nist_view(cloud: Cloud, angle: float) -> View:
    if not _is_native(cloud, angle):
        across, along = cloud.ellipse.radius(angle), cloud.ellipse.radius(angle + 90)
        return _centred(cloud, angle, (across / RADIUS_X, along / RADIUS_Y), (ROWS, COLUMNS))
    if angle == 0 and is_nist_crop(cloud):
        return View.upright(0.0, 0.0, 1.0)
    return _centred(cloud, angle, (1.0, 1.0), (ROWS, COLUMNS))


def _proportional_view(cloud: Cloud, angle: float) -> tuple[View, tuple[int, int]]:
    (long, short), block = cloud.radii, cloud.view.column_step
    step = max(block, short / _MOST_PIXELS[0], long / _MOST_PIXELS[1])
    reach_x, reach_y = cloud.ellipse.seen_from(_centred(cloud, angle, (step, step), (1, 1))).reach
    shape = 2 * math.ceil(_MARGIN * reach_y), 2 * math.ceil(_MARGIN * reach_x)
    view = _centred(cloud, angle, (step, step), shape)
    # Starting on a pixel, a view along the camera's axes is not blurred by interpolation.
    x, y = cloud.view.point(*map(round, view.seen_from(cloud.view)[:2]))
    return view._replace(x=x, y=y), shape


def _centred(
    cloud: Cloud, angle: float, steps: tuple[float, float], shape: tuple[int, int]
) -> View:
    (step_x, step_y), centre = steps, cloud.ellipse[:2]
    cos, sin = round(math.cos(math.radians(angle)), 12), round(math.sin(math.radians(angle)), 12)
    axes = View(*centre, step_x * cos, step_x * sin, -step_y * sin, step_y * cos)
    x, y = axes.point((1 - shape[1]) / 2, (1 - shape[0]) / 2)
    return axes._replace(x=x, y=y)


@compiled
def _subtract_cloud(
    image: Plane, ellipse: tuple[float, ...], offset: float, peak: float, planes: Plane
) -> float:
    """Fill a Crop's four planes and the measured part of the rim. Return the share missing."""
    x, y, xx, xy, yy = ellipse
    zero, gain, level = np.float32(0), np.float32(PEAK / peak), np.float32(offset)
    total = missing = zero
    rows, columns = image.shape
    for row in range(rows):
        dy = row - y
        rest, cross, square = np.float32(1 - yy * dy * dy), np.float32(2 * xy * dy), np.float32(xx)
        values, density, residual = image[row], planes[0, row], planes[1, row]
        inside, measured, rim = planes[2, row], planes[3, row], planes[4, row]
        for column in range(columns):
            dx = np.float32(column) - np.float32(x)
            depth = max(rest - dx * (cross + square * dx), zero)
            density[column] = np.float32(PEAK) * depth * np.sqrt(depth)
            inside[column] = depth > zero
        for column in range(columns):
            value, model = values[column], density[column]
            residual[column] = (value - level) * gain - model if value == value else zero
            total += model
            missing += zero if value == value else model
        # A mask leaves the image flat. The comparison is also false for a missing pixel.
        measured[0] = measured[columns - 1] = rim[0] = rim[columns - 1] = zero
        for column in range(columns - 2):
            left, value, right = values[column], values[column + 1], values[column + 2]
            flat = not abs(value - left) + abs(value - right) > zero
            thin = density[column + 1] < np.float32(PEAK / 4)
            measured[column + 1], rim[column + 1] = not (thin & flat), thin & (not flat)
    return float(missing / total)


def in_square_pixels(cloud: Cloud, aspect: float) -> Cloud:
    """Return the cloud in units of a pixel's shorter side. `aspect` is its height over width."""
    if aspect == 1:
        return cloud
    squares = View.upright(0, 0, 1).seen_from(_callers_pixels(aspect))
    return replace(
        cloud, view=cloud.view.seen_from(squares), ellipse=cloud.ellipse.seen_from(squares)
    )


def in_callers_pixels(crop: Crop, aspect: float) -> Crop:
    return crop if aspect == 1 else replace(crop, view=crop.view.seen_from(_callers_pixels(aspect)))


def _callers_pixels(aspect: float) -> View:
    return View(0, 0, max(1 / aspect, 1), 0, 0, max(aspect, 1))
