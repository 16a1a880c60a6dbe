"""From the path that a user gives to a data set."""

from dataclasses import replace
from pathlib import Path

from gaborscope.apparatus import NO_APPARATUS, Apparatus
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import Recipe
from gaborscope.images.files import SIMULATED_MARKER, printable
from gaborscope_training.datasets.folders import read_folder
from gaborscope_training.datasets.label_file import SUFFIXES, read_label_file
from gaborscope_training.datasets.nist import URLS, is_nist, read_nist
from gaborscope_training.datasets.npz import read_npz
from gaborscope_training.datasets.samples import MADE_FOR, DataSet, made_for


def open_data(path: Path, apparatus: Apparatus = NO_APPARATUS) -> DataSet:
    """List the samples without loading them. A sample's own settings override the apparatus.

    Simulated shots and NIST's crops came from no camera of this lab, so they get only its options.
    """
    data = _read(path, apparatus)
    if apparatus.from_file and (data.simulated or _nist_folder(path)):
        return open_data(path, apparatus.without_file())
    if not data.samples:
        raise InvalidInputError(f"{path} holds no images.")
    samples = [replace(one, apparatus=apparatus.under(one.apparatus)) for one in data.samples]
    if all(sample.apparatus.angle != apparatus.angle for sample in samples):
        apparatus = apparatus.model_copy(update={"angle": None})
    return replace(
        data, samples=samples, apparatus=data.apparatus if data.apparatus.trap else apparatus
    )


def open_for(recipe: Recipe, path: Path, apparatus: Apparatus) -> DataSet:
    """Open a data set with the apparatus as it holds for that recipe."""
    return open_data(path, apparatus if recipe.reads_clouds else apparatus.for_other_images())


def _nist_folder(path: Path) -> Path | None:
    if path.is_dir():
        return path if is_nist(path) else None
    return path.parent if path.name in URLS else None


def _has_table(marker: Path) -> bool:
    """Shots with several excitations are labelled by a table below the marker's one sentence."""
    return marker.is_file() and b"\nfile," in marker.read_bytes()


def _read(path: Path, apparatus: Apparatus) -> DataSet:
    if not path.exists():
        raise InvalidInputError(f"There is no file or folder {path}.")
    if folder := _nist_folder(path):
        return read_nist(folder)
    if path.is_dir():
        if _has_table(marker := path / SIMULATED_MARKER):
            record = path / MADE_FOR
            return replace(
                read_label_file(marker, path),
                description=printable(path.resolve().name),
                apparatus=made_for(record.read_bytes() if record.is_file() else ""),
            )
        return read_folder(path, apparatus)
    if path.suffix.lower() in SUFFIXES:
        return read_label_file(path, path.parent, apparatus.select)
    if path.suffix.lower() == ".npz":
        return read_npz(path)
    raise InvalidInputError(
        f"{path.name} is not a data set. Give an .npz with `images` and `labels`, a folder of "
        "class folders, a CSV of files and labels, or the folder with NIST's two zips."
    )
