"""The data set "Dark solitons in BECs" from NIST, as its two zips or unpacked."""

import csv
import io
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from gaborscope.arrays import Array
from gaborscope.errors import GaborscopeError, InvalidInputError, UnreadableImageError
from gaborscope_training.datasets.folders import file_inside, is_marked_simulated
from gaborscope_training.datasets.nist_pickles import unpickle_image
from gaborscope_training.datasets.npz import DAMAGE
from gaborscope_training.datasets.samples import UPRIGHT, DataSet, Sample
from gaborscope_training.workers import console

IMAGES, ROSTER = "data_files", "data_info"
URLS = {
    f"{ROSTER}.zip": "https://data.nist.gov/od/ds/mds2-2363/data_info.zip",
    f"{IMAGES}.zip": "https://data.nist.gov/od/ds/ark:/88434/mds2-2363/data_files.zip",
}

# By the roster's `excitation_PIE`, which also tells top from bottom and the vortex's sense.
_CLASSES = {
    "[0]": "longitudinal",
    "[1]": "partial",
    "[2]": "partial",
    "[3]": "vortex",
    "[4]": "vortex",
    "[5]": "canted",
}
_LARGEST_BYTES = 50_000_000


def has_part(folder: Path, name: str) -> bool:
    return (folder / name).is_dir() or (folder / f"{name}.zip").is_file()


def is_nist(folder: Path) -> bool:
    return has_part(folder, ROSTER) or (folder / f"{IMAGES}.zip").is_file()


def read_nist(folder: Path) -> DataSet:
    """List the images with exactly one excitation: only those have a class."""
    images, rows = _Part(folder, IMAGES), _roster(_Part(folder, ROSTER))
    samples = []
    for row in rows:
        if row["label_v3"] in ("1", "1.0"):
            name = "/".join(PurePosixPath(row["file_name"]).parts[-2:])
            label = _CLASSES.get(row["excitation_PIE"], "")
            samples.append(Sample(name, partial(_load, images, name), label, apparatus=UPRIGHT))
    console.print(f"{len(samples):,} of the roster's {len(rows):,} images hold one excitation.")
    return DataSet("NIST's data set", samples, is_marked_simulated(folder))


class _Part:
    """One of the two zips, or its folder. Nothing is ever unpacked to the disk."""

    def __init__(self, folder: Path, name: str) -> None:
        if not has_part(folder, name):
            raise InvalidInputError(
                f"{folder} lacks {name}.zip. `gaborscope nist {folder}` downloads it."
            )
        self._folder, self._name, self._archive = folder, name, None
        if (folder / f"{name}.zip").is_file():
            try:
                self._archive = ZipFile(folder / f"{name}.zip")
            except DAMAGE as error:
                raise InvalidInputError(
                    f"{name}.zip is damaged or incomplete. Delete it and download it again."
                ) from error

    def read(self, name: str) -> bytes:
        member = f"{self._name}/{name}"
        try:
            with (
                self._archive.open(member)
                if self._archive
                else file_inside(self._folder, member).open("rb")
            ) as file:
                data = file.read(_LARGEST_BYTES + 1)
        except DAMAGE as error:
            raise UnreadableImageError(f"{member} is missing or damaged.") from error
        if len(data) > _LARGEST_BYTES:
            raise UnreadableImageError(f"{member} is larger than any of NIST's files.")
        return data


def _roster(part: _Part) -> list[dict[str, str]]:
    columns = ("file_name", "label_v3", "excitation_PIE")
    try:
        text = io.StringIO(part.read("data_roster.csv").decode("utf-8-sig"), newline="")
        return [
            {key: row[key].strip() for key in columns} for row in csv.DictReader(text, restval="")
        ]
    except (GaborscopeError, KeyError, ValueError, csv.Error) as error:
        raise InvalidInputError(
            f"{ROSTER} needs data_roster.csv with the columns {', '.join(columns)}. "
            "Delete it and download it again."
        ) from error


def _load(images: _Part, name: str) -> Array:
    return unpickle_image(images.read(name), "masked_data")
