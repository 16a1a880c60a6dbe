"""Telling decimal points, decimal commas and thousands separators apart."""

import re
from dataclasses import replace

from gaborscope.errors import AmbiguousImageError
from gaborscope.images.formats.text_rows import Rows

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


def with_decimal_points(rows: Rows, select: str | None) -> Rows:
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
