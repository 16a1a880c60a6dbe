"""From a caller's images and keywords to shots: one, or many of which some may be unreadable."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaborscope.apparatus import Apparatus
from gaborscope.apparatus_files import ApparatusFolder, Choice
from gaborscope.arrays import Array
from gaborscope.conditions import NO_CONDITIONS, Conditions
from gaborscope.errors import GaborscopeError, InvalidInputError
from gaborscope.features.reading import Reading
from gaborscope.images.budget import PixelBudget
from gaborscope.images.files import files_in, grouped_frames, printable, read_grouped
from gaborscope.images.reading import stored_values
from gaborscope.images.shot import Shot, only_shot, shots_in
from gaborscope.settings import Settings

if TYPE_CHECKING:
    from gaborscope.model.model import Model

Image = ArrayLike | str | PathLike[str] | bytes

# The headers of `predict`, `tabularize` and `scan`, and the title of any report.
_OUR_OUTPUT = re.compile(
    rb"shot,model,version,status,count|file,label,status,|"
    rb"[^\n]*,shots,failed,followed,|(?s:.*) gaborscope</title>"
)
_START_BYTES = 2000


def apparatus_of(
    folder: ApparatusFolder, apparatus: Apparatus | Choice = None, **keys: Any
) -> Apparatus:
    """`apparatus` is a name, a file or one that is already read, and `keys` override it."""
    chosen = apparatus if isinstance(apparatus, Apparatus) else folder.chosen(apparatus)
    return chosen.under(Apparatus.of(**keys))


def shot_of(image: Image, apparatus: Apparatus) -> Shot:
    if isinstance(image, str | PathLike | bytes):
        image = stored_values(image, apparatus.select)
    return only_shot(image, apparatus)


class Source(NamedTuple):
    """One shot, or a stack of them. `load` returns the values, or raises a GaborscopeError."""

    name: str
    load: Callable[[], Array]
    apparatus: Apparatus
    conditions: Conditions = NO_CONDITIONS


def sources_in(paths: Iterable[Path], apparatus: Apparatus) -> list[Source]:
    """List files, and those in folders. The frames of one shot are one source."""
    paths = list(paths)
    files = [file for path in paths for file in (_shots_in(path) if path.is_dir() else [path])]
    if not files:
        raise InvalidInputError(f"There are no files in {paths[0] if paths else 'the list'}.")
    limit = Settings().max_pixels
    return [
        Source(str(path), partial(_load, path, frames, apparatus.select, limit), apparatus)
        for path, frames in grouped_frames(files, apparatus)
    ]


def readings_of(model: "Model", source: Source) -> Iterator[tuple[str, Reading]]:
    """Yield each shot's name and reading. What cannot be read gets one too, with the reason."""
    name = printable(source.name)
    try:
        shots = list(shots_in(source.load(), source.apparatus))
        for index, shot in enumerate(shots):
            reading = model.read(shot.under(source.conditions))
            yield f"{name}[{index}]" if len(shots) > 1 else name, reading
    except GaborscopeError as error:
        yield name, Reading.refused(error, source.conditions)


def readings_in(model: "Model", images: Any, apparatus: Apparatus) -> Iterator[tuple[str, Reading]]:
    """The same for files and folders, a stack or a list. An array is named by its place."""
    if isinstance(images, np.ndarray) and images.ndim > 1:
        shots = shots_in(images, apparatus, batch=True)
        yield from ((str(place), model.read(shot)) for place, shot in enumerate(shots))
        return
    items = [images] if isinstance(images, str | PathLike | bytes) else list(images)
    if all(isinstance(item, str | PathLike) for item in items):
        for source in sources_in(map(Path, items), apparatus):  # type: ignore[arg-type]
            yield from readings_of(model, source)
        return
    for place, item in enumerate(items):
        try:
            yield str(place), model.read(shot_of(item, apparatus))
        except GaborscopeError as error:
            yield str(place), Reading.refused(error)


def is_our_output(path: Path) -> bool:
    """Whether a file is a table or a report that we have written, or is left empty."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    return not start or bool(_OUR_OUTPUT.match(start))


def _shots_in(folder: Path) -> Iterator[Path]:
    for file in files_in(folder):
        if not (file.suffix in (".csv", ".html") and file.is_file() and is_our_output(file)):
            yield file


def _load(path: Path, frames: dict[str, Path], select: str | None, most_pixels: int) -> Array:
    return read_grouped(path, frames, select, PixelBudget(most_pixels))
