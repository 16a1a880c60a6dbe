"""The shots that a command's paths stand for."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from gaborscope.apparatus import Apparatus
from gaborscope.model.batches import Source, sources_in
from gaborscope_training.datasets.folders import is_marked_simulated
from gaborscope_training.datasets.npz import has_separate_images, is_simulated_npz, read_npz
from gaborscope_training.datasets.opening import open_data


def sources_of(paths: list[Path], apparatus: Apparatus) -> list[Source]:
    """Take files, folders, and data sets whose images differ in size and so are no stack."""

    def kind_of(path: Path) -> tuple[bool, Apparatus]:
        own = apparatus.without_file() if _is_simulated(path) else apparatus
        return not own.select and has_separate_images(path), own

    sources: list[Source] = []
    for (is_series, own), same in groupby(paths, kind_of):
        sources += (_in_series if is_series else sources_in)([*same], own)
    return sources


def sources_listed(label_file: Path, apparatus: Apparatus) -> list[Source]:
    """Take the files that a label file names, each with the run and variables of its row."""
    return [
        Source(
            sample.name,
            sample.load,
            sample.apparatus.model_copy(update={"angle": sample.angle}),
            sample.conditions,
        )
        for sample in open_data(label_file, apparatus).samples
    ]


def _is_simulated(path: Path) -> bool:
    """What `simulate` writes came from no camera, so no apparatus file describes it."""
    return is_marked_simulated(path) or is_simulated_npz(path)


def _in_series(paths: list[Path], apparatus: Apparatus) -> Iterator[Source]:
    for path in paths:
        for index, sample in enumerate(read_npz(path).samples):
            yield Source(f"{path}[{index}]", sample.load, apparatus)
