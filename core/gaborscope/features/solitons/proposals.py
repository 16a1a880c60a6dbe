"""Every place where a Gabor filter answers more strongly than at the columns and scales around."""

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.clouds.planes import summit
from gaborscope.features.solitons.bands import (
    BOTTOM,
    MARGIN,
    SCALES,
    THIN,
    TOP,
    WHOLE,
    Bands,
)
from gaborscope.jit import part_of_compiled

# The columns of a table of peaks. COLUMN and SCALE are indices, and X and WIDTH lie between them.
COLUMN, SCALE, X, WIDTH, STRENGTH = range(5)

# A peak's strength is its depth times its width to this power: 0 would favour noise, and the
# matched filter's 1/2 the cloud's own misfit.
_WIDTH_POWER = 0.3
# One half must be this much deeper than the whole cloud to speak for it, since it is noisier.
_HALF_WEIGHT = 0.8
# No peak counts that is further out in radii, shallower in optical depth, or closer in widths to
# a stronger one. No simulated excitation that shows at all lies beyond these.
_FURTHEST, _SHALLOWEST, _SAME_DIP = 1.08, 0.024, 1.4
# A far narrower peak is a dip of its own, which may lie in a broad trough of the cloud.
_FAR_NARROWER = 0.4
_MOST_PEAKS = 24


@part_of_compiled
def find_peaks(bands: Bands, responses: Plane) -> Floats:
    """Return a row for each peak, the strongest first."""
    strength = _strength(bands, responses)
    first = max(int(bands.centre - _FURTHEST * bands.radius_x), MARGIN)
    end = min(int(bands.centre + _FURTHEST * bands.radius_x) + 1, strength.shape[1] - MARGIN)
    found, count = np.empty((strength.size // 2, 5)), 0
    for scale in range(len(responses)):
        row, least = strength[scale + 1], _SHALLOWEST * SCALES[scale] ** _WIDTH_POWER
        for column in range(first, end):
            here = row[column]
            if here < least or here <= row[column - 1] or here < row[column + 1]:
                continue
            finer, coarser = _near(strength[scale], column), _near(strength[scale + 2], column)
            if here > finer and here >= coarser:
                x = column + summit(row[column - 1], here, row[column + 1])
                inner = 0 < scale < len(responses) - 1
                width = SCALES[scale] * 2 ** (summit(finer, here, coarser) / 2 if inner else 0.0)
                found[count, COLUMN], found[count, SCALE], found[count, X] = column, scale, x
                found[count, WIDTH], found[count, STRENGTH] = width, here
                count += 1
    return _distinct(found[:count])


@part_of_compiled
def _strength(bands: Bands, responses: Plane) -> Plane:
    """Return a row a scale, with an empty one before and after.

    Lumps grow with the density and noise does not, so it is divided by the density's root.
    """
    strength = np.zeros((len(responses) + 2, responses.shape[2]), np.float32)
    evening = np.empty(len(bands.level), np.float32)
    for column in range(len(evening)):
        evening[column] = 1 / np.sqrt(bands.level[column] + np.float32(THIN))
    for scale in range(len(responses)):
        parts, gain = responses[scale], np.float32(SCALES[scale] ** _WIDTH_POWER)
        for column in range(len(evening)):
            strength[scale + 1, column] = depth_of(parts, column) * gain * evening[column]
    return strength


@part_of_compiled
def depth_of(responses: Plane, column: int) -> float:
    """Return a dip's depth from one scale's responses: in the whole cloud, or in one half."""
    half = np.float32(_HALF_WEIGHT) * max(responses[TOP, column], responses[BOTTOM, column])
    return np.float64(max(responses[WHOLE, column], half))


@part_of_compiled
def _near(row: Plane, column: int) -> float:
    return float(max(row[column - 1], row[column], row[column + 1]))


@part_of_compiled
def _distinct(found: Floats) -> Floats:
    kept, count = np.empty((_MOST_PEAKS, 5)), 0
    while count < _MOST_PEAKS and len(found):
        best = 0
        for index in range(len(found)):
            best = index if found[index, STRENGTH] > found[best, STRENGTH] else best
        if found[best, STRENGTH] == 0:
            break
        for field in range(5):
            kept[count, field] = found[best, field]
        x, width = found[best, X], found[best, WIDTH]
        for index in range(len(found)):
            other = found[index]
            near = abs(other[X] - x) < _SAME_DIP * max(other[WIDTH], width)
            if near and other[WIDTH] > _FAR_NARROWER * width:
                other[STRENGTH] = 0
        count += 1
    return kept[:count]
