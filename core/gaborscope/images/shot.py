"""One shot: a finished image, or the camera frames that make one."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gaborscope.arrays import Array, ColourImage
from gaborscope.errors import AmbiguousImageError, InvalidInputError, UnreadableImageError

FRAME_NAMES = ("atoms", "light", "dark")
SMALLEST_SIDE = 16


@dataclass(frozen=True)
class Shot:
    """One image, or the frames atoms, light and optionally dark, with the caller's hints.

    Every frame is 2-D. If `colour` is set, the frames are one picture's red, green and blue.
    `angle` is in degrees from +x towards +y, of the axis that crosses the stripe.
    """

    frames: tuple[Array, ...]
    colour: bool = False
    angle: float | None = None
    saturation_counts: float | None = None

    def __post_init__(self) -> None:
        for name, frame in zip(FRAME_NAMES, self.frames, strict=False):
            if frame.ndim != 2 or frame.shape != self.frames[0].shape:
                raise UnreadableImageError(
                    f"The {name} frame has the shape {frame.shape}. "
                    "Send each frame as one grey image, all of the same size."
                )
        if min(self.shape) < SMALLEST_SIDE:
            raise UnreadableImageError(
                f"The image is {self.shape[0]} x {self.shape[1]} pixels. "
                f"The minimum size is {SMALLEST_SIDE} x {SMALLEST_SIDE}."
            )
        if self.angle is not None and not math.isfinite(self.angle):
            raise InvalidInputError("`angle` must be a number of degrees.")
        if self.saturation_counts is not None and not 1 <= self.saturation_counts < math.inf:
            raise InvalidInputError("`saturation_counts` must be at least 1 camera count.")

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.frames[0].shape
        return rows, columns

    @classmethod
    def of(
        cls, image: ArrayLike, angle: float | None = None, saturation_counts: float | None = None
    ) -> Self:
        """Take a 2-D array as one image, and two or three on the first or last axis as frames."""
        values = _numbers(image)
        if values.ndim > 2:
            values = values.squeeze()
        if values.ndim < 2:
            raise UnreadableImageError(
                f"An image needs rows and columns, but this array has the shape {values.shape}."
            )
        if is_stack(values):
            raise AmbiguousImageError(
                f"An array of the shape {values.shape} is more than one shot. Send one image or "
                "the frames atoms, light and dark; a stack of shots goes to /predict/batch."
            )
        if values.ndim == 2:
            values = values[np.newaxis]
        elif values.shape[-1] <= len(FRAME_NAMES):
            values = np.moveaxis(values, -1, 0)
        return cls(tuple(values), isinstance(image, ColourImage), angle, saturation_counts)


def is_stack(values: Array) -> bool:
    """Tell whether an array is too much to be one shot."""
    shape = values.squeeze().shape
    return len(shape) > 3 or (len(shape) == 3 and min(shape[0], shape[-1]) > len(FRAME_NAMES))


def _numbers(image: ArrayLike) -> Array:
    try:
        values = np.asarray(image)
    except ValueError as error:
        raise UnreadableImageError("The rows or frames are not all of one size.") from error
    if values.dtype.kind not in "buif":
        raise UnreadableImageError(f"An image holds real numbers, not {values.dtype} values.")
    if values.size == 0:
        raise UnreadableImageError("The image is empty.")
    return values
