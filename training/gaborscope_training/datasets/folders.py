"""A folder of class folders, of train, val and test folders of them, or of unlabelled images."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from gaborscope.apparatus import NO_APPARATUS, Apparatus
from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.files import SIMULATED_MARKER, files_in, grouped_frames, printable
from gaborscope.images.frames import NamedFrames, stack_frames
from gaborscope.images.reading import read_image, stored_values
from gaborscope_training.datasets.samples import PART_SPELLINGS, DataSet, Sample


def read_folder(folder: Path, apparatus: Apparatus = NO_APPARATUS) -> DataSet:
    files = [path.relative_to(folder) for path in files_in(folder)]
    tops = {path.parts[0].lower() for path in files if len(path.parts) > 1}
    is_split = tops <= PART_SPELLINGS.keys()
    samples = []
    for whole, whole_frames in grouped_frames((folder / path for path in files), apparatus):
        path, select = whole.relative_to(folder), apparatus.select
        if frames := {role: file.relative_to(folder) for role, file in whole_frames.items()}:
            load = partial(load_frames, folder, frames, select)
        else:
            load = partial(load_file, folder, path, select)
        name = printable(path.as_posix())
        *folders, _ = name.split("/")
        part = PART_SPELLINGS[folders.pop(0).lower()] if is_split and folders else ""
        samples.append(Sample(name, load, folders[0] if folders else "", part=part))
    return DataSet(printable(folder.resolve().name), samples, is_marked_simulated(folder))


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


def load_file(folder: Path, name: str | Path, select: str | None = None) -> Array:
    return stored_values(file_inside(folder, name), select)


def load_frames(folder: Path, names: Mapping[str, str | Path], select: str | None = None) -> Array:
    frames = {role: read_image(file_inside(folder, name), select) for role, name in names.items()}
    return stack_frames(frames).view(NamedFrames)
