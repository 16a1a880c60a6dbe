"""Which way to turn the crop.

A stripe is canted against the trap, so following the stripe would hide that class. The cloud's
shape shows the trap's axis, but only as well as it is elongated and smooth. So both are weighed.
"""

import math

import numpy as np

from gaborscope.features.solitons.cloud import Cloud
from gaborscope.features.solitons.crop import Crop, is_nist_crop
from gaborscope.features.solitons.geometry import wrapped
from gaborscope.features.solitons.stripes import Stripes

_NEARBY = np.arange(-6.0, 6.1, 0.75)
_MOST_CANT = 20.0
# How far stripes seem to lean, in degrees, and how often: most hardly, vortices and canted more.
_LEANS, _LEAN_SHARES = np.array([0.8, 5.0]), np.array([0.88, 0.12])


def first_angle(cloud: Cloud, shape: tuple[int, int]) -> float:
    """Return the likeliest angle before any stripe is seen: the cloud's long axis."""
    if _is_framed_upright(cloud, shape):
        return 0.0
    return _snapped(cloud.ellipse.long_axis, 2.0)


def stripe_angle(cloud: Cloud, crop: Crop, stripes: Stripes, shape: tuple[int, int]) -> float:
    """Return the angle to measure at, given the stripes in a first crop."""
    if abs(stripes.angle) <= 12 and _is_framed_upright(cloud, shape):
        return 0.0
    stripe = _refined(crop, stripes)
    cant = wrapped(stripe - cloud.ellipse.long_axis, 90)
    if abs(cant) > _MOST_CANT:
        return _snapped(stripe, 3.0)
    # The cant is the stripe's lean plus the error of the cloud's axis. Share it out between them.
    variances = _LEANS**2 + _axis_doubt(cloud, stripes) ** 2
    weights = _LEAN_SHARES * np.exp(-(cant**2) / variances / 2) / np.sqrt(variances)
    weights /= weights.sum()
    of_the_lean = _LEANS**2 / variances
    doubt = math.sqrt(weights @ (_LEANS**2 * (1 - of_the_lean)))
    return _snapped(stripe - cant * float(weights @ of_the_lean), 2 * doubt + 0.3)


def crosses_an_axis(cloud: Cloud, stripes: Stripes, angle: float) -> bool:
    return abs(wrapped(angle - cloud.ellipse.long_axis, 90)) < 10 + 2 * _axis_doubt(cloud, stripes)


def _snapped(angle: float, tolerance: float) -> float:
    """Labs align their cameras, so take the camera's axis where it is within the tolerance."""
    return wrapped(90.0 * round(angle / 90) if abs(wrapped(angle, 90)) < tolerance else angle)


def _elongation(cloud: Cloud) -> float:
    """A stripe or a fringe alone can stretch the fit by 3%, so only what is beyond that counts."""
    long, short = cloud.radii
    return max(math.log(long / short) - 0.03, 1e-6)


def _axis_doubt(cloud: Cloud, stripes: Stripes) -> float:
    """Return the standard error of the cloud's axis in degrees, as simulated clouds show it."""
    return 19 * stripes.lumpiness / _elongation(cloud)


def _is_framed_upright(cloud: Cloud, shape: tuple[int, int]) -> bool:
    """A crop like NIST's is taken as upright, unless its cloud is plainly turned."""
    turned = abs(wrapped(cloud.ellipse.long_axis, 90)) > 4 + 24 * cloud.misfit / _elongation(cloud)
    return is_nist_crop(cloud.ellipse, shape) and not turned


def _refined(crop: Crop, stripes: Stripes) -> float:
    """Return the angle that crosses the stripe, in the caller's image."""
    angles = stripes.angle + _NEARBY
    strongest = stripes.strength(angles)
    # The centroid of the peak is steadier than its highest sample.
    weights = np.maximum(strongest - 0.9 * strongest.max(), 1e-12)
    angle = math.radians(weights @ angles / weights.sum())
    across, along = math.cos(angle) / crop.view.column_step, math.sin(angle) / crop.view.row_step
    return wrapped(crop.angle + math.degrees(math.atan2(along, across)))
