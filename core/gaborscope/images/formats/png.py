"""PNG, with all 16 bits, and as the camera's counts where an sBIT chunk says they were scaled."""

import math
import struct

import imagecodecs

from gaborscope.arrays import Array
from gaborscope.errors import TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.frames import grey_or_colour

MOST_CHUNKS = 200_000
_SIGNATURE_LENGTH = 8
# A chunk is its length and its kind, then its data, and then a checksum.
_CHUNK_START, _CHECKSUM_LENGTH = struct.Struct(">I4s"), 4
_PALETTE, _COLOUR = 3, 2
_CHANNELS = {0: 1, _COLOUR: 3, _PALETTE: 3, 4: 2, 6: 4}  # by colour type; 4 and 6 add alpha
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    header = struct.unpack_from(">4x4sIIBB", data, _SIGNATURE_LENGTH)
    first_chunk, columns, rows, depth, colour_type = header
    if first_chunk != b"IHDR":
        raise ValueError("no header")
    budget.spend(rows * columns)
    # The picture is copied once, to drop equal channels or to shift the counts back.
    pixel_bytes = _CHANNELS[colour_type] * math.ceil(depth / 8)
    budget.reserve(len(data) + 2 * rows * columns * pixel_bytes)
    bare, significant_bits = _split(data)
    picture: Array = imagecodecs.png_decode(bare)
    if picture.ndim == 3:
        picture = grey_or_colour(picture)

    decoded_bits = 8 * picture.itemsize
    stored_bits = decoded_bits if colour_type == _PALETTE else depth
    bits = max(significant_bits[: 3 if colour_type & _COLOUR else 1], default=stored_bits)
    if not 0 < bits <= stored_bits:
        raise ValueError("impossible sBIT")
    return picture >> (decoded_bits - bits) if bits < decoded_bits else picture


def _split(data: bytes) -> tuple[bytes, bytes]:
    """Return the file with only its pixels, and its sBIT. libpng would inflate every comment."""
    view = memoryview(data)
    kept = [view[:_SIGNATURE_LENGTH]]
    significant_bits = b""
    start = _SIGNATURE_LENGTH
    for _ in range(MOST_CHUNKS):
        length, kind = _CHUNK_START.unpack_from(data, start)
        end = start + _CHUNK_START.size + length + _CHECKSUM_LENGTH
        if kind in _PIXEL_CHUNKS:
            kept.append(view[start:end])
        if kind == b"sBIT":
            significant_bits = data[start + _CHUNK_START.size : end - _CHECKSUM_LENGTH]
        if kind == b"acTL":
            raise UnreadableImageError("The PNG file is animated. Send each frame as a plain PNG.")
        if kind == b"IEND":
            return b"".join(kept), significant_bits
        start = end
    raise TooLargeError(f"The PNG file has more than {MOST_CHUNKS:,} chunks. Save it again.")
