"""JSON: a nested list, or an object that holds some. `null` is a missing pixel."""

import codecs
import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import from_json

from gaborscope.arrays import Array
from gaborscope.errors import TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget, check_entry_count
from gaborscope.images.containers import StoredArray, read_contents
from gaborscope.images.formats.text_rows import whole_numbers
from gaborscope.images.frames import role_of

MOST_LISTS_AND_STRINGS = 2_000_000
LONGEST_PATH = 1000
# A number is an object of 32 bytes, a pointer to that, and at last a float in the array.
_BYTES_PER_NUMBER, _BYTES_PER_LIST = 48, 100
# The inside of a list that starts with a whole number, and is too long to be a setting. The end of
# the file closes it too, or each bracket of a file that is cut off would start a search to there.
_ROW_OF_COUNTS = re.compile(rb"\[(?=-?\d++(?:\.0)?,)([^\]]{128,}+)(?:\]|\Z)")
# JSON forbids this and numpy does not, so it would read 1,034 as two pixels. Rows stay equally
# long only if all have such commas, so the first few tell.
_LEADING_ZERO, _SEARCHED_ROWS = re.compile(rb",0\d"), 16
# It takes a row's place while the rest is parsed. Within a string it is a syntax error.
_STAND_IN = {"\0": "row"}


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    _check_size(data, budget)
    document = _parsed(data.removeprefix(codecs.BOM_UTF8))
    if not isinstance(document, dict):
        document = {"image": document}
    contents = {}
    for count, (path, value) in enumerate(_members(document), start=1):
        check_entry_count(count)
        if shape := _shape(value):
            contents[path] = StoredArray(shape, partial(_load, path, value))
    if not any(array.is_image() or role_of(path) for path, array in contents.items()):
        raise UnreadableImageError(
            "The JSON holds no image. Send a list of rows of numbers, alone, under `image`, "
            "or under each of `atoms`, `light` and `dark`."
        )
    return read_contents(contents, select, budget)


def _check_size(data: bytes, budget: PixelBudget) -> None:
    """Count the marks before parsing, which may make a Python object of every value."""
    text = np.frombuffer(data, np.uint8)
    commas, *others = (np.count_nonzero(text == mark) for mark in b',[{"')
    if sum(others) > MOST_LISTS_AND_STRINGS:
        raise TooLargeError(
            "The JSON holds too many lists, objects or strings. Send rows of plain numbers, "
            "with the frames on the first axis."
        )
    budget.require(int(commas - others[-1]))  # commas between keys part no pixels
    budget.reserve(int(commas * _BYTES_PER_NUMBER + sum(others) * _BYTES_PER_LIST))


def _parsed(data: bytes) -> Any:
    with suppress(ValueError, IndexError, RecursionError):
        return _parsed_counts(data)
    try:
        return from_json(data)
    except ValueError as error:  # its words give a line and a column, and quote nothing
        raise UnreadableImageError(f"The JSON is not valid: {error}.") from error


def _parsed_counts(data: bytes) -> Any:
    """Return the document with arrays for its long rows, if those hold whole numbers alone.

    numpy makes no Python object of a number, so raw frames take half the time. At fractions it
    is twice as slow.
    """
    pieces = _ROW_OF_COUNTS.split(data)
    texts = pieces[1::2]
    if not texts or any(map(_LEADING_ZERO.search, texts[:_SEARCHED_ROWS])):
        raise ValueError("no rows of counts")
    lines = [row.replace(b".0,", b",").removesuffix(b".0").decode() for row in texts]
    rows = deque(whole_numbers(lines, ","))
    outline = json.dumps(_STAND_IN).encode().join(pieces[::2])
    return json.loads(outline, object_hook=lambda one: rows.popleft() if one == _STAND_IN else one)


def _members(document: dict[str, Any], group: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        path = group + key
        if len(path) > LONGEST_PATH:
            raise TooLargeError("The JSON's keys are too long. Send the image under `image`.")
        yield path, value
        if isinstance(value, dict):
            yield from _members(value, f"{path}/")


def _shape(value: Any) -> tuple[int, ...]:
    """Return the shape that the first elements imply, or () for anything but a list of values."""
    shape = []
    while isinstance(value, list | np.ndarray):
        shape.append(len(value))
        value = value[0] if len(value) else None
    return () if isinstance(value, dict) else tuple(shape)


def _load(path: str, rows: Any) -> Array:
    try:
        return np.array(rows, np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise UnreadableImageError(
            f"The JSON's {role_of(path) or 'image'} is not a grid of numbers. "
            "Make its rows equally long, and write a missing pixel as null."
        ) from error
