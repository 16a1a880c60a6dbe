"""Predictions for a data set whose images differ in size, and so are no stack."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from gaborscope.apparatus import Apparatus
from gaborscope.errors import GaborscopeError
from gaborscope.features.reading import Reading
from gaborscope.images.arrangement import only_shot
from gaborscope.images.files import printable
from gaborscope.model.answers import Prediction
from gaborscope.model.model import Model
from gaborscope_cli.predictions import of_files
from gaborscope_training.datasets.folders import is_marked_simulated
from gaborscope_training.datasets.npz import has_separate_images, is_simulated_npz, read_npz
from gaborscope_training.progress import tracked


def of_paths(model: Model, paths: list[Path], apparatus: Apparatus) -> Iterator[Prediction]:
    """Yield a prediction a shot, of such data sets and of any other files and folders."""

    def kind_of(path: Path) -> tuple[bool, Apparatus]:
        own = apparatus.without_file() if _is_simulated(path) else apparatus
        return not own.select and has_separate_images(path), own

    for (is_series, own), same in groupby(paths, kind_of):
        if is_series:
            yield from (one for path in same for one in _of_series(model, path, own))
        else:
            yield from of_files(model, [*same], own)


def _is_simulated(path: Path) -> bool:
    """What `simulate` writes came from no camera, so no apparatus file describes it."""
    return is_marked_simulated(path) or is_simulated_npz(path)


def _of_series(model: Model, path: Path, apparatus: Apparatus) -> Iterator[Prediction]:
    samples = read_npz(path).samples
    for index, sample in enumerate(tracked(samples, "Predicting", len(samples))):
        try:
            reading = model.read(only_shot(sample.load(), apparatus))
        except GaborscopeError as error:
            reading = Reading.refused(error)
        prediction = model.prediction(reading)
        prediction.shot = printable(f"{path}[{index}]")
        yield prediction
