"""TIFF, read page by page.

tifffile's series are left aside: they drop appended pages, trust a vendor's metadata with loops
and sizes, and for OME-TIFF open other files.
"""

import json
import math
import struct
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any, cast

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from gaborscope.arrays import Array, with_pixel_aspect
from gaborscope.errors import TooLargeError, UnreadableImageError
from gaborscope.images.budget import MOST_ENTRIES, MeteredFile, PixelBudget, check_entry_count
from gaborscope.images.containers import StoredArray, read_contents
from gaborscope.images.frames import grey_or_colour
from gaborscope.images.isolation import read_isolated

LONGEST_TAGS = 4 << 20
MOST_SEGMENTS = 200_000
# tifffile sorts the segments in one step that holds the GIL, for milliseconds at this count.
_MOST_SEGMENTS_HERE = 10_000

# These decode into a buffer of the declared size. Others, such as JPEG, declare their own.
_BOUNDED = {
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.DEFLATE,
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.PACKBITS,
}
_METAMORPH_PLANES = 33629  # the tag with an entry for each plane
_ALPHA = {EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA}


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    pages = _pages(data)
    is_slow = sum(len(page.dataoffsets) for page in pages) > _MOST_SEGMENTS_HERE
    if is_slow or any(page.compression not in _BOUNDED for page in pages):
        values = read_isolated("TIFF", "tiff:read_any_compression", data, select, budget)
    else:
        values = _read_pages(data, pages, select, budget)
    return with_pixel_aspect(values, _pixel_aspect(pages[0]))


def _pixel_aspect(page: TiffPage) -> float:
    """The tags count pixels per unit of length."""
    if "XResolution" not in page.tags or "YResolution" not in page.tags:
        return 1.0
    along_x, along_y = page.resolution
    return along_x / along_y if along_x > 0 and along_y > 0 else 1.0


def read_any_compression(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    return _read_pages(data, _pages(data), select, budget)


def _pages(data: bytes) -> list[TiffPage]:
    stream = MeteredFile(data, LONGEST_TAGS)
    file = TiffFile(stream, is_lsm=False, is_ndpi=False, is_scanimage=False)
    pages = cast(list[TiffPage], list(islice(file.pages, MOST_ENTRIES + 1)))
    check_entry_count(len(pages))
    stream.stop_metering()
    # tifffile only logs a broken chain of pages, which would lose the dark frame in silence.
    if struct.unpack_from(file.tiff.offsetformat, data, file.pages.next_page_offset or 0) != (0,):
        raise ValueError("a page is missing")
    return [page for page in pages if not page.is_reduced] or pages


def _read_pages(
    data: bytes, pages: Sequence[TiffPage], select: str | None, budget: PixelBudget
) -> Array:
    _check_segments(pages, len(data), budget)
    if len(pages) > 1 and (select or len({page.shape for page in pages}) > 1):
        contents = {
            f"page{number}": StoredArray(
                (_planes(page), *page.shape), partial(_picture, data, [page], budget)
            )
            for number, page in enumerate(pages, start=1)
        }
        return read_contents(contents, select, budget)
    budget.spend(sum(page.size * _planes(page) for page in pages))
    return _picture(data, pages, budget, _stack_shape(pages))


def _check_segments(pages: Sequence[TiffPage], file_length: int, budget: PixelBudget) -> None:
    """Check the strips and tiles. tifffile fills missing ones with zeros."""
    if sum(len(page.dataoffsets) for page in pages) > MOST_SEGMENTS:
        raise TooLargeError(
            f"The TIFF file has more than {MOST_SEGMENTS:,} strips or tiles. Use larger ones."
        )
    packed = [page for page in pages if not page.is_final]
    budget.require(
        sum(math.prod(page.chunks) * math.prod(page.chunked) for page in packed if page.is_tiled)
    )
    if sum(sum(page.databytecounts) for page in packed) > file_length:
        raise ValueError("the segments are longer than the file")
    for page in packed:
        segments = list(zip(page.dataoffsets, page.databytecounts, strict=True))
        if len(segments) < math.prod(page.chunked) or not all(
            0 < start < start + length <= file_length for start, length in segments
        ):
            raise ValueError("a segment is missing")


def _planes(page: TiffPage) -> int:
    """Return how many pictures a page stands for. Some writers list only the first of a stack."""
    if page.is_stk:
        return max(page.tags[_METAMORPH_PLANES].count, 1) if _METAMORPH_PLANES in page.tags else 1
    if page.is_imagej and len(page.parent.pages) == 1:
        images = int((page.parent.imagej_metadata or {}).get("images", 1))
        return max(images // page.samplesperpixel, 1)
    described = _description(page)
    if described.get("truncated"):
        return max(math.prod(map(int, described["shape"])) // page.size, 1)
    return 1


def _description(page: TiffPage) -> dict[str, Any]:
    """Return what tifffile noted of the array that it saved."""
    text = page.shaped_description
    return dict(json.loads(text)) if text and text.startswith("{") else {}


def _stack_shape(pages: Sequence[TiffPage]) -> tuple[int, ...]:
    """Return the axes that the pages fill, such as (shots, frames) for an ImageJ hyperstack."""
    first, count = pages[0], sum(map(_planes, pages))
    axes, declared = [count], count
    if first.is_imagej:
        settings = first.parent.imagej_metadata or {}
        axes = [int(settings.get(name, 1)) for name in ("frames", "slices", "channels")]
        declared = settings.get("images", 1) // first.samplesperpixel
    elif shape := _description(first).get("shape"):
        axes = [int(length) for length in shape[: -len(first.shape)]]
        declared = math.prod(map(int, shape)) // first.size
    if count < declared:
        raise ValueError("a page is missing")
    if math.prod(axes) != count:
        axes = [count]
    return tuple(length for length in axes if length > 1)


def _picture(
    data: bytes, pages: Sequence[TiffPage], budget: PixelBudget, stack_shape: tuple[int, ...] = ()
) -> Array:
    first = pages[0]
    budget.reserve(_decoding_bytes(pages))
    planes = [_stored_values(data, page) for page in pages]
    values = np.concatenate(planes) if len(planes) > 1 else planes[0]
    values = values.reshape(*(stack_shape or [len(values)] * (len(values) > 1)), *first.shape)
    if "S" not in first.axes:
        return values
    samples_axis = first.axes.index("S") - len(first.axes)
    if _samples_are_frames(first):
        return np.moveaxis(values, samples_axis, -3)
    return grey_or_colour(np.moveaxis(values, samples_axis, -1))


def _decoding_bytes(pages: Sequence[TiffPage]) -> int:
    """Packed pages are decoded a segment at a time. Stacking and comparing channels copy them."""
    packed = [page for page in pages if not page.is_final]
    segments = (math.prod(page.chunks) * math.ceil(page.bitspersample / 8) for page in packed)
    copies = (len(pages) > 1) + ("S" in pages[0].axes)
    return (
        sum(page.nbytes for page in packed)
        + 2 * max(segments, default=0)  # inflated, and with its predictor undone
        + copies * sum(page.nbytes * _planes(page) for page in pages)
    )


def _samples_are_frames(page: TiffPage) -> bool:
    if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        return _ALPHA.isdisjoint(page.extrasamples)
    # Unless told otherwise, tifffile saves an array of three frames as planes of RGB.
    by_tifffile = page.is_shaped or page.software == "tifffile.py"
    return by_tifffile and page.axes.startswith("S") and page.bitspersample > 8


def _stored_values(data: bytes, page: TiffPage) -> Array:
    """Return the page's planes, along a first axis."""
    if page.dtype is None:
        raise ValueError("unknown sample type")
    count = _planes(page)
    if page.is_final:
        dtype = page.dtype.newbyteorder(page.parent.byteorder)
        values = np.frombuffer(data, dtype, count * page.size, page.dataoffsets[0])
        return values.reshape(count, *page.shape)
    if count > 1:
        raise UnreadableImageError(
            f"The TIFF file lists only the first of its {count} compressed planes. "
            "Save the stack uncompressed, or with a page for each plane."
        )
    return page.asarray(maxworkers=1)[np.newaxis]
