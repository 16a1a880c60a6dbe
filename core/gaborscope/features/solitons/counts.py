"""What a frame's values say of their origin: a lost sign, a colour mosaic, or unprocessed light."""

import math

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.jit import compiled

# Signed noise wraps in nearly half of the background. Fewer such values are hot pixels.
_LEAST_WRAPPED_SHARE = 0.01
# A mosaic's colours differ by more than this ratio in a probe of one wavelength.
_MOSAIC_CONTRAST = 1.25
# Bands of brightness, as shares of the height above the background.
_DIM, _MIDDLE, _TOP = (-math.inf, 0.1), (0.3, 0.65), (0.65, math.inf)
# A background with this share of zeros is cut off, and has lost its noise. The band above it
# stands in, where an optical depth's variance is higher by about this factor.
_CUT_OFF_SHARE, _DIM_ABOVE_ZERO, _GROWTH_TO_THERE = 0.05, (0.05, 0.2), 1.15
# As a share of the height: the shot noise of a million photons, more than any pixel holds.
_LEAST_SHOT_NOISE = 0.001
_FEWEST_SAMPLES = 30
# Relative, from one sample: twice the scatter of a normal number's size over its mean.
_ERROR_OF_VARIANCE = 1.5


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
            edge, shift = (0, period) if low < 0 else (period / 2, -period)
            wrapped = (samples < edge) == (low < 0)
            mended = _jumps(_shifted(samples, wrapped, shift), period)
            is_common = low < 0 or wrapped.mean() > _LEAST_WRAPPED_SHARE
            fits_type = -period / 2 <= low and high < (period / 2 if low < 0 else period)
            if fits_type and is_common and 2 * mended < _jumps(samples.astype(float), period):
                return _shifted(frame, (frame < edge) == (low < 0), shift)
    return frame


def _are_whole(samples: Array) -> bool:
    return samples.dtype.kind != "f" or bool((samples == samples.round()).all())


def _shifted(values: Array, wrapped: Array, shift: int) -> Array:
    shifted: Array = values.astype(np.float32 if abs(shift) <= 2**16 else np.float64)
    shifted[wrapped] += shift
    return shifted


def _jumps(samples: Array, period: int) -> int:
    return int(np.count_nonzero(np.abs(np.diff(samples)) > period / 2))


def is_mosaic(light: Array, dark_level: float) -> bool:
    """Tell whether the pixels of each 2 x 2 cell differ in gain, as in a colour camera."""
    levels = np.sort(_patches(light, 2 * math.ceil(max(light.shape) / 48), 2).reshape(4, -1))
    bright = levels[:, levels.shape[1] * 19 // 20] - dark_level
    return bool(bright.max() > _MOSAIC_CONTRAST * bright.min() > -math.inf)


def noise_growth(frame: Array, step: int, base: float, height: float) -> float:
    """Return the variance at half the brightness over that of the background, if it keeps growing.

    Two standard errors are taken off, since the few pixels of a small cloud prove nothing.
    The result is 0 for a picture that has no such noise.
    """
    noise, means, zeros = _scatter(_patches(frame, max(step, 3), 3).reshape(3, 3, -1))
    levels, is_cut_off = (means - base) / height, zeros > _CUT_OFF_SHARE
    bands = [
        noise[(low < levels) & (levels < high)]
        for low, high in (_DIM_ABOVE_ZERO if is_cut_off else _DIM, _MIDDLE, _TOP)
    ]
    dim, middle, top = map(_typical, bands)
    if not (dim > 0 and middle > _LEAST_SHOT_NOISE * height) or top < middle:
        return 0.0
    error = _ERROR_OF_VARIANCE * math.sqrt(1 / len(bands[0]) + 1 / len(bands[1]))
    return (middle / dim) ** 2 * (_GROWTH_TO_THERE if is_cut_off else 1) / (1 + 2 * error)


@compiled
def _scatter(patches: Floats) -> tuple[Floats, Floats, float]:
    """Return the noise and the mean of each 3 x 3 patch that has any noise, and the share of zeros.

    A second difference along both axes is blind to all but the pixels' own scatter.
    """
    weights, count = (1.0, -2.0, 1.0), patches.shape[2]
    noise, means, kept, zeros = np.empty(count), np.empty(count), 0, 0
    for patch in range(count):
        difference, total, blanks = 0.0, 0.0, 0
        for row in range(3):
            for column in range(3):
                value = patches[row, column, patch]
                difference += weights[row] * weights[column] * value
                total, blanks = total + value, blanks + (value == 0)
        zeros += blanks
        if blanks == 0 and 0 < abs(difference) < math.inf:
            noise[kept], means[kept], kept = abs(difference) / 6, total / 9, kept + 1
    return noise[:kept], means[:kept], zeros / patches.size


def _patches(frame: Array, step: int, size: int) -> Floats:
    """Return the square of pixels at every `step`-th row and column, on the first two axes."""
    squares = np.lib.stride_tricks.sliding_window_view(frame, (size, size))[::step, ::step]
    return squares.transpose(2, 3, 0, 1).astype(float, "C")


def _typical(noise: Floats) -> float:
    """Return a mean that ignores hot pixels, or NaN if there are too few to tell."""
    if len(noise) < _FEWEST_SAMPLES:
        return math.nan
    return float(np.sort(noise)[: len(noise) * 9 // 10].mean())
