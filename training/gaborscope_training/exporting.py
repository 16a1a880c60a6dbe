"""A data set's features as CSV."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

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
    yield ["file", "label", "status", *names, "simulated", "message"]
    for sample, (status, message, rows, *_) in zip(data.samples, measurements, strict=True):
        for values in [row.tolist() for row in rows] or [[""] * len(names)]:
            yield [sample.name, sample.label, status.value, *values, data.simulated, message]
