"""Removing interference fringes.

An excitation fades with the density and a fringe does not. So fringes are found in the thin rim
of the cloud and beyond it, where an excitation cannot be, and subtracted everywhere.
"""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.geometry import CELL, COLUMNS, ROWS
from gaborscope.jit import compiled

# Weaker fringes than this, in optical depth, can neither pass for an excitation nor hide one.
_FAINTEST = 0.03
_STRONG = 0.05
_MOST_WAVES = 5
# A fringe has at least this share of its amplitude in each quarter of the rim.
_ALL_AROUND = 0.25

# Wavenumbers up to the cells' limit. Every eighth is searched, then those around the best.
_STRIDE = 8
_K = np.arange(-256, 257) * math.pi / 256 / CELL
_ZERO = len(_K) // 2
_WAVES = np.exp(-1j * np.outer(_K, np.arange(COLUMNS))).astype(np.complex64)
_DOWN, _ACROSS = _WAVES[:, :ROWS:CELL].copy(), _WAVES[:, ::CELL].copy()
_COARSE_DOWN = _DOWN[::_STRIDE].copy()
_COARSE_ACROSS = _ACROSS[_ZERO::_STRIDE].T.copy().view(np.float32)
# Longer waves are the cloud's own misfit.
_SHORT_ENOUGH = (np.hypot(_K[::_STRIDE, np.newaxis], _K[_ZERO::_STRIDE]) > 0.09).astype(np.float32)


class Fringes(NamedTuple):
    """Amplitudes are optical depths. A few plane waves cannot remove curved fringes."""

    cleaned: Plane
    strongest: float
    remaining: float


def remove_fringes(residual: Plane, measured: Plane, rim: Plane) -> Fringes:
    """Subtract the strongest plane waves from the `measured` pixels of `residual`."""
    strongest, spectra = 0.0, []
    for _ in range(_MOST_WAVES):
        cells, area, mean = _rim_cells(residual, rim)
        spectra.append(np.abs(_COARSE_DOWN @ (cells @ _COARSE_ACROSS).view("c8")) * _SHORT_ENOUGH)
        wave = _strongest_wave(cells, spectra[-1])
        if wave is None:
            break
        # A cell's mean weakens a fine wave, so its true amplitude comes from the pixels.
        down, across = _WAVES[wave[0], :ROWS], _WAVES[wave[1]]
        amplitude, weakest = _amplitude(residual, rim, mean, area, down, across)
        strongest = max(strongest, abs(amplitude))
        # An excitation near the rim shows on one side alone.
        if abs(amplitude) < _FAINTEST or weakest < _ALL_AROUND * abs(amplitude) ** 2:
            break
        residual = _less_wave(residual, measured, amplitude, down, across)
    if max(strongest, spectra[0].max()) < _STRONG:
        return Fringes(residual, strongest, 0.0)
    before, after = _above_noise(spectra[0], area), _above_noise(spectra[-1], area)
    # Waves that explain the rim poorly may do no good at all in the core.
    return Fringes(residual, strongest, min(after * (1 + 3 * after / before), 1.2 * before))


@compiled
def _rim_cells(residual: Plane, rim: Plane) -> tuple[Plane, float, float]:
    """Return the rim less its mean, summed in cells, with its area and that mean.

    The cells are scaled so that their Fourier transform is a wave's amplitude.
    """
    total, area = np.float32(0), np.float32(1)
    for row in range(ROWS):
        for column in range(COLUMNS):
            total += residual[row, column] * rim[row, column]
            area += rim[row, column]
    mean, scale = total / area, np.float32(2) / area
    cells = np.empty((ROWS // CELL, COLUMNS // CELL), np.float32)
    sums = np.empty(COLUMNS, np.float32)
    for row in range(len(cells)):
        for column in range(COLUMNS):
            total = np.float32(0)
            for line in range(CELL):
                pixel = row * CELL + line, column
                total += (residual[pixel] - mean) * rim[pixel]
            sums[column] = total * scale
        for cell in range(COLUMNS // CELL):
            total = np.float32(0)
            for column in range(CELL):
                total += sums[cell * CELL + column]
            cells[row, cell] = total
    return cells, float(area), float(mean)


def _strongest_wave(cells: Plane, coarse: Plane) -> tuple[int, int] | None:
    """Return the indices of its wavenumbers down and across, unless it is too faint."""
    row, column = divmod(int(coarse.argmax()), len(coarse[0]))
    if coarse[row, column] < _FAINTEST * 0.7:
        return None
    top, left = max((row - 1) * _STRIDE, 0), _ZERO + (column - 1) * _STRIDE
    fine = np.abs(_DOWN[top : top + 2 * _STRIDE] @ cells @ _ACROSS[left : left + 2 * _STRIDE].T)
    row, column = divmod(int(fine.argmax()), fine.shape[1])
    return top + row, left + column


def _above_noise(spectrum: Plane, area: float) -> float:
    """Return the amplitude of one wave with all the power that white noise does not explain."""
    sample = np.sort(spectrum[::3, ::3], axis=None)
    # The median power of white noise is ln 2 times its mean.
    white = sample[len(sample) // 2] ** 2 / math.log(2)
    excess = np.vdot(spectrum, spectrum) / spectrum.size - white
    return math.sqrt(max(excess, 1e-12) * area / 2) / CELL


@compiled
def _amplitude(
    residual: Plane, rim: Plane, mean: float, area: float, down: Array, across: Array
) -> tuple[complex, float]:
    """Return a wave's amplitude in the rim, and that times its least in a quarter of the rim."""
    quarters, areas, level = np.zeros(4, np.complex128), np.ones(4), np.float32(mean)
    cos, sin = np.ascontiguousarray(across.real), np.ascontiguousarray(across.imag)
    for row in range(ROWS):
        for side in range(2):
            real = imaginary = seen = np.float32(0)
            for step in range(COLUMNS // 2):
                column = np.uintp(side * (COLUMNS // 2) + step)
                value = (residual[row, column] - level) * rim[row, column]
                real, imaginary = real + value * cos[column], imaginary + value * sin[column]
                seen += rim[row, column]
            quarter = row // (ROWS // 2) * 2 + side
            quarters[quarter] += 2 * down[row] * complex(real, imaginary)
            areas[quarter] += seen
    amplitude, weakest = (quarters[0] + quarters[1] + quarters[2] + quarters[3]) / area, math.inf
    for quarter in range(4):
        weakest = min(weakest, (quarters[quarter] * amplitude.conjugate()).real / areas[quarter])
    return amplitude, weakest


@compiled
def _less_wave(
    residual: Plane, measured: Plane, amplitude: complex, down: Array, across: Array
) -> Plane:
    cleaned = np.empty((ROWS, COLUMNS), np.float32)
    cos, sin = np.ascontiguousarray(across.real), np.ascontiguousarray(across.imag)
    for row in range(ROWS):
        factor = np.complex64(down[row] * amplitude.conjugate())
        for column in range(COLUMNS):
            wave = factor.real * cos[column] - factor.imag * sin[column]
            cleaned[row, column] = residual[row, column] - wave * measured[row, column]
    return cleaned
