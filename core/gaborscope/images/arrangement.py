"""From decoded values to shots, as the apparatus says that its camera arranges them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from gaborscope.apparatus import Apparatus
from gaborscope.arrays import Array, ColourImage, ProcessedImage, conditions_of, pixel_aspect
from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.frames import NamedFrames
from gaborscope.images.names import FRAME_NAMES
from gaborscope.images.shot import (
    HOW_TO_DESCRIBE_FRAMES,
    SMALLEST_SIDE,
    Shot,
    is_stack,
    real_numbers,
)


def shots_in(image: ArrayLike, apparatus: Apparatus, batch: bool = False) -> Iterator[Shot]:
    """Yield each shot. Frames that have names keep them, whatever `frames` says.

    Without `frames`, two or three pictures are one shot's frames, but in a `batch` they are shots.
    """
    return (shot.under(conditions_of(image)) for shot in _arranged(image, apparatus, batch))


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
        several = values.ndim > 2 + is_marked if batch else is_stack(values)
        for one in values if several else [values]:
            yield Shot.of_array(one, isinstance(image, ColourImage), apparatus, aspect)


def only_shot(image: ArrayLike, apparatus: Apparatus) -> Shot:
    shots = shots_in(image, apparatus)
    shot = next(shots)
    if next(shots, None):
        raise AmbiguousImageError(
            f"An array of the shape {np.shape(image)} is more than one shot. Send one image or one "
            f"shot's frames; a stack of shots goes to /predict/batch. {HOW_TO_DESCRIBE_FRAMES}"
        )
    return shot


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
