"""NumPy's .npy, read as a view of the file's own bytes. numpy parses the header.

`numpy.load` would parse it again after our check of the size, and copy the values. That takes
0.25 ms more for a crop.
"""

import io
import math
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.lib import format as npy_format

from gaborscope.arrays import Array, ProcessedImage
from gaborscope.errors import UnreadableImageError
from gaborscope.images.budget import PixelBudget

LONGEST_HEADER = 4096
# It follows the values, where NumPy and other readers do not look.
_PROCESSED = b"processed by gaborscope"


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Literal["C", "F"]
    length: int

    @property
    def holds_numbers(self) -> bool:
        return self.dtype.kind in "buif"

    @property
    def file_length(self) -> int:
        return self.length + math.prod(self.shape) * self.dtype.itemsize

    def view(self, data: bytes | memoryview) -> Array:
        values = np.frombuffer(data, self.dtype, math.prod(self.shape), self.length)
        return values.reshape(self.shape, order=self.order)


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    header = read_header(data)
    if not header.holds_numbers:
        raise UnreadableImageError(
            "The .npy file holds objects, records, text or complex values. "
            "Save a plain array of real numbers, or named frames with numpy.savez."
        )
    budget.spend(math.prod(header.shape))
    values = header.view(data)
    return (
        values.view(ProcessedImage) if data.startswith(_PROCESSED, header.file_length) else values
    )


def processed_file(image: Array) -> bytes:
    """Return an .npy file that is read back as a `ProcessedImage`."""
    file = io.BytesIO()
    np.save(file, image)
    return file.getvalue() + _PROCESSED


def read_header(data: bytes) -> Header:
    """Byte 6 is the version. From byte 8 comes the length: 2 bytes in version 1, and else 4."""
    start = 10 if data[6] == 1 else 12
    end = start + int.from_bytes(data[8:start], "little")
    return _parsed(data[: min(end, LONGEST_HEADER)])


@lru_cache(maxsize=128)
def _parsed(header: bytes) -> Header:
    """Parse once: a camera sends the same header with every shot. That saves 0.1 ms."""
    stream = io.BytesIO(header)
    major, _ = npy_format.read_magic(stream)
    parse = npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0
    shape, fortran_order, dtype = parse(stream)
    if any(side < 0 for side in shape):
        raise ValueError("negative size")
    return Header(shape, dtype, "F" if fortran_order else "C", len(header))
