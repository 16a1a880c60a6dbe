"""The cloud as NIST frames it: turned upright, centred, at the model's scale and peak."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.solitons.cloud import Cloud
from gaborscope.features.solitons.fringes import Fringes, remove_fringes
from gaborscope.features.solitons.geometry import (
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
from gaborscope.features.solitons.planes import resample
from gaborscope.jit import compiled

# NIST's rule is stated in pixels, so a cloud of about their size keeps its pixels.
_NATIVE_X, _NATIVE_Y = (46.0, 82.0), (38.0, 69.0)
_CENTRED = 4.0
# NIST's classes are defined on shots as they are, so fainter fringes are removed only for counting.
_INTRUSIVE_FRINGES = 0.2


@dataclass(frozen=True)
class Crop:
    """`density` is the fitted cloud, and `residual` the image less that.

    `inside` is 1 within the fitted rim, and `measured` is 0 where the image is missing or masked.
    `ellipse` is in the crop's own pixels. `missing` is the share of the cloud that lies off the
    image or in the dark.
    """

    density: Plane
    residual: Plane
    inside: Plane
    measured: Plane
    ellipse: Ellipse
    view: View
    angle: float
    missing: float
    fringes: Fringes

    @cached_property
    def excess(self) -> Plane:
        """The residual within the cloud, which is what the filters see."""
        return self.residual * self.inside

    @cached_property
    def pixels(self) -> Plane:
        """The optical depth, zeroed outside the cloud as at NIST."""
        return (self.density + self.residual) * self.inside


def crop_cloud(cloud: Cloud, angle: float, shape: tuple[int, int]) -> Crop:
    """`angle` becomes the crop's x axis. `shape` is the whole image's."""
    view = _view(cloud.ellipse, angle, shape)
    ellipse = cloud.ellipse.seen_from(view)
    block = cloud.view.column_step
    in_plane = (view.x - cloud.view.x, view.y - cloud.view.y, *view[2:])
    image = _resampled(cloud.plane, tuple([value / block for value in in_plane]))
    planes = np.empty((5, ROWS, COLUMNS), np.float32)
    missing = _subtract_cloud(image, tuple(ellipse), cloud.offset, cloud.peak, planes)
    density, residual, inside, measured, rim = planes
    fringes = remove_fringes(residual, measured, rim)
    if fringes.strongest > _INTRUSIVE_FRINGES:
        residual = fringes.cleaned
    return Crop(density, residual, inside, measured, ellipse, view, angle, missing, fringes)


def _resampled(plane: Plane, view: tuple[float, ...]) -> Plane:
    in_place = view == View.upright(0, 0, 1) and plane.shape == (ROWS, COLUMNS)
    if in_place and not math.isnan(plane.max()):
        return plane
    image = np.empty((ROWS, COLUMNS), np.float32)
    resample(plane, view, image)
    return image


def is_nist_crop(ellipse: Ellipse, shape: tuple[int, int]) -> bool:
    off_centre = max(abs(ellipse.x - MIDDLE_X) / 2, abs(ellipse.y - MIDDLE_Y))
    return shape == (ROWS, COLUMNS) and off_centre < _CENTRED


def _view(ellipse: Ellipse, angle: float, shape: tuple[int, int]) -> View:
    across, along = ellipse.radius(angle), ellipse.radius(angle + 90)
    large_enough = across > _NATIVE_X[0] and along > _NATIVE_Y[0]
    if large_enough and angle == 0 and is_nist_crop(ellipse, shape):
        return View.upright(0.0, 0.0, 1.0)
    native = large_enough and across < _NATIVE_X[1] and along < _NATIVE_Y[1]
    step_x, step_y = (1.0, 1.0) if native else (across / RADIUS_X, along / RADIUS_Y)
    cos, sin = round(math.cos(math.radians(angle)), 12), round(math.sin(math.radians(angle)), 12)
    axes = View(ellipse.x, ellipse.y, step_x * cos, step_x * sin, -step_y * sin, step_y * cos)
    x, y = axes.point(-MIDDLE_X, -MIDDLE_Y)
    return axes._replace(x=x, y=y)


@compiled
def _subtract_cloud(
    image: Plane, ellipse: tuple[float, ...], offset: float, peak: float, planes: Plane
) -> float:
    """Fill a Crop's four planes and the measured part of the rim. Return the share missing."""
    x, y, xx, xy, yy = ellipse
    zero, gain, level = np.float32(0), np.float32(PEAK / peak), np.float32(offset)
    total = missing = zero
    for row in range(ROWS):
        dy = row - y
        rest, cross, square = np.float32(1 - yy * dy * dy), np.float32(2 * xy * dy), np.float32(xx)
        values, density, residual = image[row], planes[0, row], planes[1, row]
        inside, measured, rim = planes[2, row], planes[3, row], planes[4, row]
        for column in range(COLUMNS):
            dx = np.float32(column) - np.float32(x)
            depth = max(rest - dx * (cross + square * dx), zero)
            density[column] = np.float32(PEAK) * depth * np.sqrt(depth)
            inside[column] = depth > zero
        for column in range(COLUMNS):
            value, model = values[column], density[column]
            residual[column] = (value - level) * gain - model if value == value else zero
            total += model
            missing += zero if value == value else model
        # A mask leaves the image flat. The comparison is also false for a missing pixel.
        measured[0] = measured[COLUMNS - 1] = rim[0] = rim[COLUMNS - 1] = zero
        for column in range(COLUMNS - 2):
            left, value, right = values[column], values[column + 1], values[column + 2]
            flat = not abs(value - left) + abs(value - right) > zero
            thin = density[column + 1] < np.float32(PEAK / 4)
            measured[column + 1], rim[column + 1] = not (thin & flat), thin & (not flat)
    return float(missing / total)
