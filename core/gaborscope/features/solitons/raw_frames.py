"""Refusing a camera's own frame that was sent as a finished image."""

import math

from gaborscope.arrays import Plane
from gaborscope.features.geometry import Ellipse
from gaborscope.features.solitons.beams import CERTAIN, LIKELY, odds_by_noise, odds_by_shape
from gaborscope.features.solitons.exposure import Picture
from gaborscope.features.solitons.survey import Survey, may_be_raw
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import HOW_TO_DESCRIBE_FRAMES

# The length over the width. A probe beam is about round.
_LONGEST_BEAM = 2.0


def check_noise(picture: Picture, survey: Survey, box: tuple[slice, slice]) -> float:
    """Fail the shot if these rows and columns certainly hold light, or return the odds of that."""
    if not may_be_raw(picture, survey):
        return -math.inf
    odds = odds_by_noise(picture.shot.frames[0][box], survey.samples, survey.base, survey.height)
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


def _raw_frame(odds: float) -> FailedShot:
    sign = "its noise is that of light" if odds > 0 else "it is shaped like a probe beam"
    return FailedShot(
        Status.UNFAMILIAR,
        f"This seems to be a raw camera frame, or several joined: {sign}. Send the frames atoms, "
        f"light and dark together. {HOW_TO_DESCRIBE_FRAMES} If it is a finished image, send its "
        "optical depth, with the values below zero.",
    )
