"""A data set's images, measured and grouped. Their labels play no part."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gaborscope.arrays import Floats, Indices
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status
from gaborscope_training.clustering.grouping import FEWEST_IMAGES, Grouping, find_groups
from gaborscope_training.datasets.samples import DataSet, LeftOut
from gaborscope_training.measuring import Measurement, adapted, measure
from gaborscope_training.table import counted

UNGROUPED = -1


@dataclass(frozen=True)
class Clusters:
    """`values` and `grouping` have one row for each distinct image that could be measured.

    Row `i` is the sample `data.samples[positions[i]]`. `assignments` has each sample's group.
    """

    data: DataSet
    recipe: Recipe
    positions: Indices
    values: Floats
    grouping: Grouping
    assignments: Indices
    left_out: tuple[LeftOut, ...]

    @property
    def sizes(self) -> list[int]:
        return [int(np.sum(self.assignments == group)) for group in range(self.grouping.count)]


def group_name(group: int) -> str:
    return f"group_{group}"


def cluster_data(data: DataSet, recipe: Recipe, count: int | None = None) -> Clusters:
    """Copies of an image count once, and the order of the files does not change the groups."""
    recipe = adapted(recipe, data)
    measurements = measure(data, recipe)
    left_out = tuple(
        LeftOut(sample.name, measurement.status.value, _why_not(measurement))
        for sample, measurement in zip(data.samples, measurements, strict=True)
        if measurement.status is not Status.OK
    )
    usable = np.flatnonzero([measurement.status is Status.OK for measurement in measurements])
    fingerprints = np.array([measurements[i].fingerprint for i in usable], np.uint64)
    _, firsts, rows = np.unique(fingerprints, return_index=True, return_inverse=True)
    if len(firsts) < (needed := max(FEWEST_IMAGES, count or 0)):
        raise InvalidInputError(
            f"Grouping needs {needed} different usable images, and {data.description} has "
            f"{len(firsts)}. {_advice(left_out, recipe)}".rstrip()
        )

    values = np.array([measurements[position].rows[0] for position in usable[firsts]])
    grouping = find_groups(values, recipe, count)
    assignments = np.full(len(measurements), UNGROUPED)
    assignments[usable] = grouping.groups[rows]
    return Clusters(data, recipe, usable[firsts], values, grouping, assignments, left_out)


def _why_not(measurement: Measurement) -> str:
    if measurement.status is Status.SEVERAL:
        return f"The cloud holds {len(measurement.rows)} excitations, which may differ in kind."
    return measurement.message


def _advice(left_out: tuple[LeftOut, ...], recipe: Recipe) -> str:
    if not left_out:
        return ""
    advice = f"Left out: {counted(Counter(image.reason for image in left_out))}."
    if recipe.reads_clouds:
        advice += " For images other than clouds, use --recipe bank."
    return advice
