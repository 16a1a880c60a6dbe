"""Princeton Instruments' .spe, versions 2 and 3.

imageio knows the header's layout. Its own reading needs a file on disk, drops the frames of a file
that is cut off, and would take the time stamps between frames for pixels.
"""

import struct

import numpy as np
from imageio.plugins.spe import Spec

from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.budget import PixelBudget, check_entry_count

# LightField can follow each frame with a few numbers of 8 bytes: its times, count and gate.
_MOST_STAMP_BYTES = 64


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    count, rows, columns = (int(_field(data, name)) for name in ("NumFrames", "ydim", "xdim"))
    dtype = np.dtype(str(Spec.dtypes[int(_field(data, "datatype"))])).newbyteorder("<")
    check_entry_count(count)
    budget.spend(count * rows * columns)
    stride = frame_bytes = rows * columns * dtype.itemsize
    if _field(data, "file_header_ver") >= 3 and (footer := _field(data, "xml_footer_offset")):
        stride = (int(footer) - Spec.data_start) // count
    if stride < frame_bytes:
        raise ValueError("a frame is missing")
    if stride > frame_bytes + _MOST_STAMP_BYTES:
        raise UnreadableImageError(
            "The .spe file holds several regions of the sensor. Export the one with the atoms."
        )
    strides = stride, columns * dtype.itemsize, dtype.itemsize
    values: Array = np.ndarray((count, rows, columns), dtype, data, Spec.data_start, strides)
    return values[0] if count == 1 else values


def _field(data: bytes, name: str) -> float:
    offset, layout = Spec.basic[name]
    return float(struct.unpack_from(layout, data, offset)[0])
