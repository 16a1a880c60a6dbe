"""A matrix of numbers as text, as lab software, pandas and spreadsheets save it."""

from itertools import pairwise

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.formats.text_numbers import with_decimal_points
from gaborscope.images.formats.text_rows import MISSING, Rows, find_rows
from gaborscope.images.shot import SMALLEST_SIDE

SHORTEST_AXIS = 8


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    rows = find_rows(data.decode("utf-8-sig", errors="replace"))
    budget.spend(len(rows.lines) * rows.width)
    _refuse_blocks(rows)
    values, blank = _parse(with_decimal_points(rows, select))

    filled_columns = np.flatnonzero(~blank.all(axis=0))
    margins = slice(filled_columns[0], filled_columns[-1] + 1)
    values, blank = values[:, margins], blank[:, margins]
    top, left = _labels(values)
    has_margins = values.shape[1] < rows.width or rows.has_empty_rows
    if has_margins and blank[top:, left:].any():
        raise AmbiguousImageError(
            "The text has empty cells, so its empty rows or columns may be missing pixels too. "
            "Write each missing pixel as NaN."
        )
    return values[top:, left:]


def _refuse_blocks(rows: Rows) -> None:
    gaps = [index for index, (a, b) in enumerate(pairwise(rows.numbers), start=1) if b > a + 1]
    heights = set(np.diff([0, *gaps, len(rows.lines)]))
    if gaps and len(heights) == 1 and min(heights) >= SMALLEST_SIDE:
        raise AmbiguousImageError(
            f"The gap above line {rows.numbers[gaps[0]]} splits the text into equal blocks. "
            "If they are frames, send each as a file of its own; if not, remove the empty line."
        )


def _parse(rows: Rows) -> tuple[Floats, Array]:
    """Return the values, and a mask of the cells that were empty."""
    values = np.empty((len(rows.lines), rows.width))
    blank = np.zeros(values.shape, bool)
    for index, (number, line) in enumerate(zip(rows.numbers, rows.lines, strict=True)):
        cells = line.split(rows.separator)
        if index == 0 and len(cells) == rows.width - 1 and _counts_up(cells):
            cells.insert(0, "")  # a header with no cell above the index column
        if len(cells) == rows.width - 1 and rows.ends_with_separator:
            cells.append("")
        if len(cells) != rows.width:
            raise UnreadableImageError(
                f"Line {number} has {len(cells)} cells, but most rows have {rows.width}. Check "
                "that the file is complete, with no text between its rows and no thousands "
                "separators."
            )
        if not cells[-1]:
            cells[-1], blank[index, -1] = "nan", True  # common enough to keep off the slow path
        try:
            values[index] = list(map(float, cells))
        except ValueError:
            blank[index] |= [not cell.strip() for cell in cells]
            values[index] = [_value(cell, number, column) for column, cell in enumerate(cells, 1)]
    return values, blank


def _value(cell: str, line_number: int, column: int) -> float:
    try:
        return float(cell)
    except ValueError:
        if MISSING.fullmatch(cell.strip()):
            return np.nan
    raise UnreadableImageError(
        f"Line {line_number}, column {column} is not a number. Remove names, units and thousands "
        "separators from the rows, and write a missing pixel as NaN."
    )


def _counts_up(cells: list[str]) -> bool:
    names = [cell.strip() for cell in cells]
    return any(names == list(map(str, range(first, first + len(names)))) for first in (0, 1))


def _labels(values: Floats) -> tuple[int, int]:
    """Return how many rows and columns, 0 or 1 of each, number the pixels and are none."""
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
