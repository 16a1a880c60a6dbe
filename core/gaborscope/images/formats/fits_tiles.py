"""Tile-compressed FITS. astropy's codecs trust the file, so this runs in a child process."""

import io
import math

import numpy as np
from astropy.io import fits

from gaborscope.arrays import Array
from gaborscope.images.budget import PixelBudget


def read(data: bytes, select: str, budget: PixelBudget) -> Array:
    """Return the unscaled values of the unit whose index is `select`."""
    with fits.open(io.BytesIO(data), do_not_scale_image_data=True) as units:
        unit = units[int(select)]
        budget.spend(math.prod(unit.shape))
        return np.asarray(unit.data)
