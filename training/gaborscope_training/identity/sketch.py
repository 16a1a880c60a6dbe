"""A few numbers that two images share only if they differ by no more than the log's rounding.

Models store these numbers, so a change to how they are measured needs new names for the views.
"""

import hashlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from gaborscope.arrays import Array, Plane

_SUMS = 16
WIDTH = (_SUMS + 1) * 4
# The log rounds by up to 1/32,767 of the peak. That moves a sketch by about 2.3 such steps.
_TOLERANCE = 6 / 32_767


def sketch_of(image: Plane) -> Array:
    """Return, as WIDTH bytes, the peak's logarithm and sums of the pixels with random signs."""
    peak = max(float(np.abs(image).max()), float(np.finfo(np.float32).tiny))
    signed = np.pad(image.ravel() / peak * _signs(image.size), (0, -image.size % _SUMS))
    sums = signed.reshape(-1, _SUMS).sum(axis=0) / np.sqrt(image.size / _SUMS)
    return np.append(sums, np.log(peak)).astype("<f4").view(np.uint8)


def matching_sketches(sketches: Array) -> Iterator[tuple[int, int]]:
    points = np.nan_to_num(np.ascontiguousarray(sketches).view("<f4"))
    yield from KDTree(points).query_pairs(_TOLERANCE)


@lru_cache(maxsize=8)
def _signs(count: int) -> Array:
    """A hash gives the same signs for ever, which numpy's generators do not promise."""
    return np.frombuffer(hashlib.shake_128().digest(count), np.uint8) % 2 * 2.0 - 1
