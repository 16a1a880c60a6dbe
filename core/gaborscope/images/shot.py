"""A shot is a finished image, or the camera frames that make one. Decoded values become shots."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gaborscope.apparatus import MOST_OBLONG_PIXEL, NO_APPARATUS, Apparatus
from gaborscope.arrays import Array, ColourImage, ProcessedImage, conditions_of, pixel_aspect
from gaborscope.conditions import NO_CONDITIONS, Conditions
from gaborscope.errors import AmbiguousImageError, InvalidInputError, UnreadableImageError
from gaborscope.images.frames import FRAME_NAMES, NamedFrames

SMALLEST_SIDE = 16  # in pixels
HOW_TO_DESCRIBE_FRAMES = (
    "For camera frames in a list or a series of files, set `frames` to their order, such as "
    "atoms,light,dark. For frames joined in one picture, also set `stacked` to rows or columns."
)


@dataclass(frozen=True)
class Shot:
    """One image, or the frames atoms, light and optionally dark, with their apparatus.

    Every frame is 2-D. If `colour` is set, the frames are one picture's red, green and blue.
    `stored_aspect` is a pixel's height over its width, by the file. `origin` is the x and y of the
    first frame in the uploaded picture. `angle` is the apparatus's, unless it is given.
    """

    frames: tuple[Array, ...]
    colour: bool = False
    apparatus: Apparatus = NO_APPARATUS
    stored_aspect: float = 1.0
    origin: tuple[int, int] = (0, 0)
    angle: float | None = None
    conditions: Conditions = NO_CONDITIONS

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
        if self.apparatus.region and min(s.stop - s.start for s in self.window) < SMALLEST_SIDE:
            (x, y), (rows, columns) = self.origin, self.shape
            raise InvalidInputError(
                f"`region` must cover at least {SMALLEST_SIDE} x {SMALLEST_SIDE} pixels of "
                f"{x},{y},{x + columns - 1},{y + rows - 1}: the first column, first row, last "
                "column and last row of the image."
            )
        if self.angle is None:
            object.__setattr__(self, "angle", self.apparatus.angle)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.frames[0].shape
        return rows, columns

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of each frame that lie within the apparatus's `region`."""
        (x, y), (rows, columns) = self.origin, self.shape
        left, top, right, bottom = self.apparatus.region or (x, y, x + columns, y + rows)
        return (
            slice(max(top - y, 0), min(bottom - y + 1, rows)),
            slice(max(left - x, 0), min(right - x + 1, columns)),
        )

    def within_region(self) -> Self:
        """Return the shot with its frames cut to the apparatus's `region`."""
        if self.apparatus.region is None:
            return self
        (rows, columns), (x, y) = self.window, self.origin
        frames = tuple(frame[rows, columns] for frame in self.frames)
        return replace(self, frames=frames, origin=(x + columns.start, y + rows.start))

    def under(self, given: Conditions) -> Self:
        """Return the shot with this run and these variables in place of any of its own."""
        if given == NO_CONDITIONS:
            return self
        return replace(self, conditions=self.conditions.under(given))

    @property
    def pixel_aspect(self) -> float:
        """A pixel's height over its width. A file's word counts if a camera could have said it."""
        if sizes := self.apparatus.pixel_um:
            return sizes[1] / sizes[0]
        is_credible = 1 / MOST_OBLONG_PIXEL <= self.stored_aspect <= MOST_OBLONG_PIXEL
        return self.stored_aspect if is_credible else 1.0

    @classmethod
    def of(
        cls, image: ArrayLike, angle: float | None = None, saturation_counts: float | None = None
    ) -> Self:
        apparatus = Apparatus.of(angle=angle, saturation_counts=saturation_counts)
        colour = isinstance(image, ColourImage)
        return cls.of_array(real_numbers(image), colour, apparatus, pixel_aspect(image))

    @classmethod
    def of_array(cls, values: Array, colour: bool, apparatus: Apparatus, aspect: float) -> Self:
        """Take a 2-D array as one image, and two or three on the first or last axis as frames."""
        if _is_stack(values):
            raise AmbiguousImageError(
                f"An array of the shape {values.shape} is more than one shot. "
                f"{HOW_TO_DESCRIBE_FRAMES}"
            )
        if values.ndim > 2:
            values = real_numbers(values.squeeze())
        if values.ndim == 2:
            values = values[np.newaxis]
        elif values.shape[-1] <= len(FRAME_NAMES):
            values = np.moveaxis(values, -1, 0)
        return cls(tuple(values), colour, apparatus, aspect)


def shots_in(image: ArrayLike, apparatus: Apparatus, batch: bool = False) -> Iterator[Shot]:
    """Yield each shot. Frames that have names keep them, whatever `frames` says.

    Without `frames`, two or three pictures are one shot's frames, but in a `batch` they are shots.
    """
    return (shot.under(conditions_of(image)) for shot in _arranged(image, apparatus, batch))


def only_shot(image: ArrayLike, apparatus: Apparatus) -> Shot:
    shots = shots_in(image, apparatus)
    shot = next(shots)
    if next(shots, None):
        raise AmbiguousImageError(
            f"An array of the shape {np.shape(image)} is more than one shot. Send one image or one "
            f"shot's frames; a stack of shots goes to /predict/batch. {HOW_TO_DESCRIBE_FRAMES}"
        )
    return shot


def previews_of(shot: Shot, side: int) -> tuple[Array, ...]:
    """They are copies, because views would keep the whole upload in memory."""
    step = math.ceil(max(shot.shape) / side)
    return tuple(
        frame[::step, ::step].copy() for frame in shot.frames[: 1 if shot.colour else None]
    )


def named(frames: Sequence[Array]) -> dict[str, Array]:
    return dict(zip(FRAME_NAMES if len(frames) > 1 else ["uploaded"], frames, strict=False))


def _arranged(image: ArrayLike, apparatus: Apparatus, batch: bool) -> Iterator[Shot]:
    if isinstance(image, ProcessedImage):
        apparatus = apparatus.without_file()
    values, aspect = real_numbers(image), pixel_aspect(image)
    is_marked = isinstance(image, ColourImage | NamedFrames)
    order = apparatus.frames or FRAME_NAMES
    if apparatus.stacked and not isinstance(image, NamedFrames):
        grey = values.mean(axis=-1, dtype=np.float32) if is_marked else values
        for picture in _pictures(grey):
            frames, origin = _cut_apart(picture, order, apparatus.stacked)
            yield Shot(_in_order(frames, order), False, apparatus, aspect, origin)
    elif apparatus.frames and not is_marked and values.squeeze().ndim > 2:
        for run in _runs(values.squeeze(), len(order)):
            yield Shot(_in_order(run, order), False, apparatus, aspect)
    else:
        several = values.ndim > 2 + is_marked if batch else _is_stack(values)
        for one in values if several else [values]:
            yield Shot.of_array(one, isinstance(image, ColourImage), apparatus, aspect)


def _is_stack(values: Array) -> bool:
    """Tell whether an array is too much to be one shot."""
    shape = values.squeeze().shape
    return len(shape) > 3 or (len(shape) == 3 and min(shape[0], shape[-1]) > len(FRAME_NAMES))


def real_numbers(image: ArrayLike) -> Array:
    """Return a plain array, or refuse what can be no image."""
    try:
        values = np.asarray(image)
    except ValueError as error:
        raise UnreadableImageError("The rows or frames are not all of one size.") from error
    if values.dtype.kind not in "buif":
        raise UnreadableImageError(f"An image holds real numbers, not {values.dtype} values.")
    if values.size == 0:
        raise UnreadableImageError("The image is empty. Check that the camera delivered it.")
    if values.ndim < 2:
        raise UnreadableImageError(
            f"An image needs rows and columns, but this array has the shape {values.shape}."
        )
    return values


def _pictures(values: Array) -> Iterator[Array]:
    return (values[index] for index in np.ndindex(values.shape[:-2]))


def _runs(values: Array, length: int) -> Iterator[Array]:
    """Yield each shot's frames, from a flat list of them or from one list for each shot."""
    if values.shape[-1] < SMALLEST_SIDE <= values.shape[-3]:
        values = np.moveaxis(values, -1, -3)
    count = values.shape[-3]
    if count % length:
        raise UnreadableImageError(
            f"There are {count} frames, but `frames` lists {length} for each shot. "
            "Check that the camera delivered every frame, and that `frames` lists them all."
        )
    for index in np.ndindex(*values.shape[:-3], count // length):
        yield values[index[:-1]][index[-1] * length :][:length]


def _cut_apart(
    picture: Array, order: tuple[str, ...], stacked: str
) -> tuple[list[Array], tuple[int, int]]:
    """Return the frames, and the x and y at which the atoms frame starts. Spare lines are last."""
    axis = 0 if stacked == "rows" else 1
    size = picture.shape[axis] // len(order)
    *frames, _ = np.split(picture, size * np.arange(1, len(order) + 1), axis)
    start = size * order.index("atoms")
    return frames, (start, 0) if axis else (0, start)


def _in_order(frames: Array | list[Array], order: tuple[str, ...]) -> tuple[Array, ...]:
    return tuple(frames[order.index(role)] for role in FRAME_NAMES if role in order)
