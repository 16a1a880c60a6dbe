"""Which way the trap's axis lies, when the caller has not said.

A stripe can be canted against the trap, so following the stripe would hide that class. The cloud's
shape shows the axis, but only as well as it is elongated and regular. And many labs align their
camera with it. All three are weighed.
"""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.geometry import wrapped
from gaborscope.features.solitons.cloud import FittedCloud
from gaborscope.features.solitons.crop import Crop, crop_cloud, is_nist_crop
from gaborscope.features.solitons.stripes import DIRECTIONS, Stripes
from gaborscope.jit import compiled, part_of_compiled

# All of these were chosen on simulated shots.
# In units of the cloud's roughness: a dip that says nothing, and the deepest that chance gives.
_MEANINGLESS, _BY_CHANCE = 2.8, 4.5
# How deep a dip must be, against one across the long axis, to turn the cloud to neither axis, and
# to turn a crop that is framed as NIST's are.
_ASKEW, _AGAINST_FRAME = 3.0, 1.8
# After a long flight stripes lie along the long axis. That takes this depth times the cloud's
# aspect to this power, and a cloud longer than the tallest has no room for them.
_ALONG_LONG_AXIS, _ASPECT_POWER, _TALLEST = 0.9, 0.3, 4.2
# In degrees: how far the search strays from an axis unhindered, and the error of the direction of
# a stripe that is as deep as the roughness.
_NEAR_AXIS, _STRIPE_ERROR = 8.0, 7.0
# How far stripes lean, in degrees, and how often: most hardly, vortices and canted ones more.
_LEANS, _LEAN_SHARES = (0.6, 5.0), (0.8, 0.2)
# The same for the axis of the cloud's shape, beyond what its lumps explain. A cloud more elongated
# than the last is sheared less, in proportion.
_SHEARS, _SHEAR_SHARES, _SHEARED_ASPECT = (0.15, 5.5), (0.85, 0.15), 3.0
# The axis's error in degrees, for lumps as large as the peak in a cloud e times as long as wide.
_LUMP_ERROR = 19.0
# How often the camera is aligned with the trap: in any picture, and in one cropped as NIST's are.
_ALIGNED, _ALIGNED_CROP = 0.4, 0.99
# In degrees: the error of an angle that could be any, a turn too small to crop for, and one that
# could not outweigh a crop's frame.
_UNKNOWN, _NEARLY, _PLAINLY = 30.0, 2.0, 2.5

# A stripe or a fringe alone can stretch the fit by this share.
_CHANCE_STRETCH = 0.03
# A stripe's direction is the centroid of its peak above this share, which is steadier than its top.
_PEAK_SHARE = 0.9

_FEW_DIRECTIONS = np.arange(0.0, 180.0, 22.5)
_NEARBY = np.arange(-6.0, 6.1, 1.0)
_OFF_AXIS, _ACROSS = (DIRECTIONS + 45) % 90 - 45, np.abs(DIRECTIONS) > 45


class Axis(NamedTuple):
    """In degrees: the axis that crosses the stripes, and its standard error."""

    angle: float
    error: float = 0.0


def find_axis(cloud: FittedCloud) -> Axis:
    long_axis, framed = cloud.ellipse.long_axis, _is_framed_upright(cloud)
    crop = crop_cloud(cloud, 0.0 if framed else _on_camera_axis(long_axis))
    # Most crops are plainly upright, and the whole search would take a seventh of their time.
    if framed and abs(long_axis) < _PLAINLY and _runs_upright(crop):
        return Axis(0.0)
    stripes, (long, short) = Stripes(crop), cloud.ellipse.radii
    lumps = _LUMP_ERROR * stripes.lumpiness / _elongation(cloud)
    depths = stripes.deepest / _handicaps(long / short, framed, lumps) / stripes.roughness
    stripe, leans = _strongest_stripe(crop, stripes, depths)
    sheared = _SHEARS[1] * min(_SHEARED_ASPECT * short / long, 1.0)
    shears = math.hypot(_SHEARS[0], lumps), math.hypot(sheared, lumps)
    angle, error = _most_likely(
        stripe, leans, long_axis, shears, _ALIGNED_CROP if framed else _ALIGNED
    )
    return Axis(wrapped(angle), error)


def _is_framed_upright(cloud: FittedCloud) -> bool:
    """A crop like NIST's is taken as upright, unless its cloud is plainly turned."""
    plainly = _SHEARS[1] + _LUMP_ERROR * cloud.misfit / _elongation(cloud)
    return is_nist_crop(cloud) and abs(wrapped(cloud.ellipse.long_axis, 90)) < plainly


def _runs_upright(crop: Crop) -> bool:
    return bool(Stripes(crop, _FEW_DIRECTIONS).deepest.argmax() == 0)


def _on_camera_axis(angle: float) -> float:
    """A crop along the camera's own axes needs no interpolation."""
    return wrapped(90.0 * round(angle / 90) if abs(wrapped(angle, 90)) < _NEARLY else angle)


def _elongation(cloud: FittedCloud) -> float:
    long, short = cloud.ellipse.radii
    return max(math.log(long / short) - _CHANCE_STRETCH, 1e-6)


def _handicaps(aspect: float, framed: bool, lumps: float) -> Floats:
    """Return how much deeper than across the first crop a dip must be, in each of DIRECTIONS."""
    spread = _NEAR_AXIS**2 + (0.0 if framed else 2 * lumps) ** 2
    handicaps: Floats = _ASKEW - (_ASKEW - 1) * np.exp(_OFF_AXIS**2 / (-2 * spread))
    across = _ALONG_LONG_AXIS * aspect**_ASPECT_POWER * (_AGAINST_FRAME if framed else 1.0)
    handicaps[_ACROSS] *= across if aspect < _TALLEST else math.inf
    return handicaps


def _strongest_stripe(
    crop: Crop, stripes: Stripes, depths: Floats
) -> tuple[float, tuple[float, float]]:
    """Return the angle that crosses it in the caller's image, and its error at each of _LEANS."""
    best = int(depths.argmax())
    if not depths[best] > _MEANINGLESS:
        return crop.angle, (_UNKNOWN, _UNKNOWN)
    angles = DIRECTIONS[best] + _NEARBY
    strength = stripes.strength(angles)
    weights = np.maximum(strength - _PEAK_SHARE * strength.max(), 1e-12)
    direction = float(weights @ angles / weights.sum())
    angle, beside = _in_image(crop, direction), _in_image(crop, direction + 1)
    # The crop squeezes a long cloud, so there one degree stands for several.
    stretch = abs(wrapped(beside - angle))
    error = stretch * _STRIPE_ERROR / depths[best] * (1 + (_BY_CHANCE / depths[best]) ** 4)
    return angle, (math.hypot(_LEANS[0], error), math.hypot(_LEANS[1] * stretch, error))


def _in_image(crop: Crop, direction: float) -> float:
    turn = math.radians(direction)
    across, along = math.cos(turn) / crop.view.column_step, math.sin(turn) / crop.view.row_step
    return wrapped(crop.angle + math.degrees(math.atan2(along, across)))


@compiled
def _most_likely(
    stripe: float,
    leans: tuple[float, float],
    shape: float,
    shears: tuple[float, float],
    aligned: float,
) -> tuple[float, float]:
    """Return the angle and its error by Bayes' rule, given those of the stripe and of the shape.

    Each pair of a lean and a shear gives one normal distribution, and the camera's axis a point.
    """
    cant, camera = (shape - stripe + 45) % 90 - 45, (45 - stripe) % 90 - 45
    total = first = second = on_camera = 0.0
    for one in range(2):
        for other in range(2):
            lean, shear = min(leans[one], _UNKNOWN) ** 2, min(shears[other], _UNKNOWN) ** 2
            share = _LEAN_SHARES[one] * _SHEAR_SHARES[other]
            weight = (1 - aligned) / 90 * share * _normal(cant, lean + shear) + 1e-30
            mean = cant * lean / (lean + shear)
            total, first = total + weight, first + weight * mean
            second += weight * (mean**2 + lean * shear / (lean + shear))
            on_camera += aligned * share * _normal(camera, lean) * _normal(camera - cant, shear)
    best = camera if on_camera > total else first / total
    squares = second - 2 * best * first + total * best**2 + on_camera * (camera - best) ** 2
    angle = 90.0 * round((stripe + camera) / 90) if on_camera > total else stripe + best
    return angle, math.sqrt(max(squares, 0.0) / (total + on_camera))


@part_of_compiled
def _normal(offset: float, variance: float) -> float:
    return math.exp(-(offset**2) / variance / 2) / math.sqrt(math.tau * variance)
