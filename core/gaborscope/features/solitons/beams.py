"""Telling the probe beam from a cloud.

In a raw frame the beam would pass for a cloud, and the cloud's shadow for an excitation. But the
variance of light rises in step with the light, while that of an optical depth D goes as 1 + exp(D).
Both laws are fitted to the noise at each brightness, which needs no unit and no offset.
"""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.solitons.noise import NoiseCurve, noise_curve
from gaborscope.jit import compiled

# Each law has two unknowns.
_FEWEST_BANDS = 4
# The laws tried: a beam's shot noise over the read noise, as variances, and a cloud's peak depth.
_GROWTHS, _PEAK_DEPTHS = np.geomspace(0.3, 3000, 48), np.linspace(-1, 6, 43)
# Beyond about this depth hardly any light is left, and the noise stops growing.
_NOISIEST_DEPTH = 3.0
# Of the Student distribution that errors are taken to follow. Hot pixels or an edge spoil a band.
_FREEDOM = 4
# About twice the misfit of a true law. Beyond it, errors are larger than we took them to be.
_POOR_MISFIT = 20.0
# In electrons. Few cameras have more.
_USUAL_READ_NOISE = 10.0
# In pixels. A cloud may be larger too, so more is no further sign of a beam.
_BEAM_AREA = 20_000
# A Gaussian's `wings`. More come from a halo or a noisy background.
_GAUSSIAN_WINGS = 0.3


class Signs(NamedTuple):
    """What speaks for a beam. The others decide where it is too dim for `noise_law` to tell.

    `noise_law` is the misfit of an optical depth's law less that of light's.
    The rest are logarithms: of how far the `read_noise` that light's law asks for exceeds the
    usual, of the lit `area`, and of the `wings`, which a beam has where a cloud has a rim.
    """

    noise_law: float
    read_noise: float
    area: float
    wings: float


# The log odds of a beam, by logistic regression on simulated frames and finished images.
# The bias is lowered by 0.5, since beams dim enough to be in doubt are rarer in a lab than there.
_WEIGHTS, _BIAS = Signs(1.03, -1.64, 1.94, 3.61), -18.8


def is_beam(image: Array, samples: Floats, base: float, height: float) -> bool:
    """Judge what rises by `height` above `base`. `samples` are a grid over the whole picture."""
    curve = noise_curve(image, samples, base, height)
    return len(curve.levels) >= _FEWEST_BANDS and bool(np.dot(_WEIGHTS, _signs(curve)) + _BIAS > 0)


def _signs(curve: NoiseCurve) -> Signs:
    levels, measured = curve.levels - curve.levels[0], (curve.log_variances, curve.weights)
    as_light, best, floor = _best_law(np.log1p(np.outer(_GROWTHS, levels)), *measured)
    depths = np.minimum(np.outer(_PEAK_DEPTHS, curve.levels), _NOISIEST_DEPTH)
    as_depth, _, _ = _best_law(np.log1p(np.exp(depths)), *measured)
    # With N photons at the peak and a read noise r, the floor is (r / N)² and the growth N / r².
    read_noise = 1 / (_GROWTHS[best] * math.exp(floor / 2))
    return Signs(
        (as_depth - as_light) / (1 + as_light / _POOR_MISFIT),
        math.log(max(read_noise / _USUAL_READ_NOISE, 1)),
        math.log(min(curve.area(0.15, 1.1), _BEAM_AREA)),
        min(math.log(curve.area(0.15, 0.3) / curve.area(0.45, 0.8)), _GAUSSIAN_WINGS),
    )


@compiled
def _best_law(laws: Floats, measured: Floats, weights: Floats) -> tuple[float, int, float]:
    """Return the least misfit of any row of `laws` plus a constant, that row and the constant."""
    least, best, best_constant = math.inf, 0, 0.0
    for law in range(len(laws)):
        constant, total, product = 0.0, 0.0, 1.0
        for band in range(len(weights)):
            constant += weights[band] * (measured[band] - laws[law, band])
            total += weights[band]
        constant /= total
        for band in range(len(weights)):
            error = measured[band] - laws[law, band] - constant
            product *= 1 + weights[band] * error * error / _FREEDOM
        if product < least:
            least, best, best_constant = product, law, constant
    return _FREEDOM * math.log(least), best, best_constant
