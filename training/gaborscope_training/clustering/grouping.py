"""From a table of features to groups, whose number is chosen too."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from gaborscope.arrays import Floats, Indices
from gaborscope.features.recipe import Recipe
from gaborscope_training.clustering.asymmetry import (
    asymmetry_columns,
    asymmetry_points,
    mixture_groups,
)
from gaborscope_training.clustering.neighbours import neighbour_groups, principal_points

FEWEST_IMAGES = 4
MOST_GROUPS = 20


@dataclass(frozen=True)
class Grouping:
    """`groups` numbers each row's group from 0, the largest. `points` are what was compared."""

    groups: Indices
    points: Floats

    @property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    def most_typical_first(self, group: int) -> Indices:
        """Return a group's rows, by their distance from its middle."""
        rows = np.flatnonzero(self.groups == group)
        offsets = self.points[rows] - np.median(self.points[rows], axis=0)
        return rows[np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")]


def find_groups(values: Floats, recipe: Recipe, count: int | None = None) -> Grouping:
    """Group the rows of a recipe's table. `count` overrides the choice of how many groups."""
    if not np.ptp(values, axis=0).any():
        return Grouping(np.zeros(len(values), np.intp), values)

    most = min(MOST_GROUPS, max(len(values) // FEWEST_IMAGES, 2))
    counts = range(count or 1, (count or most) + 1)
    # There may be fewer distinct points than groups to try, which does no harm.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if columns := asymmetry_columns(recipe.features):
            points = asymmetry_points(values[:, columns])
            groups = mixture_groups(points, counts)
        else:
            points = principal_points(values)
            groups = neighbour_groups(points, counts)
    return Grouping(_numbered_by_size(groups), points)


def _numbered_by_size(groups: Indices) -> Indices:
    _, dense, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[dense]
