"""Andor's .sif. The library parses the header, and can loop on a damaged one: a child runs it."""

import io
import math

import numpy as np

# The public call needs a file on disk, and takes its memory before we could check the size.
from sif_parser._sif_open import _open as parse_header

from gaborscope.arrays import Array, with_pixel_aspect
from gaborscope.images.budget import PixelBudget, check_entry_count


class _EndingFile(io.BytesIO):
    """The library would wait for ever for the end of a word that is cut off."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size and not data:
            raise EOFError
        return data


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    _, (columns, rows), count, header = parse_header(_EndingFile(data))
    check_entry_count(count)
    if min(count, rows, columns) < 0:
        raise ValueError("negative size")
    shape = (count, rows, columns) if count != 1 else (rows, columns)
    budget.spend(math.prod(shape))
    values = np.frombuffer(data, "<f4", math.prod(shape), header["offset"]).reshape(shape)
    return with_pixel_aspect(values, header["ybin"] / header["xbin"])
