"""The shots in a folder, where one shot may be several files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from gaborscope.apparatus import SKIPPED_FRAME, Apparatus
from gaborscope.arrays import Array
from gaborscope.errors import GaborscopeError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.frames import (
    NamedFrames,
    counting_order,
    is_one_picture,
    paired_frames,
    stack_frames,
)
from gaborscope.images.reading import read_image, stored_values

SIMULATED_MARKER = "SIMULATED.txt"
_LITTER = {"__MACOSX", "Thumbs.db", "desktop.ini", SIMULATED_MARKER}


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in _LITTER


def files_in(folder: Path) -> Iterator[Path]:
    """A link to a folder is listed as a file, so that it is reported and never followed."""
    for path in sorted(folder.iterdir()):
        if is_litter(path.name):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path)
        else:
            yield path


def grouped_frames(
    files: Iterable[Path], apparatus: Apparatus | None = None
) -> Iterator[tuple[Path, dict[str, Path]]]:
    """Yield each shot's file, with its frames by name if it is one of several.

    Files such as 17_atoms.tif, 17_light.tif and 17_dark.tif are one shot, named by the first.
    Given the apparatus's `frames`, so are single pictures that follow each other by number.
    """
    files = list(files)
    folders: dict[Path, list[Path]] = defaultdict(list)
    for path in files:
        folders[path.parent].append(path)
    shots = [
        {role: paths[index] for role, index in frames.items()}
        for paths in folders.values()
        for frames in paired_frames([path.stem for path in paths])
    ]
    taken = {path for frames in shots for path in frames.values()}
    if apparatus and apparatus.frames and not apparatus.stacked:
        files.sort(key=lambda path: counting_order(str(path)))
        unnamed = [path for path in files if path not in taken]
        for run in _runs(unnamed, len(apparatus.frames), apparatus.select):
            roles = zip(apparatus.frames, run, strict=True)
            shots.append({role: path for role, path in roles if role != SKIPPED_FRAME})
            taken.update(run)
    whole = {frames["atoms"]: frames for frames in shots}
    for path in files:
        if path in whole or path not in taken:
            yield path, whole.get(path, {})


def _runs(files: list[Path], length: int, select: str | None) -> Iterator[tuple[Path, ...]]:
    """Yield the whole runs among each folder's files of one type, if those hold one frame each."""
    series: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for path in files:
        series[path.parent, path.suffix].append(path)
    for paths in series.values():
        if any(_holds_one_picture(path, select) for path in paths[:length]):
            yield from zip(*(paths[place::length] for place in range(length)), strict=False)


def _holds_one_picture(path: Path, select: str | None) -> bool:
    try:
        return is_one_picture(read_image(path, select))
    except GaborscopeError:
        return False


def read_grouped(
    path: Path, frames: dict[str, Path], select: str | None, budget: PixelBudget
) -> Array:
    """Return the values of what `grouped_frames` yields."""
    if not frames:
        return stored_values(path, select, budget)
    named = {role: read_image(file, select, budget=budget) for role, file in frames.items()}
    return stack_frames(named).view(NamedFrames)


def printable(file_name: str) -> str:
    """A name that is not in UTF-8, as from an old zip, could not be written to JSON or a report."""
    return file_name.encode("utf-8", "backslashreplace").decode()
