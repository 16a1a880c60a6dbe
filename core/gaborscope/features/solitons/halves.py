"""The dip in each half of the cloud, seen through Gabor filters alone.

Each half gets the pair of filters that answers it most strongly: an even one for the dip with its
shoulders, and an odd one for its lopsidedness. No curve is fitted.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.geometry import COLUMNS, ROWS
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.hat import SKEW_BOUND

_REACH = 15
_SHIFTS = np.linspace(-3.0, 3.0, 25)
_SCALES = np.geomspace(2.6, 6.5, 13)
# Envelopes in units of the scale, and wavenumbers in its inverse.
_EVEN_ENVELOPES, _EVEN_WAVENUMBER = np.array([1.3, 1.45, 1.6]), 1.5
_ODD_ENVELOPE, _ODD_WAVENUMBER = 1.1, 0.6


class Half(NamedTuple):
    """`depth` is the even response, and `lopsidedness` the odd one over that and its scale."""

    depth: float
    shift: float
    lopsidedness: float


class Halves(NamedTuple):
    top: Half
    bottom: Half


@cache
def _filters() -> tuple[Floats, Floats, Floats]:
    """Return unit even and odd filters, the norms that they had, and each one's shift and scale."""
    grid = np.meshgrid(_SHIFTS, _SCALES, _EVEN_ENVELOPES)
    shift, scale, envelope = (axis.reshape(-1, 1) for axis in grid)
    u = (np.arange(-_REACH, _REACH + 1) - shift) / scale
    even = np.exp(-0.5 * (u / envelope) ** 2) * np.cos(_EVEN_WAVENUMBER * u)
    odd = np.exp(-0.5 * (u / _ODD_ENVELOPE) ** 2) * np.sin(_ODD_WAVENUMBER * u) / _ODD_WAVENUMBER
    pairs = np.stack([even, odd])
    pairs -= pairs.mean(axis=-1, keepdims=True)
    norms = np.linalg.norm(pairs, axis=-1)
    return pairs / norms[..., np.newaxis], norms, np.hstack([shift, scale])


def filter_halves(crop: Crop, column: int) -> Halves:
    """Find the dip's centre in the whole cloud near `column`, then measure each half around it."""
    sums = np.zeros((2, COLUMNS + 4 * _REACH))
    sums[:, 2 * _REACH : -2 * _REACH] = crop.excess.reshape(2, ROWS // 2, COLUMNS).sum(axis=1)
    column += 2 * _REACH
    column += round(_measure(sums.sum(axis=0), column).shift)
    return Halves(_measure(sums[1], column), _measure(sums[0], column))


def _measure(sums: Floats, column: int) -> Half:
    filters, norms, settings = _filters()
    even, odd = filters @ -sums[column - _REACH : column + _REACH + 1]
    # Blend the pair no further than NIST's hat may be skewed, or a step would win as a dip.
    limit = SKEW_BOUND * norms[1] / norms[0]
    blend = np.clip(odd / np.maximum(even, 1e-9), -limit, limit)
    response = (even + blend * odd) / np.sqrt(1 + blend**2)
    best = int(response.argmax())
    depth = response[best] / np.sqrt(1 + blend[best] ** 2) / norms[0, best]
    shift, scale = settings[best]
    return Half(max(depth, 0.1), shift, SKEW_BOUND * blend[best] / limit[best] / scale)
