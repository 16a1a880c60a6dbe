"""How named frames become one stack."""

from collections.abc import Mapping

import numpy as np

from gaborscope.arrays import Array, ColourImage, MarkedImage, pixel_aspect, with_pixel_aspect
from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.names import FRAME_NAMES
from gaborscope.images.names import role_of as role_of


class NamedFrames(MarkedImage):
    """A view that marks the third axis from the end as frames, so it is never taken for shots."""


def is_one_picture(values: Array) -> bool:
    return values.squeeze().ndim == 2 + isinstance(values, ColourImage)


def stack_frames(named: Mapping[str, Array], budget: PixelBudget | None = None) -> Array:
    """Stack named frames in the order atoms, light and, if it is there, dark.

    Frames of (H, W) give (frames, H, W). Stacks of (N, H, W) give (N, frames, H, W).
    """
    frames: dict[str, Array] = {}
    for name, frame in named.items():
        role = role_of(name)
        if role is None or role in frames:
            raise AmbiguousImageError(
                "Send one frame named atoms, one named light and, if there is one, one named dark."
            )
        frames[role] = _checked(role, frame)
    for role in ("atoms", "light"):
        if role not in frames:
            raise UnreadableImageError(
                f"The {role} frame is missing. Send both atoms and light, or one finished image."
            )
    if budget:
        widest = np.result_type(*frames.values()).itemsize
        budget.reserve(widest * sum(frame.size for frame in frames.values()))
    stack = _stacked({role: frames[role] for role in FRAME_NAMES if role in frames})
    return with_pixel_aspect(stack, pixel_aspect(frames["atoms"]))


def _checked(role: str, frame: Array) -> Array:
    if frame.size == 0:
        raise UnreadableImageError(
            f"The {role} frame is empty. Check that the camera delivered every frame of the shot."
        )
    if isinstance(frame, ColourImage):
        return np.asarray(frame.mean(axis=-1, dtype=np.float32))
    if frame.ndim not in (2, 3):
        raise UnreadableImageError(
            f"The {role} frame has the shape {frame.shape}. Send it as rows and columns."
        )
    return frame


def _stacked(frames: Mapping[str, Array]) -> Array:
    arrays = list(frames.values())
    if any(array.ndim == 2 for array in arrays):
        # Some cameras save a single frame as a stack of one.
        arrays = [array[0] if array.shape[:-2] == (1,) else array for array in arrays]
    if len({array.shape for array in arrays}) > 1:
        shapes = ", ".join(f"{role} {frame.shape}" for role, frame in frames.items())
        raise UnreadableImageError(f"The frames differ in shape: {shapes}. Send them in one size.")
    return np.stack(arrays, axis=-3)
