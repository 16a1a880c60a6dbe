"""Whether the excitation decays, and how fast: a binomial fit to the shots that still hold it.

Times run from 0 to 1 here, and a lifetime is handled by its logarithm.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # it loads `optimize` on first use, which saves a service without scans 17 MB
from scipy.special import xlog1py, xlogy

from gaborscope.arrays import Floats
from gaborscope.runs.results import Survival

_FEWEST_VALUES = 3
# What a parameter must add to the log-likelihood to count: three standard deviations.
_SIGNIFICANT = 3.0**2 / 2
# Far beyond what a scan can measure, in units of its length.
_LOG_LIFETIMES = math.log(1e-4), math.log(100)
# From a decay that is spread over decades to one that is nearly a step.
_SHAPES = 0.3, 10.0
# These keep a chance off 0 and 1, where the logarithm of the likelihood is infinite.
_INITIALS, _MOST_DECAYS = (1e-6, 1 - 1e-9), 500
# Where a fit starts: the least lifetime, the initial share and the shape.
_LEAST_START, _OTHER_STARTS = 0.01, (0.9, 1.5)
# What the log-likelihood loses one standard deviation from its best.
_ONE_SIGMA = 0.5
# An interval that spans more than this factor is a bound, and no measurement.
_WIDEST_INTERVAL = 3.0


class Tally(NamedTuple):
    """At each time: the shots that were measured, and those of them that hold the excitation."""

    times: Floats
    shots: Floats
    alive: Floats

    def misfit(self, log_lifetime: float, initial: float, shape: float = 1.0) -> float:
        """Return the negative log-likelihood."""
        decays = np.minimum((self.times / math.exp(log_lifetime)) ** shape, _MOST_DECAYS)
        chance = initial * np.exp(-decays)
        return -float((xlogy(self.alive, chance) + xlog1py(self.shots - self.alive, -chance)).sum())

    def decay(self) -> tuple[float, list[float]] | None:
        """Return the `best` exponential, unless a constant share fits about as well."""
        steady, plain = self.misfit(math.inf, self.alive.sum() / self.shots.sum()), self.best(False)
        return plain if steady - plain[0] > _SIGNIFICANT else None

    def best(self, with_shape: bool) -> tuple[float, list[float]]:
        """Return the least misfit, and the arguments of `misfit` that give it."""
        # For an exponential that ends within the scan, the area below it is its lifetime.
        area = float(np.trapezoid(self.alive / self.shots, self.times))
        start = [math.log(max(area, _LEAST_START)), *_OTHER_STARTS][: 2 + with_shape]
        bounds = [_LOG_LIFETIMES, _INITIALS, _SHAPES][: 2 + with_shape]
        fit = scipy.optimize.minimize(
            lambda p: self.misfit(*p), start, method="Nelder-Mead", bounds=bounds
        )
        return float(fit.fun), fit.x.tolist()

    def profile(self, log_lifetime: float, with_shape: bool) -> float:
        """Return the least misfit that this lifetime allows."""
        minimize_scalar = scipy.optimize.minimize_scalar

        def over_initial(shape: float) -> float:
            fit = minimize_scalar(lambda s: self.misfit(log_lifetime, s, shape), bounds=_INITIALS)
            return float(fit.fun)

        if with_shape:
            return float(minimize_scalar(over_initial, bounds=_SHAPES, options={"xatol": 0.01}).fun)
        return over_initial(1.0)


NO_DECAY = "The shots show no decay beyond their scatter. Scan further, or take more of them."


def fit_lifetime(tally: Tally, start: float, span: float) -> Survival:
    """`start` and `span` turn the times back into the variable's values."""
    if len(tally.times) < _FEWEST_VALUES:
        return Survival(message=f"A fit needs shots at {_FEWEST_VALUES} or more values.")
    if not (plain := tally.decay()):
        return Survival(message=NO_DECAY)
    shaped = tally.best(True)
    with_shape = plain[0] - shaped[0] > _SIGNIFICANT
    least, (log_lifetime, initial, *shape) = shaped if with_shape else plain

    def beyond_interval(trial: float) -> float:
        return tally.profile(trial, with_shape) - least - _ONE_SIGMA

    brentq, reach = scipy.optimize.brentq, math.log(_WIDEST_INTERVAL)
    low, high = (
        brentq(beyond_interval, log_lifetime, end, xtol=1e-4) if beyond_interval(end) > 0 else end
        for end in (log_lifetime - reach, log_lifetime + reach)
    )
    if high - low >= reach:
        advice = "further" if log_lifetime > 0 else "in finer steps, or take more shots"
        return Survival(message=f"It decays, but the lifetime is not pinned down. Scan {advice}.")
    return Survival(
        found=True,
        message="The decay is not exponential. The lifetime is its 1/e time." * with_shape,
        lifetime=math.exp(log_lifetime) * span,
        lifetime_error=(math.exp(high) - math.exp(low)) / 2 * span,
        initial=initial,
        shape=shape[0] if shape else 1.0,
        start=start,
    )


def share_at(fit: Survival, values: Floats) -> Floats:
    shares: Floats = fit.initial * np.exp(-(((values - fit.start) / fit.lifetime) ** fit.shape))
    return shares
