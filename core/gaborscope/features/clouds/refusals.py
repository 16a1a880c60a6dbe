"""Saying what a shot holds in place of a cloud: nothing, a shadow, or the probe beam itself."""

import math
from typing import NoReturn

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.clouds.beams import CERTAIN, LIKELY, odds_by_noise, odds_by_shape
from gaborscope.features.clouds.depth import CameraFrames, OpticalDepth, may_be_counts
from gaborscope.features.clouds.overview import Overview
from gaborscope.features.clouds.stale_rows import MOST_ROWS, too_many_rows
from gaborscope.features.geometry import Ellipse
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import HOW_TO_DESCRIBE_FRAMES

NOT_ON_A_BACKGROUND = (
    "This is not a bright cloud on an even background. If it is a raw camera frame, "
    f"send it with its light and dark frames. {HOW_TO_DESCRIBE_FRAMES}"
)
_NOT_A_CONDENSATE = (
    "There is something in the image, but it is not shaped like one condensate in a harmonic "
    "trap. Check the trap, the probe's strength and the focus."
)
# The length over the width. A probe beam is about round.
_LONGEST_BEAM = 2.0


def fail_without_cloud(depth: OpticalDepth, overview: Overview) -> NoReturn:
    if np.count_nonzero(depth.lost) > MOST_ROWS:
        raise too_many_rows()
    frames = isinstance(depth, CameraFrames)
    span = 2 * (overview.rise + overview.fall)
    scatter = np.nanstd(overview.samples.clip(overview.base - span, overview.base + span))
    # Smoothing leaves a third of white noise, and most of anything larger.
    structured = overview.smooth.std() > 0.6 * scatter
    shadow = overview.fall > max(1.7 * overview.rise, 2 * scatter)
    if frames and shadow:
        raise FailedShot(
            Status.SWAPPED_FRAMES,
            "The cloud's shadow is in the light frame. Send them in the order atoms, light, dark.",
        )
    if overview.rise > max(2.5 * overview.fall, 2 * scatter):
        raise FailedShot(Status.UNFAMILIAR, _NOT_A_CONDENSATE + hint_at_frames(depth, overview))
    is_counts = overview.base > 0
    if not frames and (shadow or (structured and is_counts)):
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    raise FailedShot(
        Status.NO_ATOMS,
        "No cloud stands out from the background. Check the trap's loading, the probe's "
        "frequency, and that the atoms are in the camera's view." + hint_at_frames(depth, overview),
    )


def check_noise(depth: OpticalDepth, overview: Overview, box: tuple[slice, slice]) -> float:
    """Fail the shot if these rows and columns certainly hold light, or return the odds of that."""
    if not _may_be_raw(depth, overview):
        return -math.inf
    odds = odds_by_noise(
        depth.shot.frames[0][box], overview.samples, overview.base, overview.height
    )
    if odds > CERTAIN:
        raise _raw_frame(odds)
    return odds


def check_shape(plane: Plane, rim: Ellipse, odds: float) -> None:
    """Fail the shot if its noise has left these `odds`, and its shape makes a beam likely.

    Noise that is certainly a cloud's has the last word, since a thermal cloud has a beam's shape.
    """
    is_round = rim.radius(rim.long_axis) < _LONGEST_BEAM * rim.radius(rim.long_axis + 90)
    if odds > -CERTAIN and is_round and odds + odds_by_shape(plane, rim) > LIKELY:
        raise _raw_frame(odds)


def hint_at_frames(depth: OpticalDepth, overview: Overview) -> str:
    """Return more for the message of a shot that failed, if it might be a camera's own frame."""
    if not _may_be_raw(depth, overview):
        return ""
    return f" A raw camera frame needs its light and dark frames. {HOW_TO_DESCRIBE_FRAMES}"


def _may_be_raw(depth: OpticalDepth, overview: Overview) -> bool:
    return len(depth.shot.frames) == 1 and may_be_counts(overview.samples, overview.height)


def _raw_frame(odds: float) -> FailedShot:
    sign = "its noise is that of light" if odds > 0 else "it is shaped like a probe beam"
    return FailedShot(
        Status.UNFAMILIAR,
        f"This seems to be a raw camera frame, or several joined: {sign}. Send the frames atoms, "
        f"light and dark together. {HOW_TO_DESCRIBE_FRAMES} If it is a finished image, send its "
        "optical depth, with the values below zero.",
    )
