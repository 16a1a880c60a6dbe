"""LabVIEW's flattened arrays: big-endian, one int32 size for each axis, and then the elements.

The type is not stored. The length gives its width, and the values or `select` give the rest.
"""

import math
import struct

import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import AmbiguousImageError, UnreadableImageError, unknown_format
from gaborscope.images.budget import PixelBudget
from gaborscope.images.shot import SMALLEST_SIDE

_TYPES_BY_WIDTH = {
    1: {"U8": "uint8", "I8": "int8"},
    2: {"U16": "uint16", "I16": "int16"},
    4: {"SGL": "float32", "I32": "int32", "U32": "uint32"},
    8: {"DBL": "float64", "I64": "int64", "U64": "uint64"},
}
# Counts below this would be subnormal as floats, and the bits of a real float lie far above it.
_LARGEST_COUNT = {4: 1 << 23, 8: 1 << 52}
# Wide enough for an image in any unit. Other bits that are read as floats go beyond it.
_PLAUSIBLE_PEAK = (1e-12, 1e22)
# In counts. No background subtraction goes further down.
_LOWEST_SIGNED_COUNT = -(1 << 14)
# In pixels. The format's signature asks for two zero bytes at the start of each size.
_LONGEST_SIDE = (1 << 16) - 1


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    shape, width = _layout(data)
    budget.spend(math.prod(shape))
    budget.reserve(3 * len(data))  # in native order, and twice more to tell the type
    bits = np.frombuffer(data, f">u{width}", offset=4 * len(shape)).astype(f"u{width}")
    dtype = _chosen_type(select, width) if select else _evident_type(bits)
    if dtype is None:
        raise AmbiguousImageError(
            f"The LabVIEW array's elements take {width} bytes, which fits several types. "
            f"Set `select` to one of: {', '.join(_TYPES_BY_WIDTH[width])}."
        )
    return bits.view(dtype).reshape(shape)


def _layout(data: bytes) -> tuple[tuple[int, ...], int]:
    """Return the shape and the bytes per element that account for the whole length."""
    shapes = [struct.unpack_from(f">{axes}I", data) for axes in (2, 3, 4) if len(data) >= 4 * axes]
    for shape in shapes:
        for width in _TYPES_BY_WIDTH:
            if 4 * len(shape) + width * math.prod(shape) == len(data):
                return shape, width
    if not any(_nearly_fits(shape, len(data)) for shape in shapes):
        raise unknown_format()
    raise UnreadableImageError(
        "The file starts like a flattened LabVIEW array, but its sizes do not match its length. "
        "Flatten one array of numbers, big-endian and with its sizes prepended, and send all of it."
    )


def _nearly_fits(shape: tuple[int, ...], length: int) -> bool:
    """Many formats start with zeros. An array has an image's sizes, and about as many bytes."""
    is_image = all(SMALLEST_SIDE <= side <= _LONGEST_SIDE for side in shape[-2:])
    pixels = math.prod(shape)
    return is_image and pixels / 2 <= length <= 2 * max(_TYPES_BY_WIDTH) * pixels


def _chosen_type(select: str, width: int) -> str | None:
    types = _TYPES_BY_WIDTH[width]
    return select.lower() if select.lower() in types.values() else types.get(select.upper())


def _evident_type(bits: Array) -> str | None:
    width = bits.itemsize
    if width == 1 or bits.size == 0:
        return f"u{width}"
    signed = bits.view(f"i{width}")
    lowest, highest = int(signed.min()), int(signed.max())
    if width == 2:
        if lowest >= 0 or lowest < _LOWEST_SIGNED_COUNT:
            return "uint16"
        # Signed noise runs through zero. A few values near 65535 could as well be saturated.
        return "int16" if (signed == -2).any() and (signed == 0).any() else None
    if max(-lowest, highest) < _LARGEST_COUNT[width]:
        return f"i{width}"
    floats = bits.view(f"f{width}")
    with np.errstate(invalid="ignore"):
        peak = np.abs(floats[np.isfinite(floats)]).max(initial=0)
    return f"f{width}" if _PLAUSIBLE_PEAK[0] < peak < _PLAUSIBLE_PEAK[1] else None
