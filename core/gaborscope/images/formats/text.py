"""A matrix of numbers as text, as lab software, pandas and spreadsheets save it."""

import operator
import re
import struct
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import FailFast, TypeAdapter, ValidationError

from gaborscope.arrays import Array, Floats
from gaborscope.errors import AmbiguousImageError, TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.formats.text_rows import MISSING, Rows, find_rows, whole_numbers
from gaborscope.images.shot import SMALLEST_SIDE

# In cells. A shorter line may be evenly spaced by chance.
SHORTEST_AXIS = 8
MOST_IRREGULAR_CELLS = 17_000_000
_COPIES_OF_THE_TEXT = 4  # decoded, with its line ends replaced, split, and joined for searching
_BYTES_PER_CELL = 12  # a float, with the integer that it is made from or with two masks
_AS_NAN = dict.fromkeys(MISSING, "nan")
_NUMBERS = TypeAdapter[list[float]](Annotated[list[float], FailFast()])
# How far the steps of an axis may be from their mean, as a fraction of it. Rounding moves them.
_EVEN_STEPS = 0.2
_STEPS_OF_ONE_SIGN = 1.0

_AS_POINTS = {
    "decimal-point": str.maketrans({",": ""}),
    "decimal-comma": str.maketrans({",": ".", ".": ""}),
}
# A thousands separator follows one to three digits, not a lone 0, and precedes exactly three.
_DECIMAL_USE = r"{0}(?:(?<!\d{0})|(?<=(?<!\d)0{0})|(?<=\d{{4}}{0})|(?!\d{{3}}(?![\deE])))"
_DECIMAL_COMMA = re.compile(_DECIMAL_USE.format(","))
_DECIMAL_POINT = re.compile(_DECIMAL_USE.format(r"\."))
_WHOLE_NUMBER = re.compile(r"(?<![\d.])\d++(?!\.)")
_LEADING_ZERO = {",": re.compile(r",0\d"), None: re.compile(r"\d\s0\d")}


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    budget.reserve(_COPIES_OF_THE_TEXT * len(data))
    rows = find_rows(data.decode("utf-8-sig", errors="replace"))
    budget.spend(len(rows.lines) * rows.width)
    budget.reserve(len(rows.lines) * rows.width * _BYTES_PER_CELL)
    values, blank = _parse(_with_decimal_points(rows, select))

    filled_columns = np.flatnonzero(~blank.all(axis=0))
    margins = slice(filled_columns[0], filled_columns[-1] + 1)
    values, blank = values[:, margins], blank[:, margins]
    _refuse_stray_numbers(rows, blank)
    if height := _height_in_series(rows, values):
        return values[:, 1:].reshape(-1, height, values.shape[1] - 1)
    _refuse_blocks(rows)
    top, left = _labels(values)
    has_margins = values.shape[1] < rows.width or rows.has_empty_rows
    if has_margins and blank[top:, left:].any():
        raise AmbiguousImageError(
            "The text has empty cells, so its empty rows or columns may be missing pixels too. "
            "Write each missing pixel as NaN."
        )
    return values[top:, left:]


def _with_decimal_points(rows: Rows, select: str | None) -> Rows:
    """Return the rows as `float` reads them. `select` may say which mark is the decimal one."""
    _refuse_split_numbers(rows)
    mark = select if select in _AS_POINTS else _evident_mark(rows)
    if mark is None:
        return rows
    table = _AS_POINTS[mark]
    if rows.separator == ",":
        table, rows = table | {ord(","): "\t"}, replace(rows, separator="\t")
    return replace(rows, lines=[line.translate(table) for line in rows.lines])


def _evident_mark(rows: Rows) -> str | None:
    """Return the decimal mark, or None if the rows need no change."""
    text = "\n".join(rows.lines)
    has_commas, has_points = rows.separator != "," and "," in text, "." in text
    if has_commas and not has_points and _DECIMAL_COMMA.search(text):
        return "decimal-comma"
    if not has_commas and (not has_points or _points_are_decimal(text, rows)):
        return None
    marked = next(
        number
        for number, line in zip(rows.numbers, rows.lines, strict=True)
        if ("," if has_commas else ".") in line
    )
    raise AmbiguousImageError(
        f"The numbers from line {marked} on may have thousands separators, as in 1,234 or 1.234. "
        "Save them without, or set `select` to decimal-point or decimal-comma."
    )


def _points_are_decimal(text: str, rows: Rows) -> bool:
    if _DECIMAL_POINT.search(text):
        return True
    # Three decimals everywhere is a common format. Beside a bare 986, though, 1.234 is suspect,
    # as it is between the semicolons of a locale that groups with points.
    return rows.separator != ";" and not _WHOLE_NUMBER.search(text)


def _refuse_split_numbers(rows: Rows) -> None:
    """Catch 1,034 between commas or 1 034 between spaces, which would read as two pixels."""
    leading_zero = _LEADING_ZERO.get(rows.separator)
    is_zero_padded = any(re.match(r"\s*0\d", line) for line in rows.lines)
    if leading_zero is None or is_zero_padded:
        return
    for number, line in zip(rows.numbers, rows.lines, strict=True):
        if leading_zero.search(line) and len(set(map(len, line.split(rows.separator)))) > 1:
            raise AmbiguousImageError(
                f"Line {number} seems to have its separator inside numbers too, as a decimal comma "
                "or a thousands separator. Separate the cells with tabs or semicolons."
            )


def _height_in_series(rows: Rows, values: Floats) -> int:
    """Return the rows of a frame, if the first column numbers them anew for each. Else 0."""
    if min(values.shape) < 3:
        return 0
    # The second row's number tells, so that a spoiled first one is refused like any other.
    index = values[:, 0]
    seconds = np.flatnonzero(index == index[1])
    height = int(seconds[-1] - seconds[-2]) if len(seconds) > 1 else 0
    if not _is_axis(index[1:height], values[1:height, 1]):
        return 0
    faults = np.flatnonzero(index != np.resize(index[:height], len(index)))
    if len(faults) or len(index) % height:
        raise UnreadableImageError(
            f"The text is a series of frames of {height} numbered rows, but the numbers break at "
            f"line {rows.numbers[faults[0] if len(faults) else -1]}. Export it again."
        )
    return height


def _refuse_blocks(rows: Rows) -> None:
    gaps = [index for index, (a, b) in enumerate(pairwise(rows.numbers), start=1) if b > a + 1]
    heights = set(np.diff([0, *gaps, len(rows.lines)]))
    if gaps and len(heights) == 1 and min(heights) >= SMALLEST_SIDE:
        raise AmbiguousImageError(
            f"The gap above line {rows.numbers[gaps[0]]} splits the text into equal blocks. "
            "If they are frames, send each as a file of its own; if not, remove the empty line."
        )


def _refuse_stray_numbers(rows: Rows, blank: Array) -> None:
    """Catch a line of settings such as `36,53` that a spreadsheet padded to the rows' width."""
    for edge in (0, -1):
        if len(blank) > 2 and blank[edge].mean() > 0.5 and not blank[2:-2].any():
            raise AmbiguousImageError(
                f"Line {rows.numbers[edge]} is mostly empty. If it is not a row of the image, "
                "remove it; if it is, write each missing pixel as NaN."
            )


def _parse(rows: Rows) -> tuple[Floats, Array]:
    """Return the values, and a mask of the cells that were empty."""
    shape = len(rows.lines), rows.width
    with suppress(ValidationError, struct.error):  # a cell is no plain number, or a row is short
        return _plain_numbers(rows), np.zeros(shape, bool)
    values, blank = np.empty(shape), np.zeros(shape, bool)
    if blank.size > MOST_IRREGULAR_CELLS:
        raise TooLargeError(
            f"Text of more than {MOST_IRREGULAR_CELLS:,} cells must hold only plain numbers, "
            "in rows of one length. Fill its empty cells, or send a binary format."
        )
    for index, number in enumerate(rows.numbers):
        cells = _cells(rows, index)
        blank[index] = list(map(operator.not_, cells))
        numbers: list[float] = []
        try:
            numbers.extend(map(float, map(_AS_NAN.get, cells, cells)))
        except ValueError as error:
            raise UnreadableImageError(
                f"Line {number}, column {len(numbers) + 1} is not a number. Remove names, units "
                "and thousands separators from the rows, and write a missing pixel as NaN."
            ) from error
        values[index] = numbers
    return values, blank


def _plain_numbers(rows: Rows) -> Floats:
    """numpy reads whole numbers in a third of pydantic's time, but others in twice that time."""
    with suppress(ValueError):
        return whole_numbers(rows.lines, rows.separator).astype(float)
    values, layout = np.empty((len(rows.lines), rows.width)), struct.Struct(f"{rows.width}d")
    for row, line in zip(values, rows.lines, strict=True):
        layout.pack_into(row.data, 0, *_NUMBERS.validate_python(line.split(rows.separator)))
    return values


def _cells(rows: Rows, index: int) -> list[str]:
    cells = list(map(str.strip, rows.lines[index].split(rows.separator)))
    if len(cells) == rows.width - 1:
        if rows.ends_with_separator:
            return [*cells, ""]
        if index == 0 and _counts_up(cells):
            return ["", *cells]  # a header with no cell above the index column
    if len(cells) != rows.width:
        raise UnreadableImageError(
            f"Line {rows.numbers[index]} has {len(cells)} cells, but most rows have {rows.width}. "
            "Check that the file is complete, with no text between its rows and no thousands "
            "separators."
        )
    return cells


def _counts_up(cells: list[str]) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def _labels(values: Floats) -> tuple[int, int]:
    """Return the count of header rows and of index columns, each 0 or 1."""
    if min(values.shape) < 3:
        return 0, 0
    header, index = values[0, 1:], values[1:, 0]
    if np.isnan(values[0, 0]) and _is_ramp(header, _EVEN_STEPS) and _is_ramp(index, _EVEN_STEPS):
        return 1, 1
    return int(_is_axis(header, values[1, 1:])), int(_is_axis(index, values[1:, 1]))


def _is_axis(edge: Floats, neighbour: Floats) -> bool:
    """Tell an axis from the edge of a smooth image, which resembles the line next to it."""
    is_even = len(edge) >= SHORTEST_AXIS and _is_ramp(edge, _EVEN_STEPS)
    return is_even and not _is_ramp(neighbour, _STEPS_OF_ONE_SIGN)


def _is_ramp(line: Floats, tolerance: float) -> bool:
    with np.errstate(all="ignore"):
        steps = np.diff(line)
        return bool((np.abs(steps - steps.mean()) < tolerance * np.abs(steps.mean())).all())
