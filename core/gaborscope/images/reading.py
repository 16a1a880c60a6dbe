"""From a file's bytes to its stored values. The content tells the format; the name never does."""

import re
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Protocol, cast

import numpy as np

from gaborscope.arrays import Array, ColourImage
from gaborscope.errors import GaborscopeError, TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.frames import stack_frames
from gaborscope.settings import Settings

__all__ = ["read_image", "stack_frames"]


class Reader(Protocol):
    def __call__(self, data: bytes, select: str | None, budget: PixelBudget) -> Array: ...


class Format(NamedTuple):
    name: str
    module: str
    signature: re.Pattern[bytes]


def _format(name: str, module: str, signature: bytes) -> Format:
    return Format(name, module, re.compile(signature, re.DOTALL))


# The first whose signature matches the start of the file reads it.
FORMATS = (
    _format(".npy", "npy", rb"\x93NUMPY"),
    _format(".npz", "npz", rb"PK(\x03\x04|\x05\x06)"),
    _format("TIFF", "tiff", rb"II[*+]\0|MM\0[*+]"),
    _format("PNG", "png", rb"\x89PNG"),
    _format("JSON", "json_arrays", rb"(\xef\xbb\xbf)?\s*[\[{]"),
)


def read_image(
    source: str | PathLike[str] | bytes,
    select: str | None = None,
    *,
    budget: PixelBudget | None = None,
) -> Array:
    """Return the values stored in a file, frames first and in native byte order.

    `select` names an array, a group or a comma-separated list of frames in a file that holds
    several. A colour picture is a `ColourImage` of (H, W, 3). The array may be read-only.
    """
    data = source if isinstance(source, bytes) else _file_bytes(Path(source))
    budget = budget or PixelBudget(Settings().max_pixels)
    found = _recognise(data)
    try:
        values = _reader(found.module)(data, select, budget)
    except (GaborscopeError, ImportError):
        raise
    except MemoryError as error:
        raise TooLargeError("The file needs more memory than is free. Send less.") from error
    except Exception as error:
        # Decoders raise every kind of error on a damaged file, and their words may quote it.
        raise UnreadableImageError(
            f"The {found.name} file is damaged or cut off. Save it again and send all of it."
        ) from error
    return _frames_first(_native_numbers(values))


def _file_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UnreadableImageError(f"Cannot open {path.name}: {error.strerror}.") from error


def _recognise(data: bytes) -> Format:
    if not data:
        raise UnreadableImageError("The file is empty. Check that it was saved before it was sent.")
    for candidate in FORMATS:
        if candidate.signature.match(data):
            return candidate
    raise UnreadableImageError("The file is in no known format.")


@cache
def _reader(module: str) -> Reader:
    """Import a format on first use: some of the libraries take half a second to load."""
    return cast(Reader, import_module(f"gaborscope.images.formats.{module}").read)


def _native_numbers(values: Array) -> Array:
    if values.dtype.kind not in "buif":
        raise UnreadableImageError("The array does not hold real numbers. Save it as such.")
    if values.size == 0:
        raise UnreadableImageError("The image is empty. Check that the camera delivered it.")
    if values.ndim < 2:
        raise UnreadableImageError(
            f"An image needs rows and columns, but this array has the shape {values.shape}."
        )
    if values.dtype.isnative and values.flags.aligned:
        return values
    return values.astype(values.dtype.newbyteorder("="))


def _frames_first(values: Array) -> Array:
    frames_are_last = values.ndim > 2 and values.shape[-1] in (2, 3) and values.shape[-3] > 3
    if frames_are_last and not isinstance(values, ColourImage):
        return np.moveaxis(values, -1, -3)
    return values
