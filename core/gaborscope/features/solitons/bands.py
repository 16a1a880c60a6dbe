"""The upright cloud in bands along its axis, and the Gabor filters that are run along them."""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.jit import part_of_compiled

# Twelve bands span the cloud, and two on each side lie beyond it.
BANDS, BANDS_A_RADIUS = 16, 6
HEIGHTS = ((np.arange(BANDS) - (BANDS - 1) / 2) / BANDS_A_RADIUS).astype(np.float32)
# Each filter suits a dip of this σ, in pixels.
SCALES = (2.0 ** (np.arange(12) / 2)).astype(np.float32)
# A filter ends this many times its scale from its centre.
REACH = 4
MARGIN = REACH * math.ceil(SCALES[-1])

# Weighted means over the bands. A stripe leaves the two TEXTURE rows empty, and lumps do not.
WHOLE, TOP, BOTTOM, TEXTURE, FINE_TEXTURE, ABOVE, BELOW = range(7)
EVEN, ODD, BLUR = range(3)
# Added to a density before dividing by it, so that the cloud's ends give no huge ratios.
THIN = 0.1

# In units of the scale and its inverse. The even filter is then close to NIST's hat.
_ENVELOPE, _WAVENUMBER = 1.4, 1.45
# In radii. Nearer its ends, the cloud's rim is too uncertain to follow.
_FOLLOWED = 0.85
# In radii. Where deep dips thin the cloud's ends, it goes on beyond its fitted rim.
_FILTERED = 1.15


def _kernels() -> Plane:
    """Return (kind, scale, tap). The even filter answers a hat of its own σ with its depth."""
    u = np.arange(-MARGIN, MARGIN + 1) / SCALES[:, np.newaxis]
    envelope = np.exp(-0.5 * (u / _ENVELOPE) ** 2) * (np.abs(u) <= REACH)
    blur = envelope / envelope.sum(axis=1, keepdims=True)
    wave = np.cos(_WAVENUMBER * u)
    even = envelope * (wave - (blur * wave).sum(axis=1, keepdims=True))
    gain = -(even * (1 - u * u) * np.exp(-u * u / 2)).sum(axis=1, keepdims=True)
    odd = envelope * np.sin(_WAVENUMBER / 2 * u)
    return np.array([even / gain, odd / gain, blur], np.float32)


KERNELS = _kernels()


class Bands(NamedTuple):
    """Each array has MARGIN empty columns at both ends, which `centre` counts too.

    `excess` is the image less the fitted cloud and `density` that cloud, a row a band. `inner`
    weighs each band by how far it lies inside the cloud, and `outer` those that are seen beyond it.
    `profiles` has the means of `excess` named above, and `level` the same WHOLE mean of `density`.
    """

    excess: Plane
    density: Plane
    inner: Plane
    outer: Plane
    profiles: Plane
    level: Plane
    centre: float
    radius_x: float
    radius_y: float


@part_of_compiled
def cut_into_bands(
    residual: Plane, cloud: Plane, measured: Array, rim: tuple[float, float, float, float]
) -> Bands:
    """`rim` is the cloud's centre and its two radii."""
    x, y, radius_x, radius_y = rim
    excess, density, seen = _band_means(residual, cloud, measured, y, radius_y)
    inner, outer, profiles, level = _weigh(excess, density, seen, x + MARGIN, radius_x)
    return Bands(excess, density, inner, outer, profiles, level, x + MARGIN, radius_x, radius_y)


@part_of_compiled
def _band_means(
    excess: Plane, density: Plane, measured: Array, middle: float, radius: float
) -> tuple[Plane, Plane, Plane]:
    """Return each band's excess and density, and the share of it that was measured."""
    columns = excess.shape[1]
    means = np.zeros((3, BANDS, columns + 2 * MARGIN), np.float32)
    share = BANDS_A_RADIUS / radius
    for row in range(len(excess)):
        # A band is no whole number of rows, so a row on a boundary is shared.
        start = (row - 0.5 - middle) * share + BANDS / 2
        for band in range(max(math.floor(start), 0), min(math.ceil(start + share), BANDS)):
            weight = np.float32(min(start + share, band + 1) - max(start, band))
            one, two = means[0, band, MARGIN:], means[1, band, MARGIN:]
            three = means[2, band, MARGIN:]
            for column in range(columns):
                seen = weight * np.float32(measured[row, column])
                one[column] += seen * excess[row, column]
                two[column] += weight * density[row, column]
                three[column] += seen
    return means[0], means[1], means[2]


@part_of_compiled
def _weigh(
    excess: Plane, density: Plane, seen: Plane, centre: float, radius: float
) -> tuple[Plane, Plane, Plane, Plane]:
    width, zero, one = excess.shape[1], np.float32(0), np.float32(1)
    inner, outer = np.zeros((BANDS, width), np.float32), np.zeros((BANDS, width), np.float32)
    profiles, level = np.zeros((7, width), np.float32), np.zeros(width, np.float32)
    narrowing, totals = np.empty(width, np.float32), np.full((3, width), 1e-3, np.float32)
    for column in range(width):
        narrowing[column] = 1 / math.sqrt(1 - min(abs(column - centre) / radius, _FOLLOWED) ** 2)
    for band in range(BANDS):
        half, side = (TOP, ABOVE) if HEIGHTS[band] > 0 else (BOTTOM, BELOW)
        for column in range(np.uintp(MARGIN), np.uintp(width - MARGIN)):
            height, value = HEIGHTS[band] * narrowing[column], excess[band, column]
            square = height * height
            weight = inner[band, column] = max(one - square, zero)
            beyond = min(max(np.float32(3) * square - np.float32(2), zero), one)
            outer[band, column] = beyond * seen[band, column]
            profiles[half, column] += weight * value
            profiles[side, column] += beyond * value
            # The third and fourth polynomials that are orthogonal under this weight.
            third = height * (np.float32(7) * square - np.float32(3))
            fourth = square * (np.float32(21) * square - np.float32(14)) + one
            profiles[TEXTURE, column] += weight * value * third
            profiles[FINE_TEXTURE, column] += weight * value * fourth
            level[column] += weight * density[band, column]
            totals[0, column] += weight
            totals[side - ABOVE + 1, column] += outer[band, column]
    for column in range(MARGIN, width - MARGIN):
        profiles[WHOLE, column] = (profiles[TOP, column] + profiles[BOTTOM, column]) / 2
        for row in range(ABOVE):
            profiles[row, column] *= (2 if row <= BOTTOM else 1) / totals[0, column]
        for side in range(ABOVE, BELOW + 1):
            profiles[side, column] /= max(totals[side - ABOVE + 1, column], one)
        level[column] /= totals[0, column]
    return inner, outer, profiles, level


@part_of_compiled
def filter_profiles(bands: Bands, scales: int) -> Plane:
    """Return the even responses of WHOLE, TOP and BOTTOM, as (scale, profile, column)."""
    responses = np.zeros((scales, 3, len(bands.level)), np.float32)
    for scale in range(scales):
        add_response(bands, TOP, scale, responses[scale, TOP])
        add_response(bands, BOTTOM, scale, responses[scale, BOTTOM])
        for column in range(len(bands.level)):
            both = responses[scale, TOP, column] + responses[scale, BOTTOM, column]
            responses[scale, WHOLE, column] = both * np.float32(0.5)
    return responses


@part_of_compiled
def add_response(bands: Bands, profile: int, scale: int, out: Plane) -> None:
    """Add one profile's even response within the cloud. Four taps a pass take half the time."""
    first = max(int(bands.centre - _FILTERED * bands.radius_x), MARGIN)
    end = min(int(bands.centre + _FILTERED * bands.radius_x) + 1, len(out) - MARGIN)
    values, gains, response = bands.profiles[profile], KERNELS[EVEN, scale, MARGIN:], out[first:end]
    for column in range(len(response)):
        response[column] += gains[0] * values[np.uintp(first + column)]
    for tap in range(1, int(REACH * SCALES[scale]) + 1, 4):
        four = gains[tap], gains[tap + 1], gains[tap + 2], gains[tap + 3]
        for column in range(len(response)):
            total = response[column]
            for more in range(4):
                left, right = first + column - tap - more, first + column + tap + more
                total += four[more] * (values[np.uintp(left)] + values[np.uintp(right)])
            response[column] = total


@part_of_compiled
def filter_at(values: Plane, kind: int, scale: int, column: int) -> float:
    """Return one filter's response at one column of a band or a profile."""
    reach, total = int(REACH * SCALES[scale]), np.float32(0)
    kernel, near = KERNELS[kind, scale, MARGIN - reach :], values[column - reach :]
    for tap in range(2 * reach + 1):
        total += kernel[tap] * near[tap]
    return np.float64(total)
