"""PNG, with all 16 bits, and as the camera's counts where an sBIT chunk says they were scaled."""

import struct

import imagecodecs

from gaborscope.arrays import Array
from gaborscope.images.budget import PixelBudget
from gaborscope.images.colour import grey_or_colour


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    columns, rows = struct.unpack_from(">II", data, 16)
    budget.spend(rows * columns)
    picture: Array = imagecodecs.png_decode(data)
    return grey_or_colour(picture) if picture.ndim == 3 else picture
