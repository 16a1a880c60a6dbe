"""How stripy the cloud is in every direction.

Lumps, noise and the rim's misfit look alike from every side and an excitation does not. So the
other directions show how deep a dip can be by chance.
"""

import math

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.clouds.planes import binned, ranked
from gaborscope.features.geometry import CELL, COLUMNS, PEAK, ROWS
from gaborscope.features.solitons.crop import Crop
from gaborscope.jit import compiled

# Distances from the centre, in radii. Nearly all of NIST's real excitations lie within these.
OFFSETS = np.linspace(-0.84, 0.84, 43)

# In pixels: the σ of NIST's usual soliton.
_DIP_WIDTH = 4.0
DIRECTIONS = np.arange(-84.0, 91.0, 6.0)
# A sum through the cloud has so many bins of so many pixels, and the hat so many on each side.
_BIN, _BINS, _TAPS = 2.0, 128, 8
# In pixels from the centre: as far as the bins leave room for the hat.
_FURTHEST = 100.0


def dip_kernel(offsets: Floats) -> Floats:
    """Return a zero-mean Mexican hat, which answers a dip of its own shape with the dip's depth."""
    u = offsets / _DIP_WIDTH
    kernel: Floats = (u * u - 1) * np.exp(-u * u / 2) / (0.75 * math.sqrt(math.pi) * _DIP_WIDTH)
    return kernel


def _blur(count: int) -> Floats:
    """Return the matrix of a Gaussian blur over cells that is wide enough to wipe out a stripe."""
    distances = np.arange(count)[:, np.newaxis] - np.arange(count)
    weights: Floats = np.exp(-0.5 * (distances / 2.0) ** 2) / (2.0 * math.sqrt(math.tau))
    return weights


_KERNEL = dip_kernel(np.arange(-_TAPS, _TAPS + 1, dtype=float) * _BIN) * CELL**2
# The scatter of a sum through the cloud falls away from its centre.
_WEIGHTS = (1 - OFFSETS**2) ** -0.5
_MIRRORED = np.minimum(2 * OFFSETS**2, 0.6)
_BLUR_DOWN, _BLUR_ACROSS = _blur(ROWS // CELL), _blur(COLUMNS // CELL)


class Stripes:
    """`deepest` is the deepest dip met along each of `directions`, in the crop's own pixels.

    `rim` is the dip that every direction shows at each offset, as a thermal halo leaves it.
    `roughness` is the scatter of the dips through the centre.
    """

    def __init__(self, crop: Crop, directions: Floats = DIRECTIONS) -> None:
        self._cells = binned(crop.fringes.cleaned, CELL)
        self._ellipse = tuple(crop.ellipse)
        self.rim, self.deepest, self.roughness = _compare(self._dips(directions))

    def strength(self, angles: Floats) -> Floats:
        """Return the deepest dip met along each of these directions."""
        deepest: Floats = ((self._dips(angles) - self.rim) * _WEIGHTS).max(axis=1)
        return deepest

    @property
    def lumpiness(self) -> float:
        """The size of the broad lumps, as a share of the peak.

        A halo is the same on opposite sides, so only the difference between those is counted.
        """
        smooth = _BLUR_DOWN @ self._cells @ _BLUR_ACROSS
        return float((smooth - smooth[::-1, ::-1]).std()) / PEAK

    def _dips(self, angles: Floats) -> Floats:
        return _project(self._cells, self._ellipse, angles)


@compiled
def _compare(dips: Floats) -> tuple[Floats, Floats, float]:
    """Return the `rim`, `deepest` and `roughness` of a row of dips for each direction."""
    rim, deepest, squares = np.empty(len(OFFSETS)), np.empty(len(dips)), np.zeros(len(dips))
    for at in range(len(OFFSETS)):
        rim[at] = ranked(dips[:, at], len(dips) // 2)
    for row in range(len(dips)):
        deepest[row] = -math.inf
        for at in range(len(OFFSETS)):
            dip, opposite = dips[row, at] - rim[at], dips[row, -1 - at] - rim[-1 - at]
            squares[row] += (dip * _WEIGHTS[at]) ** 2 / len(OFFSETS)
            # A cloud that is no parabola leaves a dip on both sides of its centre.
            alone = dip - _MIRRORED[at] * max(opposite, 0.0)
            deepest[row] = max(deepest[row], alone * _WEIGHTS[at])
    return rim, deepest, math.sqrt(ranked(squares, len(squares) // 2)) + 1e-9


@compiled
def _project(cells: Floats, ellipse: tuple[float, ...], angles: Floats) -> Floats:
    """Sum the cloud along each direction, and return the filtered sums at each offset."""
    x, y, xx, xy, yy = ellipse
    points, count = np.empty((3, cells.size)), 0
    for row in range(len(cells)):
        for column in range(cells.shape[1]):
            dx, dy = (column + 0.5) * CELL - 0.5 - x, (row + 0.5) * CELL - 0.5 - y
            is_inside = xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy < 1
            if is_inside and dx * dx + dy * dy < _FURTHEST**2:
                points[0, count], points[1, count] = dx / _BIN, dy / _BIN
                points[2, count] = cells[row, column]
                count += 1
    dips, sums = np.empty((len(angles), len(OFFSETS))), np.empty(_BINS)
    for index in range(len(angles)):
        cos, sin = math.cos(math.radians(angles[index])), math.sin(math.radians(angles[index]))
        for place in range(_BINS):
            sums[place] = 0
        for i in range(count):
            across = points[0, i] * cos + points[1, i] * sin + _BINS // 2
            below = np.uint32(np.int32(across))
            share = (across - np.floor(across)) * points[2, i]
            sums[below] += points[2, i] - share
            sums[below + np.uint32(1)] += share
        spread = (yy * cos * cos - 2 * xy * cos * sin + xx * sin * sin) / (xx * yy - xy * xy)
        radius = min(math.sqrt(spread), _FURTHEST) / _BIN
        for i in range(len(OFFSETS)):
            first = int(OFFSETS[i] * radius + _BINS // 2 - _TAPS + 0.5)
            dip = 0.0
            for tap in range(2 * _TAPS + 1):
                dip += _KERNEL[tap] * sums[np.uintp(first + tap)]
            dips[index, i] = dip
    return dips
