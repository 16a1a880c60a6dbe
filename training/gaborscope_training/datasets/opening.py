"""From the path that a user gives to a data set."""

import math
from dataclasses import replace
from pathlib import Path

from gaborscope.errors import InvalidInputError
from gaborscope.images.files import SIMULATED_MARKER, printable
from gaborscope_training.datasets.folders import read_folder
from gaborscope_training.datasets.label_file import read_label_file
from gaborscope_training.datasets.nist import URLS, is_nist, read_nist
from gaborscope_training.datasets.npz import read_npz
from gaborscope_training.datasets.samples import DataSet


def open_data(
    path: Path, angle: float | None = None, saturation_counts: float | None = None
) -> DataSet:
    """List the samples without loading them. The two settings are for those that have none."""
    if saturation_counts is not None and not 1 <= saturation_counts < math.inf:
        raise InvalidInputError("--saturation-counts must be at least 1 camera count.")
    data = _read(path)
    if not data.samples:
        raise InvalidInputError(f"{path} holds no images.")
    samples = [
        replace(
            sample,
            angle=angle if sample.angle is None else sample.angle,
            saturation_counts=sample.saturation_counts or saturation_counts,
        )
        for sample in data.samples
    ]
    return replace(data, samples=samples)


def _has_table(marker: Path) -> bool:
    """Shots with several excitations are labelled by a table below the marker's one sentence."""
    return marker.is_file() and b"\nfile," in marker.read_bytes()


def _read(path: Path) -> DataSet:
    if not path.exists():
        raise InvalidInputError(f"There is no file or folder {path}.")
    if path.is_dir():
        if _has_table(marker := path / SIMULATED_MARKER):
            return replace(
                read_label_file(marker, path), description=printable(path.resolve().name)
            )
        return read_nist(path) if is_nist(path) else read_folder(path)
    if path.name in URLS:
        return read_nist(path.parent)
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        return read_label_file(path, path.parent)
    if path.suffix.lower() == ".npz":
        return read_npz(path)
    raise InvalidInputError(
        f"{path.name} is not a data set. Give an .npz with `images` and `labels`, a folder of "
        "class folders, a CSV of files and labels, or the folder with NIST's two zips."
    )
