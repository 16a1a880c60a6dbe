"""Which way the trap's axis lies, when the caller has not said.

A stripe can be canted against the trap, so following the stripe would hide that class. The cloud's
shape shows the axis, but only as well as it is elongated and regular. And many labs align their
camera with it. All three are weighed.
"""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.features.geometry import wrapped
from gaborscope.features.solitons.cloud import Cloud
from gaborscope.features.solitons.crop import Crop, crop_cloud, is_nist_crop
from gaborscope.features.solitons.stripes import DIRECTIONS, Stripes
from gaborscope.jit import compiled

# In units of the cloud's roughness: the deepest dip that thirty directions meet by chance.
_BY_CHANCE = 4.0
# How deep a dip must be, against one across the long axis, to turn the cloud to its short axis or
# to neither. Chosen on simulated shots, as are the spreads below.
_ALONG_LONG_AXIS, _ASKEW = 1.15, 2.0
# After a long flight stripes lie along the long axis, but a cloud longer than this has no room.
_TALLEST = 4.5
# How far stripes lean, in degrees, and how often: most hardly, vortices and canted ones more.
_LEANS, _LEAN_SHARES = (0.7, 5.0), (0.85, 0.15)
# The same for the axis of the cloud's shape, beyond what its lumps explain.
_SHEARS, _SHEAR_SHARES = (0.2, 6.0), (0.9, 0.1)
# A cloud more elongated than this is sheared less, in proportion.
_SHEARED_ASPECT = 3.0
# How often the camera is aligned with the trap: in any picture, and in one cropped as NIST's are.
_ALIGNED, _ALIGNED_CROP = 0.4, 0.99
_NEARBY = np.arange(-6.0, 6.1, 1.0)


class Axis(NamedTuple):
    """In degrees: the axis that crosses the stripes, and its standard error."""

    angle: float
    error: float = 0.0


def find_axis(cloud: Cloud) -> Axis:
    long_axis, framed = cloud.ellipse.long_axis, is_nist_crop(cloud)
    turned = abs(wrapped(long_axis, 90)) > 4 + 24 * cloud.misfit / _elongation(cloud)
    framed = framed and not turned
    crop = crop_cloud(cloud, 0.0 if framed else _on_camera_axis(long_axis, 2.0))
    stripes = Stripes(crop)
    doubt = 19 * stripes.lumpiness / _elongation(cloud)
    stripe, stripe_error = _strongest_stripe(cloud, crop, stripes, 0.0 if framed else doubt)
    aligned = _ALIGNED_CROP if framed else _ALIGNED
    long, short = cloud.radii
    shears = _SHEARS[0], _SHEARS[1] * min(_SHEARED_ASPECT * short / long, 1.0)
    angle, error = _most_likely(stripe, stripe_error, long_axis, doubt, shears, aligned)
    return Axis(wrapped(angle), error)


def _on_camera_axis(angle: float, tolerance: float) -> float:
    """A crop along the camera's own axes needs no interpolation."""
    return wrapped(90.0 * round(angle / 90) if abs(wrapped(angle, 90)) < tolerance else angle)


def _elongation(cloud: Cloud) -> float:
    """A stripe or a fringe alone can stretch the fit by 3%, so only what is beyond that counts."""
    long, short = cloud.radii
    return max(math.log(long / short) - 0.03, 1e-6)


def _strongest_stripe(
    cloud: Cloud, crop: Crop, stripes: Stripes, doubt: float
) -> tuple[float, float]:
    """Return the angle that crosses it in the caller's image, and that angle's error."""
    long, short = cloud.radii
    off_axis = np.abs((DIRECTIONS + 45) % 90 - 45)
    handicap = _ASKEW - (_ASKEW - 1) * np.exp(-0.5 * off_axis**2 / (8**2 + (2 * doubt) ** 2))
    handicap[np.abs(DIRECTIONS) > 45] *= _ALONG_LONG_AXIS if long < _TALLEST * short else math.inf
    depths = stripes.deepest / handicap / max(stripes.roughness, 1e-9)
    best = int(depths.argmax())
    if depths[best] < _BY_CHANCE:
        return crop.angle, 30.0
    angles = DIRECTIONS[best] + _NEARBY
    strength = stripes.strength(angles)
    # The centroid of the peak is steadier than its highest sample.
    weights = np.maximum(strength - 0.9 * strength.max(), 1e-12)
    direction = float(weights @ angles / weights.sum())
    angle, beside = (_in_image(crop, direction + turn) for turn in (0, 12 / depths[best]))
    return angle, abs(wrapped(beside - angle))


def _in_image(crop: Crop, direction: float) -> float:
    turn = math.radians(direction)
    across, along = math.cos(turn) / crop.view.column_step, math.sin(turn) / crop.view.row_step
    return wrapped(crop.angle + math.degrees(math.atan2(along, across)))


@compiled
def _most_likely(
    stripe: float,
    stripe_error: float,
    shape: float,
    shape_error: float,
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
            lean = _LEANS[one] ** 2 + stripe_error**2
            shear = shears[other] ** 2 + min(shape_error, 30.0) ** 2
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


@compiled
def _normal(offset: float, variance: float) -> float:
    return math.exp(-(offset**2) / variance / 2) / math.sqrt(math.tau * variance)
