"""The places in a cloud that might be excitations, and how likely each is to be real."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.geometry import View

# From a row of features for each candidate to the probability that each is real.
Judge = Callable[[Floats], Floats]
# Speckle can make thousands of candidates, and an explanation of each would take megabytes.
_MOST_OTHERS = 40


@dataclass(frozen=True)
class Candidates:
    """`places` has each one's column, row and width in the reading's image, from left to right.

    `view` places that image in the caller's. `rows` has the recipe's `candidate_features`.
    """

    places: Floats
    view: View
    rows: Floats
    confidences: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def taken(self) -> list[int]:
        """Those more likely real than not. They are the reading's excitations, in that order."""
        indices: list[int] = np.flatnonzero(self.confidences > 0.5).tolist()
        return indices

    @cached_property
    def explained(self) -> list[int]:
        """Those taken and the likeliest others, from left to right."""
        likeliest = (-self.confidences).argsort(kind="stable")[: len(self.taken) + _MOST_OTHERS]
        return sorted(likeliest.tolist())

    def point(self, index: int) -> tuple[float, float]:
        """Return a candidate's x and y in the caller's image."""
        return self.view.point(*self.places[index, :2].tolist())

    def width(self, index: int) -> float:
        return float(self.places[index, 2]) * self.view.column_step


NO_CANDIDATES = Candidates(np.empty((0, 3)), View.upright(0, 0, 1), np.empty((0, 0)), np.empty(0))
