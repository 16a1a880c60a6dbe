"""What a lab knows of its own camera and trap: one value, which every shot holds."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gaborscope.errors import InvalidInputError, first_fault
from gaborscope.images.frames import role_of
from gaborscope.species import SPECIES, species_named

# In `frames`, a picture that is none of the three, such as one that only clears the sensor.
SKIPPED_FRAME = "skip"
# Cameras bin up to 16 pixels along one axis.
MOST_OBLONG_PIXEL = 16

# It applies when none is chosen.
DEFAULT_APPARATUS = "default"

# No lab comes near these bounds. Within them, no figure of a reply overflows.
_Size = Annotated[float, Field(gt=1e-9, lt=1e12)]
_Pixel = Annotated[int, Field(ge=0)]


class TrapKeys(BaseModel):
    """`frequencies_hz` are along the cigar, across it in the picture, and along the probe beam."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    frequencies_hz: tuple[_Size, _Size, _Size] | None = None
    atoms: _Size | None = None
    flight_ms: float | None = Field(None, ge=0, le=1e4)

    @field_validator("frequencies_hz", mode="before")
    @classmethod
    def _three(cls, given: Any) -> Any:
        if isinstance(given, list) and len(given) != 3:
            raise ValueError("list three numbers, each with a decimal point and not a comma")
        return given


class Apparatus(BaseModel):
    """Every key is optional. A list may also be given as text, with commas.

    `angle` is in degrees from +x towards +y, of the axis that crosses the stripe. `pixel_um` is a
    pixel's width and height at the atoms. `region` is the first column, first row, last column
    and last row in which to look. `frames` is their order in a stack or a series of files, and
    `stacked` says that they lie in one picture: below each other (rows) or side by side (columns).
    `name` is that of its file, and `from_file` has the keys that no option has overridden.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    angle: float | None = None
    pixel_um: tuple[_Size, _Size] | None = None
    region: tuple[_Pixel, _Pixel, _Pixel, _Pixel] | None = None
    saturation_counts: float | None = Field(None, ge=1, le=1e30)
    select: str | None = None
    frames: tuple[str, ...] | None = Field(None, max_length=16)
    stacked: Literal["rows", "columns"] | None = None
    species: str | None = None
    cross_section_um2: _Size | None = None
    model: str | None = None
    trap: TrapKeys | None = None

    name: str = ""
    from_file: frozenset[str] = Field(frozenset(), exclude=True)

    @classmethod
    def of(cls, **keys: Any) -> "Apparatus":
        """Build one from a user's options, with our own error for a wrong one."""
        if unknown := keys.keys() - KEYS:
            raise InvalidInputError(f"`{min(unknown)}` is unknown. Choose from {', '.join(KEYS)}.")
        given = {key: value for key, value in keys.items() if value is not None}
        try:
            return cls(**given) if given else NO_APPARATUS
        except ValidationError as error:
            raise InvalidInputError(first_fault(error.errors())) from error

    def under(self, options: "Apparatus") -> Self:
        """Return it with the keys that `options` sets. A species brings its own cross-section."""
        given = {key: getattr(options, key) for key in options.model_fields_set}
        if "species" in given:
            given.setdefault("cross_section_um2", None)
        if not given:
            return self
        return self.model_copy(update=given | {"from_file": self.from_file - given.keys()})

    def without_file(self) -> Self:
        """Return the options alone, for images that did not come from this camera as they are."""
        blank = {"name": "", "from_file": frozenset[str]()}
        return self.model_copy(update=dict.fromkeys(self.from_file) | blank)

    def for_other_images(self) -> Self:
        """A default that describes a camera for clouds is not meant for a `bank` model."""
        return self.without_file() if self.name == DEFAULT_APPARATUS else self

    @property
    def atoms_per_depth(self) -> float:
        """The atoms in a pixel whose optical depth is 1, or 0 if that is not known."""
        of_species = self.species and SPECIES[self.species].cross_section_um2
        cross_section = self.cross_section_um2 or of_species
        return math.prod(self.pixel_um) / cross_section if self.pixel_um and cross_section else 0.0

    def um_per_pixel(self, angle: float) -> float:
        """Return the length of one pixel along an angle in degrees, or 0 if that is not known."""
        if not self.pixel_um:
            return 0.0
        (width, height), turn = self.pixel_um, math.radians(angle)
        return 1 / math.hypot(math.cos(turn) / width, math.sin(turn) / height)

    @field_validator("species")
    @classmethod
    def _a_known_species(cls, text: str | None) -> str | None:
        return None if text is None else species_named(text)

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


KEYS = tuple(key for key in Apparatus.model_fields if key not in ("name", "from_file"))
NO_APPARATUS = Apparatus()


def _listed(given: Any) -> Any:
    return [item.strip() for item in given.split(",")] if isinstance(given, str) else given
