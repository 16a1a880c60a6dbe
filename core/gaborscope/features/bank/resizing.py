"""From a shot of any size and numeric type to the image that the bank filters."""

import math

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.bank.filters import Shape

# Past this many source pixels a working pixel, rows and columns are skipped to bound the time.
MOST_SAMPLES_A_SIDE = 16


def resized(frame: Array, size: Shape) -> tuple[Plane, float]:
    """Return the frame at `size`, divided by its largest magnitude, and that magnitude.

    Pixels that are not finite take the mean of the others.
    """
    from PIL import Image

    values = _sampled(frame, size).astype(np.float64)
    missing = ~np.isfinite(values)
    values[missing] = 0.0
    peak = float(max(values.max(), -values.min()))
    plane = (values / (peak or 1.0)).astype(np.float32)
    if missing.any() and not missing.all():
        plane[missing] = plane[~missing].mean()
    picture = Image.fromarray(plane).resize(size[::-1], Image.Resampling.BICUBIC)
    return np.asarray(picture), peak


def missing_share(frame: Array, size: Shape) -> float:
    """Return the share of the pixels that `resized` has to make up."""
    return 1 - float(np.isfinite(_sampled(frame, size)).mean()) if frame.dtype.kind == "f" else 0.0


def _sampled(frame: Array, size: Shape) -> Array:
    down, across = (
        math.ceil(side / (MOST_SAMPLES_A_SIDE * target))
        for side, target in zip(frame.shape, size, strict=True)
    )
    return frame[down // 2 :: down, across // 2 :: across]
