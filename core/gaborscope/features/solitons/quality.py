"""NIST's quality score: how much a hat looks like those of real longitudinal solitons."""

import math

import numpy as np

from gaborscope.features.solitons.hat import Hat

# Fitted to the hats of the 2,229 longitudinal solitons in NIST's data set (doi:10.18434/mds2-2363):
# the Yeo-Johnson power of each parameter, then the moments of the transformed values.
_POWERS = (3.70107, 1.07488, 0.19059, 2.22986, 0.99468)
_MEANS = np.array([22.51577, 112.09246, 1.90231, 0.17485, 0.06358])
_SPREADS = np.array([5.67967, 31.4769, 0.0865, 0.21521, 0.39181])
_CORRELATIONS = np.array(
    [
        [1.0, 0.255, 0.160, -0.056, -0.043],
        [0.255, 1.0, -0.142, 0.003, -0.024],
        [0.160, -0.142, 1.0, 0.130, -0.068],
        [-0.056, 0.003, 0.130, 1.0, 0.029],
        [-0.043, -0.024, -0.068, 0.029, 1.0],
    ]
)
_PRECISION = np.linalg.inv(_CORRELATIONS * np.outer(_SPREADS, _SPREADS))


def quality(hat: Hat) -> float:
    """Return the share of real longitudinal solitons that are less typical than this hat."""
    deviation = list(map(_yeo_johnson, hat, _POWERS)) - _MEANS
    distance = float(deviation @ _PRECISION @ deviation)
    # The survival function of χ² with five degrees of freedom.
    tail = math.sqrt(2 * distance / math.pi) * math.exp(-distance / 2) * (1 + distance / 3)
    return math.erfc(math.sqrt(distance / 2)) + tail


def _yeo_johnson(value: float, power: float) -> float:
    if value < 0:
        return -_yeo_johnson(-value, 2 - power)
    return (math.pow(value + 1, power) - 1) / power
