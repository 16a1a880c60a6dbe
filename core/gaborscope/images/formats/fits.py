"""FITS images, scaled as their headers say. Row 0 is the first row stored.

astropy trusts a header's counts and a tile's codes, so this runs in a child process.
"""

import math
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from astropy.io import fits

from gaborscope.arrays import Array
from gaborscope.images.budget import MeteredFile, PixelBudget
from gaborscope.images.containers import StoredArray, read_contents

LONGEST_HEADERS = 4 << 20


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    contents: dict[str, StoredArray] = {}
    file = MeteredFile(data, LONGEST_HEADERS)
    with fits.open(file, do_not_scale_image_data=True) as units:
        # A loop over the units would end in silence at a broken header, and lose the dark frame.
        for index in count():
            unit = units[index]
            if unit.is_image:
                name = unit.name or f"HDU{index}"
                path = f"HDU{index}/{name}" if name in contents else name
                contents[path] = StoredArray(unit.shape or (0,), partial(_load, unit, budget))
            place = unit.fileinfo()
            if not data.startswith(b"XTENSION", place["datLoc"] + place["datSpan"]):
                break
        file.stop_metering()
        return read_contents(contents, select, budget)


def _load(unit: Any, budget: PixelBudget) -> Array:
    """astropy's own scaling would round to 32 bits, which loses steps beside a large BZERO."""
    scale, zero, blank = (unit.header.get(key) for key in ("BSCALE", "BZERO", "BLANK"))
    scale, zero = float(scale or 1), float(zero or 0)
    # The stored values are copied once, to flip their sign bit or to gather their tiles.
    budget.reserve(2 * math.prod(unit.shape) * abs(unit.header["BITPIX"]) // 8)
    stored: Array = np.empty(0) if unit.data is None else unit.data
    is_blank = stored == blank if blank is not None and stored.dtype.kind != "f" else np.False_
    if scale == 1 and not is_blank.any():
        if zero == 0:
            return stored
        if stored.dtype.kind == "i" and zero == -np.iinfo(stored.dtype).min:
            # FITS has no unsigned types. This offset stands for one, and flips only the sign bit.
            return np.asarray(stored.view(stored.dtype.str.replace("i", "u")) ^ int(zero))
    budget.reserve(stored.size * 9)  # a float, and the mask of blanks
    values: Array = np.multiply(stored, scale, dtype=np.float64)
    values += zero
    values[is_blank] = np.nan
    return values
