"""Removing interference fringes.

An excitation fades with the density and a fringe does not. So fringes are found in the thin rim
of the cloud and beyond it, where an excitation cannot be, and subtracted everywhere.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.clouds.planes import ranked
from gaborscope.features.geometry import CELL, COLUMNS, ROWS
from gaborscope.jit import compiled, part_of_compiled

# Weaker fringes than this, in optical depth, can neither pass for an excitation nor hide one.
_FAINTEST = 0.03
# A wave between those of the coarse search shows there with at least this share of its amplitude.
_OFF_GRID = 0.7
# In optical depth. What is left of weaker fringes is not estimated.
_STRONG = 0.05
# Waves that explain the rim poorly may do no good at all in the core. What they leave counts this
# much more in the worst case, up to this many times what there was. Both fit simulated fringes.
_DISTRUST, _MOST_LEFT = 3.0, 1.2
_MOST_WAVES = 5
# A fringe has at least this share of its amplitude in each quarter of the rim.
_ALL_AROUND = 0.25

# Wavenumbers up to the cells' limit. Every eighth is searched, then those around the best.
_STRIDE = 8
_K = np.arange(-256, 257) * math.pi / 256 / CELL
_ZERO = len(_K) // 2
_COARSE = np.exp(-1j * np.outer(np.arange(0, COLUMNS, CELL), _K[_ZERO::_STRIDE])).astype("c8")
_COARSE_DOWN = np.vstack([_COARSE[: ROWS // CELL].real.T, _COARSE[: ROWS // CELL].imag.T]).copy()
_COARSE_ACROSS = _COARSE.view(np.float32)
# In radians per pixel. Longer waves are the cloud's own misfit.
_LEAST_WAVENUMBER = 0.09
_SHORT_ENOUGH = np.hypot(_K[_ZERO::_STRIDE, np.newaxis], _K[_ZERO::_STRIDE]) > _LEAST_WAVENUMBER


class Fringes(NamedTuple):
    """Amplitudes are optical depths. Some is `remaining` of fringes that are curved."""

    cleaned: Plane
    strongest: float
    remaining: float


def remove_fringes(residual: Plane, measured: Array, rim: Array) -> Fringes:
    """Subtract the strongest plane waves from the `measured` pixels of `residual`."""
    return Fringes._make(_remove(residual, measured, rim))


@compiled
def _remove(residual: Plane, measured: Array, rim: Array) -> tuple[Plane, float, float]:
    cells, area, mean = _rim_cells(residual, rim)
    first = spectrum = _spectrum(cells)
    strongest = 0.0
    for done in range(_MOST_WAVES):
        if done:
            cells, area, mean = _rim_cells(residual, rim)
            spectrum = _spectrum(cells)
        row, column, highest = _highest(spectrum)
        if highest < _FAINTEST * _OFF_GRID:
            break
        # A cell's mean weakens a fine wave, so its true amplitude comes from the pixels.
        down, across = _nearby_wave(cells, row, column)
        amplitude, weakest = _amplitude(residual, rim, mean, area, down, across)
        strongest = max(strongest, abs(amplitude))
        # An excitation near the rim shows on one side alone.
        if abs(amplitude) < _FAINTEST or weakest < _ALL_AROUND * abs(amplitude) ** 2:
            break
        residual = _less_wave(residual, measured, amplitude, down, across)
    if max(strongest, _highest(first)[2]) < _STRONG:
        return residual, strongest, 0.0
    before, after = _above_noise(first, area), _above_noise(spectrum, area)
    return residual, strongest, min(after * (1 + _DISTRUST * after / before), _MOST_LEFT * before)


@part_of_compiled
def _rim_cells(residual: Plane, rim: Array) -> tuple[Plane, float, float]:
    """Return the rim less its mean, summed in cells, with its area and that mean.

    The cells are scaled so that their Fourier transform is a wave's amplitude.
    """
    bands = np.zeros((2, ROWS // CELL, COLUMNS), np.float32)
    total, area = np.float32(0), np.float32(1)
    for row in range(ROWS):
        for column in range(COLUMNS):
            weight = np.float32(rim[row, column])
            bands[0, row // CELL, column] += weight * residual[row, column]
            bands[1, row // CELL, column] += weight
            total, area = total + weight * residual[row, column], area + weight
    mean, scale = total / area, np.float32(2) / area
    cells = np.empty((ROWS // CELL, COLUMNS // CELL), np.float32)
    for row in range(len(cells)):
        for cell in range(COLUMNS // CELL):
            total = np.float32(0)
            for step in range(CELL):
                column = cell * CELL + step
                total += bands[0, row, column] - mean * bands[1, row, column]
            cells[row, cell] = total * scale
    return cells, float(area), float(mean)


@part_of_compiled
def _spectrum(cells: Plane) -> Plane:
    """Return each coarse wave's amplitude. Those that rise and that fall share their parts."""
    parts = _product(_COARSE_DOWN, _product(cells, _COARSE_ACROSS))
    count = len(parts) // 2
    spectrum = np.empty((2 * count - 1, count), np.float32)
    for down in range(count):
        for across in range(count):
            cos = complex(parts[down, 2 * across], parts[down, 2 * across + 1])
            sin = complex(-parts[count + down, 2 * across + 1], parts[count + down, 2 * across])
            for side, wave in (-down, cos - sin), (down, cos + sin):
                size = np.sqrt(wave.real * wave.real + wave.imag * wave.imag)
                spectrum[count - 1 + side, across] = size if _SHORT_ENOUGH[down, across] else 0
    return spectrum


@part_of_compiled
def _nearby_wave(cells: Plane, row: int, column: int) -> tuple[Plane, Plane]:
    """Return the strongest wave around a coarse one, as its factors down and across."""
    top, left = max((row - 1) * _STRIDE, 0), _ZERO + (column - 1) * _STRIDE
    downs, acrosses = _K[top : top + 2 * _STRIDE], _K[left : left + 2 * _STRIDE]
    lines = _product(_waves(downs, CELL, len(cells)), cells)
    parts = _product(lines, _waves(acrosses, CELL, cells.shape[1]).T.copy())
    powers = np.empty((len(downs), len(acrosses)), np.float32)
    for down in range(len(downs)):
        for across in range(len(acrosses)):
            real = parts[2 * down, 2 * across] - parts[2 * down + 1, 2 * across + 1]
            imaginary = parts[2 * down, 2 * across + 1] + parts[2 * down + 1, 2 * across]
            powers[down, across] = real * real + imaginary * imaginary
    row, column, _ = _highest(powers)
    return _waves(downs[row : row + 1], 1, ROWS), _waves(acrosses[column : column + 1], 1, COLUMNS)


@part_of_compiled
def _waves(wavenumbers: Floats, step: int, count: int) -> Plane:
    """Return exp(−ikx) at so many pixels: for each k, a row of real and one of imaginary parts."""
    waves = np.empty((2 * len(wavenumbers), count), np.float32)
    for index in range(len(wavenumbers)):
        wave, turn = 1 + 0j, cmath.rect(1.0, -wavenumbers[index] * step)
        for at in range(count):
            waves[2 * index, at], waves[2 * index + 1, at] = wave.real, wave.imag
            wave *= turn
    return waves


@part_of_compiled
def _product(left: Plane, right: Plane) -> Plane:
    """numba's own product of matrices needs scipy, which is slow to import."""
    out = np.zeros((len(left), right.shape[1]), np.float32)
    for row in range(len(left)):
        for inner in range(len(right)):
            factor = left[row, inner]
            for column in range(right.shape[1]):
                out[row, column] += factor * right[inner, column]
    return out


@part_of_compiled
def _highest(values: Plane) -> tuple[int, int, float]:
    """Return its row and column too."""
    best = 0, 0, -math.inf
    for row in range(len(values)):
        for column in range(values.shape[1]):
            if values[row, column] > best[2]:
                best = row, column, np.float64(values[row, column])
    return best


@part_of_compiled
def _above_noise(spectrum: Plane, area: float) -> float:
    """Return the amplitude of one wave with all the power that white noise does not explain."""
    sample, power = spectrum[::3, ::3].copy().ravel(), np.float32(0)
    for amplitude in spectrum.flat:
        power += amplitude * amplitude
    # The median power of white noise is ln 2 times its mean.
    white = ranked(sample, len(sample) // 2) ** 2 / math.log(2)
    return math.sqrt(max(float(power) / spectrum.size - white, 1e-12) * area / 2) / CELL


@part_of_compiled
def _amplitude(
    residual: Plane, rim: Array, mean: float, area: float, down: Plane, across: Plane
) -> tuple[complex, float]:
    """Return a wave's amplitude in the rim, and that times its least in a quarter of the rim."""
    quarters, areas, level = np.zeros(4, np.complex128), np.ones(4), np.float32(mean)
    for row in range(ROWS):
        for side in range(2):
            real = imaginary = seen = np.float32(0)
            for step in range(COLUMNS // 2):
                column = np.uintp(side * (COLUMNS // 2) + step)
                value = (residual[row, column] - level) * np.float32(rim[row, column])
                real, imaginary = (
                    real + value * across[0, column],
                    imaginary + value * across[1, column],
                )
                seen += np.float32(rim[row, column])
            quarter = row // (ROWS // 2) * 2 + side
            quarters[quarter] += 2 * complex(down[0, row], down[1, row]) * complex(real, imaginary)
            areas[quarter] += seen
    amplitude, weakest = (quarters[0] + quarters[1] + quarters[2] + quarters[3]) / area, math.inf
    for quarter in range(4):
        weakest = min(weakest, (quarters[quarter] * amplitude.conjugate()).real / areas[quarter])
    return amplitude, weakest


@part_of_compiled
def _less_wave(
    residual: Plane, measured: Array, amplitude: complex, down: Plane, across: Plane
) -> Plane:
    cleaned = np.empty((ROWS, COLUMNS), np.float32)
    for row in range(ROWS):
        factor = np.complex64(complex(down[0, row], down[1, row]) * amplitude.conjugate())
        for column in range(COLUMNS):
            wave = factor.real * across[0, column] - factor.imag * across[1, column]
            cleaned[row, column] = residual[row, column] - wave * np.float32(measured[row, column])
    return cleaned
