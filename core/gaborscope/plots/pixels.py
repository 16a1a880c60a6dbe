"""Images as coloured pixels. Nothing here needs matplotlib."""

import io
from typing import TYPE_CHECKING

import numpy as np

from gaborscope.arrays import Array

if TYPE_CHECKING:
    from gaborscope.features.recipe import Recipe

# From no atoms to the densest: the brightness rises steadily, so a dip reads as dark.
_CLOUD = np.array(
    [(8, 8, 20), (62, 18, 110), (150, 42, 122), (232, 88, 88), (252, 170, 110), (252, 250, 200)]
)
_GREYS = np.array([(0, 0, 0), (255, 255, 255)])
# The densest colour is reached at this percentile, so that a few hot pixels do not dim the cloud.
_BRIGHTEST = 99.7


def cloud_colours(depth: Array) -> Array:
    """Return 8-bit red, green and blue for an optical depth."""
    return _ramp(depth, 0, float(np.percentile(depth, _BRIGHTEST)), _CLOUD)


def image_colours(image: Array) -> Array:
    """Return 8-bit red, green and blue for a grey or colour image, with its contrast stretched."""
    image = np.nan_to_num(image.astype(float), posinf=0, neginf=0)
    colours = _ramp(image, image.min(), image.max(), _GREYS)
    return colours if image.ndim == 2 else colours[..., 0]


def thumbnail(image: Array, recipe: "Recipe") -> bytes:
    """Return a PNG of a reading's image, with its top up. A cloud's top is its higher rows."""
    return as_png(image, recipe.reads_clouds)


def as_png(image: Array, is_cloud: bool) -> bytes:
    from PIL import Image

    picture = io.BytesIO()
    colours = cloud_colours(image)[::-1] if is_cloud else image_colours(image)
    Image.fromarray(colours).save(picture, "png", compress_level=1)
    return picture.getvalue()


def _ramp(values: Array, low: float, high: float, stops: Array) -> Array:
    levels = np.linspace(0, 1, 256)
    palette = np.column_stack([np.interp(levels, np.linspace(0, 1, len(c)), c) for c in stops.T])
    shares = np.clip((values.astype(float) - low) / ((high - low) or 1), 0, 1)
    colours: Array = palette.astype(np.uint8)[(shares * 255).astype(np.uint8)]
    return colours
