"""A processed image as the log stores it: 16-bit fractions of its largest magnitude.

That is finer than float16 where it matters, and many times quicker to convert.
"""

import math
import struct
from collections.abc import Sequence

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.geometry import View
from gaborscope.jit import compiled

_HEADER = struct.Struct("<dHHH2x")  # the value of one step, rows, columns, channels
# It follows the pixels. The first release wrote none.
_VIEW = struct.Struct("<6d")
_STEPS = 32767


def pack_image(image: Plane | None, view: View | None = None) -> bytes:
    """Return no bytes for a shot that has no image, or none worth training on.

    `view` places the image in the upload, so that a label can be tied to its excitation.
    """
    if image is None:
        return b""
    steps = np.empty(image.size, np.int16)
    step = _quantise(np.asarray(image, np.float32).ravel(), steps)
    if not math.isfinite(step):
        return b""
    rows, columns, *_ = image.shape
    header = _HEADER.pack(step, rows, columns, image.size // (rows * columns))
    return b"".join([header, steps.data, _VIEW.pack(*view) if view else b""])


def unpack_image(packed: bytes) -> Plane:
    step, *shape = _HEADER.unpack_from(packed)
    steps = np.frombuffer(packed, np.int16, math.prod(shape), _HEADER.size).reshape(shape)
    return steps.squeeze() * np.float32(step)


def pack_frames(frames: Sequence[Array]) -> bytes:
    """A failed shot may hold any value. What no image can show becomes 0."""
    if not frames:
        return b""
    with np.errstate(all="ignore"):
        return pack_image(np.nan_to_num(np.dstack(frames).astype(np.float32), posinf=0, neginf=0))


def unpack_frames(packed: bytes) -> tuple[Plane, ...]:
    _, *shape = _HEADER.unpack_from(packed)
    return tuple(np.moveaxis(unpack_image(packed).reshape(shape), -1, 0))


def unpack_view(packed: bytes) -> View | None:
    _, *shape = _HEADER.unpack_from(packed)
    rest = packed[_HEADER.size + math.prod(shape) * np.int16().itemsize :]
    return View(*_VIEW.unpack(rest)) if rest else None


@compiled
def _quantise(values: Plane, steps: Array) -> float:
    """Fill `steps`, and return the value of one step."""
    # Without their signs, floats sort as their bits do, and that loop uses vector instructions.
    bits, largest_bits = values.view(np.int32), np.int32(0)
    for index in range(len(bits)):
        largest_bits = max(largest_bits, np.int32(bits[index] & 0x7FFFFFFF))
    largest = max(float(np.int32(largest_bits).view(np.float32)), 1e-30)
    scale = np.float32(_STEPS / largest)
    for index in range(len(values)):
        steps[index] = np.int32(values[index] * scale)
    return largest / _STEPS
