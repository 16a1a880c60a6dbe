"""The density at several blurs, and the round even filter that finds holes in each.

A level has twice the variance of the one before, and every second one has half the pixels.
"""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.clouds.planes import summit
from gaborscope.jit import compiled

# The first level's σ is 0.7 px and the last one's 11 px. A core's is 0.8 to 6.4 px.
_LEVELS, _FEWEST_PIXELS = 9, 7
# As a share of the peak: about the mean density where a pancake's texture is measured.
_FULL = 0.6
_TINY = np.float32(1e-15)


class Level(NamedTuple):
    """`sigma` is its blur in its own pixels, each of which is `step` pixels of the image."""

    plane: Plane
    step: int
    sigma: float


def levels_of(image: Plane) -> list[Level]:
    levels = [Level(blurred(image, 1), 1, math.sqrt(0.5))]
    while len(levels) < _LEVELS:
        plane, step, sigma = levels[-1]
        if sigma < 1:
            levels.append(Level(blurred(plane, 1), step, 1.0))
        elif sigma == 1:
            levels.append(Level(blurred(blurred(plane, 1), 1), step, math.sqrt(2)))
        elif min(plane.shape) >= 2 * _FEWEST_PIXELS:
            levels.append(Level(blurred(plane, 2)[::2, ::2].copy(), 2 * step, 1.0))
        else:
            break
    return levels


@compiled
def blurred(plane: Plane, reach: int) -> Plane:
    """Filter both axes with 1, 2, 1, which are `reach` apart. That adds a variance of reach²/2."""
    rows, columns = plane.shape
    out = np.empty((rows, columns), np.float32)
    line = np.empty(columns + 2 * reach, np.float32)
    middle, right = line[reach:], line[2 * reach :]
    for row in range(rows):
        above, own, below = (
            plane[max(row - reach, 0)],
            plane[row],
            plane[min(row + reach, rows - 1)],
        )
        for x in range(columns):
            middle[x] = above[x] + own[x] + own[x] + below[x]
        for x in range(reach):
            line[x], middle[columns + x] = middle[0], middle[columns - 1]
        for x in range(columns):
            out[row, x] = (line[x] + middle[x] + middle[x] + right[x]) * np.float32(1 / 16)
    return out


@compiled
def hollowness(plane: Plane, sigma: float) -> Plane:
    """Return the geometric mean of the strongest and the weakest even filter over all directions.

    A stripe and an edge give 0, a bump is negative, and a hole of the level's σ gives its depth.
    """
    rows, columns = plane.shape
    out = np.zeros((rows, columns), np.float32)
    # A Gaussian hole, blurred by its own σ, has the curvature depth / 4σ².
    gain = np.float32(4 * sigma * sigma + 1)
    for row in range(1, rows - 1):
        above, own, below, found = plane[row - 1], plane[row], plane[row + 1], out[row, 1:]
        for x in range(columns - 2):
            twice = own[x + 1] + own[x + 1]
            xx, yy = own[x] + own[x + 2] - twice, above[x + 1] + below[x + 1] - twice
            xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * np.float32(0.25)
            size = gain * np.sqrt(max(xx * yy - xy * xy, np.float32(0)))
            found[x] = size if xx > 0 else -size
    return out


@compiled
def texture(response: Plane, plane: Plane, dense: float) -> tuple[float, float, float, float]:
    """Describe the response where the plane is `dense`. Sound makes bumps too, and cores do not.

    Return the bumps' root mean square, then the size of the large bumps, that of the large holes,
    and about the height of the highest bump.
    """
    zero = count = squares = bumps = holes = highest = np.float32(0)
    values, densities, least = response.reshape(-1), plane.reshape(-1), np.float32(dense)
    for i in range(len(values)):
        inside = np.float32(densities[i] > least)
        value = inside * values[i]
        bump, hole = min(value, zero), max(value, zero)
        count += inside
        squares += bump * bump
        fourth = bump * bump * bump * bump
        bumps += fourth
        # Tiny products would be subnormal, which is slow.
        highest += (fourth + _TINY) * (fourth + _TINY)
        holes += hole * hole * hole * hole
    cells = max(float(count), 1.0)
    sizes = (float(bumps) / cells) ** 0.25, (float(holes) / cells) ** 0.25
    return math.sqrt(squares / cells), sizes[0], sizes[1], float(highest) ** 0.125


@compiled
def peaks(
    response: Plane, plane: Plane, least: float, sound: float, contrast: float, thinnest: float
) -> Floats:
    """Return the column, row and height of each local maximum, to a fraction of a pixel.

    It must reach `least`, and be `contrast` of the density around it, which is over `thinnest`.
    It must also reach `sound` where the cloud is full, and less where there is less to move.
    """
    rows, columns = response.shape
    found, count = np.empty((rows * columns // 4 + 1, 3)), 0
    for y in range(1, rows - 1):
        above, own, below = response[y - 1], response[y], response[y + 1]
        for x in range(1, columns - 1):
            top = own[x]
            if top < least:
                continue
            around = plane[y, x] + top / 2
            if around < thinnest or top < contrast * around:
                continue
            if top * top < sound * sound * min(around / _FULL, 1.0):
                continue
            before = max(max(above[x - 1], above[x]), max(above[x + 1], own[x - 1]))
            after = max(max(below[x - 1], below[x]), max(below[x + 1], own[x + 1]))
            if top > before and top >= after:
                found[count, 0] = x + summit(own[x - 1], top, own[x + 1])
                found[count, 1] = y + summit(above[x], top, below[x])
                found[count, 2] = top
                count += 1
    return found[:count]
