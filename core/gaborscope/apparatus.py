"""What a lab knows of its own camera and trap: one value, which every shot holds."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gaborscope.errors import InvalidInputError, first_fault
from gaborscope.images.names import role_of

# In `frames`, a picture that is none of the three, such as one that only clears the sensor.
SKIPPED_FRAME = "skip"
# Cameras bin up to 16 pixels along one axis.
MOST_OBLONG_PIXEL = 16

_Size = Annotated[float, Field(gt=0)]
_Pixel = Annotated[int, Field(ge=0)]


class Apparatus(BaseModel):
    """Every key is optional. A list may also be given as text, with commas.

    `angle` is in degrees from +x towards +y, of the axis that crosses the stripe. `pixel_um` is a
    pixel's width and height at the atoms. `region` is the first column, first row, last column
    and last row in which to look. `frames` is their order in a stack or a series of files, and
    `stacked` says that they lie in one picture: below each other (rows) or side by side (columns).
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    angle: float | None = None
    pixel_um: tuple[_Size, _Size] | None = None
    region: tuple[_Pixel, _Pixel, _Pixel, _Pixel] | None = None
    saturation_counts: float | None = Field(None, ge=1)
    select: str | None = None
    frames: tuple[str, ...] | None = Field(None, max_length=16)
    stacked: Literal["rows", "columns"] | None = None

    @classmethod
    def of(cls, **keys: Any) -> Self:
        """Build one from a user's options, with our own error for a wrong one."""
        try:
            return cls(**keys)
        except ValidationError as error:
            raise InvalidInputError(first_fault(error.errors())) from error

    @field_validator("pixel_um", mode="before")
    @classmethod
    def _one_or_two_sizes(cls, given: Any) -> Any:
        sizes = [given] if isinstance(given, int | float) else _listed(given)
        return [*sizes, *sizes] if isinstance(sizes, list | tuple) and len(sizes) == 1 else sizes

    @field_validator("pixel_um")
    @classmethod
    def _a_cameras_pixel(cls, sizes: tuple[float, float] | None) -> tuple[float, float] | None:
        if sizes and max(sizes) > MOST_OBLONG_PIXEL * min(sizes):
            raise ValueError(f"one side of a pixel is at most {MOST_OBLONG_PIXEL} times the other")
        return sizes

    @field_validator("region", mode="before")
    @classmethod
    def _four_edges(cls, given: Any) -> Any:
        edges = _listed(given)
        if isinstance(edges, list | tuple) and len(edges) != 4:
            raise ValueError("give the first column, first row, last column and last row")
        return edges

    @field_validator("frames", mode="before")
    @classmethod
    def _names(cls, given: Any) -> Any:
        return _listed(given)

    @field_validator("frames")
    @classmethod
    def _roles(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names is None:
            return None
        roles = tuple(role_of(name) or name for name in names)
        used = sorted(role for role in roles if role != SKIPPED_FRAME)
        if used not in (["atoms", "light"], ["atoms", "dark", "light"]):
            raise ValueError(
                "list atoms, light and optionally dark, once each and in the camera's order, "
                f"with {SKIPPED_FRAME} for any other frame"
            )
        return roles


def _listed(given: Any) -> Any:
    return [item.strip() for item in given.split(",")] if isinstance(given, str) else given
