"""A CSV of files and their labels, as people save it from a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from gaborscope.apparatus import Apparatus
from gaborscope.arrays import Array
from gaborscope.conditions import PREFIX, Conditions, Value, fits, value_of
from gaborscope.errors import GaborscopeError, InvalidInputError, UnreadableImageError
from gaborscope.features.status import Status
from gaborscope.images.frames import role_of
from gaborscope.spreadsheet import unescaped
from gaborscope_training.datasets.folders import (
    file_inside,
    is_marked_simulated,
    load_file,
    load_frames,
)
from gaborscope_training.datasets.npz import read_npz
from gaborscope_training.datasets.samples import DataSet, Mark, Sample, part_named

# Each column's titles. Where a file has several of them, the earliest here is taken.
_TITLES = {
    "file": ("file", "filename", "filepath", "path", "imagefile", "imagepath", "image", "name"),
    "label": ("label", "labels", "class", "classname", "category"),
    "group": ("group",),
    "run": ("run",),
    "split": ("split",),
    "angle": ("angle",),
    "saturation_counts": ("saturationcounts",),
    "simulated": ("simulated",),
    "excitation": ("excitation",),
    "count": ("count",),
    "x": ("x",),
    "y": ("y",),
    "width": ("width",),
}
SUFFIXES = ".csv", ".tsv", ".txt"
_DELIMITERS = ",;\t"
_MAYBE_THOUSANDS = re.compile(r"\d{1,3}[.,]\d{3}")
_IN_NPZ = re.compile(r"(.+\.npz)\[(\d{1,9})\]", re.IGNORECASE)

Row = dict[str, str]

# A variable's number with marks between its thousands, and one with a decimal mark.
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,\s'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(?:e[-+]?\d+)?", re.IGNORECASE)


def read_label_file(path: Path, folder: Path, select: str | None = None) -> DataSet:
    """The files named are looked for in `folder`, and nowhere outside it."""
    sources, samples, simulated = _Sources(folder, select), [], is_marked_simulated(folder)
    marked: dict[str, _Marked] = {}
    rows = dict(_rows(path))
    for (line, row), conditions in zip(rows.items(), _conditions_of([*rows.values()]), strict=True):
        try:
            sample = _sample(row, sources, f"{path.name}, line {line}")
            sample = replace(sample, conditions=conditions)
            if row.get("excitation"):
                marked.setdefault(sample.name, _Marked(replace(sample, label=""))).add(row)
            else:
                samples.append(sample)
        except InvalidInputError as error:
            raise InvalidInputError(f"{path.name}, line {line}: {error}") from error
        simulated |= row.get("simulated", "").lower() not in ("", "0", "false", "no")
    samples += [one.sample() for one in marked.values()]
    return DataSet(path.name, samples, simulated or sources.simulated)


class _Marked:
    """The rows of one file that each label one of its excitations."""

    def __init__(self, sample: Sample) -> None:
        self._sample, self._count = sample, -1
        self._marks: dict[int, Mark] = {}

    def add(self, row: Row) -> None:
        number = _whole(row, "excitation")
        if number in self._marks:
            raise InvalidInputError(
                f"an earlier row has labelled excitation {number} of this file."
            )
        if row.get("label"):
            self._marks[number] = Mark(row["label"], _place(row), number)
        self._count = _whole(row, "count") if row.get("count") else self._count

    def sample(self) -> Sample:
        marks = [self._marks[number] for number in sorted(self._marks)]
        real = sum(mark.label != Status.NO_EXCITATION for mark in marks)
        return self._sample.marked(marks, is_complete=real == self._count)


class _Sources:
    """Finds a row's image: a file, or one entry of an .npz, written as `shots.npz[17]`."""

    def __init__(self, folder: Path, select: str | None) -> None:
        self.folder, self.select = folder, select
        self._stacks: dict[str, DataSet] = {}

    @property
    def simulated(self) -> bool:
        return any(stack.simulated for stack in self._stacks.values())

    def loader(self, name: str) -> Callable[[], Array]:
        if not (entry := _IN_NPZ.fullmatch(name)):
            return partial(load_file, self.folder, name, self.select)
        if entry[1] not in self._stacks:
            try:
                self._stacks[entry[1]] = read_npz(file_inside(self.folder, entry[1]))
            except GaborscopeError as error:
                raise InvalidInputError(f"{entry[1]} cannot be used. {error}") from error
        samples, index = self._stacks[entry[1]].samples, int(entry[2])
        if index >= len(samples):
            raise InvalidInputError(f"{entry[1]} has the images 0 to {len(samples) - 1} only.")
        return samples[index].load


def _sample(row: Row, sources: _Sources, place: str) -> Sample:
    names = {
        key: row[key].replace("\\", "/")
        for key in ("file", "atoms", "light", "dark")
        if row.get(key)
    }
    if "file" in names:
        load = sources.loader(names["file"])
    else:
        load = partial(load_frames, sources.folder, names, sources.select) if names else _no_file
    angle = _degrees(row["angle"]) if row.get("angle") else None
    counts = _counts(row["saturation_counts"]) if row.get("saturation_counts") else None
    return Sample(
        next(iter(names.values()), place),
        load,
        row.get("label", ""),
        row.get("group", ""),
        part_named(row["split"]) if "split" in row else "",
        apparatus=Apparatus.of(angle=angle, saturation_counts=counts),
    )


def _no_file() -> Array:
    raise UnreadableImageError("The row names no file.")


def _whole(row: Row, column: str) -> int:
    if (number := _number(row[column])) >= 0 and number.is_integer():
        return int(number)
    raise InvalidInputError(
        f"`{column}` is a whole number from 0 or empty, not {row[column][:40]!r}."
    )


def _place(row: Row) -> tuple[float, float, float] | None:
    if not (row.get("x") or row.get("y")):
        return None
    x, y, width = map(_number, (row.get("x", ""), row.get("y", ""), row.get("width") or "0"))
    if math.isfinite(x + y + width) and width >= 0:
        return x, y, width
    raise InvalidInputError("give both `x` and `y` in pixels, and `width` in pixels or empty.")


def _degrees(text: str) -> float:
    if math.isfinite(angle := _number(text.removesuffix("°"))):
        return angle
    raise InvalidInputError(f"`angle` is a number of degrees or empty, not {text[:40]!r}.")


def _counts(text: str) -> float:
    # 3,000 and 3.000 are each three in one country and three thousand in another.
    if 1 <= (counts := _number(text)) < math.inf and not _MAYBE_THOUSANDS.fullmatch(text):
        return counts
    raise InvalidInputError(
        "`saturation_counts` is empty or a number of at least 1, with no mark between its "
        f"thousands, not {text[:40]!r}."
    )


def _number(text: str) -> float:
    """Take a comma for a decimal one, and return NaN for what is no number."""
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def _rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Yield the rows below the header with their line numbers. Empty rows are skipped.

    Any column that is none of ours is a variable, and its key starts with `var.`.
    """
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{path.name} is not in UTF-8. Save it as CSV UTF-8.") from error
    # The delimiter is the one that gives a header. Titles and notes may stand above that.
    for delimiter in _DELIMITERS:
        lines = _lines(text, delimiter)
        header = next((cells for _, cells in lines if _is_header(cells)), None)
        if header is not None:
            break
    else:
        raise InvalidInputError(
            f"{path.name} needs a header row with the columns file and label. "
            "For separate frames, use atoms, light and optionally dark in place of file."
        )
    columns = _columns(header)
    variables = {
        PREFIX + title.removeprefix(PREFIX): index
        for index, title in enumerate(header)
        if index not in columns.values()
    }
    for line, cells in lines:
        padded = cells + [""] * len(header)
        row = {key: padded[index] for key, index in columns.items()}
        if any(cells[len(header) :]):
            raise InvalidInputError(
                f"{path.name}, line {line} has more cells than the header. "
                f"Put quotes around a cell that holds {delimiter!r}."
            )
        if any("\n" in cell for cell in row.values()):
            raise InvalidInputError(
                f"{path.name}, line {line} ends a cell that runs over several lines. "
                "Remove the line break, and close every quote."
            )
        if any(cells) and cells != header:
            yield line, row | {key: padded[index] for key, index in variables.items()}


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [unescaped(cell).strip() for cell in cells]
    except csv.Error as error:
        raise InvalidInputError(
            f"Line {reader.line_num} of the label file is not CSV ({error}). Close every quote."
        ) from error


def _is_header(cells: list[str]) -> bool:
    columns = _columns(cells)
    return "file" in columns or {"atoms", "light"} <= columns.keys()


def _columns(cells: list[str]) -> dict[str, int]:
    titles = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    columns = {
        key: titles.index(title)
        for key, spellings in _TITLES.items()
        for title in reversed(spellings)
        if title in titles
    }
    frames = {role: index for index, title in enumerate(titles) if (role := role_of(title))}
    if {"atoms", "light"} <= frames.keys():
        columns.pop("file", None)
        columns |= frames
    return columns


def _conditions_of(rows: Sequence[Mapping[str, str]]) -> list[Conditions]:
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
