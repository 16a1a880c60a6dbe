"""What a recipe reads from one shot, before any model has a say."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gaborscope.apparatus import NO_APPARATUS, Apparatus
from gaborscope.arrays import Array, Floats, Plane
from gaborscope.conditions import NO_CONDITIONS, Conditions
from gaborscope.errors import GaborscopeError
from gaborscope.features.candidates import NO_CANDIDATES, Candidates
from gaborscope.features.geometry import Ellipse
from gaborscope.features.status import Status

if TYPE_CHECKING:
    from gaborscope.features.solitons.crop import Crop


class CloudFigures(NamedTuple):
    """In the caller's pixels, with `radius_x` along the angle. What is not known is 0."""

    x: float = 0.0
    y: float = 0.0
    radius_x: float = 0.0
    radius_y: float = 0.0
    peak: float = 0.0
    atoms: float = 0.0


NO_CLOUD = CloudFigures()


@dataclass(frozen=True)
class Reading:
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
