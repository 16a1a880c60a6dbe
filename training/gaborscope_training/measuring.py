"""Measuring every image of a data set, in parallel, with only a few in memory at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from joblib import Parallel, delayed

from gaborscope.arrays import Floats
from gaborscope.errors import GaborscopeError
from gaborscope.features.reading import Reading
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot
from gaborscope_training.datasets.samples import DataSet, Sample, fingerprint
from gaborscope_training.progress import tracked

# A task is large enough to be worth sending to a worker, and small enough to queue many.
_PIXELS_A_TASK = 1_000_000
_MOST_SHOTS_A_TASK = 50


class Measurement(NamedTuple):
    """A reading without its images. `rows` has one row of features an excitation."""

    status: Status
    message: str
    rows: tuple[Floats, ...]
    fingerprint: int


def measure(data: DataSet, recipe: Recipe) -> list[Measurement]:
    """Return one measurement a sample. Workers are sent pixels, so they need no access to files."""
    tasks = (delayed(_measure_each)(shots, recipe) for shots in _batches(data))
    batches = Parallel(return_as="generator", batch_size=1, max_nbytes=None)(tasks)
    measurements = (measurement for batch in batches for measurement in batch)
    count = len(data.samples)
    return list(tracked(measurements, f"Measuring {count:,} images", count))


def adapted(recipe: Recipe, data: DataSet) -> Recipe:
    """Let the recipe take what it left open from the images outside the test part."""
    samples = [sample for sample in data.samples if sample.part != "test"] or data.samples
    shots = tracked(map(_shot_or_refusal, samples), "Sizing the images", len(samples))
    return recipe.adapted_to(shot for shot in shots if isinstance(shot, Shot))


def _shot_or_refusal(sample: Sample) -> Shot | Reading:
    try:
        return sample.shot()
    except GaborscopeError as error:
        return Reading.refused(error)


def _batches(data: DataSet) -> Iterator[list[Shot | Reading]]:
    batch: list[Shot | Reading] = []
    pixels = 0
    for shot in map(_shot_or_refusal, data.samples):
        batch.append(shot)
        pixels += shot.shape[0] * shot.shape[1]
        if pixels >= _PIXELS_A_TASK or len(batch) == _MOST_SHOTS_A_TASK:
            yield batch
            batch, pixels = [], 0
    yield batch


def _measure_each(shots: list[Shot | Reading], recipe: Recipe) -> list[Measurement]:
    return [_measure_one(shot, recipe) for shot in shots]


def _measure_one(shot: Shot | Reading, recipe: Recipe) -> Measurement:
    if isinstance(shot, Reading):
        return Measurement(shot.status, shot.message, (), 0)
    try:
        reading = recipe.read(shot)
    except GaborscopeError as error:
        reading = Reading.refused(error)
    return Measurement(reading.status, reading.message, reading.rows, fingerprint(shot))
