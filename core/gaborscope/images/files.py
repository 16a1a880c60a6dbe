"""The shots in a folder, where one shot may be several files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from gaborscope.images.frames import role_of

SIMULATED_MARKER = "SIMULATED.txt"
_LITTER = {"__MACOSX", "Thumbs.db", "desktop.ini", SIMULATED_MARKER}


def files_in(folder: Path) -> Iterator[Path]:
    """A link to a folder is listed as a file, so that it is reported and never followed."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _LITTER:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path)
        else:
            yield path


def grouped_frames(files: Iterable[Path]) -> Iterator[tuple[Path, dict[str, Path]]]:
    """Yield each shot's file, with its frames by name if it is one of several.

    Files such as 17_atoms.tif, 17_light.tif and 17_dark.tif are one shot, named by the first.
    """
    files = list(files)
    frames: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in files:
        shot, _, last_word = path.stem.rpartition("_")
        if role := role_of(last_word):
            frames[path.parent / shot].setdefault(role, path)
    whole = {roles["atoms"]: roles for roles in frames.values() if {"atoms", "light"} <= {*roles}}
    taken = {path for roles in whole.values() for path in roles.values()}
    for path in files:
        if path in whole or path not in taken:
            yield path, whole.get(path, {})


def printable(file_name: str) -> str:
    """A name that is not in UTF-8, as from an old zip, could not be written to JSON or a report."""
    return file_name.encode("utf-8", "backslashreplace").decode()
