"""Telling a grey picture that was saved with channels from one that has colour."""

import numpy as np

from gaborscope.arrays import Array, ColourImage


def grey_or_colour(picture: Array) -> Array:
    """Drop the alpha of (..., H, W, channels), and keep one channel if all are equal."""
    first = picture[..., 0]
    if picture.shape[-1] < 3 or all(
        np.array_equal(first, picture[..., channel], equal_nan=True) for channel in (1, 2)
    ):
        return np.ascontiguousarray(first)
    return picture[..., :3].view(ColourImage)
