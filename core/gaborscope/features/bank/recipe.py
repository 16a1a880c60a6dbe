"""Everything that decides a feature of the filter bank."""

import math
from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gaborscope.errors import InvalidInputError
from gaborscope.features.bank.catalogue import SCALE_NAMES, Catalogue, catalogue_for
from gaborscope.features.bank.resizing import missing_share
from gaborscope.features.base import BaseRecipe, Box, Feature
from gaborscope.features.reading import Judge, Reading
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot

SMALLEST_WORKING_SIDE = 24
LARGEST_WORKING_SIDE = 384
USUAL_SIDE = 128
# Any more, and the largest colour shots would take over a second.
MOST_WORKING_PIXELS = 200 * 200
# A round field of view leaves 21% of a square image empty, and that much is still answered.
_MOST_MISSING = 0.25

Side = Annotated[int, Field(ge=SMALLEST_WORKING_SIDE, le=LARGEST_WORKING_SIDE)]


class BankRecipe(BaseRecipe):
    """A bank of Gabor filters for any images. Row 0 is the top.

    `size` is the rows and columns that every image is resized to. It and `colour` are taken from
    the training images unless they are given. `finest_wavelength` is in pixels of that size, and
    each further scale doubles it. Brightness is relative to each image's own, unless `white_level`
    gives the pixel value that counts as 1. `kept` narrows the recipe to the features it names.
    """

    noun: ClassVar[str] = "images"
    most_reasons: ClassVar[int] = 5
    drawn_as: ClassVar[str] = "evidence"
    reads_clouds: ClassVar[bool] = False

    kind: Literal["bank"] = "bank"
    name: str = Field("bank", min_length=1, max_length=100)
    size: tuple[Side, Side] | None = None
    colour: bool | None = None
    finest_wavelength: float = Field(3.0, ge=2.5, le=12.0)
    white_level: float | None = Field(None, ge=1e-30, le=1e30)
    kept: tuple[str, ...] | None = Field(None, min_length=1, max_length=10_000)

    @model_validator(mode="after")
    def _is_quick_to_measure(self) -> Self:
        if math.prod(self.working_size) > MOST_WORKING_PIXELS:
            raise ValueError(f"`size` may hold at most {MOST_WORKING_PIXELS:,} pixels.")
        return self

    @model_validator(mode="after")
    def _keeps_only_known_features(self) -> Self:
        if self.kept and (fault := self._fault_in(self.kept)):
            raise ValueError(fault)
        return self

    @property
    def working_size(self) -> tuple[int, int]:
        return self.size or (USUAL_SIDE, USUAL_SIDE)

    @property
    def wavelengths(self) -> tuple[float, ...]:
        """The bank's scales: as many as fit into the working size."""
        octaves = (self.finest_wavelength * 2**octave for octave in range(len(SCALE_NAMES)))
        return tuple(length for length in octaves if length <= min(self.working_size))

    @property
    def catalogue(self) -> Catalogue:
        return catalogue_for(len(self.wavelengths), bool(self.colour), self.kept)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.catalogue.features

    def read(self, shot: Shot, judge: Judge | None = None) -> Reading:
        # `measure` is built on this class, so it cannot be imported before it.
        from gaborscope.features.bank.measure import bank_values, working_image

        missing = max(missing_share(frame, self.working_size) for frame in shot.frames)
        if missing > _MOST_MISSING:
            message = (
                f"{missing:.0%} of the pixels are NaN or infinite, and at most {_MOST_MISSING:.0%} "
                "may be. Crop the image to the part that was measured, or fill in its background."
            )
            return Reading(shot.shape, Status.MISSING_PIXELS, message)
        image = working_image(shot, self)
        return Reading(shot.shape, Status.OK, rows=(bank_values(image, self),), image=image)

    def boxes(self, reading: Reading, names: Sequence[str]) -> dict[str, Box]:
        from gaborscope.features.bank.measure import evidence_box, evidence_maps

        assert reading.image is not None
        maps = evidence_maps(reading.image, self, names)
        return dict(zip(names, map(evidence_box, maps), strict=True))

    def afresh(self) -> Self:
        return self.model_copy(update={"kept": None})

    def keeping(self, names: Sequence[str]) -> Self:
        if fault := self._fault_in(names):
            raise InvalidInputError(fault)
        return self.model_validate(self.model_dump() | {"kept": tuple(names)})

    def adapted_to(self, shots: Iterable[Shot]) -> Self:
        if self.size and self.colour is not None:
            return self
        shapes, colour = [], False
        for shot in shots:
            shapes.append(shot.shape)
            colour = colour or any(not np.array_equal(shot.frames[0], f) for f in shot.frames[1:])
        if not shapes:
            return self
        # The names in `kept` belong to one size, so a narrowed recipe stays at that size.
        size = self.working_size if self.size or self.kept else _size_for(shapes)
        colour = colour if self.colour is None else self.colour
        return self.model_validate(self.model_dump() | {"size": size, "colour": colour})

    def _fault_in(self, names: Sequence[str]) -> str:
        known = catalogue_for(len(self.wavelengths), bool(self.colour), None).sources
        if unknown := [name for name in names if name not in known]:
            return f"The recipe `{self.name}` has no feature named {', '.join(unknown[:5])}."
        if not names or len(set(names)) < len(names):
            return "Name at least one feature to keep, and each only once."
        return ""


def _size_for(shapes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    """Return the median shape, reduced to about the usual number of pixels if it has more."""
    median = np.median(shapes, axis=0)
    reduced = median * min(1.0, USUAL_SIDE / np.sqrt(median.prod()))
    rows, columns = reduced.round().clip(SMALLEST_WORKING_SIDE, LARGEST_WORKING_SIDE)
    return int(rows), int(columns)
