"""The columns of a label file that are variables, with numbers as spreadsheets write them."""

import re
from collections.abc import Mapping, Sequence

from gaborscope.conditions import PREFIX, Conditions, Value, fits, value_of

# With its mark between the thousands, and with its mark as the decimal one.
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,\s'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(?:e[-+]?\d+)?", re.IGNORECASE)


def conditions_of(rows: Sequence[Mapping[str, str]]) -> list[Conditions]:
    """Return each row's. The keys of its variables start with `var.`."""
    cells = [
        {key.removeprefix(PREFIX): cell for key, cell in row.items() if key.startswith(PREFIX)}
        for row in rows
    ]
    plain = (cell for row in cells for cell in row.values() if not _GROUPED.fullmatch(cell))
    marks = {found[1] for found in map(_DECIMAL.fullmatch, plain) if found}
    values = ({name: _value(cell, marks) for name, cell in row.items() if cell} for row in cells)
    return [
        Conditions(row.get("run", ""), {name: one for name, one in own.items() if fits(name, one)})
        for row, own in zip(rows, values, strict=True)
    ]


def _value(cell: str, decimal_marks: set[str]) -> Value:
    """1,500 is read by the decimal marks of the file's other numbers. With none, it stays text."""
    if not (grouped := _GROUPED.fullmatch(cell)):
        return value_of(cell)
    mark = grouped[1]
    if mark in (decimal_marks or {"."}) and _DECIMAL.fullmatch(cell):
        return value_of(cell)
    is_sure = decimal_marks or not _DECIMAL.fullmatch(cell)
    return value_of(cell.replace(mark, "")) if is_sure else cell
