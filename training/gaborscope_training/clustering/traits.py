"""The features that set one group apart from the other images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from gaborscope.arrays import Array, Floats
from gaborscope.features.base import Feature

# A feature that correlates more than this with one already listed would only repeat it.
MOST_ALIKE = 0.85
# As areas under the ROC curve, where chance gives 0.5. "Higher" and "lower" are the plainer words,
# so a distance from the median is named only if it separates better by the margin.
LEAST_SEPARATION, PLAINER_MARGIN = 0.65, 0.05
# By the kind of rank, and by whether the group's is below the others'.
DIRECTIONS = (("higher", "lower"), ("further from the usual", "closer to the usual"))


@dataclass(frozen=True)
class Trait:
    """`separation` is how often a member and another image differ in `direction`: an ROC area."""

    feature: Feature
    direction: str
    separation: float
    inside: Floats
    outside: Floats


class TraitFinder:
    """Ranks a table once, by value and by distance from the median, for all of its groups."""

    def __init__(self, values: Floats, features: Sequence[Feature]) -> None:
        self._values, self._features = values, features
        self._ranks = rankdata([values, abs(values - np.median(values, axis=0))], axis=1)

    def traits(self, members: Array, limit: int) -> list[Trait]:
        """Return up to `limit` traits of the rows marked in `members`, the clearest first."""
        inside, outside = members.sum(), (~members).sum()
        if not inside or not outside:
            return []
        areas = (self._ranks[:, members].mean(axis=1) - (inside + 1) / 2) / outside
        separations = np.maximum(areas, 1 - areas)
        kinds = (separations[1] > separations[0] + PLAINER_MARGIN).astype(int)
        best = np.choose(kinds, separations)

        chosen: list[int] = []
        for column in np.argsort(-best, kind="stable"):
            if len(chosen) == limit or best[column] < LEAST_SEPARATION:
                break
            if not any(self._alike(column, other) for other in chosen):
                chosen.append(column)
        return [
            Trait(
                self._features[column],
                DIRECTIONS[kinds[column]][int(areas[kinds[column], column] < 0.5)],
                float(best[column]),
                self._values[members, column],
                self._values[~members, column],
            )
            for column in chosen
        ]

    def _alike(self, first: int, second: int) -> bool:
        return bool(abs(np.corrcoef(self._ranks[0][:, [first, second]].T)[0, 1]) > MOST_ALIKE)
