"""A matrix of numbers as text, as lab software, pandas and spreadsheets save it."""

import operator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.errors import AmbiguousImageError, TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.formats.text_numbers import with_decimal_points
from gaborscope.images.formats.text_rows import MISSING, Rows, find_rows
from gaborscope.images.shot import SMALLEST_SIDE

SHORTEST_AXIS = 8
MOST_IRREGULAR_CELLS = 17_000_000
_COPIES_OF_THE_TEXT = 4  # decoded, with its line ends replaced, split, and joined for searching
_BYTES_PER_CELL = 10  # a float and two masks
_AS_NAN = dict.fromkeys(MISSING, "nan")


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    budget.reserve(_COPIES_OF_THE_TEXT * len(data))
    rows = find_rows(data.decode("utf-8-sig", errors="replace"))
    budget.spend(len(rows.lines) * rows.width)
    budget.reserve(len(rows.lines) * rows.width * _BYTES_PER_CELL)
    values, blank = _parse(with_decimal_points(rows, select))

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
    blank = np.zeros((len(rows.lines), rows.width), bool)
    with suppress(ValueError):  # then some cell is not a plain number, or a row is short
        return np.loadtxt(rows.lines, delimiter=rows.separator, comments=None, ndmin=2), blank
    if blank.size > MOST_IRREGULAR_CELLS:
        raise TooLargeError(
            f"Text of more than {MOST_IRREGULAR_CELLS:,} cells must hold only plain numbers, "
            "in rows of one length. Fill its empty cells, or send a binary format."
        )
    values = np.empty(blank.shape)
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
    if np.isnan(values[0, 0]) and _is_ramp(header, 0.2) and _is_ramp(index, 0.2):
        return 1, 1
    return int(_is_axis(header, values[1, 1:])), int(_is_axis(index, values[1:, 1]))


def _is_axis(edge: Floats, neighbour: Floats) -> bool:
    """Tell an axis from the edge of a smooth image, which resembles the line next to it."""
    return len(edge) >= SHORTEST_AXIS and _is_ramp(edge, 0.2) and not _is_ramp(neighbour, 1)


def _is_ramp(line: Floats, tolerance: float) -> bool:
    with np.errstate(all="ignore"):
        steps = np.diff(line)
        return bool((np.abs(steps - steps.mean()) < tolerance * np.abs(steps.mean())).all())
