"""JSON: a nested list, or an object that holds some. `null` is a missing pixel."""

import codecs
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import from_json

from gaborscope.arrays import Array
from gaborscope.errors import TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget, check_entry_count
from gaborscope.images.containers import StoredArray, read_contents
from gaborscope.images.frames import role_of

MOST_LISTS_AND_STRINGS = 2_000_000
LONGEST_PATH = 1000
# A number is an object of 32 bytes, a pointer to that, and at last a float in the array.
_BYTES_PER_NUMBER, _BYTES_PER_LIST = 48, 100


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    _check_size(data, budget)
    try:
        document = from_json(data.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:  # its words give a line and a column, and quote nothing
        raise UnreadableImageError(f"The JSON is not valid: {error}.") from error
    if isinstance(document, list):
        document = {"image": document}
    contents = {}
    for count, (path, value) in enumerate(_members(document), start=1):
        check_entry_count(count)
        if isinstance(value, list) and (shape := _shape(value)):
            contents[path] = StoredArray(shape, partial(_load, path, value))
    if not any(array.is_image() or role_of(path) for path, array in contents.items()):
        raise UnreadableImageError(
            "The JSON holds no image. Send a list of rows of numbers, alone, under `image`, "
            "or under each of `atoms`, `light` and `dark`."
        )
    return read_contents(contents, select, budget)


def _check_size(data: bytes, budget: PixelBudget) -> None:
    """Count the marks before parsing, which makes a Python object of every value."""
    text = np.frombuffer(data, np.uint8)
    commas, *others = (np.count_nonzero(text == mark) for mark in b',[{"')
    if sum(others) > MOST_LISTS_AND_STRINGS:
        raise TooLargeError(
            "The JSON holds too many lists, objects or strings. Send rows of plain numbers, "
            "with the frames on the first axis."
        )
    budget.require(int(commas - others[-1]))  # commas between keys part no pixels
    budget.reserve(int(commas * _BYTES_PER_NUMBER + sum(others) * _BYTES_PER_LIST))


def _members(document: dict[str, Any], group: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        path = group + key
        if len(path) > LONGEST_PATH:
            raise TooLargeError("The JSON's keys are too long. Send the image under `image`.")
        yield path, value
        if isinstance(value, dict):
            yield from _members(value, f"{path}/")


def _shape(value: Any) -> tuple[int, ...]:
    """Return the shape that the first elements imply, or () for a list of objects."""
    shape = []
    while isinstance(value, list):
        shape.append(len(value))
        value = value[0] if value else None
    return () if isinstance(value, dict) else tuple(shape)


def _load(path: str, rows: list[Any]) -> Array:
    try:
        return np.array(rows, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise UnreadableImageError(
            f"The JSON's {role_of(path) or 'image'} is not a grid of numbers. "
            "Make its rows equally long, and write a missing pixel as null."
        ) from error
