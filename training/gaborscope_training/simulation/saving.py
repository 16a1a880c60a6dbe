"""Writing simulated shots as a data set, one image at a time."""

from collections.abc import Iterable
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from gaborscope.arrays import Plane
from gaborscope.drafts import draft_folder, publish
from gaborscope.errors import InvalidInputError
from gaborscope.features.solitons.geometry import COLUMNS, ROWS
from gaborscope.images.files import SIMULATED_MARKER

Labelled = Iterable[tuple[Plane, str]]


def save_npz(path: Path, shots: Labelled, count: int) -> None:
    """The file appears only once it is whole."""
    with draft_folder(path.parent) as folder:
        draft, labels = folder / path.name, []
        with ZipFile(draft, "w") as archive:
            with archive.open("images.npy", "w", force_zip64=True) as member:
                header = {"descr": "<f4", "fortran_order": False, "shape": (count, ROWS, COLUMNS)}
                npy.write_array_header_1_0(member, header)
                for image, label in shots:
                    member.write(image.astype("<f4").tobytes())
                    labels.append(label)
            for name, values in ("labels", labels), ("simulated", True):
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, np.array(values))
        publish(draft, path)


def save_folders(folder: Path, shots: Labelled) -> None:
    if folder.is_dir() and any(folder.iterdir()):
        raise InvalidInputError(
            f"{folder} is not empty. Name a new folder, so that simulated shots mix with nothing."
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SIMULATED_MARKER).write_text(
        "These shots are simulated. NIST's rule labelled them.\n"
    )
    for index, (image, label) in enumerate(shots):
        (folder / label).mkdir(exist_ok=True)
        np.save(folder / label / f"{index:06d}.npy", image)
