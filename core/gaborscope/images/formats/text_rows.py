"""Finding a matrix's rows, and their separator, among titles, settings and empty lines."""

import csv
import re
from dataclasses import dataclass
from statistics import mode

import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import TooLargeError, UnreadableImageError

MOST_LINES = 100_000
LONGEST_LINE = 1_000_000
MOST_NOTE_CHARACTERS = 1_000_000
# Of a line, only this many of the last characters are searched for words.
_GLANCE = 200
# These rows vote on the width. The first is left out, since it may be a header.
_VOTING_ROWS = slice(1, 10)
_PADDING = ' \t,;|"'

# How pandas, R and spreadsheets write a missing pixel.
MISSING = frozenset(
    {"", "-", "--", "NA", "N/A", "n/a", "null", "NULL", "None"}
    | {"#N/A", "#NUM!", "#DIV/0!", "#VALUE!"}
)
# Loose on purpose: a row with odd numbers must be refused, not skipped as a title.
_NUMERAL = re.compile(
    r"[-+(']?(?:[.,]?\d[\d.,'’\s]*+(?:[ed][-+]?\d++)?|nan|inf|infinity)[-)%]?", re.IGNORECASE
)
_LETTER = re.compile(r"[^\W\d_]")
_NUMBER_WORDS = re.compile(r"nan|infinity|inf|null|none|n/?a|#[a-z]+", re.IGNORECASE)
_SPACE_BETWEEN_NUMBERS = re.compile(r"[\w\"]\s+[-+.\w\"]")
_SPACED_THOUSANDS = re.compile(r"(?:-?\d{1,3}+(?:\s\d{3})*+(?:\.\d++)?+(?:,|$))++")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Rows:
    """A matrix's lines, and their numbers in the file. A separator of None is white space."""

    lines: list[str]
    numbers: list[int]
    separator: str | None
    width: int
    ends_with_separator: bool
    has_empty_rows: bool


def find_rows(text: str) -> Rows:
    all_lines = _lines(text.replace("\N{MINUS SIGN}", "-"))
    sample = _sample(all_lines)
    separator = _separator(sample)
    has_empty_rows = any(
        separator and separator in line and not line.strip(_PADDING) for line in all_lines
    )
    lines = {
        number: line
        for number, line in enumerate(all_lines, start=1)
        if line.strip(_PADDING) and not line.startswith(("# ", "% ", "//"))
    }
    if any('"' in line for line in lines.values()):
        lines = {number: _unquoted(line, separator) for number, line in lines.items()}
        sample, separator = _unquoted(sample, separator), "\t"

    width = _width(sample, separator)
    numbers = list(lines)
    first = _count_notes([lines[number] for number in numbers], separator, width)
    last = _count_notes([lines[number] for number in reversed(numbers)], separator, width)
    numbers = numbers[first : len(numbers) - last]
    rows = [lines[number] for number in numbers]
    return Rows(
        lines=rows,
        numbers=numbers,
        separator=separator,
        width=mode(_width(row, separator) for row in rows[_VOTING_ROWS] or rows),
        ends_with_separator=bool(separator) and all(row[-1] == separator for row in rows[1:-1]),
        has_empty_rows=has_empty_rows,
    )


def whole_numbers(lines: list[str], separator: str | None) -> Array:
    """Raise ValueError unless the lines are equally long, and hold only integers of 32 bits."""
    if not all(map(str.isascii, lines)):
        raise ValueError("numpy's reader of integers can crash on other characters")
    return np.loadtxt(lines, np.int32, comments=None, delimiter=separator, ndmin=2)


def _lines(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n", MOST_LINES)
    if len(lines) > MOST_LINES or max(map(len, lines)) > LONGEST_LINE:
        raise TooLargeError(
            f"The text has more than {MOST_LINES:,} lines, or a line of more than "
            f"{LONGEST_LINE:,} characters. Write one row of the image on each line."
        )
    return lines


def _sample(lines: list[str]) -> str:
    """Return the longest line that holds numbers, and whose end has few letters among them."""
    for line in sorted(lines, key=len, reverse=True):
        glance = line[-_GLANCE:]
        letters = _LETTER.findall(_NUMBER_WORDS.sub("", glance))
        if _DIGIT.search(line) and 2 * len(letters) <= len(_DIGIT.findall(glance)):
            return line
    raise _no_rows()


def _no_rows() -> UnreadableImageError:
    return UnreadableImageError(
        "The file is in no known image format, and as text it has no rows of numbers. "
        "Send the image file itself, or one row of pixels on each line."
    )


def _separator(sample: str) -> str | None:
    sample = sample.strip(" ")
    for separator in ";|\t":
        if separator in sample:
            return separator
    if "," in sample and (
        '","' in sample
        or len(_SPACE_BETWEEN_NUMBERS.findall(sample)) < sample.count(",") / 2
        or _SPACED_THOUSANDS.fullmatch(sample.replace('"', ""))
    ):
        return ","
    return None


def _unquoted(line: str, separator: str | None) -> str:
    """Return the line with tabs between its cells, as a quoted cell may hold the separator."""
    line = line if separator else line.strip()
    return "\t".join(next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True)))


def _width(line: str, separator: str | None) -> int:
    return line.count(separator) + 1 if separator else len(line.split())


def _count_notes(lines: list[str], separator: str | None, width: int) -> int:
    """Return how many lines of titles, settings or column names come before the first row."""
    characters = 0
    for count, line in enumerate(lines):
        cells = [cell for cell in map(str.strip, line.split(separator)) if cell]
        numerals = sum(1 for cell in cells if cell in MISSING or _NUMERAL.fullmatch(cell))
        if numerals > width / 2 or (numerals == len(cells) and _DIGIT.search(line)):
            return count
        characters += len(line)
        if characters > MOST_NOTE_CHARACTERS:
            break
    raise _no_rows()
