"""JPEG and BMP, which hold eight bits a channel and which Pillow reads truly."""

import io

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile
from PIL.Image import Image
from PIL.JpegImagePlugin import JpegImageFile

from gaborscope.arrays import Array
from gaborscope.errors import TooLargeError
from gaborscope.images.budget import MeteredFile, PixelBudget
from gaborscope.images.frames import grey_or_colour

MOST_SCANS = 200
LONGEST_JPEG_HEADER = 2 << 20
LONGEST_RUN_LENGTH_BMP = 8 << 20
# Pillow's own picture, and two copies on the way to numpy. Colour is also converted, at 4 bytes.
_BYTES_PER_GREY_PIXEL, _BYTES_PER_COLOUR_PIXEL = 3, 14
_RUN_LENGTH_CODES = (1, 2)
_START_OF_SCAN = b"\xff\xda"


def read_jpeg(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    file = MeteredFile(data, LONGEST_JPEG_HEADER)
    picture = JpegImageFile(file)
    file.stop_metering()
    # Each scan of a progressive file takes a few bytes, and a pass over every pixel.
    if data.count(_START_OF_SCAN) > MOST_SCANS:
        raise TooLargeError(f"The JPEG file has more than {MOST_SCANS} scans. Save it as PNG.")
    return _pixels(picture, budget)


def read_bmp(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    picture = BmpImageFile(io.BytesIO(data))
    # Pillow decodes runs one by one, in Python.
    if picture.info["compression"] in _RUN_LENGTH_CODES and len(data) > LONGEST_RUN_LENGTH_BMP:
        raise TooLargeError("The run-length coded BMP file is too long. Save it uncompressed.")
    return _pixels(picture, budget)


def _pixels(picture: Image, budget: PixelBudget) -> Array:
    pixels, is_grey = picture.width * picture.height, picture.mode == "L"
    budget.spend(pixels)
    budget.reserve(pixels * (_BYTES_PER_GREY_PIXEL if is_grey else _BYTES_PER_COLOUR_PIXEL))
    if is_grey:
        return np.asarray(picture)
    return grey_or_colour(np.asarray(picture.convert("RGB")))
