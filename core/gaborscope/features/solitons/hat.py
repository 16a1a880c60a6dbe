"""NIST's description of a dip: a skewed Mexican hat, fitted to the cloud's column sums."""

import math
from typing import NamedTuple, Self

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.solitons import least_squares
from gaborscope.features.solitons.geometry import COLUMNS, ROWS

# NIST holds the centre near its start, and most vortices depend on that.
CENTRE_BOUND = 3.0
# Left free, the skew runs away on lumpy real clouds and takes the amplitude with it.
SKEW_BOUND = 2.5

_POINTS = np.arange(COLUMNS, dtype=float)[np.newaxis]
# NIST sums (optical depth + 1) / 4. The constant ends up in the fitted offset.
_HALF_SUMS = np.repeat(np.eye(2, dtype=np.float32), ROWS // 2, axis=1) / 4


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
