"""A folder of class folders, of train, val and test folders of them, or of unlabelled images."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.frames import role_of, stack_frames
from gaborscope.images.reading import read_image
from gaborscope_training.datasets.samples import PART_SPELLINGS, DataSet, Sample

SIMULATED_MARKER = "SIMULATED.txt"
_LITTER = {"__MACOSX", "Thumbs.db", "desktop.ini", SIMULATED_MARKER}


def read_folder(folder: Path) -> DataSet:
    files = sorted(_files(folder, Path()))
    tops = {path.parts[0].lower() for path in files if len(path.parts) > 1}
    is_split = tops <= PART_SPELLINGS.keys()
    samples = []
    for path, load in _shots(folder, files):
        name = printable(path.as_posix())
        *folders, _ = name.split("/")
        part = PART_SPELLINGS[folders.pop(0).lower()] if is_split and folders else ""
        samples.append(Sample(name, load, folders[0] if folders else "", part=part))
    return DataSet(printable(folder.resolve().name), samples, is_marked_simulated(folder))


def printable(file_name: str) -> str:
    """A name that is not in UTF-8, as from an old zip, could not be written to a report."""
    return file_name.encode("utf-8", "backslashreplace").decode()


def is_marked_simulated(folder: Path) -> bool:
    return (folder / SIMULATED_MARKER).is_file()


def file_inside(folder: Path, name: str | Path) -> Path:
    """Return a file's path, but only inside `folder`: a data set may come from anyone."""
    try:
        path = (folder / name).resolve()
        is_file = path.is_file()
    except (OSError, ValueError, RuntimeError) as error:
        raise UnreadableImageError("This cannot be the name of a file.") from error
    if not path.is_relative_to(folder.resolve()):
        raise UnreadableImageError(
            f"It leads outside {folder.resolve().name}, the data set's folder. "
            "Move or copy the image into that folder."
        )
    if not is_file:
        raise UnreadableImageError(f"There is no such file in {folder.resolve().name}.")
    return path


def load_file(folder: Path, name: str | Path) -> Array:
    return read_image(file_inside(folder, name))


def load_frames(folder: Path, names: Mapping[str, str | Path]) -> Array:
    return stack_frames({role: load_file(folder, name) for role, name in names.items()})


def _files(root: Path, within: Path) -> Iterator[Path]:
    """A link to a folder is listed as a file, so that it is reported and never followed."""
    for path in (root / within).iterdir():
        if path.name.startswith(".") or path.name in _LITTER:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _files(root, within / path.name)
        else:
            yield within / path.name


def _shots(folder: Path, files: list[Path]) -> Iterator[tuple[Path, Callable[[], Array]]]:
    """Files such as 17_atoms.tif, 17_light.tif and 17_dark.tif are one shot, named by the first."""
    frames: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in files:
        shot, _, last_word = path.stem.rpartition("_")
        if role := role_of(last_word):
            frames[path.parent / shot].setdefault(role, path)
    whole = {roles["atoms"]: roles for roles in frames.values() if {"atoms", "light"} <= {*roles}}
    taken = {path for roles in whole.values() for path in roles.values()}
    for path in files:
        if path in whole:
            yield path, partial(load_frames, folder, whole[path])
        elif path not in taken:
            yield path, partial(load_file, folder, path)
