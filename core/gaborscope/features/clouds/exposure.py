"""What a frame's values say of their origin: a lost sign, or a colour mosaic."""

import math

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.jit import compiled

# Signed noise wraps in nearly half of the background. Fewer such values are hot pixels.
_LEAST_WRAPPED_SHARE = 0.01
# A mosaic's colours differ by more than this ratio in a probe of one wavelength.
_MOSAIC_CONTRAST = 1.25


def with_true_sign(frame: Array, step: int, from_camera: bool) -> Array:
    """Undo the reading of unsigned integers as signed, or the reverse, also if now floats.

    Either mistake leaves jumps by nearly the type's whole range, which the right reading lacks.
    """
    if float(frame[len(frame) // 2, frame.shape[1] // 2]) % 1 > 0:
        return frame
    # An odd step sees every colour of a mosaic.
    samples = frame[:: step | 1, :: step | 1].copy()
    low, high = float(samples.min()), float(samples.max())
    # Light that is everywhere above half the range shows no jump, but no camera counts below zero.
    if from_camera and -(2**15) <= low <= high < -(2**7) and _are_whole(samples):
        return _shifted(frame, frame < 0, 2**16)
    for period in (2**8, 2**16, 2**32):
        if 0.75 * period < high - low < period and _are_whole(samples):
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
    step = 2 * math.ceil(max(light.shape) / 48)
    corners = light[:-1, :-1], light[:-1, 1:], light[1:, :-1], light[1:, 1:]
    levels = np.sort(np.array([each[::step, ::step] for each in corners], float).reshape(4, -1))
    bright = levels[:, levels.shape[1] * 19 // 20] - dark_level
    return bool(bright.max() > _MOSAIC_CONTRAST * bright.min() > -math.inf)
