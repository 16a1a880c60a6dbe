"""TIFF."""

import io

import numpy as np
from tifffile import TiffFile

from gaborscope.arrays import Array
from gaborscope.images.budget import PixelBudget


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    with TiffFile(io.BytesIO(data)) as file:
        budget.spend(sum(series.size for series in file.series))
        arrays = [series.asarray() for series in file.series]
        return arrays[0] if len(arrays) == 1 else np.stack(arrays)
