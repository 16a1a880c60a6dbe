"""NIST's description of a dip: a skewed Mexican hat, fitted to the cloud's column sums."""

import math
from typing import NamedTuple, Self

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.geometry import COLUMNS, ROWS
from gaborscope.features.solitons import least_squares

# NIST holds the centre near its start, and most vortices depend on that.
CENTRE_BOUND = 3.0
# Left free, the skew runs away on lumpy real clouds and takes the amplitude with it.
SKEW_BOUND = 2.5

_POINTS = np.arange(COLUMNS, dtype=float)[np.newaxis]
# NIST sums (optical depth + 1) / 4. The constant ends up in the fitted offset.
_HALF_SUMS = np.repeat(np.eye(2, dtype=np.float32), ROWS // 2, axis=1) / 4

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


class Hat(NamedTuple):
    log_amplitude: float
    centre: float
    width: float
    log_shoulder: float
    skew: float
    offset: float

    def curve(self) -> Floats:
        """Return the hat's value at every column."""
        rows = np.empty((len(self) + 1, COLUMNS))
        least_squares.evaluate(least_squares.HAT, np.array(self), _POINTS, rows)
        values: Floats = rows[-1]
        return values


class Profiles(NamedTuple):
    """Column sums less the cloud's own. Top is the higher rows."""

    whole: Floats
    top: Floats
    bottom: Floats

    @classmethod
    def of(cls, pixels: Array) -> Self:
        bottom, top = (_HALF_SUMS @ pixels).astype(float)
        return cls(_less_cloud(top + bottom), _less_cloud(top), _less_cloud(bottom))


class Hats(NamedTuple):
    """One dip, fitted in the whole cloud and in each half. Differences are top minus bottom."""

    whole: Hat
    top: Hat
    bottom: Hat

    @classmethod
    def fit(cls, profiles: Profiles, start: float) -> Self:
        whole = fit_hat(profiles.whole, start)
        return cls(
            whole, fit_hat(profiles.top, whole.centre), fit_hat(profiles.bottom, whole.centre)
        )

    @property
    def amplitude_difference(self) -> float:
        return self.top.log_amplitude - self.bottom.log_amplitude

    @property
    def centre_difference(self) -> float:
        return self.top.centre - self.bottom.centre

    @property
    def skew_difference(self) -> float:
        return self.top.skew / self.top.width - self.bottom.skew / self.bottom.width


def fit_hat(profile: Floats, start: float) -> Hat:
    """Fit from NIST's starting values, so that we settle in the same minimum."""
    depth = max(-float(profile[int(start)]), 1 / math.e)
    table = (
        (math.log(depth), -8.0, 10.0),
        (start, start - CENTRE_BOUND, start + CENTRE_BOUND),
        (4.0, 0.5, 40.0),
        (0.2, -8.0, 10.0),
        (0.0, -SKEW_BOUND, SKEW_BOUND),
        (0.0, -math.inf, math.inf),
    )
    best, _ = least_squares.fit(least_squares.HAT, np.array(table), _POINTS, profile, 1e-6)
    return Hat(*best.tolist())


def _less_cloud(sums: Floats) -> Floats:
    edge = float(sums[0])
    table = (
        (float(sums[COLUMNS // 2]) - edge, 1.0, math.inf),
        (COLUMNS / 2, 0.0, COLUMNS),
        (66.0, 8.0, COLUMNS),
        (edge, -math.inf, math.inf),
    )
    return least_squares.fit(least_squares.PROFILE, np.array(table), _POINTS, sums, 1e-6)[1]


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
