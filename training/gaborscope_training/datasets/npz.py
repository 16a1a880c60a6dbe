"""An .npz with `images` and optionally `labels`, `split`, `group` and `simulated`.

Images of different sizes are `images/0`, `images/1` and so on. The arrays `excitation_shot` and
its fellows list every excitation of every image, and `angle` is then read too.
"""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from gaborscope.apparatus import Apparatus
from gaborscope.arrays import Array
from gaborscope.errors import GaborscopeError, InvalidInputError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.formats.npy import LONGEST_HEADER, Header, read_header
from gaborscope.images.frames import grey_or_colour
from gaborscope.settings import Settings
from gaborscope_training.datasets.samples import DataSet, Mark, Sample, made_for, part_named

# What zipfile, zlib and numpy raise between them for a damaged or encrypted archive.
DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, LookupError, RuntimeError, OSError)

_MOST_IMAGES = 5_000_000
_FIRST = "images/0.npy"


def read_npz(path: Path) -> DataSet:
    try:
        archive = ZipFile(path)
        stack = _images_in(archive, path)
        labels, groups, parts = (
            _column(archive, key, len(stack), path.name) for key in ("labels", "group", "split")
        )
        simulated = _is_simulated(archive)
        is_made_for = simulated and "apparatus.npy" in archive.namelist()
        apparatus = made_for(str(_array(archive, "apparatus")) if is_made_for else "")
        is_marked = "excitation_shot.npy" in archive.namelist()
        marks = _marks(archive, len(stack), path.name) if is_marked else {}
        angles = _column(archive, "angle", len(stack), path.name) if is_marked else []
        turned = [Apparatus.of(angle=float(angle) if angle else None) for angle in angles]
    except DAMAGE as error:
        raise InvalidInputError(f"{path.name} is damaged ({error}). Save it again.") from error
    if any(parts):
        parts = [part_named(part) for part in parts]
    samples = [
        Sample(f"{path.name}[{index}]", partial(stack.image, index), *cells)
        for index, cells in enumerate(zip(labels, groups, parts, strict=True))
    ]
    if is_marked:
        samples = [
            replace(sample, apparatus=own).marked(marks.get(index, ()), is_complete=True)
            for index, (sample, own) in enumerate(zip(samples, turned, strict=True))
        ]
    return DataSet(path.name, samples, simulated, apparatus)


def image_loaders(path: Path) -> list[Callable[[], Array]]:
    """Return a loader for each image of a data set, and none for any other file."""
    if path.suffix.lower() == ".npz":
        with suppress(*DAMAGE, GaborscopeError):
            archive = ZipFile(path)
            if {_FIRST, "labels.npy"} & {*archive.namelist()}:
                images = _images_in(archive, path)
                return [partial(images.image, index) for index in range(len(images))]
    return []


def is_simulated_npz(path: Path) -> bool:
    if path.suffix.lower() == ".npz":
        with suppress(*DAMAGE, GaborscopeError), ZipFile(path) as archive:
            return _is_simulated(archive)
    return False


def _is_simulated(archive: ZipFile) -> bool:
    return "simulated.npy" in archive.namelist() and bool(_array(archive, "simulated").any())


def _marks(archive: ZipFile, count: int, file_name: str) -> dict[int, list[Mark]]:
    keys = [f"excitation_{name}" for name in ("shot", "label", "x", "y", "width")]
    if missing := [key for key in keys if f"{key}.npy" not in archive.namelist()]:
        raise InvalidInputError(f"{file_name} has `excitation_shot`, so it needs `{missing[0]}`.")
    marks: dict[int, list[Mark]] = defaultdict(list)
    for shot, label, *place in zip(
        *(_array(archive, k).ravel().tolist() for k in keys), strict=True
    ):
        x, y, width = map(float, place)
        if shot not in range(count) or not _text(label) or not math.isfinite(x + y + width):
            raise InvalidInputError(
                f"Each excitation in {file_name} needs a shot from 0 to {count - 1}, a label and "
                f"a place. One has {shot}, {_text(label)[:40]!r} and {x}, {y}, {width}."
            )
        marks[int(shot)].append(Mark(_text(label), (x, y, width), len(marks[int(shot)])))
    return marks


class _Images:
    """An open file cannot be sent to another process, so that process opens it again, once."""

    def __init__(self, archive: ZipFile, path: Path) -> None:
        self._archive, self._path = archive, path

    def __reduce__(self) -> tuple[object, ...]:
        return _reopened, (self._path,)


class _Series(_Images):
    """Images that are each an array of their own."""

    def __init__(self, archive: ZipFile, path: Path) -> None:
        super().__init__(archive, path)
        self._count = sum(name.startswith("images/") for name in archive.namelist())

    def __len__(self) -> int:
        return self._count

    def image(self, index: int) -> Array:
        try:
            return _array(self._archive, f"images/{index}")
        except DAMAGE as error:
            raise UnreadableImageError(f"The .npz file is damaged here ({error}).") from error


class _Stack(_Images):
    """Reads one image at a time. Going forwards is quick; going back starts from the first."""

    def __init__(self, archive: ZipFile, path: Path) -> None:
        super().__init__(archive, path)
        file_name = path.name
        if "images.npy" not in archive.namelist():
            held = ", ".join(name.removesuffix(".npy") for name in archive.namelist()[:8])
            raise InvalidInputError(
                f"{file_name} has no array named `images`; it holds {held or 'nothing'}. "
                "Save it with numpy.savez(file, images=..., labels=...)."
            )
        self._header = _header(archive, "images")
        shape = self._header.shape
        if not self._header.holds_numbers or len(shape) not in (3, 4) or not all(shape):
            raise InvalidInputError(
                f"`images` in {file_name} holds {self._header.dtype} in the shape {shape}. Save "
                "real numbers with the shots on the first axis, or use a folder of files."
            )
        if len(self) > _MOST_IMAGES:
            raise InvalidInputError(f"{file_name} holds over {_MOST_IMAGES:,} images. Use fewer.")
        PixelBudget(Settings().max_pixels).require(math.prod(shape[1:]))
        self._member = archive.open("images.npy")

    def __len__(self) -> int:
        return self._header.shape[0]

    def image(self, index: int) -> Array:
        try:
            image: Array = self._whole[index] if self._header.order == "F" else self._read(index)
        except DAMAGE as error:
            raise UnreadableImageError(f"The .npz file is damaged here ({error}).") from error
        return grey_or_colour(image) if image.shape[2:] == (4,) else image

    def _read(self, index: int) -> Array:
        shape, dtype = self._header.shape[1:], self._header.dtype
        size = math.prod(shape) * dtype.itemsize
        self._member.seek(self._header.length + index * size)
        return np.frombuffer(self._member.read(size), dtype).reshape(shape)

    @cached_property
    def _whole(self) -> Array:
        """In Fortran's order each image is spread over the whole file."""
        return _array(self._archive, "images")


def _images_in(archive: ZipFile, path: Path) -> _Series | _Stack:
    return (_Series if _FIRST in archive.namelist() else _Stack)(archive, path)


@cache
def _reopened(path: Path) -> _Images:
    return _images_in(ZipFile(path), path)


def _header(archive: ZipFile, key: str) -> Header:
    with archive.open(f"{key}.npy") as member:
        header = read_header(member.read(LONGEST_HEADER))
    if not header.dtype.hasobject and header.file_length > archive.getinfo(member.name).file_size:
        raise ValueError(f"`{key}` is shorter than its shape says")
    return header


def _array(archive: ZipFile, key: str) -> Array:
    header = _header(archive, key)
    if header.dtype.kind not in "buifUS":
        raise InvalidInputError(
            f"`{key}` holds Python objects, which could run code when loaded. "
            f"Save it as numpy.array({key}, dtype=str)."
        )
    PixelBudget(Settings().max_pixels).require(header.file_length // 8)
    with archive.open(f"{key}.npy") as member:
        return header.view(member.read(header.file_length))


def _column(archive: ZipFile, key: str, count: int, file_name: str) -> list[str]:
    if f"{key}.npy" not in archive.namelist():
        return [""] * count
    values = _array(archive, key)
    if values.size != count:
        raise InvalidInputError(
            f"{file_name} has {count:,} images, but `{key}` has the shape {values.shape}. "
            "Give one entry an image."
        )
    return [_text(value) for value in values.ravel().tolist()]


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8").strip()
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.15g}"
    return str(value).strip()
