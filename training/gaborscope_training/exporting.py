"""A data set's features as CSV."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gaborscope.conditions import column_of
from gaborscope.features.recipe import Recipe
from gaborscope.spreadsheet import write_csv
from gaborscope_training.datasets.samples import DataSet
from gaborscope_training.measuring import Measurement, adapted, measure


def export_features(data: DataSet, recipe: Recipe, path: Path) -> Counter[str]:
    """Write a row for each excitation or image, failed ones too. Return the count by status."""
    recipe = adapted(recipe, data)
    measurements = measure(data, recipe)
    write_csv(path, _rows(data, recipe, measurements))
    return Counter(measurement.status.value for measurement in measurements)


def _rows(data: DataSet, recipe: Recipe, measurements: list[Measurement]) -> Iterator[list[object]]:
    names = [feature.name for feature in recipe.features]
    own = ["file", "label", "status", *names, "simulated", "message", "run"]
    each = [
        measurement.conditions.under(sample.conditions)
        for sample, measurement in zip(data.samples, measurements, strict=True)
    ]
    variables = dict.fromkeys(name for conditions in each for name in conditions.variables)
    yield [*own, *(column_of(name, own) for name in variables)]
    for sample, (status, message, rows, *_), given in zip(
        data.samples, measurements, each, strict=True
    ):
        last = data.simulated, message, given.run, *map(given.variables.get, variables)
        for values in [row.tolist() for row in rows] or [[""] * len(names)]:
            yield [sample.name, sample.label, status.value, *values, *last]
