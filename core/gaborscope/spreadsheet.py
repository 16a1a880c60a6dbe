"""CSV for people to open in a spreadsheet, where text that looks like a formula would be run."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

# Text that already starts with apostrophes gets one more, so that `unescaped` is exact.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")


def escaped(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield one line of CSV a row. Text stays text, and numbers stay numbers."""
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(escaped(cell) if isinstance(cell, str) else cell for cell in row)
        yield line.getvalue()


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(csv_lines(rows))
