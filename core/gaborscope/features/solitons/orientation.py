"""Which way the stripe runs, and so which way to turn the crop."""

import math

import numpy as np

from gaborscope.features.solitons.cloud import Cloud
from gaborscope.features.solitons.crop import Crop, is_nist_crop
from gaborscope.features.solitons.geometry import wrapped
from gaborscope.features.solitons.stripes import Stripes

_NEARBY = np.arange(-6.0, 6.1, 0.75)
_MOST_CANT = 20.0
# How far a stripe that is not canted leans, in degrees.
_USUAL_LEAN = 1.0


def first_angle(cloud: Cloud, shape: tuple[int, int]) -> float:
    """Return the likeliest angle before any stripe is seen: the cloud's long axis."""
    axis = cloud.ellipse.long_axis
    if is_nist_crop(cloud.ellipse, shape) and _follows_camera(cloud, 4.0):
        return 0.0
    return wrapped(90.0 * round(axis / 90) if _follows_camera(cloud, 0.5) else axis)


def stripe_angle(cloud: Cloud, crop: Crop, stripes: Stripes, shape: tuple[int, int]) -> float:
    """Return the angle to measure at.

    A stripe is canted against the trap, so following the stripe would hide that class. The trap's
    axis is the camera's if the cloud agrees, or else the cloud's as far as its shape tells.
    """
    framed = is_nist_crop(cloud.ellipse, shape) and _follows_camera(cloud, 4.0)
    if framed and abs(stripes.angle) <= 12:
        return 0.0
    stripe, doubt = _refined(crop, stripes), _axis_doubt(cloud)
    from_camera = wrapped(stripe, 90)
    allowed = _MOST_CANT if doubt < _USUAL_LEAN else 3 * _USUAL_LEAN
    if _follows_camera(cloud, 0.5) and abs(from_camera) < allowed:
        return wrapped(float(round(stripe - from_camera)))
    cant = wrapped(stripe - cloud.ellipse.long_axis, 90)
    if abs(cant) > _MOST_CANT:
        return stripe
    canted = doubt < 2 * _USUAL_LEAN and abs(cant) > 3 * math.hypot(doubt, _USUAL_LEAN / 2)
    return wrapped(stripe - cant * (1.0 if canted else 1 / (1 + (doubt / _USUAL_LEAN) ** 2)))


def crosses_an_axis(cloud: Cloud, angle: float) -> bool:
    return abs(wrapped(angle - cloud.ellipse.long_axis, 90)) < 10 + 2 * _axis_doubt(cloud)


def _axis_doubt(cloud: Cloud) -> float:
    """Return the standard error of the cloud's axis in degrees. A round cloud has no axis."""
    long, short = cloud.radii
    return 8.0 * cloud.misfit / max(math.log(long / short), 1e-6)


def _follows_camera(cloud: Cloud, slack: float) -> bool:
    return abs(wrapped(cloud.ellipse.long_axis, 90)) < slack + 3 * _axis_doubt(cloud)


def _refined(crop: Crop, stripes: Stripes) -> float:
    """Return the angle that crosses the stripe, in the caller's image."""
    angles = stripes.angle + _NEARBY
    strongest = stripes.strength(angles)
    # The centroid of the peak is steadier than its highest sample.
    weights = np.maximum(strongest - 0.9 * strongest.max(), 1e-12)
    angle = math.radians(weights @ angles / weights.sum())
    across, along = math.cos(angle) / crop.view.column_step, math.sin(angle) / crop.view.row_step
    return wrapped(crop.angle + math.degrees(math.atan2(along, across)))
