"""Writing simulated shots as a data set, one image at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from gaborscope.arrays import Plane
from gaborscope.drafts import draft_folder, publish
from gaborscope.errors import InvalidInputError
from gaborscope.features.geometry import COLUMNS, ROWS
from gaborscope.features.status import Status, status_of_count
from gaborscope.images.files import SIMULATED_MARKER
from gaborscope.spreadsheet import csv_lines
from gaborscope_training.datasets.npz import is_simulated_npz
from gaborscope_training.datasets.samples import MADE_FOR
from gaborscope_training.simulation.physics import Photograph
from gaborscope_training.simulation.released import Truth

Labelled = Iterable[tuple[Plane, str]]


def save_npz(path: Path, shots: Labelled, count: int) -> None:
    with _new_npz(path) as archive:
        labels = []
        with archive.open("images.npy", "w", force_zip64=True) as member:
            header = {"descr": "<f4", "fortran_order": False, "shape": (count, ROWS, COLUMNS)}
            npy.write_array_header_1_0(member, header)
            for image, label in shots:
                member.write(image.astype("<f4").tobytes())
                labels.append(label)
        _add(archive, "labels", labels)


def save_folders(folder: Path, shots: Labelled) -> None:
    _start_folder(folder, "These shots are simulated. NIST's rule labelled them.")
    for index, (image, label) in enumerate(shots):
        _save_in(folder, label, index, image)


def save_photographs_npz(path: Path, shots: Iterable[Photograph], made_for: str = "") -> None:
    """`made_for` is the JSON of the apparatus whose trap was simulated, for a model's card."""
    with _new_npz(path) as archive:
        if made_for:
            _add(archive, "apparatus", made_for)
        of_shots, of_excitations = [], []
        for index, shot in enumerate(shots):
            _add(archive, f"images/{index}", shot.image.astype(np.float32))
            of_shots.append((_label_of(shot), shot.state, shot.angle))
            of_excitations += [(index, *truth) for truth in shot.truths]
        for column, name in enumerate(("labels", "group", "angle")):
            _add(archive, name, [row[column] for row in of_shots])
        for column, name in enumerate(("shot", *Truth._fields)):
            _add(archive, f"excitation_{name}", [row[column] for row in of_excitations])


def save_photographs_folders(folder: Path, shots: Iterable[Photograph], made_for: str = "") -> None:
    """The marker doubles as the label file, so that the folder holds no other file but shots."""
    _start_folder(folder, "These shots are simulated. Their phase labelled them.")
    if made_for:
        (folder / MADE_FOR).write_text(made_for, "utf-8")
    with (folder / SIMULATED_MARKER).open("a", encoding="utf-8", newline="") as table:
        table.writelines(
            csv_lines([["file", "group", "angle", "count", "excitation", *Truth._fields]])
        )
        for index, shot in enumerate(shots):
            file = _save_in(folder, _label_of(shot), index, shot.image.astype(np.float32))
            start = [file, shot.state, shot.angle, len(shot.truths)]
            rows = [[*start, number, *truth] for number, truth in enumerate(shot.truths)]
            table.writelines(csv_lines(rows or [[*start, "", _label_of(shot)]]))


def _label_of(shot: Photograph) -> str:
    status, _ = status_of_count(len(shot.truths))
    return shot.truths[0].label if status is Status.OK else status.value


@contextmanager
def _new_npz(path: Path) -> Iterator[ZipFile]:
    """The file appears only once it is whole."""
    if path.exists() and not is_simulated_npz(path):
        raise InvalidInputError(f"{path} exists, and is not simulated. Name a new file.")
    with draft_folder(path.parent) as folder:
        with ZipFile(folder / path.name, "w") as archive:
            yield archive
            _add(archive, "simulated", True)
        publish(folder / path.name, path)


def _add(archive: ZipFile, name: str, values: object) -> None:
    with archive.open(f"{name}.npy", "w") as member:
        np.save(member, np.array(values))


def check_empty(folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()):
        raise InvalidInputError(
            f"{folder} is not empty. Name a new folder, so that simulated shots mix with nothing."
        )


def _start_folder(folder: Path, sentence: str) -> None:
    check_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SIMULATED_MARKER).write_text(f"{sentence}\n")


def _save_in(folder: Path, label: str, index: int, image: Plane) -> str:
    (folder / label).mkdir(exist_ok=True)
    np.save(folder / (name := f"{label}/{index:06d}.npy"), image)
    return name
