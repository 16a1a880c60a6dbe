"""What a recipe reads from one shot, before any model has a say."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from gaborscope.apparatus import NO_APPARATUS, Apparatus
from gaborscope.arrays import Array, Floats, Plane
from gaborscope.conditions import NO_CONDITIONS, Conditions
from gaborscope.errors import GaborscopeError
from gaborscope.features.geometry import Ellipse, View
from gaborscope.features.status import Status

if TYPE_CHECKING:
    from gaborscope.features.solitons.crop import Crop

# From a row of features for each candidate to the probability that each is real.
Judge = Callable[[Floats], Floats]
# Speckle can make thousands of candidates, and an explanation of each would take megabytes.
_MOST_OTHERS = 40


class Candidates:
    """`places` has each one's column, row and width in the reading's image, from left to right.

    `view` places that image in the caller's. `rows` has the recipe's `candidate_features`.
    Those `taken` are more likely real than not. They are the reading's excitations, in that order.
    """

    def __init__(self, places: Floats, view: View, rows: Floats, confidences: Floats) -> None:
        self.places, self.view, self.rows, self.confidences = places, view, rows, confidences
        self.taken = [index for index, real in enumerate(confidences.tolist()) if real > 0.5]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def explained(self) -> list[int]:
        """Those taken and the likeliest others, from left to right."""
        likeliest = (-self.confidences).argsort(kind="stable")[: len(self.taken) + _MOST_OTHERS]
        return sorted(likeliest.tolist())

    def point(self, index: int) -> tuple[float, float]:
        """Return a candidate's x and y in the caller's image."""
        return self.view.point(self.places.item(index, 0), self.places.item(index, 1))

    def width(self, index: int) -> float:
        return self.places.item(index, 2) * self.view.column_step


NO_CANDIDATES = Candidates(np.empty((0, 3)), View.upright(0, 0, 1), np.empty((0, 0)), np.empty(0))


class CloudFigures(NamedTuple):
    """In the caller's pixels, with `radius_x` along the angle. What is not known is 0."""

    x: float = 0.0
    y: float = 0.0
    radius_x: float = 0.0
    radius_y: float = 0.0
    peak: float = 0.0
    atoms: float = 0.0


NO_CLOUD = CloudFigures()


class Reading(NamedTuple):
    """`rows` holds the recipe's features: one row an excitation, or one for a whole image.

    `rims` outline the clouds in the caller's pixels, that which was measured first.
    `image` is what the features were measured on, and can be read again as a shot: the upright
    cloud in its true proportions, or the bank's working image. A shot that failed has none.
    `crop` is the same cloud as NIST frames it. `excitations` are of the recipe's own type.
    `previews` are small copies of a failed shot's frames, if it is to be logged.
    """

    shape: tuple[int, int]
    status: Status
    message: str = ""
    rows: tuple[Floats, ...] = ()
    excitations: tuple[Any, ...] = ()
    candidates: Candidates = NO_CANDIDATES
    crop: "Crop | None" = None
    image: Plane | None = None
    angle: float = 0.0
    warnings: tuple[str, ...] = ()
    cloud: CloudFigures = NO_CLOUD
    rims: tuple[Ellipse, ...] = ()
    apparatus: Apparatus = NO_APPARATUS
    previews: tuple[Array, ...] = ()
    conditions: Conditions = NO_CONDITIONS

    @classmethod
    def refused(cls, error: GaborscopeError, conditions: Conditions = NO_CONDITIONS) -> Self:
        """Stand in for a file that cannot be read, so that it does not fail those around it."""
        return cls((0, 0), Status.UNREADABLE, str(error), conditions=conditions)
