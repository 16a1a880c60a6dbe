"""Small copies of a shot's frames, to show what arrived."""

import math
from collections.abc import Sequence

from gaborscope.arrays import Array
from gaborscope.images.shot import FRAME_NAMES, Shot


def previews_of(shot: Shot, side: int) -> tuple[Array, ...]:
    """They are copies, because views would keep the whole upload in memory."""
    step = math.ceil(max(shot.shape) / side)
    return tuple(
        frame[::step, ::step].copy() for frame in shot.frames[: 1 if shot.colour else None]
    )


def named(frames: Sequence[Array]) -> dict[str, Array]:
    return dict(zip(FRAME_NAMES if len(frames) > 1 else ["uploaded"], frames, strict=False))
