"""From a file's bytes to its stored values. The content tells the format; the name never does."""

import pkgutil
import re
from collections.abc import Callable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from gaborscope.arrays import Array, ColourImage, ProcessedImage, pixel_aspect, with_pixel_aspect
from gaborscope.errors import GaborscopeError, UnreadableImageError, explained, unknown_format
from gaborscope.images.budget import PixelBudget
from gaborscope.images.isolation import read_isolated
from gaborscope.images.shot import real_numbers
from gaborscope.settings import Settings

Reader = Callable[[bytes, str | None, PixelBudget], Array]


class Format(NamedTuple):
    name: str
    reader: str
    signature: bytes
    isolated: bool = False
    is_text: bool = False


# The first whose signature matches the start of the file reads it.
FORMATS = (
    Format(".npy", "npy:read", rb"\x93NUMPY"),
    Format(".npz", "npz:read", rb"PK(?:\x03\x04|\x05\x06)"),
    Format("TIFF", "tiff:read", rb"II[*+]\0|MM\0[*+]"),
    Format("PNG", "png:read", rb"\x89PNG"),
    Format("FITS", "fits:read", rb"SIMPLE  =", isolated=True),
    Format("JPEG", "pictures:read_jpeg", rb"\xff\xd8\xff"),
    Format("BMP", "pictures:read_bmp", rb"BM.{13}\0\0\0"),
    Format("PGM", "pgm:read", rb"P5\s+[#\d]"),
    Format("PGM", "pgm:read", rb"P2\s+[#\d]", is_text=True),
    Format("MATLAB", "hdf5:read_matlab", rb"MATLAB 7\.3.{502}\x89HDF", isolated=True),
    Format("HDF5", "hdf5:read", rb"(?:|.{512}|.{1024}|.{2048}|.{4096})\x89HDF\r\n", isolated=True),
    Format("MATLAB", "matlab:read", rb"MATLAB 5\.0|.{124}(?:\0\x01IM|\x01\0MI)", isolated=True),
    Format("Andor", "andor:read", rb"Andor Technology Multi-Channel File\n", isolated=True),
    # WinView's id, or else a version of 2.0, 2.5 or 3.0 and the header's closing word.
    Format(
        "Princeton",
        "princeton:read",
        rb".{2996}\x67\x45\x23\x01|.{1992}\0\0[\0\x20\x40]\x40.{2102}\x55\x55",
        isolated=True,
    ),
    Format("LabVIEW", "labview:read", rb"\0\0..\0\0"),
    Format(
        "JSON",
        "json_arrays:read",
        rb"(?:\xef\xbb\xbf)?\s*+(?:\{|\[\s*+(?:[][]|[-\d.]++,))",
        is_text=True,
    ),
    Format("text", "text:read", rb"[^\0]{1,512}+(?!\0)", is_text=True),
)
_SIGNATURES = re.compile(b"|".join(b"(%b)" % known.signature for known in FORMATS), re.DOTALL)
_LONGEST_SIGNATURE = 1 << 16  # in bytes. Only white space makes one long.
# Parsing text holds the GIL, for some milliseconds at this length. More goes to a child process.
_MOST_TEXT_BYTES_HERE = 1 << 19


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
    values = stored_values(source, select, budget)
    if isinstance(values, ColourImage | ProcessedImage):
        return values
    return with_pixel_aspect(np.asarray(values), pixel_aspect(values))


def stored_values(
    source: str | PathLike[str] | bytes, select: str | None, budget: PixelBudget | None = None
) -> Array:
    """As `read_image`, but with the conditions, and with named frames as `NamedFrames`."""
    data = source if isinstance(source, bytes) else _file_bytes(Path(source))
    return decode(data, select, budget or PixelBudget(Settings().max_pixels))


def decode(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    found = _recognise(data)
    budget.text_bytes += len(data) if found.is_text else 0
    if found.isolated or (found.is_text and budget.text_bytes > _MOST_TEXT_BYTES_HERE):
        values = read_isolated(found.name, found.reader, data, select, budget, found.is_text)
    else:
        values = _read_here(found, data, select, budget)
    real_numbers(values)  # only to check them: its result would lose their marks
    return _frames_first(_in_native_order(values, budget))


def _file_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UnreadableImageError(f"Cannot open {path.name}: {error.strerror}.") from error


def _recognise(data: bytes) -> Format:
    if not data:
        raise UnreadableImageError("The file is empty. Check that it was saved before it was sent.")
    match = _SIGNATURES.match(data, 0, _LONGEST_SIGNATURE)
    if match is None or match.lastindex is None:
        raise unknown_format()
    return FORMATS[match.lastindex - 1]


def _read_here(found: Format, data: bytes, select: str | None, budget: PixelBudget) -> Array:
    read = _imported(found.reader)
    try:
        return read(data, select, budget)
    except GaborscopeError:
        raise
    except Exception as error:
        raise explained(error, found.name) from error


def import_readers() -> None:
    """Import now what would be on first use. Importing a library can hold the GIL for 0.2 s."""
    for known in FORMATS:
        if not known.isolated:
            _imported(known.reader)


@cache
def _imported(reader: str) -> Reader:
    """Import a format on first use: some of the libraries take half a second to load."""
    return cast(Reader, pkgutil.resolve_name(f"gaborscope.images.formats.{reader}"))


def _in_native_order(values: Array, budget: PixelBudget) -> Array:
    if values.dtype.isnative and values.flags.aligned:
        return values
    budget.reserve(values.nbytes)
    return values.astype(values.dtype.newbyteorder("="))


def _frames_first(values: Array) -> Array:
    frames_are_last = values.ndim > 2 and values.shape[-1] in (2, 3) and values.shape[-3] > 3
    if frames_are_last and not isinstance(values, ColourImage):
        return np.moveaxis(values, -1, -3)
    return values
