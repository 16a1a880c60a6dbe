"""Removing interference fringes.

An excitation fades with the density and a fringe does not. So fringes are found in the thin rim
of the cloud and beyond it, where an excitation cannot be, and subtracted everywhere.
"""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.solitons.geometry import CELL, COLUMNS, ROWS
from gaborscope.jit import compiled

# Weaker fringes than this, in optical depth, can neither pass for an excitation nor hide one.
_FAINTEST = 0.03
_STRONG = 0.05
_MOST_WAVES = 5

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
_ROW_HALVES = np.repeat(np.eye(2, dtype=np.float32), ROWS // 2, axis=1)
_COLUMN_HALVES = np.repeat(np.eye(2, dtype=np.float32), COLUMNS // 2, axis=0)


class Fringes(NamedTuple):
    """Amplitudes are optical depths. Some may remain: curved fringes are no few plane waves."""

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
        sample, areas = (residual - mean) * rim, _ROW_HALVES @ rim @ _COLUMN_HALVES + 1
        down, across = _WAVES[wave[0], :ROWS], _WAVES[wave[1]]
        sums = (sample @ (_COLUMN_HALVES * across[:, np.newaxis]).view(np.float32)).view("c8")
        quarters = (_ROW_HALVES * down) @ sums * 2
        amplitude = complex(quarters.sum()) / area
        strongest = max(strongest, abs(amplitude))
        # An excitation near the rim shows on one side alone.
        weakest = (quarters / areas * amplitude.conjugate()).real.min()
        if abs(amplitude) < _FAINTEST or weakest < 0.25 * abs(amplitude) ** 2:
            break
        residual = residual - _real_outer(down * amplitude.conjugate(), across) * measured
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


def _real_outer(down: Array, across: Array) -> Plane:
    """Return the real part of an outer product, without forming the imaginary part."""
    left, right = (vector.view(np.float32).reshape(-1, 2) for vector in (down, across.conj()))
    product: Plane = left @ right.T
    return product
