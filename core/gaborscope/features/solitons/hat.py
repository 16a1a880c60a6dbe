"""NIST's description of a dip: a skewed Mexican hat on the cloud's column sums, and its quality."""

import math
from typing import NamedTuple, Self

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.geometry import COLUMNS, RADIUS_X, ROWS
from gaborscope.features.solitons import least_squares
from gaborscope.jit import compiled, part_of_compiled

# NIST holds the centre near its start, and most vortices depend on that.
CENTRE_BOUND = 3.0
# Left free, the skew runs away on lumpy real clouds and takes the amplitude with it.
SKEW_BOUND = 2.5

_POINTS = np.arange(COLUMNS, dtype=float)[np.newaxis]
# NIST sums (optical depth + 1) / 4. The constant ends up in the fitted offset.
_NIST_SCALE = 0.25
_TOLERANCE = 1e-6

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

# A Hat, as compiled code takes and gives it.
_Values = tuple[float, ...]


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
        return cls(*_profiles(pixels.astype(np.float32, "C", copy=False)))


class Hats(NamedTuple):
    """One dip, fitted in the whole cloud and in each half. Differences are top minus bottom."""

    whole: Hat
    top: Hat
    bottom: Hat

    @classmethod
    def fit(cls, profiles: Profiles, start: float) -> Self:
        return cls._make(map(Hat._make, _fit_hats(*profiles, float(start))))

    @property
    def amplitude_difference(self) -> float:
        return self.top.log_amplitude - self.bottom.log_amplitude

    @property
    def centre_difference(self) -> float:
        return self.top.centre - self.bottom.centre

    @property
    def skew_difference(self) -> float:
        return self.top.skew / self.top.width - self.bottom.skew / self.bottom.width


@compiled
def _fit_hats(whole: Floats, top: Floats, bottom: Floats, start: float) -> tuple[_Values, ...]:
    """Each half starts from the whole cloud's centre."""
    hat = _fit_hat(whole, start)
    return hat, _fit_hat(top, hat[1]), _fit_hat(bottom, hat[1])


@part_of_compiled
def _fit_hat(profile: Floats, start: float) -> _Values:
    """Fit from NIST's starting values, so that we settle in the same minimum."""
    depth = max(-profile[int(start)], 1 / math.e)
    table = (
        (math.log(depth), -8.0, 10.0),
        (start, start - CENTRE_BOUND, start + CENTRE_BOUND),
        (4.0, 0.5, 40.0),
        (0.2, -8.0, 10.0),
        (0.0, -SKEW_BOUND, SKEW_BOUND),
        (0.0, -math.inf, math.inf),
    )
    curve = least_squares.HAT
    best, _ = least_squares.fit(curve, np.array(table), _POINTS.copy(), profile, _TOLERANCE)
    return best[0], best[1], best[2], best[3], best[4], best[5]


@compiled
def _profiles(pixels: Plane) -> tuple[Floats, Floats, Floats]:
    bottom, top = np.zeros(COLUMNS), np.zeros(COLUMNS)
    for row in range(ROWS // 2):
        for column in range(COLUMNS):
            bottom[column] += _NIST_SCALE * pixels[row, column]
            top[column] += _NIST_SCALE * pixels[ROWS // 2 + row, column]
    return _less_cloud(top + bottom), _less_cloud(top), _less_cloud(bottom)


@part_of_compiled
def _less_cloud(sums: Floats) -> Floats:
    table = (
        (sums[COLUMNS // 2] - sums[0], 1.0, math.inf),
        (COLUMNS / 2, 0.0, float(COLUMNS)),
        (RADIUS_X, 8.0, float(COLUMNS)),
        (sums[0], -math.inf, math.inf),
    )
    curve = least_squares.PROFILE
    return least_squares.fit(curve, np.array(table), _POINTS.copy(), sums, _TOLERANCE)[1]


@compiled
def quality(hat: _Values) -> float:
    """Return the share of real longitudinal solitons that are less typical than this hat."""
    deviations, distance = np.empty(len(_POWERS)), 0.0
    for one in range(len(_POWERS)):
        deviations[one] = _yeo_johnson(hat[one], _POWERS[one]) - _MEANS[one]
    for one, other in np.ndindex(_PRECISION.shape):
        distance += float(deviations[one] * _PRECISION[one, other] * deviations[other])
    # The survival function of χ² with five degrees of freedom.
    tail = math.sqrt(2 * distance / math.pi) * math.exp(-distance / 2) * (1 + distance / 3)
    return math.erfc(math.sqrt(distance / 2)) + tail


@part_of_compiled
def _yeo_johnson(value: float, power: float) -> float:
    power = 2 - power if value < 0 else power
    return math.copysign((math.pow(abs(value) + 1, power) - 1) / power, value)
