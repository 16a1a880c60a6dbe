"""The Gabor Quad Transform: the filter that answers an excitation most strongly, and its response.

The norm of a response is a weighted sum of the image's power spectrum, and the filter is
separable. So two small matrix products score every filter, and only the winner is transformed back.
The filters pass few frequencies, and a matrix of just those is quicker than a padded FFT.
"""

import math
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.gabor import envelope_gain, wave_gain
from gaborscope.features.geometry import COLUMNS, ROWS
from gaborscope.jit import compiled, part_of_compiled

Search = Literal["full", "two_step"]

SIGMAS_X = np.linspace(3.0, 12.0, 19)
SIGMAS_Y = np.geomspace(8.0, 36.0, 16)
WAVENUMBERS = np.linspace(0.2, 0.65, 16)
# Without this a real cloud's broad misfit outweighs the excitation.
HIGH_PASS_SIGMA = 8.0
# The kernel is divided by (σx σy) to this power. With 1 or 1/2 the optimum is the grid's edge.
NORMALISATION = 0.75

# The dip is looked for this far from where the excitation was counted.
_NEAR = 7
# Periods long enough that the filters hardly wrap around, and bands wide enough for the smallest.
_PERIOD_Y, _PERIOD_X = 256, 208
_KY = 2 * math.pi / _PERIOD_Y * np.arange(-16, 17)
_NEGATIVE, _POSITIVE = 16, 56
_KX = 2 * math.pi / _PERIOD_X * np.arange(-_NEGATIVE, _POSITIVE)


class Filter(NamedTuple):
    """σx is across the stripe and σy along it, in pixels. The wave is in radians per pixel."""

    sigma_x: float
    sigma_y: float
    wavenumber: float


class Quadrants(NamedTuple):
    top_left: float
    top_right: float
    bottom_left: float
    bottom_right: float


class Response(NamedTuple):
    """The winning filter, the dip's column and row, and the response's norms around the dip."""

    filter: Filter
    x: int
    y: int
    quadrants: Quadrants


class _Basis(NamedTuple):
    rows: Array
    columns: Array
    rows_back: Array
    columns_back: Array
    gains_x: Array
    powers_y: Array
    powers_x: Array


@cache
def _basis() -> _Basis:
    # Gains along the stripe are even, so the real Hartley transform serves there.
    phases = np.outer(_KY, np.arange(ROWS))
    rows = ((np.cos(phases) + np.sin(phases)) / math.sqrt(_PERIOD_Y)).astype(np.float32)
    waves = (np.exp(-1j * np.outer(np.arange(COLUMNS), _KX)) / math.sqrt(_PERIOD_X)).astype("c8")
    sigma_x, sigma_y = SIGMAS_X[:, np.newaxis, np.newaxis], SIGMAS_Y[:, np.newaxis]
    gains_y: Array = envelope_gain(_KY, sigma_y) * sigma_y ** (1 - NORMALISATION)
    gains_x = wave_gain(_KX, sigma_x, WAVENUMBERS[:, np.newaxis])
    gains_x *= sigma_x ** (1 - NORMALISATION)
    gains_x = gains_x.reshape(-1, len(_KX)) * (1 - envelope_gain(_KX, HIGH_PASS_SIGMA))
    # Products that underflow in single precision are far slower.
    gains_y, gains_x = (
        np.where(abs(g) < 1e-6, 0, g).astype(np.float32) for g in (gains_y, gains_x)
    )
    rows_back = rows.T * gains_y[:, np.newaxis]
    # Complex numbers are multiplied as pairs of reals, for which BLAS has far quicker kernels.
    back = np.hstack([waves.conj().T, 1j * waves.conj().T]).copy().reshape(-1, COLUMNS).view("f4")
    # The image is real, so its negative frequencies mirror the positive ones.
    columns, powers_x = waves[:, _NEGATIVE:].copy().view("f4"), gains_x.T[_NEGATIVE:] ** 2
    powers_x[1 : _NEGATIVE + 1] += gains_x.T[_NEGATIVE - 1 :: -1] ** 2
    matrices = rows, columns, rows_back, back, gains_x, gains_y**2, powers_x
    return _Basis(*map(np.ascontiguousarray, matrices))


def quad_transform(residual: Plane, near_column: float, search: Search) -> Response:
    """Optimise the filter on a crop less its cloud, and measure the response around the dip."""
    basis = _basis()
    spectrum = basis.rows @ residual @ basis.columns
    along, across = _best(basis.powers_y @ _power(spectrum) @ basis.powers_x, search)
    sigma_x, wavenumber = divmod(across, len(WAVENUMBERS))
    best = Filter(SIGMAS_X.item(sigma_x), SIGMAS_Y.item(along), WAVENUMBERS.item(wavenumber))

    edge = round(best.sigma_x)
    reach = _NEAR + edge
    first = min(max(round(near_column) - reach, 0), COLUMNS - 2 * reach - 1)
    back = basis.columns_back[:, 2 * first : 2 * (first + 2 * reach + 1)]
    lines = _filtered(spectrum, basis.gains_x[across]) @ back
    response = (basis.rows_back[along] @ lines).view(np.complex64)
    x, y = _deepest(response, edge)
    return Response(best, first + x, y, quadrant_norms(response, x, y, best))


def _best(norms: Plane, search: Search) -> tuple[int, int]:
    """`norms` has a row for each σy, and a column for each σx and wavenumber."""
    if search == "full":
        return divmod(int(norms.argmax()), len(norms[0]))
    across = int(norms[-1].argmax())
    return int(norms[:, across].argmax()), across


def quadrant_norms(response: Array, x: int, y: int, size: Filter) -> Quadrants:
    """Return the L2 norm of the response in each quadrant within one σ of the dip.

    Top is the higher rows. The dip's own row and column are left out, so that mirroring the
    image swaps the quadrants exactly.
    """
    return Quadrants._make(_norms(response, x, y, round(size.sigma_x), round(size.sigma_y)))


@compiled
def _norms(response: Array, x: int, y: int, width: int, height: int) -> tuple[float, ...]:
    top, bottom = response[y + 1 : y + height + 1], response[max(y - height, 0) : y]
    left, right = slice(x - width, x), slice(x + 1, x + width + 1)
    return (
        _norm(top[:, left]),
        _norm(top[:, right]),
        _norm(bottom[:, left]),
        _norm(bottom[:, right]),
    )


@part_of_compiled
def _norm(response: Array) -> float:
    total = 0.0
    for value in response.flat:
        total += value.real**2 + value.imag**2
    return math.sqrt(total)


@compiled
def _power(spectrum: Plane) -> Plane:
    """A spectrum's columns are pairs of a real and an imaginary part."""
    power = np.empty((len(spectrum), _POSITIVE), np.float32)
    for row in range(len(spectrum)):
        for k in range(_POSITIVE):
            power[row, k] = spectrum[row, 2 * k] ** 2 + spectrum[row, 2 * k + 1] ** 2
    return power


@compiled
def _filtered(spectrum: Plane, gains: Plane) -> Plane:
    """Return the spectrum at all of _KX, times the gains."""
    out = np.empty((len(spectrum), 2 * len(gains)), np.float32)
    for row in range(len(spectrum)):
        for index in range(len(gains)):
            k, gain = abs(index - _NEGATIVE), gains[index]
            out[row, 2 * index] = gain * spectrum[row, 2 * k]
            out[row, 2 * index + 1] = (-gain if index < _NEGATIVE else gain) * spectrum[
                row, 2 * k + 1
            ]
    return out


@compiled
def _deepest(response: Array, edge: int) -> tuple[int, int]:
    """Return the column and row of the lowest real part, at least `edge` columns from the sides."""
    x, y, lowest = edge, 0, math.inf
    for row in range(len(response)):
        for column in range(edge, response.shape[1] - edge):
            if response[row, column].real < lowest:
                x, y, lowest = column, row, response[row, column].real
    return x, y
