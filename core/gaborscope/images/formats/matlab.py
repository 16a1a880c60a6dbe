"""MATLAB's v5 to v7 files. A damaged one can crash scipy, so this runs in a child process."""

import io
import struct
import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.budget import PixelBudget, check_entry_count
from gaborscope.images.containers import StoredArray, read_contents

_HEADER_LENGTH = 128
_COMPRESSED = 15
# Function handles, and objects such as strings, dates and tables. scipy cannot list the latter.
_OBJECT_CLASSES = (16, 17)
_NUMBER_CLASSES = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    contents = {}
    for count, (file, inflated_length, is_object) in enumerate(_variables(data), start=1):
        check_entry_count(count)
        if is_object:
            continue
        budget.require(inflated_length // 8)  # the fewest pixels that it can hold
        [(name, shape, kind)] = whosmat(io.BytesIO(file))
        if kind in _NUMBER_CLASSES and not name.startswith("__"):
            contents[name] = StoredArray(shape, partial(_load, file, name))
        elif kind == "struct" and shape == (1, 1):
            budget.spend(inflated_length // 8)  # a struct is decoded whole, to see its fields
            contents.update(_fields(name, _load(file, name)))
    check_entry_count(len(contents))
    return read_contents(contents, select, budget)


def _variables(data: bytes) -> Iterator[tuple[bytes, int, bool]]:
    """Yield each variable as a file of its own, its inflated length, and if it is an object."""
    header = data[:_HEADER_LENGTH]
    tag = struct.Struct("<II" if header.endswith(b"IM") else ">II")
    start = _HEADER_LENGTH
    while start < len(data):
        kind, length = tag.unpack_from(data, start)
        element = data[start : start + tag.size + length]
        if len(element) < tag.size + length:
            raise ValueError("cut off")
        # A variable starts with its own tag, the tag of its flags, and the flags with its class.
        opening = element[: 3 * tag.size]
        if kind == _COMPRESSED:
            opening = zlib.decompressobj().decompress(element[tag.size :], 3 * tag.size)
        (_, length), _, (flags, _) = tag.iter_unpack(opening.ljust(3 * tag.size, b"\0"))
        yield header + element, length, flags & 0xFF in _OBJECT_CLASSES
        start += len(element)


def _load(file: bytes, name: str) -> Any:
    # MATLAB stores whole doubles as small integers. `mat_dtype` undoes that, but it also drops an
    # imaginary part with only a warning.
    with warnings.catch_warnings(action="error", category=np.exceptions.ComplexWarning):
        try:
            return loadmat(io.BytesIO(file), mat_dtype=True)[name]
        except np.exceptions.ComplexWarning as error:
            raise UnreadableImageError(
                "The MATLAB variable holds complex values. Save the image as real numbers."
            ) from error


def _fields(path: str, value: Any) -> Iterator[tuple[str, StoredArray]]:
    if type(value) is not np.ndarray:
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{path}/{field}", value[field].item())
    elif value.dtype.kind in "buif":
        yield path, StoredArray.of(value)
