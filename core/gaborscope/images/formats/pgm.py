"""PGM, binary or plain, as the stored counts. General readers stretch them to 16 bits."""

import re
from typing import Any

import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.budget import PixelBudget

LONGEST_HEADER = 1 << 16
_FIELD = rb"(?:\s|#[^\r\n]*+)++(\d{1,10})"
_HEADER = re.compile(rb"P([25])" + _FIELD * 3 + rb"\s")


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    header = _HEADER.match(data, 0, LONGEST_HEADER)
    if header is None:
        raise ValueError("no header")
    kind, columns, rows, brightest = map(int, header.groups())
    budget.spend(rows * columns)
    dtype = np.dtype("u1" if brightest < 256 else ">u2")
    if kind == 2:
        budget.reserve(len(data) + rows * columns * (8 + dtype.itemsize))  # read as int64 first
        return _plain(data[header.end() :], dtype).reshape(rows, columns)

    start = header.end()
    spare = len(data) - start - rows * columns * dtype.itemsize
    if spare == 1 and data[start - 1 : start + 1] == b"\r\n":
        start += 1  # the header was written in Windows's text mode
    elif spare > 0 and data[-spare:].strip():
        raise UnreadableImageError(
            "The PGM file holds more than one image's data. Send each frame as a file of its own."
        )
    return np.frombuffer(data, dtype, rows * columns, start).reshape(rows, columns)


def _plain(text: bytes, dtype: np.dtype[Any]) -> Array:
    counts = np.fromstring(text, np.int64, sep=" ")
    if counts.min() < 0 or counts.max() > np.iinfo(dtype).max:
        raise ValueError("a count is out of range")
    return counts.astype(dtype)
