"""What the service would say about rows of features, with the model of a fold or a stored one."""

from collections.abc import Sequence

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.recipe import Recipe
from gaborscope.model.familiarity import TrainingRanges
from gaborscope.model.tables import Tables
from gaborscope_training.scoring import aligned


def answers(
    tables: Tables, ranges: TrainingRanges, values: Floats, classes: Sequence[str]
) -> Floats:
    """Return each row's probabilities of `classes`. An unfamiliar one has zeros, as in a reply."""
    probabilities = np.zeros((len(values), len(classes)))
    if (familiar := np.array([ranges.holds(row) for row in values], bool)).any():
        given = tables.probabilities(values[familiar])
        probabilities[familiar] = aligned(given, tables.names, classes)
    return probabilities


def ranges_of(recipe: Recipe, tables: Tables, fitted: Floats) -> TrainingRanges:
    """Return the ranges that a model would be stored with, if it was fitted on these rows."""
    lowest, highest = fitted.min(axis=0), fitted.max(axis=0)
    # A stored model has only the features that it uses, and an empty range is not judged.
    is_used = np.isin(np.arange(fitted.shape[1]), used_columns(tables))
    return TrainingRanges(recipe, lowest, np.where(is_used, highest, lowest), len(fitted))


def used_columns(tables: Tables) -> list[int]:
    return sorted({column for term in tables.terms for column in term.columns})
