"""Measuring every image of a data set, in parallel, with only a few in memory at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from joblib import delayed

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.conditions import NO_CONDITIONS, Conditions
from gaborscope.errors import GaborscopeError
from gaborscope.features.reading import Judge, Reading
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot
from gaborscope_training.candidates import NoSuchExcitation, Weighed, taking, weigh
from gaborscope_training.datasets.samples import DataSet, Labels, Sample, fingerprint
from gaborscope_training.identity.matching import Identities
from gaborscope_training.identity.views import (
    kind_of,
    processed,
    signature_of,
    signature_width,
    view_of,
)
from gaborscope_training.workers import results_of, tracked

# A task is large enough to be worth sending to a worker, and small enough to queue many.
_PIXELS_A_TASK = 1_000_000
_MOST_SHOTS_A_TASK = 50


class Measurement(NamedTuple):
    """A reading without its images. `rows` has one row of features an excitation.

    Where labels chose the excitations, `weighed` says how. `misfit` says why they could not.
    """

    status: Status
    message: str
    rows: tuple[Floats, ...]
    fingerprint: int
    signatures: dict[str, Array]
    weighed: Weighed | None = None
    misfit: str = ""
    conditions: Conditions = NO_CONDITIONS


class _Task(NamedTuple):
    """A shot, or the reading that refuses it. Only a logged image has a `view`."""

    shot: Shot | Reading
    view: str
    labels: Labels


def measure(
    data: DataSet, recipe: Recipe | None, views: Sequence[str] = (), judge: Judge | None = None
) -> list[Measurement]:
    """Return one measurement a sample. Workers are sent pixels, so they need no access to files.

    With a `judge`, the labels have the last word on which candidates are excitations.
    """
    tasks = (delayed(_measure_each)(batch, recipe, views, judge) for batch in _batches(data))
    measurements = (measurement for batch in results_of(tasks) for measurement in batch)
    count = len(data.samples)
    return list(tracked(measurements, f"Measuring {count:,} images", count))


def identify(data: DataSet, views: Sequence[str]) -> Identities:
    return identities_of(measure(data, None, views), views)


def identities_of(measurements: Sequence[Measurement], views: Sequence[str]) -> Identities:
    signatures = {
        view: np.zeros((len(measurements), signature_width(view)), "u1") for view in views
    }
    for position, measurement in enumerate(measurements):
        for view, signature in measurement.signatures.items():
            signatures[view][position] = signature
    return Identities(np.array([one.fingerprint for one in measurements], np.uint64), signatures)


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


def _batches(data: DataSet) -> Iterator[list[_Task]]:
    batch: list[_Task] = []
    pixels = 0
    for sample in data.samples:
        batch.append(_Task(shot := _shot_or_refusal(sample), sample.view, sample.labels))
        pixels += shot.shape[0] * shot.shape[1]
        if pixels >= _PIXELS_A_TASK or len(batch) == _MOST_SHOTS_A_TASK:
            yield batch
            batch, pixels = [], 0
    yield batch


def _measure_each(
    tasks: list[_Task], recipe: Recipe | None, views: Sequence[str], judge: Judge | None
) -> list[Measurement]:
    return [_measure_one(task, recipe, views, judge) for task in tasks]


def _measure_one(
    task: _Task, recipe: Recipe | None, views: Sequence[str], judge: Judge | None
) -> Measurement:
    shot = task.shot
    if isinstance(shot, Reading):
        return Measurement(shot.status, shot.message, (), 0, {})
    try:
        reading = recipe.read(shot, judge) if recipe else Reading(shot.shape, Status.OK)
    except GaborscopeError as error:
        reading = Reading.refused(error)
    images: dict[str, Plane | None] = {view_of(recipe): reading.image} if recipe else {}
    if task.view:
        images[task.view] = images[kind_of(task.view)] = np.dstack(shot.frames).squeeze()
    signatures = {
        view: signature_of(images[view] if view in images else processed(shot, view), view)
        for view in views
    }
    plain = Measurement(
        reading.status, reading.message, reading.rows, fingerprint(shot), signatures
    )._replace(conditions=shot.conditions)
    if not (recipe and judge and task.labels.each) or reading.image is None:
        return plain
    try:
        weighed = weigh(reading, task.labels, recipe.finds_stripes)
    except NoSuchExcitation as error:
        return plain._replace(misfit=str(error))
    if weighed.measured == (*reading.candidates.taken,):
        return plain._replace(weighed=weighed)
    rows = recipe.read(shot, taking(weighed.measured)).rows if weighed.measured else ()
    return plain._replace(rows=rows, weighed=weighed)
