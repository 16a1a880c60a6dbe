"""The scatter between a picture's pixels, at each brightness from its background to its peak."""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.clouds.planes import extremes
from gaborscope.jit import compiled, part_of_compiled

# The first band of brightness is centred on the background, and the last on the peak.
_BANDS = 13
_MOST_PATCHES, _FEWEST_PATCHES = 60_000, 20
# Where a mask or the end of the range touches more of a band than this, its noise is cut too.
_MOST_CUT = 0.3
# As a share of the height, per pixel. A steeper edge passes for noise.
_STEEPEST = 0.1
# The mean root of the size of a standard normal number.
_MEAN_ROOT = 0.822
# Of a variance's logarithm: the squared error from one patch, and the error that none removes.
_SQUARED_ERROR, _LEAST_ERROR = 6.0, 0.03


class NoiseCurve(NamedTuple):
    """The bands whose noise can be measured, on a scale of 0 at the background and 1 at the peak.

    `weights` are inverse squared errors.
    """

    levels: Floats
    log_variances: Floats
    weights: Floats


def noise_curve(image: Array, samples: Floats, base: float, height: float) -> NoiseCurve:
    stride = max(2, math.ceil(image.size / _MOST_PATCHES))
    strips = image[np.arange(0, len(image) - 2, stride)[:, np.newaxis] + np.arange(3)]
    ends = extremes(samples, 1)
    sums = _band_sums(strips.astype(float, "C"), base, height, *ends)
    every, cut, count, _, roots = sums
    is_measured = (count >= _FEWEST_PATCHES) & (cut < _MOST_CUT * every) & (roots > 0)
    _, _, count, levels, roots = sums[:, is_measured]
    weights = 1 / (_SQUARED_ERROR / count + _LEAST_ERROR**2)
    return NoiseCurve(levels / count, 4 * np.log(roots / count / _MEAN_ROOT), weights)


@compiled
def _band_sums(strips: Floats, base: float, height: float, low: float, high: float) -> Floats:
    """Sort the 3 x 3 patches along each strip of three rows into bands of brightness.

    For each band, return the number of all patches, of the cut ones and of the usable ones, and
    the sums of the usable ones' levels and of the roots of their noise. Roots tame hot pixels.
    """
    sums, patches = np.zeros((5, _BANDS)), np.empty((3, max(strips.shape[2] - 2, 0)))
    for strip in range(len(strips)):
        _measure_patches(strips[strip], base, height, low, high, patches)
        for patch in range(patches.shape[1]):
            level, root, slope = patches[0, patch], patches[1, patch], patches[2, patch]
            place = level * (_BANDS - 1) + 0.5
            if 0 <= place < _BANDS:
                band = np.uintp(place)
                sums[0, band] += 1
                if root < 0:
                    sums[1, band] += 1
                elif slope < _STEEPEST**2:
                    sums[2, band] += 1
                    sums[3, band] += level
                    sums[4, band] += root
    return sums


@part_of_compiled
def _measure_patches(
    strip: Floats, base: float, height: float, low: float, high: float, out: Floats
) -> None:
    """Write each patch's level, the root of its noise or −1 if it is cut, and its squared slope.

    A second difference along both axes is blind to all but the pixels' own scatter.
    """
    for x in range(out.shape[1]):
        a, b, c = strip[0, x], strip[0, x + 1], strip[0, x + 2]
        d, e, f = strip[1, x], strip[1, x + 1], strip[1, x + 2]
        g, h, i = strip[2, x], strip[2, x + 1], strip[2, x + 2]
        least, most = min(a, b, c, d, e, f, g, h, i), max(a, b, c, d, e, f, g, h, i)
        noise = (a + c + g + i - 2 * (b + d + f + h) + 4 * e) / (6 * height)
        across, down = c + f + i - a - d - g, g + h + i - a - b - c
        is_cut = (least == low) | (most == high) | (least == most)
        out[0, x] = ((a + b + c + d + e + f + g + h + i) / 9 - base) / height
        out[1, x] = -1.0 if is_cut else math.sqrt(abs(noise))
        out[2, x] = (across / (6 * height)) ** 2 + (down / (6 * height)) ** 2
