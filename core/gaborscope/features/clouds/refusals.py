"""Saying what a shot holds in place of a cloud: nothing, a shadow, or the probe beam itself."""

import math
from typing import NoReturn

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.clouds.beams import CERTAIN, LIKELY, odds_by_noise, odds_by_shape
from gaborscope.features.clouds.coarse import CoarseImage
from gaborscope.features.clouds.depth import CameraFrames, OpticalDepth
from gaborscope.features.clouds.exposure import may_be_counts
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
# Noise and fringes rise about as far as they fall. A cloud rises this many times further, and a
# shadow falls this many times further. Either is also the last number times the samples' scatter.
CLEAR_RISE, _SHADOW, _OVER_SCATTER = 2.5, 1.7, 2.0
# Smoothing leaves a third of the scatter of white noise, and over this share of anything larger.
_STRUCTURED = 0.6


def fail_without_cloud(depth: OpticalDepth, coarse: CoarseImage) -> NoReturn:
    if np.count_nonzero(depth.lost) > MOST_ROWS:
        raise too_many_rows()
    frames = isinstance(depth, CameraFrames)
    span = 2 * (coarse.rise + coarse.fall)
    scatter = np.nanstd(coarse.samples.clip(coarse.base - span, coarse.base + span))
    structured = coarse.smooth.std() > _STRUCTURED * scatter
    shadow = coarse.fall > max(_SHADOW * coarse.rise, _OVER_SCATTER * scatter)
    if frames and shadow:
        raise FailedShot(
            Status.SWAPPED_FRAMES,
            "The cloud's shadow is in the light frame. Send them in the order atoms, light, dark.",
        )
    if coarse.rise > max(CLEAR_RISE * coarse.fall, _OVER_SCATTER * scatter):
        raise FailedShot(Status.UNFAMILIAR, _NOT_A_CONDENSATE + hint_at_frames(depth, coarse))
    is_counts = coarse.base > 0
    if not frames and (shadow or (structured and is_counts)):
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    raise FailedShot(
        Status.NO_ATOMS,
        "No cloud stands out from the background. Check the trap's loading, the probe's "
        "frequency, and that the atoms are in the camera's view." + hint_at_frames(depth, coarse),
    )


def check_noise(depth: OpticalDepth, coarse: CoarseImage, box: tuple[slice, slice]) -> float:
    """Fail the shot if these rows and columns certainly hold light, or return the odds of that."""
    if not _may_be_raw(depth, coarse):
        return -math.inf
    odds = odds_by_noise(depth.shot.frames[0][box], coarse.samples, coarse.base, coarse.height)
    if odds > CERTAIN:
        raise _raw_frame(odds)
    return odds


def check_shape(plane: Plane, rim: Ellipse, odds: float) -> None:
    """Fail the shot if its noise has left these `odds`, and its shape makes a beam likely.

    Noise that is certainly a cloud's has the last word, since a thermal cloud has a beam's shape.
    """
    long, short = rim.radii
    is_round = long < _LONGEST_BEAM * short
    if odds > -CERTAIN and is_round and odds + odds_by_shape(plane, rim) > LIKELY:
        raise _raw_frame(odds)


def hint_at_frames(depth: OpticalDepth, coarse: CoarseImage) -> str:
    """Return more for the message of a shot that failed, if it might be a camera's own frame."""
    if not _may_be_raw(depth, coarse):
        return ""
    return f" A raw camera frame needs its light and dark frames. {HOW_TO_DESCRIBE_FRAMES}"


def _may_be_raw(depth: OpticalDepth, coarse: CoarseImage) -> bool:
    return len(depth.shot.frames) == 1 and may_be_counts(coarse.samples, coarse.height)


def _raw_frame(odds: float) -> FailedShot:
    sign = "its noise is that of light" if odds > 0 else "it is shaped like a probe beam"
    return FailedShot(
        Status.UNFAMILIAR,
        f"This seems to be a raw camera frame, or several joined: {sign}. Send the frames atoms, "
        f"light and dark together. {HOW_TO_DESCRIBE_FRAMES} If it is a finished image, send its "
        "optical depth, with the values below zero.",
    )
