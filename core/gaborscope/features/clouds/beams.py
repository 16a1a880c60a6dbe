"""Telling the probe beam from a cloud.

In a raw frame the beam would pass for a cloud, and the cloud's shadow for an excitation. So the
laws of both are fitted, to the noise at each brightness and to the fall from the centre outwards.
Neither fit needs a unit or an offset, and each gives the log odds of a beam.
"""

import cmath
import math
from itertools import product

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.clouds.noise import noise_curve
from gaborscope.features.clouds.planes import ranked
from gaborscope.features.geometry import Ellipse
from gaborscope.jit import compiled

# Log odds. It takes more than even ones to call it a beam, since far more clouds are sent.
LIKELY, CERTAIN = math.log(10), math.log(1000)

# Each law of noise has two unknowns.
_FEWEST_BANDS = 4
# The laws tried: a beam's shot noise over the read noise, as variances, and a cloud's peak depth.
# Both include even noise, which therefore speaks for neither.
_GROWTHS, _PEAK_DEPTHS = np.append(0, np.geomspace(0.1, 3000, 47)), np.linspace(-1, 6, 43)
# Beyond about this depth hardly any light is left, and the noise stops growing.
_NOISIEST_DEPTH = 3.0
# Of the Student distribution that errors are taken to follow. Hot pixels or an edge spoil a band.
_FREEDOM = 4
# About twice the misfit of a true law. Beyond it, errors are larger than we took them to be.
_POOR_MISFIT = 20.0
# In electrons. No camera has more, but the faint grain of an enlarged picture asks for it.
_MOST_READ_NOISE = 50.0
# No pixel holds more, so a picture with less noise than theirs was drawn or smoothed.
_MOST_ELECTRONS = 1e6

# The rings, in radii, and the directions in which each is read.
_RINGS, _SPOKES = np.arange(0.25, 1.7, 0.07), np.exp(1j * math.tau * np.arange(32) / 32)
# A ring's level is this quantile of its spokes, since stripes and shadows only take away.
_UNSHADOWED = 0.65
# The ring's distance in the radii of each size that is tried, a row a size.
_DISTANCES = _RINGS / np.geomspace(0.7, 1.3, 25)[:, np.newaxis]
# A Gaussian beam, flat-topped ones, and Gaussians that an iris cuts off.
_BEAMS = np.vstack(
    [np.exp(-2 * _DISTANCES**power) for power in (2, 3, 4, 6, 10)]
    + [np.exp(-fall * _RINGS**2) / (1 + (_DISTANCES / 0.85) ** 40) for fall in (0, 0.7, 1.5, 2.5)]
)
# A Thomas-Fermi condensate, flat or not, in a thermal halo of some height and size.
_CLOUDS = np.vstack(
    [
        np.maximum(1 - _DISTANCES**2, 0) ** power + halo * np.exp(-(_DISTANCES**2) / size)
        for power, halo, size in product((1, 1.5), (0, 0.1, 0.2, 0.4), (0.6, 1.5))
    ]
)
# Neighbouring rings share their lumps and fringes, so not all of them count.
_INDEPENDENT_RINGS = 0.75 * len(_RINGS)
# As a share of the height. Lumps and fringes keep even the true shape from fitting better.
_LEAST_RESIDUAL = 0.005


def odds_by_noise(image: Array, samples: Floats, base: float, height: float) -> float:
    """Judge what rises by `height` above `base`. `samples` are a grid over the whole picture.

    The variance of light rises in step with it, and that of an optical depth D goes as 1 + exp(D).
    """
    levels, *measured = noise_curve(image, samples, base, height)
    if len(levels) < _FEWEST_BANDS:
        return 0.0
    if measured[0].max() < -math.log(_MOST_ELECTRONS):
        return -math.inf
    as_light, law, floor = _noise_misfit(
        np.log1p(np.outer(_GROWTHS, levels - levels[0])), *measured
    )
    depths = np.minimum(np.outer(_PEAK_DEPTHS, levels), _NOISIEST_DEPTH)
    as_depth, _, _ = _noise_misfit(np.log1p(np.exp(depths)), *measured)
    odds = (as_depth - as_light) / (1 + as_light / _POOR_MISFIT)
    # With N photons at the peak and a read noise r, the floor is (r / N)² and the growth N / r².
    is_possible = _GROWTHS[law] * math.exp(floor / 2) * _MOST_READ_NOISE > 1
    return odds if is_possible else min(odds, 0.0)


def odds_by_shape(plane: Plane, rim: Ellipse) -> float:
    """Judge what a cloud with this rim was fitted to, in a plane that rises by about 1."""
    axis, (long, short) = rim.long_axis, rim.radii
    spokes = long * _SPOKES.real + 1j * short * _SPOKES.imag
    rings = _rings(plane, complex(rim.x, rim.y), spokes * cmath.rect(1, math.radians(axis)))
    misfits = _shape_misfit(_CLOUDS, *rings), _shape_misfit(_BEAMS, *rings)
    return _INDEPENDENT_RINGS / 2 * math.log(misfits[0] / misfits[1])


@compiled
def _rings(plane: Plane, centre: complex, spokes: Array) -> tuple[Floats, Floats]:
    """Return each ring's level, and its weight: its length, unless it is mostly off the image."""
    levels, weights, values = np.zeros(len(_RINGS)), np.zeros(len(_RINGS)), np.empty(len(spokes))
    for ring in range(len(_RINGS)):
        count = 0
        for spoke in spokes:
            point = centre + _RINGS[ring] * spoke
            if 1 <= point.imag <= len(plane) - 2 and 1 <= point.real <= plane.shape[1] - 2:
                row, column = round(point.imag), round(point.real)
                values[count] = plane[row - 1 : row + 2, column - 1 : column + 2].sum() / 9
                count += math.isfinite(values[count])
        if count >= len(spokes) / 4:
            levels[ring] = ranked(values[:count], int(_UNSHADOWED * count))
            weights[ring] = _RINGS[ring]
    return levels, weights / weights.sum()


@compiled
def _shape_misfit(shapes: Floats, levels: Floats, weights: Floats) -> float:
    """Return the least mean squared residual of any row of `shapes`, scaled and shifted."""
    levels, explained = levels - (weights * levels).sum(), 0.0
    for shape in range(len(shapes)):
        mean = square = shared = 0.0
        for ring in range(len(levels)):
            value, weighed = shapes[shape, ring], shapes[shape, ring] * weights[ring]
            mean, square = mean + weighed, square + weighed * value
            shared += weighed * levels[ring]
        explained = max(explained, shared**2 / (square - mean**2 + 1e-9))
    return float((weights * levels**2).sum()) - explained + _LEAST_RESIDUAL**2


@compiled
def _noise_misfit(laws: Floats, measured: Floats, weights: Floats) -> tuple[float, int, float]:
    """Return the least misfit of any row of `laws` plus a constant, that row and the constant."""
    least, best, best_constant = math.inf, 0, 0.0
    for law in range(len(laws)):
        constant, total, misfit = 0.0, 0.0, 1.0
        for band in range(len(weights)):
            constant += weights[band] * (measured[band] - laws[law, band])
            total += weights[band]
        constant /= total
        for band in range(len(weights)):
            error = measured[band] - laws[law, band] - constant
            misfit *= 1 + weights[band] * error * error / _FREEDOM
        if misfit < least:
            least, best, best_constant = misfit, law, constant
    return _FREEDOM * math.log(least), best, best_constant
