"""What a frame's values say of their origin: a lost sign, or a colour mosaic."""

import math
from operator import is_

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.jit import compiled

# Values that have wrapped lie at both ends of their type, so they span this much of its range.
_NEARLY_FULL = 0.75
# Signed noise wraps in nearly half of the background. Fewer such values are hot pixels.
_LEAST_WRAPPED_SHARE = 0.01
# A mosaic's colours differ by more than this ratio in a probe of one wavelength.
_MOSAIC_CONTRAST = 1.25
# They are compared at this quantile, in so many cells along the longer side.
_BRIGHT, _MOSAIC_CELLS = 0.95, 24


def with_true_sign(frames: tuple[Array, ...], step: int, from_camera: bool) -> tuple[Array, ...]:
    """Undo the reading of unsigned integers as signed, or the reverse, also if now floats.

    Either mistake leaves jumps by nearly the type's whole range, which the right reading lacks.
    Return no frames if all are right as they are.
    """
    # An odd step sees every colour of a mosaic.
    mended = tuple([_unwrapped(frame, step | 1, from_camera) for frame in frames])
    return () if all(map(is_, mended, frames)) else mended


def _unwrapped(frame: Array, step: int, from_camera: bool) -> Array:
    if frame.item(len(frame) // 2, frame.shape[1] // 2) % 1 > 0:
        return frame
    low, high = float(frame[::step].min()), float(frame[::step].max())
    samples = frame[::step, ::step]
    # Light that is everywhere above half the range shows no jump, but no camera counts below zero.
    if from_camera and -(2**15) <= low <= high < -(2**7) and _are_whole(samples):
        return _shifted(frame, frame < 0, 2**16)
    for period in (2**8, 2**16, 2**32):
        if _NEARLY_FULL * period < high - low < period and _are_whole(samples):
            jumps = _jumps(samples, period)
            if not jumps:
                break
            edge, shift = (0, period) if low < 0 else (period / 2, -period)
            wrapped = (samples < edge) == (low < 0)
            mended = _jumps(_shifted(samples, wrapped, shift), period)
            is_common = low < 0 or wrapped.mean() > _LEAST_WRAPPED_SHARE
            fits_type = -period / 2 <= low and high < (period / 2 if low < 0 else period)
            if fits_type and is_common and 2 * mended < jumps:
                return _shifted(frame, (frame < edge) == (low < 0), shift)
    return frame


def _are_whole(samples: Array) -> bool:
    return samples.dtype.kind != "f" or bool((samples == samples.round()).all())


def _shifted(values: Array, wrapped: Array, shift: int) -> Array:
    shifted: Array = values.astype(np.float32 if abs(shift) <= 2**16 else np.float64)
    shifted[wrapped] += shift
    return shifted


def _jumps(samples: Array, period: int) -> int:
    return _steps_above(samples.astype(float, "C"), period / 2)


@compiled
def _steps_above(samples: Floats, size: float) -> int:
    count = 0
    for row in range(len(samples)):
        for column in range(samples.shape[1] - 1):
            count += abs(samples[row, column + 1] - samples[row, column]) > size
    return count


def is_mosaic(light: Array, dark_level: float) -> bool:
    """Tell whether the pixels of each 2 x 2 cell differ in gain, as in a colour camera."""
    step = 2 * math.ceil(max(light.shape) / _MOSAIC_CELLS / 2)
    starts = slice(0, -1, step), slice(1, None, step)
    levels = np.array([light[y, x] for y in starts for x in starts], float).reshape(4, -1)
    levels.sort()
    bright = levels[:, int(_BRIGHT * levels.shape[1])] - dark_level
    return bool(bright.max() > _MOSAIC_CONTRAST * bright.min() > -math.inf)
