"""How many atoms a cloud holds.

The optical depth is summed over the condensate. Beyond it a constant background and a Gaussian
halo are fitted, because a sum out to where the halo ends would be mostly noise and background.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.clouds.coarse import within
from gaborscope.features.clouds.depth import OpticalDepth
from gaborscope.features.clouds.exposure import DEEPEST_IMAGE
from gaborscope.features.geometry import Ellipse, View
from gaborscope.jit import compiled

# In radii. The condensate lies within this, with its blur and the error of its fit.
_RIM = 1.2
# Rings of this width in radii, out to where the widest halo has ended. The last takes the rest.
_RING, _RINGS = 0.1, 64
# The halos that are tried, as the squared radius at which each has fallen to 1/e.
_HALOS = 0.5 * 1.12 ** np.arange(24)
# A halo counts if the image shows it falling this many times by e, and it explains as much scatter
# as this many rings have. Otherwise it cannot be told from the background.
_LEAST_FALLS, _LEAST_EXPLAINED = 2.0, 4.0
# In its own radii: how much around another cloud is left out.
_AROUND_OTHERS = 2.0
# In pixels. A grid this dense shows every fringe that the optics pass.
_DENSE_STEP = 2


class Depths(NamedTuple):
    """The optical depth around a cloud is `zero` plus `unit` times `plane`, which `view` places.

    `grid` is that of the whole image.
    """

    plane: Plane
    view: View
    zero: float
    unit: float
    grid: Floats


def atoms_in(
    depth: OpticalDepth, depths: Depths, rim: Ellipse, others: Sequence[Ellipse] = ()
) -> float:
    """Return 0 if they cannot be counted. The ellipses are in the caller's pixels."""
    each, (plane, view, zero, unit, samples) = depth.shot.apparatus.atoms_per_depth, depths
    if not (each and unit < DEEPEST_IMAGE) or depth.shot.colour:
        return 0.0
    rings = _rings_around(samples, View.upright(*depth.shot.origin, depth.step), rim, others)
    # On a sparse grid, fine fringes turn into a slow wave that passes for a halo. The plane has
    # far more pixels near the rim, so it outvotes the grid there.
    if depth.step > _DENSE_STEP * view.column_step:
        rings += _rings_around(plane.astype(float) * unit + zero, view, rim, others)
    background, halo = _surroundings(*rings)
    total, count = _sum_within(plane, tuple(rim.seen_from(view)))
    inner = (total * unit + count * (zero - background)) * view.column_step * view.row_step
    summed = inner + halo * math.pi / math.sqrt(rim.xx * rim.yy - rim.xy**2)
    return each * summed if 0 < summed < math.inf else 0.0


def _rings_around(depths: Floats, view: View, rim: Ellipse, others: Sequence[Ellipse]) -> Floats:
    for other in others:
        is_others = within(other.seen_from(view), depths.shape, _AROUND_OTHERS)
        depths = np.where(is_others, np.nan, depths)
    return np.array(_rings(depths, tuple(rim.seen_from(view))))


@compiled
def _sum_within(plane: Array, ellipse: tuple[float, ...]) -> tuple[float, float]:
    """Return the sum within the rim, and its pixels. A missing one counts as its row's mean."""
    x, y, xx, xy, yy = ellipse
    total = count = 0.0
    for row in range(len(plane)):
        dy = row - y
        middle = x - xy * dy / xx
        half = math.sqrt(max((xy * dy) ** 2 - xx * (yy * dy * dy - _RIM**2), 0.0)) / xx
        values = plane[row, max(math.ceil(middle - half), 0) : max(math.ceil(middle + half), 0)]
        part = known = np.float32(0)
        for column in range(len(values)):
            value = values[column]
            part += value if value == value else np.float32(0)
            known += np.float32(value == value)
        if known:
            total, count = total + float(part) * len(values) / float(known), count + len(values)
    return total, count


@compiled
def _surroundings(counts: Floats, squares: Floats, sums: Floats) -> tuple[float, float]:
    """Return the background, and the halo's sum beyond the rim over the area of the cloud."""
    total = mean = scatter = seen = furthest = 0.0
    for ring in range(_RINGS):
        if counts[ring]:
            squares[ring] = furthest = squares[ring] / counts[ring]
            total, mean, seen = total + counts[ring], mean + sums[ring], seen + 1
            scatter += sums[ring] ** 2 / counts[ring]
    if not total:
        return 0.0, 0.0
    mean /= total
    best, background, halo = _LEAST_EXPLAINED * (scatter - total * mean**2) / seen, mean, 0.0
    for size in _HALOS:
        if furthest - _RIM**2 < _LEAST_FALLS * size:
            break
        first = second = shared = 0.0
        for ring in range(_RINGS):
            if counts[ring]:
                shape = math.exp(-squares[ring] / size)
                first, second = first + counts[ring] * shape, second + counts[ring] * shape**2
                shared += shape * (sums[ring] - counts[ring] * mean)
        height = shared / (second - first * first / total)
        if height > 0 and height * shared > best:
            best, background = height * shared, mean - height * first / total
            halo = height * size * math.exp(-(_RIM**2) / size)
    return background, halo


@compiled
def _rings(samples: Floats, ellipse: tuple[float, ...]) -> tuple[Floats, Floats, Floats]:
    """Return each ring's count of samples, and the sums of their squared radii and their values."""
    x, y, xx, xy, yy = ellipse
    counts, squares, sums = np.zeros(_RINGS), np.zeros(_RINGS), np.zeros(_RINGS)
    for row in range(len(samples)):
        for column in range(samples.shape[1]):
            dx, dy, value = column - x, row - y, samples[row, column]
            square = xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy
            if square >= _RIM**2 and abs(value) < DEEPEST_IMAGE:
                ring = min(int((math.sqrt(square) - _RIM) / _RING), _RINGS - 1)
                counts[ring] += 1
                squares[ring] += square
                sums[ring] += value
    return counts, squares, sums
